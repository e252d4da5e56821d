// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#define RISES " ibtap.counter ibdev=mlx5_0 port=1 interval_ns=1000000000 rise=1 counter="
#define QP(number) " ib_verbs.qp_change ibdev=mlx5_0 port=1 qp_type=RC qpn=" #number " action="
#define CONNECTS "modified new_state=RTR remote_qpn=9 dgid=::ffff:10.0.0.2 owner=app owner_pid=7 "

static const struct scene transport[] = {
	{ "what healthy traffic moves",
	  EVENTS("1" RISES "rnr_nak_retry_err", "2" RISES "duplicate_request"), NOTHING },
	{ "a counter of a later ibtap", EVENTS("1" RISES "new_err"), NOTHING },
	{ "a cable's errors", EVENTS("1" RISES "symbol_error rise=5", "2" RISES "symbol_error"),
	  FINDS("transport-errors; harmful:false; count:1; (symbol_error+6); bit errors; !port_rcv; the cable and; !queue pair") },
	{ "time-outs alone", EVENTS("1" RISES "local_ack_timeout_err"),
	  FINDS("transport-errors; harmful:true; not acknowledged in time; !owner") },
	{ "the gravest counter names the finding",
	  EVENTS("1" RISES "req_cqe_error", "2" RISES "local_ack_timeout_err rise=7",
		 "3" RISES "req_transport_retries_exceeded"),
	  FINDS("transport-errors; work requests failed on mlx5_0 port 1 "
		"(req_transport_retries_exceeded+1,local_ack_timeout_err+7,req_cqe_error+1)") },
	{ "one program's queue pair is the only candidate",
	  EVENTS("1" QP(0x11) CONNECTS, "5" RISES "retry_exceeded_err"),
	  FINDS("transport-errors; the likely owner is app, whose peer is 10.0.0.2; app/7:0x11>10.0.0.2") },
	{ "of two programs neither is named as the owner",
	  EVENTS("1" QP(0x11) CONNECTS, "1" QP(0x12) CONNECTS "owner=other owner_pid=8",
		 "5" RISES "retry_exceeded_err"),
	  FINDS("transport-errors; !likely owner; !whose peer; candidates: 2; other/8:0x12") },
	{ "one that ended since the last reading is a candidate, and one before that is not",
	  EVENTS("1" QP(0x11) CONNECTS, "1" QP(0x12) CONNECTS, "2" QP(0x11) "destroyed",
		 "4.5" QP(0x12) "destroyed", "5" RISES "retry_exceeded_err"),
	  FINDS("transport-errors; candidates: 1; 7:0x12>; !7:0x11>") },
	{ "a later job's failure is its own",
	  EVENTS("1" QP(0x11) CONNECTS, "5" RISES "retry_exceeded_err", "6" QP(0x11) "destroyed",
		 "8" QP(0x12) CONNECTS "owner=other owner_pid=8", "10" RISES "retry_exceeded_err"),
	  FINDS("transport-errors; owner is app; (retry_exceeded_err+1)",
		"transport-errors; owner is other; (retry_exceeded_err+1)") },
	{ "an IPv6 peer",
	  EVENTS("1" QP(0x11) CONNECTS "dgid=2001:db8::2 dlid=0", "5" RISES "retry_exceeded_err"),
	  FINDS("transport-errors; ping -c 3 2001:db8::2") },
	{ "the failures that a path MTU causes are part of its finding",
	  EVENTS("1" QP(0x11) CONNECTS "path_mtu=4096 link_mtu=1500 dev_name=eth0",
		 "500" RISES "retry_exceeded_err"),
	  FINDS("path-mtu-exceeded; counters:retry_exceeded_err+1") },
	{ "but not once its queue pair has gone",
	  EVENTS("1" QP(0x11) CONNECTS "path_mtu=4096 link_mtu=1500 dev_name=eth0",
		 "2" QP(0x11) "destroyed", "500" RISES "retry_exceeded_err"),
	  FINDS("path-mtu-exceeded; !counters:", "transport-errors") },
	{ "so are those of a lost GID",
	  EVENTS("1 ib_verbs.gid_change ibdev=mlx5_0 port=1 action=removed dev_name=eth0 gid=::ffff:10.0.0.1 gid_index=3 users=1 qps=1",
		 "9" RISES "retry_exceeded_err"),
	  FINDS("gid-changed; counters:retry_exceeded_err+1") },
	{ "each port has its own",
	  EVENTS("1" RISES "retry_exceeded_err", "2" RISES "retry_exceeded_err port=2",
		 "99" RISES "retry_exceeded_err"),
	  FINDS("transport-errors; port:1; count:2", "transport-errors; port:2; count:1") },
};

int test_transport(void)
{
	return PLAY(transport);
}
