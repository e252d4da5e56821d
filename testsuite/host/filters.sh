# shellcheck shell=bash source=testsuite/lib.sh
# The readers' filters, --brief and --fields. jq picks what is expected from the released JSON.
. "$(dirname "$0")/../lib.sh"

PATH=$host_build/ibtap:$PATH
export TZ=UTC0
cp "$src/testsuite/traces/format1.dat" good.dat
ibtap report good.dat >all.txt

# picks JQ-CONDITION FILTER...
picks() {
	same "report ${*:2}" "$(ibtap report --format json "${@:2}" good.dat | jq -c .)" \
		"$(jq -c "select($1)" "$src/testsuite/traces/format1.json")"
}

# spans FIRST,LAST FILTER...: it gives those lines of the whole report.
spans() {
	same "report ${*:2}" "$(ibtap report "${@:2}" good.dat)" "$(sed -n "$1p" all.txt)"
}

# says STATUS REGEX ARG...: and prints nothing else.
says() {
	local status=0
	ibtap "${@:3}" >out 2>err || status=$?
	cat err >&2
	same "ibtap ${*:3}" "$status $(count "$2" err) $(wc -c <out)" "$1 1 0"
}

refused="any(.local_id, .remote_id; . == $((0x8fb3e5cc)))"
picks '.probe == "ib_cm.state_change"' --probe '*.STATE_change'
picks '.probe | test("return|mtu")' --probe '*.return, ib_ipoib_UD_ipoib_change_mtu'
picks '.dev_name == "ib1"' --dev ib1
picks '.ibdev == "softib1" or .dev_name == "ib0"' --dev softib1,ib0
picks '.ibdev == "softib0" and .port != 1' --dev softib0:2 --probe '*req'
picks '.dport == 7002 and .probe == "ib_cm.ib_send_cm_req"' --port 7001-7009 --probe '*req'
picks '.saddr and .dev_name' --peer 198.51.100.0/24 --probe 'ib_ipoib.*'
picks '.dgid == "fe80::200:0:0:101" and .dev_name' --peer 0x0200000000000101 --dev 'ib?'
picks '.ibdev == "softib0"' --peer 2
# Two of the refused end's events have no address or port of their own.
for filter in --port={7002,55002} --connection={0x8fb3e5cc,8CB3E5CC,$((0x8cb3e5cc))}; do
	picks "$refused" "$filter"
done
picks ".remote_id == $((0x8fb3e5cc))" --peer 198.51.100.1 --dev softib1 --since 38.7

wall_ns() {
	sed -n "$1s/^{\"time_ns\":\\([0-9]*\\).*/\\1/p" "$src/testsuite/traces/format1.json"
}
clock() {
	date -d "@$(wall_ns "$1" | sed 's/.\{9\}$/.&/')" "$2"
}
spans 7,12 --since 38.498973 --until 38.554109
spans 7,12 --since "$(wall_ns 7)" --until "$(wall_ns 12)"
spans 7,12 --since "$(clock 7 +%T.%6N)" --until "$(clock 12 '+%F %T.%6N')"
TZ=IST-5:30 spans 7,12 --since "$(TZ=IST-5:30 clock 7 +%T.%6N)" --until "$(clock 12 -Ins)"
spans 5,23 --since +100ms --until 0.5s
spans '93,$' --since -0m0.5s
spans 1,4 --until '-1s 500ms'
same "several files' times are taken as printed" "$(ibtap report --until \
	"$(ibtap report good.dat good.dat | sed -n '6s/^lab \([^ ]*\).*/\1/p')" good.dat good.dat | wc -l)" 6

connections() {
	ibtap report --connections --format json "$@" good.dat | jq -r '"\(.outcome):\([.ends[].states[]] | length)"' | xargs
}
same "a connection is whole if any part matches" \
	"$(connections --port 7002; connections --dev softib1 --until 38.51; connections --probe '*rej')" \
	$'rejected:4\nclosed:14\nrejected:4'

says 0 'no event matches --port 9$' report --port 9 --dev ib0 good.dat
says 0 'no event matches --port 7000 --dev ib0$' report --port 7000 --dev ib0 good.dat
has "a name that the trace cannot tie to its adapter is said" err 'give --dev both names'
says 0 'no connection matches --peer 192.0.2.9$' report --connections --peer 192.0.2.9 good.dat
says 0 'the last event is at 39.967136 \(2026-' report --since 40 good.dat
says 0 'none of the recorded aliases has the field owner' report --owner ping good.dat
says 0 'matches --probe \\x1b\[2J$' report --probe $'\e[2J' good.dat
says 2 "since takes a time .*'soon'" report --since soon good.dat
says 2 'later than --until' explain --since 39 --until 38 good.dat
says 2 'peer takes an IP address' explain --peer 192.0.2.1:7000 good.dat
says 2 'port takes a number' report --port 7000,65536 good.dat
says 2 'port cannot be empty' report --port , good.dat
says 2 'connection takes a local_id' report --connection first good.dat
says 2 "unknown option '--probe'" explain --probe '*' good.dat
says 2 "has a field 'dprot'" report --fields dport,dprot good.dat
says 2 "has a field 'sport'" trace --fields sport --probe '*.ipoib_send' ipoib_ud
says 2 'brief is for text' trace --brief --format json cm
says 2 'cannot go with --connections' report --brief --connections good.dat
LC_ALL=C sed 's/ibtap {/other {/; s/name: print/name: other/' good.dat >plain.dat
says 2 'plain.dat has no wall clock' report --since 12:00 plain.dat

ibtap report --brief good.dat >brief.txt
same "--brief has a line for each event" "$(cut -d ' ' -f 1,2 brief.txt)" "$(cut -d ' ' -f 1,4 all.txt)"
empty "which fits 120 columns" awk 'length > 120' brief.txt <(ibtap report --brief good.dat plain.dat) \
	<(ibtap report --brief --fields payload,sgid,dgid good.dat)
same "and keeps every change of state" "$(grep -Eo '[A-Z_]+->[A-Z_]+' brief.txt)" \
	"$(sed -n 's/.* old_state=\([^ ]*\) new_state=\([^ ]*\).*/\1->\2/p' all.txt)"
has "and a reject's reason and ends" brief.txt 'issue_rej: .* INVALID_SERVICE_ID 198.51.100.2:7002<->198.51.100.1:55002'
same "--fields gives those that an event has, in their order" \
	"$(ibtap report --fields DPORT,new_state_str --fields new_state good.dat | sed -n 6,7p)" \
	"$(sed -n '6s/: .*/:/p; 7s/: .*/: dport=7000 new_state=REQ_SENT/p' all.txt)"
same "and in JSON" "$(ibtap report --format json --fields mtu,new_state good.dat | jq -cS .)" \
	"$(jq -cS 'with_entries(select(.key | test("^(time_ns|host|cpu|pid|comm|probe|mtu|new_state.*)$")))' \
		"$src/testsuite/traces/format1.json")"

ibtap export --format ctf -o ctf --port 7002 good.dat
same "a CTF export is filtered" "$(babeltrace2 ctf | wc -l)" "$(jq -c "select($refused)" "$src/testsuite/traces/format1.json" | wc -l)"
ibtap export --format svg -o one.svg --port 7002 good.dat
same "so is a diagram" "$(grep -o 'Connection to [^<]*' one.svg)" 'Connection to service 0x1061b5a: rejected'
ibtap export --format pcap -o ib1.pcap --dev ib1 --until 39 good.dat 2>err
same "and a pcap" "$(tshark -r ib1.pcap -T fields -e icmp.type | xargs)" "8 0"
has "which says what it lacks without the set mad" err 'without the set mad, so the pcap lacks connection set-up'
says 1 'no packet matches --port 7000' export --format pcap -o none --port 7000 good.dat
says 1 'no event matches --port 9' export --format ctf -o none --port 9 good.dat
says 1 'no connection matches --port 9' export --format svg -o none --port 9 good.dat
same "an export of nothing leaves no file" "$(echo none*)" 'none*'
has "no filter hides that a trace is incomplete" <(ibtap explain --port 9 good.dat) '^incomplete-trace'

same "sets can be a list with commas" "$(ibtap list cm,MAD)" "$(ibtap list cm mad)"
says 2 "unknown probe set 'ping'" trace cm,ping
says 2 'nor a list of probe sets' build cm,ping
says 1 'good.dat exists' record -o good.dat --duration 1m30s --probe 'ib_mad.*,*.state_change' cm,mad
