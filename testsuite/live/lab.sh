# shellcheck shell=bash source=testsuite/lib.sh
# The lab itself: were it blind to trouble in the guest, all other tests would be.
# Slow: unless rows are named, it runs on debian13 alone.
. "$(dirname "$0")/../lib.sh"

# run SCRIPT [OPTION]...: prints the exit status.
run() {
	echo "$1" >script
	lab --cpus 1 "${@:2}" run script >out.txt 2>err.txt && echo 0 || echo $?
}

same "the script's status comes back" "$(run 'id -u; echo aside >&2; exit 7')" 7
same "with its output, as root" "$(<out.txt) $(<err.txt)" "0 aside"
same "a kernel warning fails the run" "$(run 'echo "<4>WARNING: CPU: 0 PID: 1 at test" >/dev/kmsg')" 125
has "and is shown" err.txt 'WARNING: CPU: 0'
same "a hang fails the run" "$(run 'sleep infinity' --timeout 2)" 125
has "and is named" err.txt 'the guest hung'
