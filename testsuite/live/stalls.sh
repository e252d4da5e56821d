# shellcheck shell=bash source=testsuite/lib.sh
# Nobody can hold a run, or keep its probes armed: not a reader who stalls, nor another run.
# The guest's clock skips idle time, so that the waits cost nothing.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"

is_disarmed() {
	awk '!/DISABLED/ && /ipoib/ { armed = 1 } END { exit armed }' /sys/kernel/debug/kprobes/list
}

# ends WHAT PID STATUS
ends() {
	local status=0 watchdog
	{ sleep 60 && kill -KILL "$2"; } >/dev/null 2>&1 8>&- &
	watchdog=$!
	wait "$2" || status=$?
	kill $watchdog || true
	same "$1" "status $status, $(is_disarmed && echo disarmed)" "status $3, disarmed"
}

# Descriptor 8 writes to a pipe that 9 may read.
new_pipe() {
	rm -f /run/pipe && mkfifo /run/pipe
	exec 8<>/run/pipe
	exec 9</run/pipe
}

full_pipe() {
	new_pipe
	head -c 65536 /dev/zero >&8
}

# read_pipe FILE: once the run is gone.
read_pipe() {
	exec 8>&-
	cat <&9 >"$1"
}

by_signal() {
	local run
	new_pipe
	ibtap trace "${sends[@]}" >&8 2>signal.err &
	run=$!
	await grep -qs tracing signal.err
	udpburst 198.51.100.2 1000 8 >&2
	sleep 20
	same "a slow reader alone ends nothing" "$(is_disarmed || echo armed)" armed
	kill -TERM $run
	ends "SIGTERM ends a trace that nobody reads" $run 1
	read_pipe signal.txt
	has "which says why it has failed" signal.err 'cannot write the output: nobody is reading it'
	has "and counts the lines in the pipe as kept, and the rest as lost" signal.err \
		" $(wc -l <signal.txt) events kept, $((1000 - $(wc -l <signal.txt))) lost"
	same "the last of them is whole" "$(tail -c 1 signal.txt | wc -l)" 1
}

by_duration() {
	new_pipe
	ibtap trace --duration 5s "${sends[@]}" -- sh -c 'udpburst 198.51.100.2 1000 8; exec sleep 600' >&8 2>&8 &
	ends "so does --duration, with the messages in the same pipe" $! 1
	full_pipe
	ibtap record -o mute.dat --duration 2s "${sends[@]}" 2>&8 &
	ends "a recording whose messages nobody reads ends on time" $! 0
	check "with a whole file" ibtap report mute.dat
	full_pipe
	ibtap stat --interval 1s --duration 3s >&8 2>stat.err &
	ends "so does stat" $! 1
	has "which says why it has failed" stat.err 'nobody is reading it'
}

like_a_pager() {
	local run
	new_pipe
	ibtap trace "${sends[@]}" -- sh -c 'udpburst 198.51.100.2 1000 8 && ping -c 1 198.51.100.2; touch /run/sent' >&8 2>pager.err 8>&- &
	run=$!
	await test -e /run/sent
	check "COMMAND's end disarms the probes while the reader stalls" await is_disarmed
	sleep 20
	read_pipe pager.txt
	ends "the run waits for that reader" $run 0
	same "who gets every line" "$(wc -l <pager.txt)" 1001
}

behind_another() {
	local early holder run
	ibtap record -o early.dat "${sends[@]}" 2>early.err &
	early=$!
	await grep -qs recording early.err
	# As a run that is stopped while it loads a module.
	flock --no-fork /sys/kernel/tracing/instances sh -c 'kill -STOP $$' &
	holder=$!
	await grep -q '^State:.T' /proc/$holder/status

	kill -TERM $early
	ends "a run can end while a stopped one has the lock" $early 0
	check "with a whole file" ibtap report early.dat
	ibtap trace "${sends[@]}" 2>deaf.err &
	run=$!
	check "one that would start says for whom it waits" await grep -qs "waiting .* process $holder, which is stopped" deaf.err
	kill -TERM $run
	ends "and SIGTERM ends it" $run 1
	ibtap trace "${sends[@]}" -- ping -q -c 3 198.51.100.2 >patient.txt 2>patient.err &
	run=$!
	await grep -qs waiting patient.err
	kill -CONT $holder
	ends "another goes on when the lock is free" $run 0
	same "and traces" "$(count ipoib_send: patient.txt)" 3
}

guest() {
	sends=(--buffer 4M --dev ib0 --probe '*.ipoib_send' ipoib_ud)
	export -f is_disarmed
	work_in_memory
	fabric up
	# shellcheck disable=SC2154 # in_guest sets it
	staprun -L -b 1 "$modules/ofed_ipoib_ud.ko" quiet=1 >&2
	by_signal
	by_duration
	like_a_pager
	behind_another
	empty "no instance is left" ls /sys/kernel/tracing/instances
}
in_guest --icount --append 'hung_task_timeout_secs=0 nowatchdog' guest

building() {
	local status=0
	# A script that is in no cache.
	echo "probe ib_cm.* { println($RANDOM, $RANDOM) }" >/tmp/mine.stp
	ibtap build --kernel "$RELEASE" -o /tmp/made /tmp/mine.stp >&2 &
	# shellcheck disable=SC2016 # that shell expands it
	timeout 120 bash -c 'until compgen -G "/tmp/made/.ibtap-build.*" && pgrep -P "$0" stap; do sleep 0.1; done' $! >&2
	kill -TERM $!
	wait $! || status=$?
	same "SIGTERM ends a build that waits for its compiler" $status 1
	empty "before its module is made, and tidily" ls -A /tmp/made
}
in_private_root building
