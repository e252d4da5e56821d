# shellcheck shell=bash source=testsuite/lib.sh
# The commands on a host of 512 or 128 possible CPUs, of which one comes and goes during the runs.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"

# start NAME ARG...: an ibtap in the background, as $!, once it is tracing.
start() {
	ibtap "${@:2}" >"$1.txt" 2>"$1.err" &
	await -t 300 grep -Eqs 'recording|tracing|counting' "$1.err"
}

set_online() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
}

# pings CPU SIZE: three, which are SIZE + 32 bytes long at ipoib_send.
pings() {
	taskset -c "$1" ping -q -c 3 -i 0.01 -s "$2" 198.51.100.2 >&2
}

# share PID SERIAL: the KiB that the run's instance has for CPU 1.
share() {
	cat "/sys/kernel/tracing/instances/ibtap-$1.$2/per_cpu/cpu1/buffer_size_kb"
}

guest() {
	local possible=$1 set run record trace flight stat sends=(--dev ib0 --probe '*.ipoib_send' ipoib_ud)
	work_in_memory
	ulimit -n 1024
	same "the host has $possible possible CPUs" "$(</sys/devices/system/cpu/possible)" 0-$((possible - 1))
	fabric up
	# These runs have no buffer yet for the CPU that comes; late_cpus.sh is about the modules.
	for set in faults ipoib_ud; do
		# shellcheck disable=SC2154 # in_guest sets it
		staprun -L -b 1 "$modules/ofed_$set.ko" quiet=1 >&2
	done
	set_online 0
	start record record -o record.dat --buffer 200M "${sends[@]}"
	record=$!
	start trace trace "${sends[@]}"
	trace=$!
	start flight record -o flight.dat --ring 1M --until-fault "${sends[@]}"
	flight=$!
	start stat stat --format json -- sh -c 'ulimit -n >limit.txt; exec sleep 600'
	stat=$!

	pings 0 100
	set_online 1
	pings 1 101
	check "--buffer 200M is a total: a CPU that comes gets $(share $record 0) KiB" \
		test $(($(share $record 0) * possible)) -le $((200 * 1024)) -a $(($(share $record 0) * possible)) -gt $((190 * 1024))
	check "the judge has $(share $flight 1) KiB for it" test "$(share $flight 1)" -gt 240
	set_online 0
	pings 0 102
	set_online 1
	pings 1 103
	fabric fault fail-post ud 1
	taskset -c 1 udpburst 198.51.100.2 1 8 >&2
	set_online 0
	check "the flight recorder stops at a fault on that CPU" await -t 300 grep -qs 'events kept' flight.err
	kill -TERM $record $trace $stat $flight 2>/dev/null || true
	for run in record trace flight stat; do
		check "$run ends well" wait "${!run}"
	done
	ibtap trace --buffer 16M "${sends[@]}" -- sh -c 'ulimit -n >>limit.txt' >&2
	same "COMMAND has the usual limit on files" "$(xargs <limit.txt)" "1024 1024"
	check "doctor finds no problem" ibtap doctor run
}
possible=512 options=(--append possible_cpus=512)
# Since Linux 6.9 only CPUs that are there are possible.
[[ ${IBTAP_LAB_ROW-} != debian13 ]] || possible=128 options=(--cpus 128 --append maxcpus=2)
in_guest "${options[@]}" --timeout 900 "guest $possible"

# shellcheck disable=SC2016 # the row's shell expands these
lab exec bash -ec 'ulimit -n 1024
	for name in record flight; do ibtap report $name.dat >$name.txt; done
	ibtap explain --format json flight.dat >flight.json'

for name in record trace flight; do
	same "$name has the sends of both CPUs" \
		"$(sed -n 's/.*\[0*\([0-9]\)\] .*ipoib_send: .* length=\(13[2-5]\) .*/\1:\2/p' $name.txt | uniq -c | xargs)" \
		"3 0:132 3 1:133 3 0:134 3 1:135"
	has "and counts them" $name.err " $(wc -l <$name.txt) events kept, 0 lost"
done
has "the fault is in its file, on its CPU" flight.txt '\[0*1\] .*ib_ipoib.drop: '
check "and is explained" jq -es 'any(.harmful)' flight.json
has "a run says how little of its buffer is in use" record.err "each CPU gets $((200 * 1024 / possible)) KiB of the buffer, since $possible are possible"
has "and when a size is too small for so many" flight.err "the buffer can take $((16 * possible)) KiB"
