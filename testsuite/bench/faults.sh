# shellcheck shell=bash source=testsuite/lib.sh
# Guest instructions that the set "faults" adds to a healthy packet, sent and received.
. "$(dirname "$0")/../lib.sh"
. "$src/testsuite/bench/measure.bash"

# -u, since stap would drop a probe that is empty. A packet passes one of the two.
compile empty -u <<<'probe module("ib_ipoib").function("ipoib_send"), module("ib_ipoib").function("ipoib_cm_send") { }'

guest() {
	for mode in datagram connected; do
		fabric up $mode
		measure "empty-$mode" with-module empty/*.ko
		measure "faults-$mode" ibtap record --force -o /tmp/faults.dat faults --
	done
}
in_guest --icount --timeout 1800 guest >&2

print_costs
tail -n 1 faults-*.err
