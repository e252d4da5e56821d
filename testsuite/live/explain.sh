# shellcheck shell=bash source=testsuite/lib.sh
# Each fault is made on the fabric, recorded in a file of its own, and explained.
# The guest's clock skips idle time, so that time-outs of minutes cost nothing.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"
# shellcheck source=testsuite/live/explain_scenes.bash
. "$src/testsuite/live/explain_scenes.bash"

play() {
	local scene
	for scene; do
		ibtap record -o "/tmp/$scene.dat" --buffer 1M faults -- bash -ec "scene_$scene" 2>"/tmp/$scene.txt"
		fabric fault clear
	done
}

# try_advice FILE: prints those of its commands that fail, complain or have nothing to say.
try_advice() {
	local command
	while read -r command; do
		bash -c "$command" </dev/null >out.log 2>err.log || echo "$command: exit status $?"
		[[ -s out.log || $command == 'ibtap record'* ]] || echo "$command: no output"
		! grep -Ei 'usage|error|fail|invalid' err.log || echo "$command: complains"
		{ echo "\$ $command" && head -qn 8 out.log err.log; } >>advised.txt
	done <"$1"
}

# What any rule can advise, with the fabric's own values, and what the findings so far do.
# Only Soft-RoCE has a provider for libibverbs, and counters of its own.
follow_advice() {
	local port=/sys/class/infiniband/softib0/ports/1
	cmpeer listen --ready /run/listening 198.51.100.1 7030 &
	await test -e /run/listening
	{
		/build/objects/testsuite/live/advice ibdev=softib0 port=1 dev_name=ib0 dport=7030 \
			sport=7030 holder_pid=$! \
			saddr=198.51.100.1 daddr=198.51.100.2 dgid=fe80::200:0:0:201 mgid=ff12:401b:ffff::ffff:ffff \
			"dlid=$(($(</sys/class/infiniband/softib1/ports/1/lid)))" "sm_lid=$(($(<$port/sm_lid)))" \
			Ethernet/{ibdev=rxe0,saddr=192.0.2.1,daddr=192.0.2.1} MCAST/dgid=ff12:401b:ffff::ffff:ffff \
			{ibv_devinfo,statistic}/ibdev=rxe0 {ENODEV,EHOSTUNREACH}/{saddr=198.51.100.2,daddr=198.51.100.1}
		ibtap explain retransmit.dat timeout.dat partition.dat | sed -n 's/^ \{14\}//p'
	} | sort -u >commands.txt
	empty "each of $(wc -l <commands.txt) advised commands works as it is printed" try_advice commands.txt
	kill $! && wait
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
	fabric roce
	play partition no_listener application kernel retransmit gave_up abandoned timeout backlog
	mv repeated.txt backlog_repeated.txt
	play roomy roce sa_refused sendonly leave_refused mad_timeout mad_retransmit pkey path dropped
	play sidr join_failed events
	follow_advice

	serve --count 1 198.51.100.2 7016 >/run/served
	rm -f /run/held
	cmpeer connect --hold --close --ready /run/held 198.51.100.2 7016 &
	echo $! >/run/holder
	await sh -c 'test -e /run/held && grep -q ^established /run/served'
	play older
	wait

	fabric mode connected
	play mtu completion stall
	fabric up datagram
	for scene in port sm_changed sa_timeout; do play $scene && fabric up; done
	play no_sm
	cat /sys/class/infiniband/softib0/ports/1/sm_lid >sm_lid.txt
	cat /sys/class/infiniband/softib1/ports/1/lid >new_lid.txt
}
lab exec make -s -C /build/objects testsuite/live/advice >&2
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

# connections FILE: the outcome of each, its ends, and whether they have each other's IDs.
connections() {
	lab exec ibtap report --connections --format json "$1" |
		jq -r '"\(.outcome) \(.ends | length) \([.ends[].local_id] == [.ends[1, 0].remote_id])"'
}

# From the lab's addresses, the kernel's log, its counters, the adapter and the specification.
peer_gid=fe80::200:0:0:201
sm_lid=$(($(<sm_lid.txt)))
for name in healthy application roomy; do explain $name.dat >$name.findings; done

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
finds "SIDR requests that are refused, but not those that are answered" sidr.dat \
	'.count, .sidr_status_str, .saddr, .dport, .private_text' \
	$'cm-no-listener 1 UNSUPPORTED 198.51.100.1 7020 null\ncm-rejected-by-application 1 REJECT 198.51.100.1 7022 full'
finds "cm-retransmit, of a REQ and of a REP" retransmit.dat \
	'.count, .attr_str, .daddr, .tries, .duplicates, (.lost_ns / 1e6 / .timeout_ms | round)' \
	$'cm-retransmit 1 REQ 198.51.100.2 3 null 2\ncm-retransmit 1 REP 198.51.100.1 2 1 1'
finds "a client that is interrupted has had no answer, and no reject" gave_up.dat '.attr_str, .tries, .gave_up, .dport' \
	"cm-timeout REQ 2 1 7010"
finds "cm-abandoned, when the request was delivered" abandoned.dat '.count, .dport, .delivered // .duplicates' \
	$'cm-abandoned 2 7011 1\ncm-retransmit 1 7011 1'
finds "cm-backlog-full, with the requests that ib_cm counted again" backlog.dat '.count, .daddr, .dport, .discarded' \
	"cm-backlog-full 3 198.51.100.2 7012 $(<backlog_repeated.txt)"
explain backlog.dat >backlog.findings
is_shown docs/troubleshooting.md cm-backlog-full backlog.findings
same "but not if the stopped listener has room" "$(<roomy.findings)" "no findings"
same "its four connections each have the end that answered" "$(connections backlog.dat | uniq -c | xargs)" "4 closed 2 true"
same "a connection older than the trace is one" "$(connections older.dat)" "closed 2 true"
finds "on RoCE, the advice is RoCE's" roce.dat '.link_layer, (.commands | join("; "))' "$(
	cat <<-END
		cm-no-listener Ethernet rdma resource show cm_id state LISTEN
		cm-timeout Ethernet ibtap record -o faults.dat --duration 1m faults; ping -c 3 -I 192.0.2.1 192.0.2.9; rdma statistic show link rxe0/1
	END
)"
finds "cm-timeout, with as many tries as the adapter lost" timeout.dat \
	'.count, .attr_str, .dport, .tries, .lost_ns >= .tries * .timeout_ms * 1e6' "cm-timeout 1 REQ 7006 $(<req_hits.txt) true"

finds "sa-refused" sa_refused.dat '.dev_name, .mad_status, .mgid, .pkey' \
	"sa-refused ib0.8002 $((0x600)) ff12:401b:8002::ffff:ffff $((0x8002))"
# Linux 5.10 joins as a full member only after the subnet administrator has said that it may.
finds "sendonly-no-group is harmful for a full member" sendonly.dat '.harmful == (.join_state == 8), .group, .dropped' \
	"sendonly-no-group true 239.1.2.3 1"
finds "sa-leave-refused" leave_refused.dat '.harmful, .group' "sa-leave-refused false 239.7.7.7"
finds "mad-timeout" mad_timeout.dat '.attr_str, .tries' "mad-timeout NodeDescription 1"
# Linux 5.10 asks the subnet administrator once, and so also loses a join while OpenSM starts.
sa_tries=11 lost_query='mad-retransmit false PathRecord 2'
[[ ${IBTAP_LAB_ROW-} != debian11 ]] || sa_tries=1 lost_query='sa-timeout true PathRecord 1'
finds "one lost query is a ${lost_query%% *}" mad_retransmit.dat '.harmful, .attr_str, .tries' "$lost_query"
finds "packet-dropped, sent and received" dropped.dat '.count, .dev_name, .drop_reason_str, .daddr' \
	$'packet-dropped 1 ib0 POST_SEND_FAILED 198.51.100.2\npacket-dropped 1 ib1 RX_NO_BUFFER 198.51.100.2'
finds "join-failed, with the kernel's own status" join_failed.dat '.harmful, .dev_name, .error' \
	"join-failed true ib0.8001 $(sed -n 's/.*ib0.8001: multicast join failed .* status //p' dmesg.txt)"
finds "no-sm, and nothing else" no_sm.dat '.dev_name, .sm_lid' "no-sm ib0 $sm_lid"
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
finds "port-down, until carrier" port.dat '.count, .ibdev, .dev_name, .carrier_ns > .down_ns and .down_ns > 0' \
	$'port-down 1 softib0 ib0 true\nport-down 1 softib1 ib1 true'
lab exec ibtap report sm_changed.dat port.dat >rewritten.txt
empty "a table of GIDs that is written anew has not changed" found gid_change rewritten.txt
finds "port-changed" partition.dat '.harmful, .ibdev, .event_str' \
	$'port-changed false softib0 PKEY_CHANGE\nport-changed false softib1 PKEY_CHANGE'
finds "adapter-error, which a change of speed is not" events.dat '.harmful, .event_str' \
	$'adapter-error true DEVICE_FATAL\nport-changed false DEVICE_SPEED_CHANGE'
# OpenSM ignores joins until the subnet is up, so they are sent again; Linux 5.10 lets them time out.
same "sm-changed, until carrier, and with the LID that changed to $(<new_lid.txt)" \
	"$(explain --format json sm_changed.dat | jq -r --argjson once $((sa_tries == 1)) '
		select(.kind != (if $once == 1 then "sa-timeout" else "mad-retransmit" end)) |
		"\(.kind) \(.ibdev) \(.dev_name) \(.carrier_ns > 0) \(.summary | contains("new LID"))"')" \
	$'sm-changed softib0 ib0 true false\nsm-changed softib1 ib1 true true'
finds "the worst comes first" "leave_refused.dat timeout.dat stall.dat" .harmful \
	$'tx-stall true\ncm-timeout true\nsa-leave-refused false'

for loss in lost missed unattached; do
	# The file keeps its length, and its unattached points lose their excuse.
	LOSS=$loss perl -pe 's/"$ENV{LOSS}":\K\d+/sprintf "%*d", length $&, 7/e; s/"driver_absent":\Ktrue/null/' roomy.dat >$loss.edited
	finds "a trace with events $loss is not called healthy" $loss.edited ".$loss" "incomplete-trace 7"
done
finds "nor is one without the set faults" /src/testsuite/traces/format1.dat '.unarmed > 0' "incomplete-trace true"
