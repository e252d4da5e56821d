# shellcheck shell=bash source=testsuite/lib.sh
# ibtap record --until-fault: when it stops, and what is then in its file.
# The guest's clock skips idle time, so that time-outs of minutes cost nothing.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"

# A scene that gets past this was not stopped by the recorder.
linger() {
	sleep 600
	echo "$scene" >>outlived.txt
}

# A harmless fault and more traffic than the ring holds come before the harmful one.
scene_ring() {
	# IB_EVENT_DEVICE_SPEED_CHANGE
	fabric fault event softib0 20
	udpburst 198.51.100.2 500 8
	ping -c 3 198.51.100.2
	cmpeer connect 198.51.100.2 7007 || linger
}

scene_signal() {
	serve --count 1 198.51.100.2 7008 && cmpeer connect 198.51.100.2 7008 && wait $!
	kill -USR1 $PPID
	linger
}

# The traffic goes on, on the fault's CPU, until the recorder ends it.
scene_busy() {
	udpburst 198.51.100.2 200 8
	fabric fault fail-post ud 1
	exec udpburst 198.51.100.2 1000000000 8
}

scene_timeout() {
	ping -c 3 -s 701 198.51.100.2
	fabric fault drop-mad cm req
	cmpeer connect 198.51.100.2 7009 &
	# Not await: to poll so often for seconds of this clock takes long.
	until grep -q 'until this fault has its outcome' timeout.txt; do sleep 1; done
	sleep 1
	udpburst 198.51.100.2 1000 8
	ping -c 2 -s 702 198.51.100.2
	wait $! || linger
}

scene_answered() {
	fabric fault drop-mad cm req 2
	serve --count 1 198.51.100.2 7010 && cmpeer connect 198.51.100.2 7010 && wait $!
	linger
}

# Faults of other kinds come first, and more of them than the recorder keeps.
scene_kind() {
	cmpeer connect 198.51.100.2 7011 || fabric fault drop-mad cm req
	cmpeer connect 198.51.100.2 7012 &
	fabric fault fail-post ud all
	for _ in {1..5}; do udpburst 198.51.100.2 400 1600 && sleep 1; done
	wait $! || linger
}

scene_endless() {
	fabric fault link down
	linger
}

# play SCENE [OPTION OF RECORD]...
play() {
	local started=$SECONDS
	export scene=$1
	ibtap record -o "$scene.dat" --until-fault "${@:2}" -- bash -ec "scene_$scene" 2>"$scene.txt"
	echo $((SECONDS - started)) >"$scene.seconds"
	fabric fault hits drop-mad >"$scene.lost_mads"
	fabric fault clear
}

guest() {
	local set sends=(--probe '*.ipoib_send' ipoib_ud)
	# shellcheck disable=SC2046 # names
	export -f $(compgen -A function)
	work_in_memory
	touch outlived.txt
	fabric up
	for set in faults ipoib_ud; do
		# shellcheck disable=SC2154 # in_guest sets it
		staprun -L -b 1 "$modules/ofed_$set.ko" quiet=1 >&2
	done
	play ring --ring 64K "${sends[@]}"
	play signal --ring 64K
	play busy --ring 256K ipoib_ud
	play timeout --ring 64K "${sends[@]}"
	play answered --ring 64K
	play kind --ring 64K --kind Port-Down,CM-TIMEOUT --payload 1500
	play endless --ring 64K
	empty "no scene outlives its recording" cat outlived.txt
	empty "no instance is left" ls /sys/kernel/tracing/instances
}
in_guest --icount --timeout 900 --append 'hung_task_timeout_secs=0 nowatchdog' guest

scenes=(ring signal busy timeout answered kind endless)
# shellcheck disable=SC2016 # the row's shell expands these
lab exec bash -ec 'for scene; do
	ibtap report $scene.dat >$scene.lines
	ibtap explain --format json $scene.dat >$scene.json
	trace-cmd report -N $scene.dat >$scene.plain
done' - "${scenes[@]}"

# harm SCENE FIELDS
harm() {
	jq -r "select(.harmful) | [.kind, $2] | map(tostring) | join(\" \")" "$1.json"
}

for scene in "${scenes[@]}"; do
	events=$(count ' (ib|rdma)_[A-Za-z0-9_]+: ' "$scene.plain")
	same "$scene: ibtap and trace-cmd read the events that were kept, and none was lost" \
		"$(wc -l <"$scene.lines") $(tail -n 1 "$scene.txt" | cut -d, -f1,2)" "$events ibtap: $events events kept, 0 lost"
	check "$scene: they are in the order of time" sort -c -s -n -k1,1 "$scene.lines"
done

has "it passes a harmless fault, and stops at a harmful one" ring.txt '^ibtap: fault: cm-no-listener: .* port 7007'
same "its file has that fault" "$(harm ring .dport)" "cm-no-listener 7007"
check "and the packets before it" test "$(count ipoib_send: ring.lines)" -gt 100
same "and says that older events are gone" "$(jq 'select(.kind == "incomplete-trace").overwritten > 0' ring.json)" true
same "a ring that reaches back to the fault brings no warning" "$(count 'larger --ring' ring.txt)" 0
same "SIGUSR1 writes it without a fault" "$(wc -l <signal.json) $(count 'no harmful fault' signal.txt)" "0 1"

same "the fault that is named is in the file, however busy its CPU" "$(harm busy .count)" \
	"$(sed -n 's/^ibtap: fault: \([a-z-]*\): .*/\1 1/p' busy.txt)"
has "as its first event: the ring had moved on" <(head -n 1 busy.lines) 'ib_ipoib.drop: .*POST'
has "which the run says" busy.txt 'a larger --ring reaches further back'

has "with every REQ lost it goes on to the time-out" timeout.txt '^ibtap: fault: cm-timeout: '
same "and has every try that the adapter lost" "$(harm timeout '.dport, .tries')" "cm-timeout 7009 $(<timeout.lost_mads)"
same "and the packets before the fault and before its outcome, but not all between" \
	"$(count 'send: dev_name=ib0 .*length=733 ' timeout.lines) $(count 'send: dev_name=ib0 .*length=734 ' timeout.lines) $(($(count ipoib_send: timeout.lines) < 1000))" "3 2 1"
same "an answer is an outcome too" "$(harm answered '.dport, .tries')" "cm-retransmit 7010 3"
check "and ends the wait, after $(<answered.seconds) s" test "$(<answered.seconds)" -lt 60

has "--kind passes the other kinds" kind.txt '^ibtap: fault: cm-timeout: .* port 7012'
check "of whose 2,000 drops $(count ib_ipoib.drop: kind.lines) are kept" \
	test "$(count ib_ipoib.drop: kind.lines)" -gt 1000 -a "$(count ib_ipoib.drop: kind.lines)" -lt 2000
same "they have displaced nothing of the fault's" \
	"$(count 'state_change: .*dport=7012 .*new_state=REQ_SENT' kind.lines) $(count 'ib_mad.(retry|timeout): ' kind.lines)" \
	"1 $(<kind.lost_mads)"

same "a port that stays down is waited for two minutes" "$(($(<endless.seconds) / 10))" 12
has "and the run says that the outcome is missing" endless.txt 'ends before that fault has its outcome'
same "as no other does" "$(grep -l 'ends before' ./*.txt)" ./endless.txt
