// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#define CONSUMER "rej_reason=CONSUMER_DEFINED "
/* rdma_cm's checks refuse a request before it has addresses. */
#define REFUSES SENDS_REJ CONSUMER "saddr=? daddr=? dport=? "
#define SENDS_SIDR " ib_cm.sidr_reject direction=sent origin=kernel" SERVER
#define GETS_SIDR " ib_cm.sidr_reject direction=received origin=peer" CLIENT

static const struct scene rejects[] = {
	{ "no listener, from both ends",
	  EVENTS("b1" SENDS_REJ "rej_reason=INVALID_SERVICE_ID local_id=?",
		 "1" GETS_REJ "rej_reason=INVALID_SERVICE_ID"),
	  FINDS("cm-no-listener; from 10.0.0.1 to 10.0.0.2 port 7000 (reject 8); count:1") },
	{ "an application's reject, with the client's clock behind",
	  EVENTS("1" GETS_REJ CONSUMER "private_data=busy",
		 "b2" SENDS_REJ CONSUMER "origin=application private_data=busy"),
	  FINDS("cm-rejected-by-application; private data busy; count:1; host:b") },
	{ "a reject names its sender's owner",
	  EVENTS("1" GETS_REJ CONSUMER "owner=client",
		 "b2" SENDS_REJ CONSUMER "origin=application owner=server"),
	  FINDS("cm-rejected-by-application; owner:server; host:b") },
	{ "a driver does not get the process ID of the other end",
	  EVENTS("1" GETS_REJ CONSUMER "owner=client owner_pid=77",
		 "2" SENDS_REJ CONSUMER "origin=kernel owner=nvmet_rdma"),
	  FINDS("cm-rejected-by-kernel; owner:nvmet_rdma; !,owner_pid; peer_owner:client,peer_owner_pid:77") },
	{ "where nothing listens, the owner is the client",
	  EVENTS("1" GETS_REJ "rej_reason=INVALID_SERVICE_ID owner=client owner_pid=77",
		 "2" SENDS_REJ "rej_reason=INVALID_SERVICE_ID origin=kernel"),
	  FINDS("cm-no-listener; owner:client; owner_pid:77") },
	{ "whose process ID is not given for another host",
	  EVENTS("1" GETS_REJ "rej_reason=INVALID_SERVICE_ID owner=client owner_pid=77",
		 "b2" SENDS_REJ "rej_reason=INVALID_SERVICE_ID origin=kernel"),
	  FINDS("cm-no-listener; host:b; owner:client; !owner_pid") },
	{ "two programs' rejects are two findings",
	  EVENTS("1" GETS_REJ CONSUMER "owner=one", "2" GETS_REJ CONSUMER "owner=two"),
	  FINDS("cm-rejected; owner:one", "cm-rejected; owner:two") },
	{ "a request that times out names its owner",
	  EVENTS("1" ASKS "owner=nvme_rdma",
		 "9" CHANGE(REQ_SENT, IDLE, cm_process_send_error) CLIENT "owner=nvme_rdma"),
	  FINDS("cm-timeout; owner:nvme_rdma") },
	{ "a kernel's reject for the route back", EVENTS("b1" ARRIVES, "b1" REFUSES "error=-113"),
	  FINDS("cm-rejected-by-kernel; [ip route get 10.0.0.1 from 10.0.0.2]; !rp_filter") },
	{ "a kernel's reject for the address", EVENTS("b1" ARRIVES, "b1" REFUSES "error=-19"),
	  FINDS("cm-rejected-by-kernel; [ip address show to 10.0.0.2]") },
	{ "a command that lacks a value is not advised", EVENTS("b1" REFUSES "error=-113"),
	  FINDS("cm-rejected-by-kernel; [dmesg; !ip route") },
	{ "a 28 that only the client recorded", EVENTS("1" GETS_REJ CONSUMER),
	  FINDS("cm-rejected; may be the application's or its kernel's") },
	{ "a GID that the server lacks", EVENTS("1" GETS_REJ "rej_reason=INVALID_GID"),
	  FINDS("cm-rejected; /gids/; !ibstat") },
	{ "a server that gives up does reject",
	  EVENTS("1" GETS_REJ "rej_reason=TIMEOUT cm_state=REP_RCVD"),
	  FINDS("cm-rejected; rejected with TIMEOUT") },
	{ "the host that sent a reject is not asked to record the other",
	  EVENTS("b1" SENDS_REJ "rej_reason=INVALID_MTU"), FINDS("cm-rejected; !ibtap record") },
	{ "a SIDR that is answered",
	  EVENTS("1" CHANGE(IDLE, SIDR_REQ_SENT, ib_send_cm_sidr_req) CLIENT,
		 "b1" CHANGE(IDLE, SIDR_REQ_RCVD, cm_sidr_req_handler) SERVER,
		 "b1" CHANGE(SIDR_REQ_RCVD, IDLE, ib_send_cm_sidr_rep) SERVER,
		 "1" CHANGE(SIDR_REQ_SENT, IDLE, cm_sidr_rep_handler) CLIENT),
	  NOTHING },
	{ "a SIDR without a listener, from both ends",
	  EVENTS("b1" SENDS_SIDR "sidr_status=UNSUPPORTED",
		 "1" GETS_SIDR "sidr_status=UNSUPPORTED"),
	  FINDS("cm-no-listener; to 10.0.0.2 port 7000 (SIDR status UNSUPPORTED); count:1; !reject 8") },
	{ "a SIDR that the application refuses",
	  EVENTS("b1" SENDS_SIDR "sidr_status=REJECT origin=application",
		 "1" GETS_SIDR "sidr_status=REJECT"),
	  FINDS("cm-rejected-by-application; from 10.0.0.1; SIDR status REJECT") },
	{ "a SIDR that the kernel refuses", EVENTS("b1" SENDS_SIDR "sidr_status=REJECT"),
	  FINDS("cm-rejected-by-kernel; SIDR status REJECT") },
	{ "a refused SIDR that only the client recorded",
	  EVENTS("1" GETS_SIDR "sidr_status=REJECT"),
	  FINDS("cm-rejected; SIDR status REJECT; ibtap record") },
};

int test_rejects(void)
{
	return PLAY(rejects);
}
