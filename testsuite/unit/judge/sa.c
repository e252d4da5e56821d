// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#define GROUP " mgid=ff12:401b:ffff::f01:203 pkey=0xffff "
#define QUERY " ib_sa.query_done ibdev=mlx5_0 port=2 sm_lid=9 tid=7 "
#define JOIN QUERY "method=Set attr_str=MCMemberRecord join_state=1" GROUP
#define LEAVE JOIN "method=Delete "
#define PATH QUERY "method=Get attr_str=PathRecord dgid=fe80::2 pkey=0xffff "
#define INVALID "error=-22 mad_status=0x200 mad_status_str=ERR_REQ_INVALID "
#define JOINED " ib_ipoib.UD.ipoib_mcast_join_complete dev_name=ib0" GROUP
#define MAD \
	" ibdev=mlx5_0 port=2 mgmt_class=PERF_MGMT method=Get attr_str=PortCounters tid=7 dlid=4 "

static const struct scene queries[] = {
	{ "a join, a path and a leave that succeed",
	  EVENTS("1" JOIN "join_state=8", "1" JOINED, "2" PATH,
		 "2 ib_ipoib.UD.path_rec_completion dev_name=ib0 dgid=fe80::2", "3" LEAVE),
	  NOTHING },
	{ "a query and a join that are called off",
	  EVENTS("1" PATH "error=-4", "2" JOINED "error=-102"), NOTHING },
	{ "a refused join", EVENTS("1" JOIN INVALID, "1" JOINED "error=-22"),
	  FINDS("sa-refused; ib0: ; [saquery -C mlx5_0 -P 2 --mgid ff12:401b:ffff::f01:203 MCMemberRecord]") },
	{ "a refusal that is not about a group",
	  EVENTS("1" QUERY "method=Set attr_str=ServiceRecord " INVALID),
	  FINDS("sa-refused; nodedesc 9]; !group") },
	{ "a refused send-only non-member", EVENTS("1" JOIN INVALID "join_state=4"),
	  FINDS("sendonly-no-group; harmful:false; group 239.1.2.3") },
	{ "a refused send-only full member",
	  EVENTS("1" JOIN INVALID "join_state=8", "1" JOINED "error=-22",
		 "1 ib_ipoib.drop dev_name=ib0 drop_reason=MCAST_JOIN_FAILED dgid=ff12:401b:ffff::f01:203"),
	  FINDS("sendonly-no-group; harmful:true; dropped:1; !usual") },
	{ "a refused leave", EVENTS("1" LEAVE INVALID), FINDS("sa-leave-refused; harmful:false") },
	{ "no subnet manager",
	  EVENTS("1" LEAVE "error=-110",
		 "2" JOIN "error=-22 mad_status=0xc mad_status_str=UNSUPPORTED_METHOD_ATTRIB"),
	  FINDS("no-sm; unanswered:1; sminfo -C mlx5_0 -P 2]") },
	{ "a query that times out",
	  EVENTS("1 ib_mad.retry" MAD "mgmt_class=SUBN_ADM",
		 "2 ib_mad.timeout" MAD "mgmt_class=SUBN_ADM", "2" JOIN "error=-110 tries=11"),
	  FINDS("sa-timeout; count:1; at LID 9; 11 tries") },
	{ "a query that cannot be sent", EVENTS("1" PATH "error=-5"),
	  FINDS("sa-failed; error -5(EIO); rdma link show mlx5_0/2") },
	{ "no path, and the packets that waited for it",
	  EVENTS("1 ib_ipoib.drop dev_name=ib0 drop_reason=PATH_FAILED dgid=fe80::2 daddr=10.0.0.2",
		 "1" PATH "error=-22 mad_status=0x300 mad_status_str=ERR_NO_RECORDS",
		 "1 ib_ipoib.UD.path_rec_completion dev_name=ib0 dgid=fe80::2 error=-22"),
	  FINDS("path-failed; dropped:1; mlx5_0/ports/2/gids/0; --dgid fe80::2 PathRecord; "
		"ip neighbour show to 10.0.0.2 dev ib0]") },
	{ "a MAD that is sent again", EVENTS("1 ib_mad.retry" MAD "tries=2"),
	  FINDS("mad-retransmit; harmful:false; [perfquery -C mlx5_0 -P 2]") },
	{ "a MAD that times out", EVENTS("1 ib_mad.retry" MAD, "2 ib_mad.timeout" MAD),
	  FINDS("mad-timeout; [smpquery -C mlx5_0 -P 2 nodedesc 4,ibtap report a.dat]") },
	{ "a directed route has no LID to ask", EVENTS("1 ib_mad.timeout" MAD "dlid=65535"),
	  FINDS("mad-timeout; !smpquery") },
};

static const struct scene joins[] = {
	{ "a first join's EAGAIN that passes", EVENTS("1" JOINED "error=-11", "3" JOIN, "3" JOINED),
	  NOTHING },
	{ "a first join's EAGAIN as the trace ends", EVENTS("1" JOINED "error=-11"),
	  FINDS("join-failed; harmful:false") },
	{ "EAGAINs that are far apart",
	  EVENTS("1" JOINED "error=-11", "100" JOINED "error=-11", "200" JOINED "error=-11"),
	  FINDS("join-failed; harmful:false; count:3") },
	{ "an EAGAIN that lasts",
	  EVENTS("1" JOINED "error=-11", "3" JOINED "error=-11", "7" JOINED "error=-11",
		 "15" JOINED "error=-11", "31" JOINED "error=-11", "47" JOINED "error=-11",
		 "63" JOINED),
	  FINDS("join-failed; harmful:true; count:6; knows no subnet manager") },
	{ "a join that fails before it is sent", EVENTS("1" JOINED "error=-12"),
	  FINDS("join-failed; harmful:true; -12(ENOMEM)") },
	{ "a join that the adapter cannot finish",
	  EVENTS("1" JOIN, "1" JOINED, "1 ib_ipoib.join_failed dev_name=ib0 error=-22" GROUP),
	  FINDS("join-failed; harmful:true; had granted it; ibdev:mlx5_0") },
};

int test_sa(void)
{
	return PLAY(queries) + PLAY(joins);
}
