# shellcheck shell=bash source=testsuite/lib.sh
# shellcheck disable=SC2016 # jq and the guest's shell expand these
# shellcheck disable=SC2154 # in_guest sets modules
# Stage timings, what is held, and request dumps. The guest's clock counts instructions.
# Slow: unless rows are named, it runs on debian13 alone.
. "$(dirname "$0")/../lib.sh"

# Guru mode only builds the odd chains, from the kernel's own header.
compile script -g -DMAXSTRINGLEN=1024 -DSTP_NO_OVERLOAD <<'END'
%{
#include <rdma/ib_verbs.h>
%}
function chain:long(count:long, last:long)
%{
	static struct ib_sge list[] = { { 0x1000, 7, 0x11 }, { 0x2000, 9, 0x22 } };
	static struct ib_send_wr wrs[20];
	int i;

	for (i = 0; i < STAP_ARG_count; i++)
		wrs[i] = (struct ib_send_wr){ .next = wrs + i + 1, .wr_id = i + 1, .sg_list = list,
			.num_sge = 2, .opcode = IB_WR_SEND_WITH_IMM, .send_flags = IB_SEND_SIGNALED,
			.ex.imm_data = cpu_to_be32(0xabcd) };
	wrs[i - 1].next = STAP_ARG_last == 1 ? wrs : (void *)STAP_ARG_last;
	STAP_RETVALUE = (long)wrs;
%}
probe begin {
	println("pair ", _ib_wrdump(chain(2, 0)))
	println("cyclic ", _ib_wrdump(chain(2, 1)))
	println("wild ", _ib_wrdump(chain(1, 0xdead000000000100)), "|", _ib_wrdump(0))
	list = @cast(chain(1, 0), "struct ib_send_wr", "ib_core")->sg_list
	println("lists ", _ib_sgedump(list, 1), "|", _ib_sgedump(list, -1), "|", _ib_sgedump(8, 1))
	ib_sgedump(list, 2)
	ib_wrdump(chain(20, 0))
	println("names ", ipoib_rx_mode_num2str(1), " ", ib_guid2str(0xfe00000000020101), " ", ib_gid2str(0))
	ib_perf_on()
}
probe ib_ipoib.UD.ipoib_send.posted, ib_ipoib.CM.ipoib_cm_send.posted {
	if (dev_name == "ib0" && length > 1000) {
		printf("posted %s length=%d\n", name, length)
		ib_wrdump(wr)
	}
}
probe ib_ipoib.UD.ipoib_start_xmit {
	if (dev_name != "ib0" || length != 20 + 32 + 77)
		next
	ib_perf_reset()
	address = $dev->dev_addr
	println("own ", ipoib_hwaddr2str(address), " ", ib_gid2str(address + 4), " ", ib_mac2str(address))
}
probe end { ib_perf_report(); ib_refs_report() }
END

# measure NAME [OPTION]... -- COMMAND...
measure() {
	ibtap stat --format json "${@:2}" >"$1.json"
}

packets() {
	cat /sys/class/net/ib0/statistics/{tx,rx}_packets | xargs
}

pings() {
	ping -q -A -c "$1" -s "${2-56}" 198.51.100.2
}

timings() {
	packets >"$1.packets"
	measure "$1" --dev ib0 --histogram -- pings 53
	packets >>"$1.packets"
	fabric fault delay post-send 50000
	fabric fault delay post-recv 20000
	fabric fault delay completion 3000000
	measure "$1.delayed" --dev ib0 -- bash -c 'pings 21 && sleep 1'
	fabric fault clear
	fabric fault withhold "$2"
	measure "$1.withheld" --refs --dev ib0 -- bash -c 'udpburst 198.51.100.2 37 8 && sleep 2'
	measure "$1.released" --refs --dev ib0 -- bash -c 'fabric fault clear && sleep 1'
}

links() {
	ip link set ib0 "$1" && ip -netns peer link set ib1 "$1"
}

# The guest skips idle time, so its sleeps cost nothing and do not depend on the host's load.
guest() {
	export -f pings links
	printf '#!/bin/bash\npings "$@"\n' >/run/pings && chmod +x /run/pings && PATH+=:/run
	fabric up >&2
	measure alone --dev ib0 --stage ipoib_start_xmit -- pings 53
	check "the module is gone after a run" test ! -e /sys/module/ofed_stat
	# Loading is slow, so the other runs share one module. Each must start from zero.
	staprun -L "$modules/ofed_stat.ko" quiet=1 >&2
	await grep -q 'running 1' /sys/module/ofed_stat/parameters/status
	timings UD ud
	ibtap stat --interval 1s --min-count 1 --histogram -- ping -q -c 7 -i 0.4 198.51.100.2 >intervals.txt
	ibtap stat --min-count 11 -- bash -c 'pings 5; udpburst 198.51.100.2 1 8; ibtap stat -- true 2>second.txt' >rare.txt
	ibtap stat --min-count 1000 -- pings 5 >hidden.txt
	with-module script/*.ko bash -ec 'pings 1 1500; fabric mode connected; pings 1 60000; pings 1 77; pings 4' >script.txt
	echo "$(</sys/class/net/ib0/address) $(ibaddr -C softib0 | cut -d' ' -f2)" >address.txt
	timings CM rc
	links down
	measure up --refs -- bash -ec 'links up; fabric mode connected'
	measure down --refs -- bash -ec 'links down; sleep 5'
	measure cycle --refs -- bash -ec 'links up; fabric mode connected; pings 9; links down; sleep 5'
	staprun -d ofed_stat >&2
	links up && fabric mode connected >&2
	with-module "$modules/ofed_stat.ko" pings 11 >staprun.txt
}
in_guest --icount guest

# of FILE STAGE FIELD
of() {
	jq -r --arg stage "ib_ipoib.$2" "select(.stage == \$stage).$3" "$1.json"
}

# near WHAT ACTUAL EXPECTED [TOLERANCE]: within a tenth, unless told.
near() {
	check "$1 ($2 for $3)" test $((($2 - $3) ** 2)) -le $(((${4-$3 / 10}) ** 2))
}

# check_mode MODE SEND SENT RECEIVED REPOST
check_mode() {
	local mode=$1 send=$2 repost=$5 before after stage
	rise() {
		echo $(($(of "$mode.delayed" "$1" p50_ns) - $(of "$mode" "$1" p50_ns)))
	}
	{ read -ra before && read -ra after; } <"$mode.packets"
	for stage in UD.ipoib_start_xmit "$mode".{"$send","$3",ipoib_dma_map_tx,ipoib_dma_unmap_tx,post_to_completion}; do
		same "$mode: $stage counts the interface's tx_packets" "$(of "$mode" "$stage" count)" $((after[0] - before[0]))
	done
	for stage in "$mode".{"$4","$repost"}; do
		same "$mode: $stage counts its rx_packets" "$(of "$mode" "$stage" count)" $((after[1] - before[1]))
	done
	empty "$mode: the figures are in order, and no return is missed" jq -c 'select(.missed > 0 or .min_ns > .p50_ns or
		.p50_ns > .p99_ns or .p99_ns > .max_ns or ([.histogram[].count] | add) != .count)' "$mode.json"
	near "$mode: a slow post shows in $send" "$(rise "$mode.$send")" 50000
	near "$mode: and in its caller" "$(rise UD.ipoib_start_xmit)" 50000
	near "$mode: but not in the mapping before it" "$(rise "$mode.ipoib_dma_map_tx")" 0 100
	near "$mode: a slow repost shows in $repost" "$(rise "$mode.$repost")" 20000
	near "$mode: a late completion shows in post_to_completion" "$(rise "$mode.post_to_completion")" 3050000
	same "$mode: 37 withheld completions are 37 held sends, with their age" \
		"$(jq -r 'select(.kind == "send") | "\(.dev_name) \(.taken_by) \(.held) \(.oldest_ns > 2e9 and .oldest_ns < .elapsed_ns)"' "$mode.withheld.json")" \
		"ib0 $send 37 true"
	same "$mode: a later run counts their release apart" \
		"$(jq -c 'select(.kind == "send") | [.held, .released_older]' "$mode.released.json")" "[null,37]"
}
check_mode UD ipoib_send ipoib_ib_handle_tx_wc ipoib_ib_handle_rx_wc ipoib_ib_post_receive
check_mode CM ipoib_cm_send ipoib_cm_handle_tx_wc ipoib_cm_handle_rx_wc ipoib_cm_post_receive_srq

same "--stage times only that stage" "$(jq -r .stage alone.json)" ib_ipoib.UD.ipoib_start_xmit
near "a stage takes as long with probed stages inside it as without" \
	"$(of UD UD.ipoib_start_xmit min_ns)" "$(of alone UD.ipoib_start_xmit min_ns)"
same "the intervals' counts add up to both ends' packets" \
	"$(awk '$1 == "ib_ipoib.UD.ipoib_send" { tables++; sum += $2 } END { print (tables > 1), sum }' intervals.txt)" "1 14"
has "--histogram draws" intervals.txt '^    from +[0-9]+ ns +[0-9]+ \|#+$'
has "the cost is printed" rare.txt '^Probe cost, taken off: [1-9][0-9]* ns'
has "a second run is refused, and the first goes on" second.txt "another 'ibtap stat' is running"
has "--min-count keeps frequent stages" rare.txt '^ib_ipoib.UD.ipoib_send +11 '
same "and hides rare ones" "$(cut -d' ' -f1 hidden.txt | xargs)" "Probe stage"
has "staprun prints the timings" staprun.txt '^ib_ipoib.CM.ipoib_cm_send +22 '
has "and what is held" staprun.txt '^ib0 +receive +ipoib_cm_post_receive_srq +11 +[0-9]+ standing$'

same "coming up takes each kind of object" "$(jq -r 'select(.held and .dev_name == "ib0" and .kind != "send").kind' up.json | uniq | xargs)" \
	"address_handle neighbour path multicast_group tx_connection rx_connection cm_id receive"
same "going down releases just those, as older than the trace" \
	"$(jq -r 'select(.released_older and .kind != "receive") | "\(.dev_name) \(.kind) \(.released_older)"' down.json | sort)" \
	"$(jq -rs 'map(select(.held and .kind != "receive")) | group_by([.dev_name, .kind])[] |
		"\(.[0].dev_name) \(.[0].kind) \(map(.held) | add)"' up.json | sort)"
same "each end makes one connection" "$(of up CM.req_to_established count)" 2
check "path queries and joins are timed" test "$(of up UD.path_query min_ns)" -gt 0 -a "$(of up UD.multicast_join min_ns)" -gt 0
same "a whole cycle leaves only the shared receive queues' buffers, standing" \
	"$(jq -r 'select(.held) | "\(.dev_name) \(.taken_by) \(.standing)"' cycle.json | sort | xargs)" \
	"ib0 ipoib_cm_post_receive_srq true ib1 ipoib_cm_post_receive_srq true"

# The total of the request whose packet has this length.
total() {
	sed -n "/^posted ib_ipoib.$1.posted length=$2\$/,/^total/p" script.txt | tail -n 1
}
same "a linear packet's request has its length" "$(total UD.ipoib_send 1532)" "total requests=1 entries=1 bytes=1532"
has "a paged packet's too" <(total CM.ipoib_cm_send 60032) '^total requests=1 entries=([2-9]|1[0-9]) bytes=60032$'
entries='sge addr=0x1000 length=7 lkey=0x11; sge addr=0x2000 length=9 lkey=0x22'
request() {
	echo "wr wr_id=$1 opcode=SEND_WITH_IMM flags=SIGNALED imm_data=0xabcd num_sge=2; $entries"
}
same "chains and lists, good and bad" "$(grep -E '^(pair|cyclic|wild|lists) ' script.txt)" \
	"pair $(request 0x1); $(request 0x2); total requests=2 entries=4 bytes=32
cyclic $(request 0x1); $(request 0x2); <cycle>
wild $(request 0x1); <unreadable>|<NULL>
lists ${entries%;*}; total entries=1 bytes=7|<bad count>|<unreadable>"
has "ib_sgedump" script.txt '^total entries=2 bytes=16$'
same "an overlong chain ends in a mark" "$(count '^wr .*SEND_WITH_IMM' script.txt) $(count '^<more requests left out>$' script.txt)" "16 1"
has "names" script.txt '^names RC fe00:0000:0002:0101 <NULL>$'
same "addresses" "$(grep '^own ' script.txt)" "own $(<address.txt) $(cut -c1-17 address.txt)"
has "ib_perf_report counts from ib_perf_reset" script.txt '^ib_ipoib.CM.ipoib_cm_send +10 '
has "ib_refs_report" script.txt '^ib0 +tx_connection +ipoib_cm_tx_init +1 '
