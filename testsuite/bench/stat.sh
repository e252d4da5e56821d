# shellcheck shell=bash source=testsuite/lib.sh
# What one timed call of ipoib_send costs, in guest instructions.
. "$(dirname "$0")/../lib.sh"

compile plain -w -DSTP_NO_OVERLOAD <<'END'
global times
probe module("ib_ipoib").function("ipoib_send").return {
	times <<< gettimeofday_ns() - @entry(gettimeofday_ns())
}
probe end { printf("count %d\n", @count(times)); print(@hist_log(times)) }
END

guest() {
	cat >/run/burst <<-'END'
		#!/bin/sh
		udpburst 198.51.100.2 20011 8 >"/run/$1.ns" && sleep 1
	END
	chmod +x /run/burst
	fabric up >&2
	/run/burst warm
	/run/burst none
	# bpftrace goes first, since staprun turns off the kernel's optimising of kprobes.
	bpftrace -c '/bin/sh /run/burst bpftrace' -e '
		kprobe:ipoib_send { @start[tid] = nsecs }
		kretprobe:ipoib_send /@start[tid]/ { @times = hist(nsecs - @start[tid]); delete(@start[tid]) }' >bpftrace.txt
	ibtap stat --stage ipoib_send -- /run/burst ibtap >ibtap.txt
	with-module plain/*.ko /run/burst stap >stap.txt
	ibtap stat -- /run/burst all >all.txt
	cp /run/*.ns .
}
in_guest --icount guest

cost() {
	echo $((($(<"$1.ns") - $(<none.ns)) / 20011))
}
for tracer in ibtap stap bpftrace; do
	echo "# $tracer: $(cost $tracer) instructions a timed call"
done
echo "# ibtap with all stages: $(cost all) instructions a datagram, sent and received"
has "ibtap timed every call" ibtap.txt '^ib_ipoib.UD.ipoib_send +20011 '
has "so did stap" stap.txt '^count 20011$'
has "bpftrace drew a histogram" bpftrace.txt '\|@+'
check "a timed call costs at most 0.7 of plain stap's" test $((10 * $(cost ibtap))) -le $((7 * $(cost stap)))
check "and less than bpftrace's" test "$(cost ibtap)" -lt "$(cost bpftrace)"
