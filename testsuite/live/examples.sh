# shellcheck shell=bash source=testsuite/lib.sh
# The examples, on real traffic. They share one module, which saves minutes of compiling.
# Slow: unless rows are named, it runs on debian13 alone.
# The matrix leaves out debian11, where ib_cm.*.return draws a warning of an inlined function.
. "$(dirname "$0")/../lib.sh"

names=(overview cm_states cm_setup_time cm_rejects cm_failures dprint ipoib_talkers ipoib_dump)
names+=(rdma_cm_phases)
check "each example resolves alone, with no warning" \
	lab exec bash -c 'for e in /src/examples/*.stp; do ofed-stap -W -p2 "$e" >/dev/null || exit; done'
without_ipoib() {
	mount -t tmpfs none "/usr/lib/debug/lib/modules/$RELEASE/kernel/drivers/infiniband/ulp"
	check "cm_states needs no debug info of IPoIB" ofed-stap -W -p2 /src/examples/cm_states.stp 2>without.txt
	check "while ipoib_dump does" bash -c '! ofed-stap -W -p2 /src/examples/ipoib_dump.stp' 2>>without.txt
}
in_private_root without_ipoib
for name in "${names[@]}"; do cat "$src/examples/$name.stp"; done | compile examples -DSTP_NO_OVERLOAD

guest() {
	with-module examples/*.ko bash -c 'fabric demo && ! cmpeer connect 198.51.100.2 7001' >out.txt
}
in_guest --cpus 1 guest

has "overview shows a transition" out.txt '^rxe0 +[0-9a-f]{8} +REP_SENT -> ESTABLISHED +cm_rtu_handler$'
has "overview shows a datagram" out.txt '^ib0 +198.51.100.1 > 198.51.100.2 IP UNICAST, 88 bytes$'
has "overview shows a connected packet" out.txt '^ib1 .* IP CONNECTED_UNICAST, 88 bytes$'
has "cm_states" out.txt '^[0-9a-f]+ IDLE -> REQ_SENT$'
has "cm_setup_time" out.txt '^rxe0 to 192.0.2.1 port 7174: established after [0-9]+ us$'
has "cm_rejects" out.txt ' rejects 198.51.100.1 on port 7001: INVALID_SERVICE_ID \(8\)$'
has "cm_failures" out.txt ' ib_cm.[a-z_]+.return: ibdev=[a-z0-9]+ .* dport=[0-9]+ .* retstr=-22\(EINVAL\)$'
has "rdma_cm_phases" out.txt '^rping +ROUTE_RESOLVED +1 +[0-9]+ +[0-9]+$'
has "dprint" out.txt ' ib_ipoib.UD.path_rec_completion: dev_name=ib0 '
has "ipoib_talkers" out.txt '^ib0 +198.51.100.2 +[0-9]+ +[0-9]+$'
has "ipoib_dump" out.txt '^0000: 08 06 00 00 00 20 08 00 14 04 00 01 '
