// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#define HOST \
	" ibdev=mlx5_0 port=1 owner=nvme_rdma role=client qpn=0x11 saddr=10.0.0.1 sport=4000 daddr=10.0.0.2 dport=4420 "
#define TARGET \
	" ibdev=mlx5_1 port=1 owner=nvmet_rdma role=server qpn=0x21 saddr=10.0.0.2 sport=4420 daddr=10.0.0.1 dport=4000 "
#define TIMES_OUT " ib_verbs.peer_timeout"
#define FAILS " ib_verbs.completion_error vendor_err=0x81"
#define NVME "dport=4420 service_id=0x1061144 "
#define SAYS_GOODBYE CHANGE(ESTABLISHED, DREQ_SENT, ib_send_cm_dreq) CLIENT NVME
#define IS_UNANSWERED CHANGE(DREQ_SENT, TIMEWAIT, cm_process_send_error) CLIENT NVME
#define IS_BACK CHANGE(REP_RCVD, ESTABLISHED, ib_send_cm_rtu) CLIENT NVME "local_id=0xa2 "
#define RISES " ibtap.counter ibdev=mlx5_0 port=1 interval_ns=1000000000 rise=1 counter="

static const struct scene storage[] = {
	{ "an orderly disconnect",
	  EVENTS("1" SAYS_GOODBYE, "1" CHANGE(DREQ_SENT, TIMEWAIT, cm_drep_handler) CLIENT NVME,
		 "2" RISES "resp_cqe_error", "2" RISES "resp_cqe_flush_error"),
	  NOTHING },
	{ "a target that vanishes is one finding, whatever follows from it",
	  EVENTS("1" RISES "local_ack_timeout_err", "5" TIMES_OUT HOST,
		 "5" TIMES_OUT HOST "qpn=0x12 sport=4001", "5" FAILS HOST "wc_status=RETRY_EXC_ERR",
		 "5" SAYS_GOODBYE, "6" RISES "local_ack_timeout_err", "b9" TIMES_OUT TARGET,
		 "70" IS_UNANSWERED, "75" IS_BACK),
	  FINDS("connection-lost; count:1; nvme_rdma, the client, gave up its connection with 10.0.0.2 port 4420 (nvme)"
		"; RETRY_EXC_ERR; the peer gave up too; back after 70.000 s; unanswered:1; local_ack_timeout_err+2") },
	{ "a host that vanishes", EVENTS("b1" TIMES_OUT TARGET),
	  FINDS("connection-lost; nvmet_rdma, the server; too slow; ping -c 3 -I 10.0.0.2 10.0.0.1") },
	{ "a second loss counts", EVENTS("1" TIMES_OUT HOST, "3" IS_BACK, "9" TIMES_OUT HOST),
	  FINDS("connection-lost; count:2") },
	{ "another peer's silence is a finding of its own",
	  EVENTS("1" TIMES_OUT HOST, "70" IS_UNANSWERED "daddr=10.0.0.3"),
	  FINDS("connection-lost; !unanswered:", "cm-timeout") },
	{ "a failed work request",
	  EVENTS("1" FAILS HOST "wc_status=LOC_PROT_ERR", "2" TIMES_OUT HOST),
	  FINDS("completion-error; count:1; of nvme_rdma; LOC_PROT_ERR; 10.0.0.2; vendor_err 0x81; !ping") },
	{ "an NVMe target's reject",
	  EVENTS("1" GETS_REJ NVME "rej_reason=CONSUMER_DEFINED private_data=\\x00\\x00\\x06"),
	  FINDS("cm-rejected-by-application; private data 00000600 (NVMe status NO_RSC); nvme_status:6; could not make the queue") },
	{ "the same bytes on another port",
	  EVENTS("1" GETS_REJ "rej_reason=CONSUMER_DEFINED private_data=\\x00\\x00\\x06"),
	  FINDS("cm-rejected-by-application; !NVMe") },
};

int test_storage(void)
{
	return PLAY(storage);
}
