# shellcheck shell=bash source=testsuite/lib.sh
# Records known traffic, and holds what report and export make of it against other readers.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"

traffic() {
	local odd=$'/tmp/a"\'\t\xff<b' valid=$'/tmp/\xc3\xa9"\\\n\x1b' size

	ping -c 3 -i 0.1 198.51.100.2
	cp "$(command -v udpburst)" "$odd" && "$odd" 198.51.100.2 7 100
	cp "$odd" "$valid" && "$valid" 198.51.100.2 4 100
	ping -c 1 198.51.100.2
	ip link add link ib0 name $'i"\x01\xff<' type ipoib pkey 0x8001
	ip link set $'i"\x01\xff<' mtu 1500
	fabric mode connected
	{ printf '<13>hello ' && head -c 65500 /dev/zero | tr '\0' x; } >/tmp/message
	for size in 60000 65492; do
		dd if=/tmp/message bs=$size count=1 status=none >/dev/udp/198.51.100.2/514
	done
	ping -c 1 198.51.100.2
}

connections() {
	connect_fully 7000
	fabric peer cmpeer listen --count 1 --reject --ready /run/7001 198.51.100.2 7001 &
	await test -e /run/7001
	cmpeer connect 198.51.100.2 7001 || true
	cmpeer connect 198.51.100.2 7002 || true
	wait
}

refusals() {
	local port
	for port in 7004 7005 7004; do
		cmpeer connect 198.51.100.2 $port &
		echo $! >last.pid
		wait $! || true
	done
	connect_fully 7006
	ping -c 1 198.51.100.2
}

with_brief() {
	ibtap trace --brief --duration 1m30s cm,mad -- bash -ec refusals >brief.live
}

with_json() {
	ibtap trace --format json cm,mad -- bash -ec with_brief >json.live
}

record() {
	export -f traffic connections connect_fully serve refusals with_brief with_json
	fabric up
	date +%s >started
	# The two adapters' recordings stand for two hosts'.
	echo left >/proc/sys/kernel/hostname
	ibtap record -o /tmp/all.dat --payload 128 cm ipoib_ud ipoib_cm -- bash -ec '
		ibtap record -o /tmp/left.dat --dev softib0 cm -- unshare -u bash -ec "
			echo right >/proc/sys/kernel/hostname
			ibtap record -o /tmp/right.dat --dev softib1 cm -- bash -ec connections"
		trace-cmd record -q -B other -C mono -e ofed_cm -e sched:sched_process_exec \
			-o /tmp/plain.dat cmpeer connect 198.51.100.2 7003
		ibtap record -o /tmp/late.dat --payload 64 --probe "*.UD.post_send" \
			--probe "*.UD.*_tx_wc" ipoib_ud -- \
			sh -c "udpburst 198.51.100.2 5 10 && ping -c 1 -s 8 198.51.100.2"
		ibtap record -o /tmp/bare.dat --probe "*.ipoib_send" ipoib_ud -- udpburst 198.51.100.2 1 10
		traffic'
	ibtap record -o /tmp/faults.dat cm,mad,faults -- bash -ec with_json
	date +%s >ended
	install -m 644 /tmp/*.dat .
}
in_guest record >&2

# The row's own build, with the row's libtraceevent and trace-cmd.
lab exec bash -ec '
	export TMPDIR=/tmp
	for name in all plain; do
		ibtap report $name.dat >$name.txt
		trace-cmd report -N $name.dat >$name.trace-cmd
	done
	ibtap report --format json all.dat >all.json
	ibtap report left.dat right.dat >merged.txt
	ibtap report --connections --format json left.dat right.dat >joined.json
	ibtap report --connections --format json all.dat >connections.json
	ibtap report --connections all.dat >connections.txt
	ibtap export --format ctf -o ctf all.dat
	ibtap export --format pcap -o all.pcap all.dat
	ibtap export --format pcap -o late.pcap late.dat
	ibtap export --format svg -o ladder.svg left.dat right.dat
	head -c $(($(stat -c %s all.dat) - 10000)) all.dat >cut.dat
	ibtap report cut.dat >cut.txt 2>cut.err || echo $? >cut.status
	ibtap export --format pcap -o bare.pcap bare.dat 2>bare.err || echo $? >bare.status
	chmod -R a+rX .' >&2

for name in all plain; do
	check "report of $name.dat has trace-cmd's events and values" \
		python3 "$src/testsuite/compare-readers" trace-cmd $name.txt $name.trace-cmd
done
babeltrace2 --clock-seconds --no-delta ctf >ctf.txt
check "babeltrace2 shows the JSON's events and values" \
	python3 "$src/testsuite/compare-readers" babeltrace all.json ctf.txt
same "jq reads an object for each line of text" "$(jq -c . all.json | wc -l)" "$(wc -l <all.txt)"
check "JSON is on the wall clock" jq -es --argjson from "$(<started)" --argjson to "$(<ended)" \
	'all(.time_ns / 1e9 | . >= $from and . <= $to + 1)' all.json
same "a cut-off copy fails" "$(<cut.status) $(count 'cut off' cut.err)" "1 1"
check "after most of its events" test "$(grep -cFxf all.txt cut.txt)" -gt $(($(wc -l <all.txt) / 2))

sent_by() {
	jq -s --arg comm "$1" \
		'map(select(.probe == "ib_ipoib.UD.ipoib_start_xmit" and .comm == $comm)) | length' all.json
}
same "a name that is not UTF-8 takes the \\xNN form" "$(sent_by 'a\x22\x27\x09\xff<b')" 7
same "a name that is UTF-8 is kept" "$(sent_by $'\xc3\xa9"\\\n\x1b')" 4
trace-cmd dump --cmd-lines -i all.dat | sed '1d; /^$/d' >processes.txt
same "the file's table of processes has that one, and a number and a name on each line" \
	"$(count $'^[0-9]+ \xc3\xa9"' processes.txt) $(LC_ALL=C found -cvE '^[0-9]+ +[^ ]' processes.txt)" "1 0"
has "an interface's odd name in text" all.txt 'change_mtu: dev_name=i\\x22\\x01\\xff< .*mtu=1500'
same "and in JSON" "$(jq -r 'select(.mtu == 1500).dev_name' all.json)" 'i\x22\x01\xff<'
empty "text is printable ASCII" env LC_ALL=C sed -n '/[^ -~]/p' all.txt

same "several files have the host in front" "$(cut -d ' ' -f 1 merged.txt | sort -u | xargs)" "left right"
check "and are merged by time" sort -c -s -k 2,2n merged.txt
outline() {
	jq -r 'select(.ends[0].dport | IN(7000, 7001, 7002)) |
		"\(.ends[0].dport) \(.outcome) \(.rej_reason_str) \([.ends[].host] | join(","))"' "$1" | sort
}
same "ends are joined across files" "$(outline joined.json)" "7000 closed null left,right
7001 rejected CONSUMER_DEFINED left,right
7002 rejected INVALID_SERVICE_ID left,right"
same "and within one" "$(outline connections.json)" "$(outline joined.json | sed s/right/left/)"
same "each end has the specification's states" \
	"$(jq -r 'select(.ends[0].dport == 7000).ends[] |
		[.role, (.states[].new_state_str | select(startswith("MRA") | not))][:4] | join(" ")' joined.json)" \
	"active REQ_SENT REP_RCVD ESTABLISHED
passive REQ_RCVD REP_SENT ESTABLISHED"
same "each change of a connection is in one timeline" "$(count '^    \+' connections.txt)" \
	"$(grep -a 'ib_cm.state_change:' all.txt | grep -vc LISTEN)"

check "the ladder is well-formed" xmllint --noout ladder.svg
same "it begins with the handshake" \
	"$(xmllint --xpath '//*[local-name()="text"][@class="message"]/text()' ladder.svg | head -n 4 | xargs)" \
	"REQ REP RTU DREQ"

tshark -r all.pcap -T fields -e erf.flags.cap -e infiniband.bth.opcode -e frame.protocols \
	-e ip.src -e ip.len -e syslog.msg >packets.txt
packets() {
	grep -aP "$1" packets.txt | cut -f 1 | sort | uniq -c | xargs
}
same "each datagram is there once each way" "$(packets '\t100\t.*:udp.*\t128\t')" "11 0 11 1"
same "and each ping and answer" "$(packets '\t100\t.*:icmp.*\t84\t')" "8 0 8 1"
same "a large packet that was cut is dissected to its application" \
	"$(packets '\t4\t.*:udp:syslog.*\t60028\thello x')" "1 0 1 1"
same "so is one of the full MTU" "$(packets '\t4\t.*:udp:syslog.*\t65520\thello x')" "1 0 1 1"
same "without --payload there is a message, and no file" \
	"$(<bare.status) $(count 'no packet bytes.*--payload' bare.err) $(echo bare.p*)" "1 1 bare.p*"
same "without ipoib_send, one other alias stands in" "$(tshark -r late.pcap -Y udp | wc -l)" 5

lab exec bash -ec '
	ibtap report --format json faults.dat >faults.json
	ibtap report --brief faults.dat >faults.brief
	ibtap report --port 7005 --probe "ib_mad.*" --fields method,attr_str,Reason faults.dat >port.mads
	second=$(ibtap report --port 7005 faults.dat | sed -n "1s/ .*//p")
	ibtap explain --format json faults.dat >all.findings
	ibtap explain --format json --port 7005 faults.dat >port.findings 2>port.err
	ibtap explain --format json --since $second faults.dat >since.findings
	ibtap explain --format json --until $second --peer 198.51.100.2 faults.dat >until.findings
	ibtap explain --peer 192.0.2.9 faults.dat >peer.findings 2>peer.err
	ibtap report --format json --owner CMPEER --probe "*.reject" faults.dat >name.owned
	ibtap report --format json --owner "$(<last.pid)" faults.dat >pid.owned
	ibtap export --format pcap -o port.pcap --port 7005 faults.dat 2>pcap.err
	chmod -R a+rX .' >&2

# Each run stamps its events itself. The recording began earlier, and ended later.
empty "trace's JSON is report's" found -vFxf <(jq -c 'del(.time_ns)' faults.json) <(jq -c 'del(.time_ns)' json.live)
same "and has the MADs of each request" \
	"$(jq -r 'select(.probe == "ib_mad.send" and .attr_str == "REQ").fields.DestinationPort' json.live | xargs)" \
	"7004 7005 7004 7006"
first_request() {
	jq -s 'map(select(.probe == "ib_cm.ib_send_cm_req"))[0].time_ns' "$1"
}
check "on the same clock" jq -en "$(first_request json.live) - $(first_request faults.json) | fabs < 5e8"
empty "trace's --brief is report's" found -vFxf <(cut -d ' ' -f 2- faults.brief) <(cut -d ' ' -f 2- brief.live)
has "and shows a reject" brief.live 'ib_cm.reject: .* received INVALID_SERVICE_ID .*<->198.51.100.2:7005'
empty "in 120 columns" awk 'length > 120' brief.live faults.brief

# The path query names the service too, and the subnet manager runs on this host.
same "a connection's port brings in its MADs" "$(cut -d ' ' -f 4- port.mads | sort)" "$(
	for way in recv send; do
		printf "ib_mad.$way: method=%s\n" 'Get attr_str=PathRecord' \
			'Send attr_str=REJ Reason=INVALID_SERVICE_ID' 'Send attr_str=REQ'
	done
)"
same "in a pcap too" "$(tshark -r port.pcap -T fields -e infiniband.mad.attributeid | sort | xargs)" \
	"0x0010 0x0010 0x0012 0x0012 0x0035 0x0035"
empty "which lacks nothing" found lacks pcap.err

same "--owner takes a program's name" "$(jq -r '"\(.direction):\(.dport)"' name.owned | xargs)" \
	"received:7004 received:7005 received:7004"
same "or its process ID, which brings in the MADs of its end" \
	"$(jq -r 'select(.mgmt_class_str == "CM") | "\(.probe):\(.attr_str)"' pid.owned | xargs)" "ib_mad.send:REQ ib_mad.recv:REJ"

refused() {
	jq -r '"\(.dport)x\(.count)"' "$1.findings" | xargs
}
same "explain counts only the repeats that match" \
	"$(refused all), $(refused port), $(refused since), $(refused until)" \
	"7004x2 7005x1, 7005x1, 7005x1 7004x1, 7004x1"
same "a finding that matches is unchanged" "$(<port.findings)" "$(sed -n 2p all.findings)"
has "it names the kinds that it left out" port.err "left out findings of these kinds: $(jq -r .kind port.findings)\$"
same "and does not call a filtered trace healthy" \
	"$(wc -c <peer.findings) $(count 'no finding matches --peer 192.0.2.9' peer.err)" "0 1"
