# shellcheck shell=bash source=testsuite/lib.sh
# shellcheck disable=SC2016 # the root's shell expands these
# A new area with a new driver, a kprobe and a tracepoint; and sets that this kernel or this
# SystemTap does not suit.
# Slow: unless rows are named, it runs on debian12 alone.
# Only the matrix runs it, unless it is named.
# The matrix leaves out debian13, whose SystemTap finds no tracepoint in its kernel.
. "$(dirname "$0")/../lib.sh"

"$src/testsuite/copy-sources" source
cp -r "$src/testsuite/new_area/demo" source/tapset/
cp "$src/testsuite/new_area/demo.stp" source/tapset/sets/
sed -i '/^areas =\|^set_names =/s/$/ demo/' source/tapset/Makefile.inc
# A member and a point that no kernel has.
sed -i '$s/$/ no_such_member perhaps_none?/' source/tapset/demo/demo.def
cat >source/tapset/demo/partial.stp <<'END'
probe _ib_demo_point.here = @_ib_entry("ib_uverbs", "ib_uverbs_close") { }
probe _ib_demo_point.gone = @_ib_entry("ib_uverbs", "no_such_function") { }
/**
 * probe demo.partial - It has one of its two points
 */
probe demo.partial = _ib_demo_point.* { @_ib_opened(0) }
END
echo 'probe demo.partial { }' >>source/tapset/sets/demo.stp

lab exec bash -ec 'cd source && autoreconf -i && ./configure --with-kernel="$RELEASE" --disable-command
	make ofed_demo.ko && mv ofed_demo.ko ..
	sed -i s/SET_REG_IP/SOME_OTHER_MACRO/ runtime/kernel/systemtap.c
	sed -i "s/^probe demo.open_v1,/probe demo.open_v1 { }/; /demo.sent/d" tapset/sets/demo.stp
	make ofed_demo.ko' >&2

guest() {
	local tracing=/sys/kernel/tracing
	fabric up >&2
	fabric roce >&2
	ping -q -c 1 198.51.100.2 >&2
	echo net:net_dev_xmit >$tracing/set_event
	with-module ofed_demo.ko sh -c "cat /sys/module/ofed_demo/parameters/status >status.txt
		echo 'ofed_demo:*' >>$tracing/set_event
		ping -q -c 3 -i 0.01 -s 101 198.51.100.2; ibv_devinfo -v -d rxe0 >devinfo.txt
		cat $tracing/trace >trace.txt; echo >$tracing/set_event" >dprint.txt 2>dprint.err
	staprun source/ofed_demo.ko -c true >broken.txt 2>&1 || true
}
in_guest --cpus 1 guest

vectors=$(awk '/num_comp_vectors/ { print $2 }' devinfo.txt)
# Debian 11's ibv_devinfo does not print them. Soft-RoCE has one for each CPU.
[[ ${IBTAP_LAB_ROW-} != debian11 ]] || vectors=1
has "the new driver's alias prints what ibv_devinfo does" dprint.txt " demo.open_v1: ibdev=rxe0 vectors=$vectors\$"
has "and is a trace event" trace.txt " demo_open_v1: ibdev=rxe0 vectors=$vectors\$"
same "an alias on a tracepoint fires with the kernel's own event, in lines and in the trace" \
	"$(count 'net_dev_xmit: dev=ib0 .* len=153 ' trace.txt) $(count 'demo.sent: dev_name=ib0 .* length=153$' dprint.txt) $(count 'demo_sent: dev_name=ib0 .* length=153$' trace.txt)" "3 3 3"
same "the set says what it lacks, and nothing else" "$(grep ^lacks status.txt)" "lacks demo.partial no_such_function
lacks - ib_ucontext.no_such_member"
has "a script is warned of the member" dprint.err 'this rdma_rxe has no ib_ucontext.no_such_member'
has "a set has the build ID of a driver that it only reads" status.txt '^driver rdma_cm 0 0 [0-9a-f]{40}$'
has "a set whose hook into SystemTap has not taken refuses to start" broken.txt 'ERROR: this SystemTap does not tell which probe runs'
