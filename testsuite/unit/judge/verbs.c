// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#define APP " ibdev=mlx5_0 owner=app owner_pid=7 "
#define FAILS(verb, error) " ib_verbs.error" APP "verb=" #verb " error=" #error " "
#define MODIFY(error) FAILS(modify_qp, error) "port=1 qpn=0x11 qp_type=RC "
#define V4 "sgid_index=3 sgid=::ffff:10.0.0.1 gid_type=2 dev_name=eth0 link_mtu=1500 "
#define TO_PEER "new_state=RTR dgid=::ffff:10.0.0.2 dlid=0 "
#define VALID "gid_entry=valid usable_gid_index=3 "
#define QP " ib_verbs.qp_change" APP "port=1 qpn=0x11 qp_type=RC send_cq=0xc1 recv_cq=0xc2 action="
#define CONNECTS QP "modified " V4 TO_PEER "remote_qpn=0x22 "
#define EVENT " ib_verbs.async_event" APP "event="
#define REMOVED " ib_verbs.gid_change ibdev=mlx5_0 port=1 action=removed dev_name=eth0 "
#define UNUSED REMOVED "gid=::ffff:10.0.0.1 gid_index=2 users=0 qps=0 "
#define USED REMOVED "gid=::ffff:10.0.0.1 gid_index=3 users=3 qps=3 qpn=0x11 owner=app "
#define REFUSED \
	" ib_mlx5.command_error fw_opcode=INIT2RTR_QP fw_status=BAD_PARAM_ERR syndrome=0x7b3ea5"
#define INLINE FAILS(create_qp, -22) "max_send_wr=1 max_inline_data="

static const struct scene failures[] = {
	{ "the limit on locked memory, through two verbs",
	  EVENTS("1" FAILS(create_cq,
			   -12) "limit_name=memlock asked=8192 pinned=61440 limit_value=65536",
		 "2" FAILS(reg_mr,
			   -12) "limit_name=memlock asked=9999 pinned=61440 limit_value=65536"),
	  FINDS("memlock-exceeded; count:2; app: create_cq asked to pin 8192 bytes with 61440; is 65536 bytes; limits.conf") },
	{ "memory that is not there",
	  EVENTS("1" FAILS(reg_mr, -14) "address=0x7000 length=4096 access=5"),
	  FINDS("mr-failed; EFAULT; 4096 bytes at 0x7000, access LOCAL_WRITE|REMOTE_READ; must be mapped") },
	{ "no memory, within the limit", EVENTS("1" FAILS(reg_mr, -12) "length=4096 access=0"),
	  FINDS("mr-failed; was not the cause") },
	{ "memory that cannot be pinned for long is no trial",
	  EVENTS("1" FAILS(reg_mr, -95) "length=4096"), FINDS("mr-failed; DAX") },
	{ "a range is that of one call",
	  EVENTS("1" FAILS(reg_mr, -14) "address=0x7000 length=4096",
		 "2" FAILS(reg_mr, -14) "address=0x9000 length=8192"),
	  FINDS("mr-failed; count:2; 4096 bytes at 0x7000") },
	{ "an empty GID index",
	  EVENTS("1" MODIFY(-61) TO_PEER "sgid_index=5 gid_entry=empty usable_gid_index=3"),
	  FINDS("gid-unusable; index 5, where; index 3 would work") },
	{ "no GID that would work",
	  EVENTS("1" MODIFY(-22) TO_PEER "sgid_index=255 gid_entry=beyond_table"),
	  FINDS("gid-unusable; No GID of this port; !would work") },
	{ "a link-local GID for an IPv4 peer",
	  EVENTS("1" MODIFY(-22) V4 TO_PEER VALID "sgid_index=0 sgid=fe80::1 gid_type=ROCE"),
	  FINDS("gid-unusable; fe80::1 (RoCE v1) and cannot reach 10.0.0.2; index 3 would work") },
	{ "a LID on RoCE", EVENTS("1" MODIFY(-22) "gid_entry=no_grh usable_gid_index=3"),
	  FINDS("gid-unusable; without a GID") },
	{ "a silent peer", EVENTS("1" MODIFY(-110) V4 TO_PEER VALID),
	  FINDS("neighbour-unanswered; 10.0.0.2 on eth0; owner:app") },
	{ "no route", EVENTS("1" MODIFY(-101) V4 TO_PEER VALID),
	  FINDS("no-route; 10.0.0.2 from 10.0.0.1") },
	{ "a driver that times out after the address was resolved",
	  EVENTS("1" MODIFY(-110) V4 TO_PEER VALID
		 "old_state=INIT transition=allowed missing_mask=0 extra_mask=0"),
	  FINDS("verb-failed; ETIMEDOUT; from INIT to RTR; peer 10.0.0.2") },
	{ "a queue beyond the adapter's limit",
	  EVENTS("1" FAILS(create_cq, -22) "cqe=9 limit_name=max_cqe asked=9 limit_value=8"),
	  FINDS("resource-limit; asked for 9, but max_cqe of mlx5_0 is 8") },
	{ "a cgroup's limit",
	  EVENTS("1" FAILS(alloc_pd, -11) "limit_name=hca_object asked=3 limit_value=2 cgroup=job"),
	  FINDS("resource-limit; rdma.max of the cgroup job allows 2") },
	{ "a transition that does not exist",
	  EVENTS("1" MODIFY(-22) "old_state=ERR new_state=RTS attr_mask=1 transition=forbidden"),
	  FINDS("qp-transition-invalid; from ERR to RTS") },
	{ "one that no driver was asked about",
	  EVENTS("1" MODIFY(-22) "old_state=RESET new_state=RTR"),
	  FINDS("qp-transition-invalid; from RESET to RTR") },
	{ "a program's flush of a queue pair that never started",
	  EVENTS("1" MODIFY(-22) "old_state=RESET new_state=ERR transition=forbidden"),
	  FINDS("qp-transition-invalid; from RESET to ERR") },
	{ "a driver's",
	  EVENTS("1 ib_verbs.error ibdev=mlx5_0 owner=ib_ipoib verb=modify_qp error=-22 "
		 "old_state=RESET new_state=ERR transition=forbidden"),
	  NOTHING },
	{ "a wrong mask",
	  EVENTS("1" MODIFY(
		  -22) "old_state=RESET new_state=INIT missing_mask=0x30 extra_mask=0x40"),
	  FINDS("qp-transition-invalid; lacks PKEY_INDEX|PORT and must not have QKEY") },
	{ "mlx5's firmware refuses", EVENTS("1" REFUSED, "1.01" MODIFY(-22)),
	  FINDS("verb-failed; refused INIT2RTR_QP with BAD_PARAM_ERR, syndrome 0x7b3ea5; vendor") },
	{ "a refusal that was long before", EVENTS("1" REFUSED, "2" MODIFY(-22)),
	  FINDS("verb-failed; !syndrome") },
	{ "one that fails no verb", EVENTS("1" REFUSED), NOTHING },
	{ "an object in use", EVENTS("1" FAILS(dealloc_pd, -16)),
	  FINDS("verb-failed; harmful:true; still uses it") },
	{ "features are tried", EVENTS("1" FAILS(reg_dmabuf_mr, -9), "2" FAILS(create_srq, -95)),
	  FINDS("verb-failed; harmful:false", "verb-failed; harmful:false") },
	{ "a change of state is no trial", EVENTS("1" MODIFY(-95) "old_state=RTS new_state=SQD"),
	  FINDS("verb-failed; harmful:true") },
	{ "a search for the most inline data",
	  EVENTS("1" INLINE "4096", "1.05" INLINE "2048", "1.12" QP "created"),
	  FINDS("verb-failed; harmful:false; count:2") },
	{ "too much inline data", EVENTS("1" INLINE "4096", "2" QP "created"),
	  FINDS("verb-failed; harmful:true; try less") },
};

static const struct scene queue_pairs[] = {
	{ "a healthy queue pair",
	  EVENTS("1" QP "created", "1" CONNECTS "path_mtu=1024", "2" EVENT "COMM_EST qpn=0x11",
		 "2" EVENT "SRQ_LIMIT_REACHED", "3" EVENT "QP_LAST_WQE_REACHED",
		 "3" QP "destroyed"),
	  NOTHING },
	{ "a path MTU beyond the link's", EVENTS("1" CONNECTS "path_mtu=4096"),
	  FINDS("path-mtu-exceeded; path MTU of 4096, but the MTU of eth0 is 1500; a path MTU of 1024") },
	{ "one that just fits", EVENTS("1" CONNECTS "path_mtu=4096 link_mtu=4156"), NOTHING },
	{ "but not with IPv6", EVENTS("1" CONNECTS "path_mtu=4096 link_mtu=4156 sgid=2001:db8::1"),
	  FINDS("path-mtu-exceeded; a path MTU of 2048") },
	{ "an error of a queue pair", EVENTS("1" CONNECTS, "2" EVENT "QP_ACCESS_ERR qpn=0x11"),
	  FINDS("qp-error; app: mlx5_0 reported QP_ACCESS_ERR, on queue pair 0x11, whose peer is 10.0.0.2; wrong key") },
	{ "of one on InfiniBand",
	  EVENTS("1" QP "modified remote_qpn=0x22 dlid=9", "2" EVENT "QP_REQ_ERR qpn=0x11"),
	  FINDS("qp-error; LID 9") },
	{ "of a later one with the same number",
	  EVENTS("1" CONNECTS, "2" QP "destroyed", "3" EVENT "QP_FATAL qpn=0x11"),
	  FINDS("qp-error; !10.0.0.2") },
	{ "an overrun, which takes a queue pair with it",
	  EVENTS("1" CONNECTS, "2" EVENT "CQ_ERR cq=0xc2", "2" EVENT "QP_FATAL qpn=0x11"),
	  FINDS("qp-error; count:1; completion queue; 10.0.0.2") },
	{ "an address that nobody used", EVENTS("1" UNUSED, "1" UNUSED "gid_index=3"),
	  FINDS("gid-changed; harmful:false; count:1; 10.0.0.1 was removed from eth0") },
	{ "an address of which one GID was used", EVENTS("1" UNUSED, "1" USED, "1" UNUSED),
	  FINDS("gid-changed; harmful:true; index 3; by queue pair 0x11 and 2 more; owner:app") },
	{ "an address on an adapter with too many queue pairs", EVENTS("1" UNUSED "users=1 qps=?"),
	  FINDS("gid-changed; harmful:true; !by queue pair") },
	{ "an adapter takes its GIDs with it", EVENTS("1" UNUSED "with_adapter=1"), NOTHING },
	{ "addresses that come, and a link's own",
	  EVENTS("1" UNUSED "action=added", "2" UNUSED "gid=fe80::1"), NOTHING },
};

int test_verbs(void)
{
	return PLAY(failures) + PLAY(queue_pairs);
}
