# shellcheck shell=bash source=testsuite/lib.sh
# What a run looks at and what it says of that: --dev, an absent driver, and the wall clock.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"

# start NAME ARGUMENT...: a run in the background, whose process is added to $runs.
start() {
	ibtap "${@:2}" >"$1.txt" 2>"$1.err" &
	runs+=($!)
	await grep -Eqs 'tracing|recording' "$1.err"
}

stop() {
	local run
	kill -TERM "${runs[@]}"
	for run in "${runs[@]}"; do wait "$run"; done
	runs=()
}

watch_device() {
	start "$1" trace --buffer 256K --probe '*.reject' --probe '*.ipoib_open' --dev "$2" faults
}

# refused ADDRESS PORT: notes the wall clock before and after.
refused() {
	date +%s.%N >"$2.clock"
	cmpeer connect "$@" >&2 || true
	date +%s.%N >>"$2.clock"
}

step_clock() {
	date -s "@$(($(date +%s) + $1))" >&2
}

without_ipoib() {
	fabric roce
	ibtap record -o quiet.dat --buffer 256K --duration 1s --dev rxe0/1 faults 2>quiet.err
	start stepped record -o stepped.dat --buffer 256K --dev roce0 faults
	start ring record -o ring.dat --ring 256K faults
	watch_device clock rxe0
	refused 192.0.2.1 7001
	step_clock 3600
	refused 192.0.2.1 7002
	step_clock -7200
	refused 192.0.2.1 7003
	stop
}

with_ipoib() {
	local number
	watch_device early 'ib*'
	fabric up
	watch_device port softib0:1
	watch_device list 'ib0, IB1'
	watch_device other ib1
	watch_device later ib0.c
	start wrong record -o wrong.dat --buffer 256K --dev softib0:2,lo,nothing --dev ib1.8001,rxe0 faults
	for number in {1..12}; do
		printf 'link add link ib0 name ib0.%x up type ipoib pkey 0x80%02x\n' "$number" "$number"
	done | ip -batch -
	refused 198.51.100.2 7004
	stop
	ip -batch - < <(printf 'link delete ib0.%x\n' {1..12})
	ping -q -c 1 198.51.100.2 >&2
	ibtap stat --dev 'SOFTIB0:1,nothing' --stage ipoib_send --format json -- \
		sh -c 'udpburst 198.51.100.2 37 8 && ping -q -c 1 198.51.100.2' >stat.json 2>stat.err
}

guest() {
	local runs=()
	work_in_memory
	# shellcheck disable=SC2154 # in_guest sets it
	staprun -L -b 1 "$modules/ofed_faults.ko" quiet=1 >&2
	without_ipoib
	with_ipoib
	chmod a+r ./*.dat
}
in_guest guest

ibtap() {
	lab exec ibtap "$@"
}

# kept NAME: the adapters that saw the reject, and the number of ib0's children that were opened.
kept() {
	echo "$(grep 'reject:' "$1.txt" | value ibdev | sort | xargs)/$(count 'ipoib_open: dev_name=ib0\.' "$1.txt")"
}
same "an adapter's port covers interfaces that are made later" "$(kept port)" softib0/12
same "a list, in any letter case and namespace" "$(kept list)" "softib0 softib1/0"
same "a glob, from before the drivers were loaded" "$(kept early)" "softib0 softib1/12"
same "an interface brings in its own adapter alone" "$(kept other)" softib1/0
same "also when it is made later" "$(kept later)" softib0/1
same "none of those is said to have missed" "$(cat {port,list,early,other,later}.err | count 'never matched')" 0
has "a name that is not there yet is a warning" later.err "no interface or adapter 'ib0.c'"
same "the run names what never matched" \
	"$(sed -n "s/.*--dev '\\(.*\\)' never matched.*/\\1/p" wrong.err | xargs)" "softib0:2 lo nothing ib1.8001"
same "and explain does not call that healthy" \
	"$(ibtap explain --format json wrong.dat | jq -r '"\(.kind) \(.unmatched)"')" \
	"incomplete-trace softib0:2,lo,nothing,ib1.8001"
has "its advice fits" <(ibtap explain wrong.dat) '^ +rdma link show$'
same "stat takes the same names" "$(jq 'select(.stage).count' stat.json)" 38
has "and names what never matched" stat.err "'nothing' never matched"

same "a host without IPoIB is told so once, and of no failure" \
	"$(count 'ib_ipoib is not loaded' quiet.err) $(count 'not attached' quiet.err)" "1 0"
ibtap explain quiet.dat >quiet.txt 2>examined.txt
same "it has no findings" "$(<quiet.txt)" "no findings"
# ib_mlx5.command_error needs Linux 5.18.
lacking=''
[[ ${IBTAP_LAB_ROW-} != debian11 ]] || lacking='; faults that need a later ibtap or kernel'
same "and one line says what was examined" "$(sed -E 's/over [1-9][.0-9]* ?s;/over SECONDS;/' examined.txt)" \
	"ibtap: examined 0 events on lab over SECONDS; not seen: a program's completions, except in mlx5's and Soft-RoCE's counters; devices outside --dev rxe0:1; ib_ipoib, which was not loaded$lacking"

steps() {
	sed -n 's/.*the wall clock was stepped by \([-+0-9.]*\) s.*/\1/p' "$1"
}
for name in clock stepped ring; do
	same "$name: the run says that the clock was stepped" \
		"$(steps $name.err | awk '{ sum += $1 } END { printf "%.0f", sum / 60 }')" -60
done
for name in stepped ring; do
	ibtap report --format json $name.dat >$name.json 2>$name.said
	same "$name: so does its reader" "$(steps $name.said | awk '{ printf "%.0f ", $1 / 60 }')" "60 -120 "
	for port in 7001 7002 7003; do
		check "$name: the reject of port $port has the time that date(1) gave" \
			jq -es --argjson port $port --slurpfile clock $port.clock \
			'map(select(.probe == "ib_cm.reject" and .dport == $port).time_ns / 1e9) |
				length > 0 and all(. >= $clock[0] and . <= $clock[1])' $name.json
	done
done
check "and so has its finding" jq -es --slurpfile clock 7002.clock \
	'map(select(.dport == 7002).first_ns / 1e9) | length == 1 and .[0] >= $clock[0] and .[0] <= $clock[1]' \
	<(ibtap explain --format json stepped.dat)
check "and its connection" jq -es --slurpfile clock 7002.clock \
	'map(select(.ends[0].dport == 7002).time_ns / 1e9) | length > 0 and all(. >= $clock[0] and . <= $clock[1])' \
	<(ibtap report --connections --format json stepped.dat)
