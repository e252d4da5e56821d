# shellcheck shell=bash source=testsuite/lib.sh
# Each fault is made on the fabric, recorded in a file of its own, and explained.
# The guest's clock skips idle time, so that time-outs of minutes cost nothing.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"

logged() {
	[[ $(dmesg) == *$1* ]]
}

has_struck() {
	(($(fabric fault hits "$1") >= $2))
}

has_pkey() {
	grep -qx "$1" /sys/class/infiniband/softib0/ports/1/pkeys/*
}

bounce() {
	ip link set ib0 down && ip link set ib0 up
}

scene_healthy() {
	fabric up
	serve --count 3 198.51.100.2 7000 && cmpeer connect --count 3 198.51.100.2 7000 && wait $!
	fabric mode connected
	ping -c 3 -s 9000 198.51.100.2
	fabric down
}

scene_no_listener() {
	local port
	for port in 7001 7001 {8001..8052}; do cmpeer connect 198.51.100.2 "$port" || true; done
}

scene_application() {
	serve --count 1 --reject --data $'busy "now"\n\e[2J' 198.51.100.2 7002
	cmpeer connect 198.51.100.2 7002 || wait $!
}

scene_kernel() {
	serve --ib-space 198.51.100.2 7003
	ibtap record -o /tmp/client.dat --buffer 1M --dev softib0 faults -- \
		cmpeer connect --ib-space --unreliable 198.51.100.2 7003
	kill $! && wait
}

scene_retransmit() {
	fabric fault drop-mad cm req 2
	serve --count 1 198.51.100.2 7004 && cmpeer connect 198.51.100.2 7004 && wait $!
	fabric fault drop-mad cm rtu 1
	serve --count 1 198.51.100.2 7005
	cmpeer connect --hold --ready /run/held 198.51.100.2 7005 &
	await test -e /run/held
	# Of the guest's time: longer than the wait for an RTU.
	sleep 30
	kill $! && wait
}

scene_gave_up() {
	fabric fault drop-mad cm req
	! cmpeer connect --timeout 1000 198.51.100.2 7010
}

scene_timeout() {
	fabric fault drop-mad cm req
	cmpeer connect 198.51.100.2 7006 || fabric fault hits drop-mad >/tmp/req_hits.txt
}

scene_sa_refused() {
	echo 0x8002 >/sys/class/net/ib0/create_child
	ip link set ib0.8002 up
	await logged 'ib0.8002: multicast join failed'
	echo 0x8002 >/sys/class/net/ib0/delete_child
}

scene_sendonly() {
	fabric fault refuse-send-only
	ping -c 1 -W 1 -I ib0 "${1-239.1.2.3}" || await has_struck refuse-send-only 2
}

scene_no_sm() {
	fabric sm stop
	bounce
	await logged 'ib0: multicast join failed'
}

scene_sa_timeout() {
	fabric fault drop-mad sa mcmember all set
	bounce
	await -t 600 has_struck drop-mad 12
}

scene_pkey() {
	echo 0x8005 >/sys/class/net/ib0/create_child
	ip link set ib0.8005 up
	echo 0x8005 >/sys/class/net/ib0/delete_child
}

scene_path() {
	local counter=/sys/class/net/ib0/statistics/tx_dropped before
	before=$(<$counter)
	ip neighbour replace 198.51.100.8 dev ib0 \
		lladdr 00:00:00:48:fe:80:00:00:00:00:00:00:02:00:00:00:00:00:0b:ad
	ping -c 6 -W 1 198.51.100.8 || echo $(($(<$counter) - before)) >/tmp/path_counted.txt
}

scene_mtu() {
	ip neighbour replace 198.51.100.9 dev ib0 lladdr "00:$(fabric peer cut -d: -f2- /sys/class/net/ib1/address)"
	ping -c 1 -W 1 -s 9000 198.51.100.9 || true
}

scene_completion() {
	fabric fault fail-send 12
	ping -c 1 -W 1 198.51.100.2 || await ping -c 1 -W 1 198.51.100.2
}

scene_stall() {
	fabric fault withhold rc
	udpburst 198.51.100.2 200 8
	await -t 600 logged 'transmit timeout'
}

scene_port() {
	fabric fault link reset
}

scene_sm_changed() {
	fabric sm stop && fabric sm start
	# The carrier stays on, so nothing shows when the groups are joined again.
	sleep 15
}

# A harmless fault and more traffic than the ring holds come before the harmful one.
scene_ring() {
	scene_sendonly 239.4.5.6
	udpburst 198.51.100.2 1000 8
	ping -c 3 198.51.100.2
	cmpeer connect 198.51.100.2 7007 || sleep 600
	touch /tmp/outlived.txt
}

scene_signal() {
	serve --count 1 198.51.100.2 7008 && cmpeer connect 198.51.100.2 7008 && wait $!
	kill -USR1 $PPID
	sleep 600
	touch /tmp/outlived.txt
}

# play SCENE [OPTION OF RECORD]...
play() {
	local scene=$1
	shift
	(($#)) || set -- --buffer 1M faults
	ibtap record -o "/tmp/$scene.dat" "$@" -- bash -ec "scene_$scene" 2>"/tmp/$scene.txt"
	fabric fault clear
}

guest() {
	local scene
	# shellcheck disable=SC2046 # names
	export -f $(compgen -A function)
	trap 'dmesg >/tmp/dmesg.txt; cp /tmp/*.dat /tmp/*.txt /out' EXIT
	cd /tmp
	# shellcheck disable=SC2154 # in_guest sets it
	staprun -L "$modules/ofed_faults.ko" quiet=1
	play healthy
	fabric up
	echo 'NoGroup=0x0002 : ALL=full;' >>/run/fabric/partitions.conf
	kill -HUP "$(</run/fabric/opensm.pid)"
	await has_pkey 0x8002
	for scene in no_listener application kernel retransmit gave_up timeout sa_refused \
		sendonly pkey path; do
		play $scene
	done
	play ring --ring 64K --until-fault --probe '*.ipoib_send' ipoib_ud
	play signal --ring 64K --until-fault
	ls /sys/kernel/tracing/instances >instances.txt
	fabric mode connected
	for scene in mtu completion stall; do play $scene; done
	fabric up datagram
	for scene in port sm_changed sa_timeout; do play $scene && fabric up; done
	play no_sm
	cat /sys/class/infiniband/softib0/ports/1/sm_lid >sm_lid.txt
}
in_guest --icount --timeout 1200 --append 'hung_task_timeout_secs=0 nowatchdog' guest

explain() {
	lab exec ibtap explain "$@"
}

# finds WHAT 'FILE...' FIELDS EXPECTED: the kind and the FIELDS of every finding.
finds() {
	local files
	read -ra files <<<"$2"
	same "$1" "$(explain --format json "${files[@]}" | jq -r "[.kind, $3] | map(tostring) | join(\" \")")" "$4"
}

# From the lab's addresses, the kernel's log, its counters, the adapter and the specification.
peer_gid=fe80::200:0:0:201
sm_lid=$(($(<sm_lid.txt)))
for name in healthy application signal; do explain $name.dat >$name.findings; done

same "a healthy run, from loading the drivers to unloading them" "$(<healthy.findings)" "no findings"
check "which had connections, joins and port events to judge" test "$(lab exec ibtap report healthy.dat |
	grep -oE 'new_state=ESTABLISHED|join_complete|event=PORT_ACTIVE|ipoib_stop' | sort -u | wc -l)" = 4

explain --format json no_listener.dat >no_listener.json
same "cm-no-listener: two rejects, each seen by both ends" \
	"$(jq -c 'select(.dport == 7001) | [.kind, .harmful, .count, .saddr, .daddr]' no_listener.json)" \
	'["cm-no-listener",true,2,"198.51.100.1","198.51.100.2"]'
same "53 ports give 50 findings, and one that counts the rest" \
	"$(jq -sc '[length, (map(.count) | add), map(select(.overflow).count)]' no_listener.json)" '[51,54,[3]]'
finds "cm-rejected-by-application, with its private data" application.dat '.count, .dport, .private_data' \
	"cm-rejected-by-application 1 7002 $(printf 'busy "now"\n\e[2J' | od -An -tx1 | tr -d ' \n')"
has "which stays text" application.findings '^cm-rejected-by-application: .* busy\\x20\\x22now\\x22\\x0a\\x1b\[2J$'
finds "cm-rejected-by-kernel, with the error" kernel.dat '.rej_reason, .error, .dport' "cm-rejected-by-kernel 28 -22 7003"
finds "the client alone cannot tell whose 28 it was" client.dat '.rej_reason, .daddr' "cm-rejected 28 198.51.100.2"
finds "cm-retransmit, of a REQ and of a REP" retransmit.dat \
	'.count, .attr_str, .daddr, .tries, .duplicates, (.lost_ns / 1e6 / .timeout_ms | round)' \
	$'cm-retransmit 1 REQ 198.51.100.2 3 null 2\ncm-retransmit 1 REP 198.51.100.1 2 1 1'
finds "a client that gives up is no application that rejects" gave_up.dat '.rej_reason_str, .dport' "cm-rejected TIMEOUT 7010"
finds "cm-timeout, with as many tries as the adapter lost" timeout.dat \
	'.count, .attr_str, .dport, .tries, .lost_ns >= .tries * .timeout_ms * 1e6' "cm-timeout 1 REQ 7006 $(<req_hits.txt) true"

finds "sa-refused" sa_refused.dat '.dev_name, .mad_status, .mgid, .pkey' \
	"sa-refused ib0.8002 $((0x600)) ff12:401b:8002::ffff:ffff $((0x8002))"
finds "sendonly-no-group is harmless" sendonly.dat '.harmful, .group' "sendonly-no-group false 239.1.2.3"
finds "no-sm, and nothing else" no_sm.dat '.dev_name, .sm_lid' "no-sm ib0 $sm_lid"
# Linux 5.10 asks the subnet administrator once, and so also loses a join while OpenSM starts.
sa_tries=11
[[ ${IBTAP_LAB_ROW-} != debian11 ]] || sa_tries=1
# The next join may have been sent again by the time that the recording ends, which is harmless.
same "sa-timeout" \
	"$(explain --format json sa_timeout.dat | jq -r 'select(.harmful) | "\(.kind) \(.attr_str) \(.tries)"')" \
	"sa-timeout MCMemberRecord $sa_tries"
finds "pkey-missing" pkey.dat '.dev_name, .pkey' "pkey-missing ib0.8005 $((0x8005))"
finds "path-failed, with the rise of tx_dropped" path.dat '.dgid, .daddr, .dropped' \
	"path-failed fe80::200:0:0:bad 198.51.100.8 $(<path_counted.txt)"
finds "mtu-exceeded, with the kernel's own sizes" mtu.dat '.drop_reason_str, .daddr, .counted, .length, .mtu + 4' \
	"mtu-exceeded TOO_LONG_DATAGRAM 198.51.100.9 tx_dropped+tx_errors $(sed -n 's/.*packet len \(.*\) (> \(.*\)) too long.*/\1 \2/p' dmesg.txt)"
finds "completion-error" completion.dat '.count, .wc_status_str, .daddr, .dgid' \
	"completion-error 1 RETRY_EXC_ERR 198.51.100.2 $peer_gid"
finds "tx-stall, with the kernel's own count" stall.dat '.ring, .dgid, .outstanding' \
	"tx-stall connected $peer_gid $(($(sed -n 's/.*global_tx_head \(.*\), global_tx_tail /\1 - /p' dmesg.txt | sed -n 1p)))"
# The first join can come before the kernel has noted the subnet manager, and then fails with EAGAIN.
same "port-down, until carrier" "$(explain --format json port.dat | jq -r 'select(.kind != "join-failed" or .error != -11) |
	"\(.kind) \(.count) \(.ibdev) \(.dev_name) \(.carrier_ns > .down_ns and .down_ns > 0)"')" \
	$'port-down 1 softib0 ib0 true\nport-down 1 softib1 ib1 true'
same "sm-changed, until carrier" \
	"$(explain --format json sm_changed.dat | jq -r 'select(.harmful and .tries != 1 and .error != -11) | "\(.kind) \(.ibdev) \(.dev_name) \(.carrier_ns > 0)"')" \
	$'sm-changed softib0 ib0 true\nsm-changed softib1 ib1 true'
finds "the worst comes first" "sendonly.dat timeout.dat stall.dat" .harmful \
	$'tx-stall true\ncm-timeout true\nsendonly-no-group false'

has "the flight recorder passes a harmless fault, and stops at a harmful one" ring.txt \
	'^ibtap: fault: cm-no-listener: .* port 7007'
same "its file has that fault, and says that older events are gone" \
	"$(explain --format json ring.dat | jq -r 'select(.kind != "sendonly-no-group") | "\(.kind) \(.dport // (.overwritten > 0))"')" \
	$'cm-no-listener 7007\nincomplete-trace true'
check "and the packets before it" test "$(lab exec ibtap report ring.dat | count ipoib_send:)" -gt 100
same "SIGUSR1 writes it without a fault" "$(cat signal.findings && count 'no harmful fault' signal.txt)" $'no findings\n1'
none "neither outlives its end, or leaves an instance" "$(find . -name outlived.txt && cat instances.txt)"

for loss in lost missed unattached; do
	sed "s/\"$loss\":0/\"$loss\":7/" signal.dat >$loss.edited
	finds "a trace with events $loss is not called healthy" $loss.edited ".$loss" "incomplete-trace 7"
done
finds "nor is one without the set faults" /src/testsuite/traces/format1.dat '.unarmed > 0' "incomplete-trace true"
