# shellcheck shell=bash source=testsuite/lib.sh
# The CPU time to compile the state one-liner, beside a plain probe of ib_cm.
. "$(dirname "$0")/../lib.sh"

# timed NAME STAP SCRIPT. A module with a name is not cached. SystemTap's tests of the kernel's
# headers are, as they take longer than either script and would hide the difference.
timed() {
	local TIMEFORMAT="$1 %U %S"
	{ time "$2" -p4 -m "$1" "$3" >/dev/null 2>&3; } 3>&2 2>>times.txt
}

compile_both() {
	# The plain probe gets the same repairs of SystemTap, and no tapset to read.
	mkdir no-tapset
	sed "s|^tapset_dir=.*|tapset_dir=$PWD/no-tapset|" "$(command -v ofed-stap)" >plain-stap
	chmod +x plain-stap
	cat >plain.stp <<<'probe module("ib_cm").function("ib_send_cm_req") { printf("%x\n", $cm_id->local_id) }'
	timed first ./plain-stap plain.stp
	for _ in 1 2 3; do
		timed plain ./plain-stap plain.stp
		timed states ofed-stap /src/examples/cm_states.stp
	done
}
in_private_root compile_both

median() {
	awk -v name="$1" '$1 == name { print $2 + $3 }' times.txt | sort -n | sed -n 2p
}
awk -v plain="$(median plain)" -v states="$(median states)" 'BEGIN {
	printf "%-22s %6.2f s of CPU\n", "a plain probe of ib_cm", plain
	printf "%-22s %6.2f s of CPU, %.2f times as much\n", "cm_states.stp", states, states / plain
}'
