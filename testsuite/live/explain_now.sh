# shellcheck shell=bash source=testsuite/lib.sh
# shellcheck disable=SC2016 # the guest's shells expand these
# "ibtap explain" with a COMMAND or a duration; and what a run says of a set that is not whole.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"

# This copy needs a function that no kernel has, and looks for a later IPoIB's under another name.
mkdir edited
lab exec bash -c 'sed "s/\x00cm_issue_rej\x00/\x00cm_issue_xyz\x00/; s/ib_ipoib:/ib_ipoix:/g" \
	"/usr/local/lib/ibtap/$RELEASE/ofed_faults.ko"' >edited/ofed_faults.ko
cat >who_am_i <<'END'
#!/bin/bash
echo "is: $(id -un) $(id -Gn | tr ' ' ,) $HOME ${MINE-unset} ${SUDO_USER-unset} $(ulimit -Sl) $(ulimit -Sn)" \
	"$(awk '/^CapEff/ { print $2 }' /proc/self/status) $(find /proc/self/fd/ -lname '/sys/*' -o -lname '*.parts*' | wc -l)"
END
chmod 755 who_am_i

# run NAME COMMAND...
run() {
	"${@:2}" >"$1.txt" 2>"$1.err" || echo "status $?" >>"$1.err"
}

# as_alice SCRIPT: in a shell that has limits, a variable and a PATH of its own.
as_alice() {
	runuser -u alice -- bash -c 'ulimit -Sl 64 -Sn 777; export MINE="a b" PATH=/tmp/work/bin:$PATH; '"$1"'; exit'
}

users() {
	local explain=(ibtap explain --buffer 1M)
	add-user bob
	echo 'cluster:x:2000:alice,bob' >>/etc/group
	printf '%s\n' 'root - memlock unlimited' 'bob - nofile 555' >/etc/security/limits.d/lab.conf
	install -D /out/who_am_i bin/who_am_i
	ulimit -l >default_memlock.txt
	run caller as_alice "sudo ${explain[*]} -- who_am_i"
	ulimit -l unlimited
	MINE=root run named "${explain[@]}" --user bob -- bin/who_am_i
	run refused as_alice "sudo ${explain[*]} --format json -o kept.dat -- cmpeer connect 192.0.2.1 7001"
	run reread ibtap explain --format json -- kept.dat
	install -m 700 /out/who_am_i secret
	run forbidden "${explain[@]}" --user bob -- ./secret
}

interrupted() {
	ibtap explain --buffer 1M -- bash -c 'cmpeer connect 192.0.2.1 7002; touch tried; exec sleep 600' \
		>interrupted.txt 2>interrupted.err &
	await test -e tried
	kill -TERM $!
	wait $! || echo "status $?" >>interrupted.err
}

# No kernel at hand lacks a member, so this is the line that live/new_area.sh sees a set give.
lacking_member() {
	local status=/sys/module/ofed_faults/parameters/status
	{ cat $status && echo 'lacks - cm_id_private.msg'; } >edited.status
	mount --bind edited.status $status
	run member ibtap record -o member.dat --buffer 1M faults -- true
	umount $status
}

guest() {
	local optimisation=/proc/sys/debug/kprobes-optimization first
	work_in_memory
	fabric roce
	cat $optimisation >optimisation.txt
	run quiet ibtap explain --buffer 1M --duration 100ms
	cat $optimisation >>optimisation.txt

	# shellcheck disable=SC2154 # in_guest sets it
	staprun -L -b 1 "$modules/ofed_faults.ko" quiet=1 >&2
	bash /src/testsuite/lab/explain-demo.sh >demo.txt
	users
	interrupted
	lacking_member
	staprun -d ofed_faults
	echo 1 >$optimisation

	ibtap record -o first.dat --buffer 1M --modules /out/edited faults 2>first.err &
	first=$!
	await grep -qs recording first.err
	modprobe ib_ipoib
	run second ibtap trace --buffer 1M --probe ib_cm.state_change faults -- true
	cat $optimisation >>optimisation.txt
	run doctor ibtap doctor run
	kill -TERM $first
	wait $first || echo "status $?" >>first.err
	cat $optimisation >>optimisation.txt
	find /tmp -name 'ibtap.*' >left.txt
	chmod a+r ./*.dat
}
in_guest --cpus 1 guest

is_shown README memlock-exceeded demo.txt
same "a quiet host has no findings" "$(<quiet.txt)" "no findings"
same "and is told only what was examined" "$(cut -d' ' -f1,2 quiet.err | xargs)" "ibtap: recording ibtap: examined"
empty "no optional driver is named" found -wFf <(awk '$1 == "driver" && $3 == "optional" { print $2 }' "$src"/tapset/*/*.def) quiet.err
same "COMMAND has the groups, the environment and the limits of sudo's caller, and nothing of root's" \
	"$(grep -E '^(is:|status)' caller.err)" "is: alice alice,cluster /tmp/alice a b unset 64 777 0000000000000000 0"
has "which the run says" caller.err "who_am_i will run as alice, with 'ulimit -l 64'"
same "with --user, it has those of a login" "$(grep -E '^(is:|status)' named.err)" \
	"is: bob bob,cluster /tmp/bob unset unset $(<default_memlock.txt) 555 0000000000000000 0"
same "a COMMAND that fails is explained, and does not fail the run" \
	"$(jq -r '"\(.harmful) \(.dport)"' refused.txt) $(count 'cmpeer exited with status' refused.err) $(count ^status refused.err)" "true 7001 1 0"
same "-o keeps a trace that says the same, also after --" "$(<reread.txt)" "$(<refused.txt)"
same "a COMMAND that its user may not run is a failure" "$(tail -n 2 forbidden.err && cat forbidden.txt)" \
	"ibtap: cannot run ./secret as bob: Permission denied
status 1"
same "a signal ends COMMAND, and what was seen is explained" "$(count 'port 7002' interrupted.txt) $(count ^status interrupted.err)" "1 0"
empty "no temporary trace is left" cat left.txt

same "a run names a function that its kernel lacks, once" "$(grep 'kernel has no' first.err)" \
	"ibtap: this kernel has no cm_issue_xyz, so events of ib_cm.reject may be missing"
empty "but not if its aliases do without it" found 'kernel has no' second.err
same "and a member" "$(grep 'kernel has no' member.err)" \
	"ibtap: this kernel has no cm_id_private.msg, so values may be unknown and events missing"
same "their recordings are incomplete" \
	"$(lab exec ibtap explain --format json first.dat member.dat | jq -r '"\(.kind) \(.lacks) \(.unattached > 0)"' | sort)" \
	"incomplete-trace cm_id_private.msg false
incomplete-trace cm_issue_xyz true"
has "doctor names the function too" doctor.txt 'note +ofed_faults needs cm_issue_xyz'
unattached=$(sed -n 's/.*PROBLEM *\([0-9]*\) probe points of ofed_faults are not attached.*/\1/p' doctor.txt)
same "each run that shares a module is told once of the points that doctor finds unattached" \
	"$(sed -n 's/.*faults: \([0-9]*\) probe points are not attached.*/\1/p' first.err second.err | xargs)" "${unattached:-some} $unattached"
same "jump optimisation is on again once no SystemTap module is loaded" "$(xargs <optimisation.txt)" "1 1 0 1"
