# shellcheck shell=bash source=testsuite/lib.sh
# TCP and connections on four CPUs that really run at once, in a kernel that preempts. The four
# interrupt stacks lie at each offset from a multiple of their size.
# Slow: unless rows are named, it runs on debian13 alone.
. "$(dirname "$0")/../lib.sh"

set_online() {
	tee /sys/devices/system/cpu/cpu[123]/online <<<"$1" >/dev/null
}

load() {
	local cpu pids=()
	for cpu in 0 1 2 3; do
		taskset -c $cpu iperf3 -c 198.51.100.2 -p $((5000 + cpu)) -n 1M >/dev/null &
		pids+=($!)
		taskset -c $cpu cmpeer connect --count 25 198.51.100.2 7000 >"connections.$cpu" &
		pids+=($!)
	done
	for cpu in "${pids[@]}"; do wait "$cpu"; done
}

sockets_are_closed() {
	[[ ! $(ss -Htn && fabric peer ss -Htn) ]]
}

# QEMU's threads now and then run code that the kernel is patching, so it is done with one CPU.
guest() {
	local run port own=/sys/kernel/tracing/instances/own
	export -f sockets_are_closed
	work_in_memory
	fabric up
	for port in 5000 5001 5002 5003; do fabric peer iperf3 -s -D -p $port; done
	serve 198.51.100.2 7000 >/dev/null
	ping -q -c 1 198.51.100.2 >&2
	mkdir $own
	echo 4096 >$own/buffer_size_kb
	echo 'name ~ "ib*" && protocol == 0x800' >$own/events/net/net_dev_start_xmit/filter
	echo net:net_dev_start_xmit >$own/set_event
	ibtap record -o all.dat --buffer 128M cm ipoib_ud 2>record.err &
	run=$!
	await -t 300 grep -qs recording record.err
	set_online 1
	load
	await -t 300 sockets_are_closed
	set_online 0
	cat /sys/module/ofed_*/parameters/status >status.txt
	kill -TERM $run
	wait $run
	grep -c net_dev_start_xmit $own/trace >kernel.txt
	ibtap report all.dat | grep -E 'state_change|ipoib_start_xmit' >events.txt
	dmesg | found -o 'Dynamic Preempt: .*' | tail -n 1 >preempt.txt
	rm all.dat
}
IBTAP_LAB_ACCEL=tcg,thread=multi in_guest --cpus 4 --append 'maxcpus=1 preempt=full' guest

# Linux 5.10 cannot be told to at boot.
[[ ${IBTAP_LAB_ROW-} == debian11 ]] || has "the kernel preempts" preempt.txt full
same "every CPU has sent" "$(awk '/ipoib_start_xmit/ { print $2 }' events.txt | sort -u | xargs)" "[000] [001] [002] [003]"
same "SystemTap itself has skipped no hit" "$(awk '$1 == "missed" { n += $2 } /^ib_/ { n -= $2 } END { print n }' status.txt)" 0
missed=$(awk '$1 == "ib_ipoib.UD.ipoib_start_xmit" { n += $2 } END { print n + 0 }' status.txt)
same "the sends that are kept, and the $missed that the kernel skipped, make the kernel's count" \
	$(($(count 'ipoib_start_xmit: .* protocol=IP ' events.txt) + missed)) "$(<kernel.txt)"
same "each connection is seen" "$(count 'state_change: .* dport=7000 .*new_state=ESTABLISHED' events.txt)" 100

# This host can stop one of the guest's CPUs for longer than the next change waits for it.
awk -f "$src/testsuite/live/overtaken.awk" events.txt >overtaken.txt
empty "no chain of states is broken" found BROKEN overtaken.txt
empty "$(count OVERTAKES overtaken.txt) changes overtake another, none without its wait" awk '$2 == "OVERTAKES" && $3 < 500' overtaken.txt
