# shellcheck shell=bash source=testsuite/lib.sh
# Guest instructions that the set "faults" adds to a healthy packet, sent and received.
. "$(dirname "$0")/../lib.sh"

# -u, since stap would drop a probe that is empty. A packet passes one of the two.
compile empty -u <<<'probe module("ib_ipoib").function("ipoib_send"), module("ib_ipoib").function("ipoib_cm_send") { }'

# measure MODE NAME TRACER...: the ping leaves behind the burst, so all has arrived.
measure() {
	local mode=$1 name=$2
	shift 2
	"$@" bash -c 'udpburst 198.51.100.2 20000 64 >/run/burst && ping -qc 1 198.51.100.2' >/dev/null 2>"$mode-$name.err"
	echo "$mode $name $(</run/burst)" >>costs.txt
}

guest() {
	rm -f costs.txt
	for mode in datagram connected; do
		fabric up $mode
		measure $mode untraced env
		measure $mode empty with-module empty/*.ko
		measure $mode faults ibtap record --force -o /tmp/faults.dat faults --
	done
}
in_guest --icount --timeout 1800 guest >&2

awk 'BEGIN { printf "%-10s %12s %12s %14s\n", "", "empty probe", "faults", "empty probes" }
     $2 == "untraced" { base = $3 }
     $2 == "empty" { empty = ($3 - base) / 20000 }
     $2 == "faults" { cost = ($3 - base) / 20000; printf "%-10s %12.0f %12.0f %14.2f\n", $1, empty, cost, cost / empty }' costs.txt
tail -n 1 ./*-faults.err
