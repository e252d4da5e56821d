// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#define FAILS(call, error) \
	" rdma_cm.error owner=app owner_pid=7 latency_ns=5000000 call=" #call " error=" #error " "
#define IS_TOLD(event, error) \
	" rdma_cm.event_error owner=app owner_pid=7 event=" #event " error=" #error " "
#define DRIVER "owner=nvme_rdma owner_pid=? "
#define TOWARDS "saddr=0.0.0.0 sport=4000 daddr=10.0.0.2 dport=7000 "
#define BINDS "saddr=10.0.0.1 sport=7000 "
#define NO_PATH                                                                                   \
	" ib_sa.query_done ibdev=mlx5_0 port=1 attr_str=PathRecord mad_status=0x300 dgid=fe80::2" \
	" error=-22"

static const struct scene addresses[] = {
	{ "a silent address, tried twice",
	  EVENTS("1" IS_TOLD(ADDR_ERROR, -110) TOWARDS "dev_name=eth1",
		 "2" IS_TOLD(ADDR_ERROR, -110) TOWARDS "dev_name=eth1 sport=4001"),
	  FINDS("neighbour-unanswered; app: nobody answered for 10.0.0.2 on eth1,; count:2; "
		"[ping -c 3 -I eth1 10.0.0.2,ip route get 10.0.0.2]; !0.0.0.0") },
	{ "each owner has its own finding",
	  EVENTS("1" IS_TOLD(ADDR_ERROR, -110) TOWARDS, "2" IS_TOLD(ADDR_ERROR, -110) TOWARDS DRIVER
		 "saddr=2001:db8::1 daddr=2001:db8::9"),
	  FINDS("neighbour-unanswered; owner:app,; owner_pid:7",
		"neighbour-unanswered; owner:nvme_rdma; !owner_pid; get 2001:db8::9 from 2001:db8::1") },
	{ "no route", EVENTS("1" FAILS(rdma_resolve_addr, -101) TOWARDS),
	  FINDS("no-route; no route to 10.0.0.2,; ip -4 route; !saddr") },
	{ "an unreachable route, from a bound source",
	  EVENTS("1" FAILS(rdma_resolve_addr, -113) "saddr=2001:db8::1 daddr=2001:db8:9::9"),
	  FINDS("no-route; to 2001:db8:9::9 from 2001:db8::1; ip -6 route; !ip -4") },
	{ "a listener on an interface without an adapter",
	  EVENTS("1" FAILS(rdma_bind_addr, -19) BINDS "dev_name=eth1 rdma_interfaces=eth10,ib0"),
	  FINDS("no-rdma-device; on eth1 for 10.0.0.1; are eth10,ib0; address show; !lacks_gid") },
	{ "a library tries an interface out",
	  EVENTS("1" FAILS(rdma_bind_addr, -19) BINDS
		 "sport=0 daddr=0.0.0.0 dport=0 dev_name=eth1"),
	  FINDS("no-rdma-device; harmful:false") },
	{ "a failed bind has no other end",
	  EVENTS("1" FAILS(rdma_bind_addr, -13) BINDS "daddr=0.0.0.0 dport=0"),
	  FINDS("rdma-cm-failed; !0.0.0.0; !dport") },
	{ "a route through one", EVENTS("1" IS_TOLD(ADDR_ERROR, -19) TOWARDS "dev_name=eth0"),
	  FINDS("no-rdma-device; on eth0, on the way to 10.0.0.2; [ip route get 10.0.0.2,") },
	{ "an adapter without the GID",
	  EVENTS("1" FAILS(rdma_bind_addr, -19) BINDS "dev_name=eth1 rdma_interfaces=eth0,eth1"),
	  FINDS("no-rdma-device; lacks_gid:1; /gids/; !address show") },
	{ "a second listener",
	  EVENTS("1" FAILS(rdma_bind_addr, -98) BINDS "dev_name=eth1 holder=first holder_pid=5"),
	  FINDS("address-in-use; port 7000 of 10.0.0.1 is taken by first (process 5); ps -f -p 5,") },
	{ "a port that a driver holds on the wildcard address",
	  EVENTS("1" FAILS(rdma_bind_addr, -99) BINDS "holder=nvmet_rdma holder_addr=0.0.0.0"),
	  FINDS("address-in-use; which has bound 0.0.0.0; is a kernel driver; !ps -f") },
	{ "a holder that has just gone", EVENTS("1" FAILS(rdma_listen, -98) BINDS),
	  FINDS("address-in-use; is taken,; src-port 7000") },
	{ "an address that the host lacks", EVENTS("1" FAILS(rdma_bind_addr, -99) BINDS),
	  FINDS("address-not-local; cannot bind 10.0.0.1 port 7000") },
	{ "a bind that fails inside a resolve",
	  EVENTS("1" FAILS(rdma_bind_addr, -99) BINDS "sport=0",
		 "1.001" FAILS(rdma_resolve_addr, -99) TOWARDS BINDS "sport=0"),
	  FINDS("address-not-local; cannot bind 10.0.0.1, since; count:1") },
	{ "but a later call's failure is its own",
	  EVENTS("1" FAILS(rdma_bind_addr, -99) BINDS, "1.01" FAILS(rdma_bind_addr, -99) BINDS),
	  FINDS("address-not-local; count:2") },
	{ "no free port", EVENTS("1" FAILS(rdma_bind_addr, -99) "saddr=0.0.0.0 sport=0"),
	  FINDS("rdma-cm-failed; ip_local_port_range") },
	{ "a privileged port", EVENTS("1" FAILS(rdma_bind_addr, -13) BINDS "sport=80"),
	  FINDS("rdma-cm-failed; rdma_bind_addr failed with -13(EACCES) for 10.0.0.1 port 80; CAP_NET") },
	{ "a call out of order",
	  EVENTS("1" FAILS(rdma_connect_locked, -22) TOWARDS "id_state=ADDR_RESOLVED"),
	  FINDS("rdma-cm-failed; to 10.0.0.2 port 7000; state ADDR_RESOLVED; 1m rdma_cm; !4000") },
	{ "an adapter that goes away", EVENTS("1" IS_TOLD(DEVICE_REMOVAL, 0) BINDS "ibdev=mlx5_0"),
	  FINDS("rdma-cm-failed; reported DEVICE_REMOVAL for 10.0.0.1; mlx5_0 was removed") },
	{ "a neighbour that moves",
	  EVENTS("1" IS_TOLD(UNREACHABLE, -110) TOWARDS "cm_state=ESTABLISHED"),
	  FINDS("rdma-cm-failed; ip neighbour show to 10.0.0.2") },
	{ "a reject is one finding",
	  EVENTS("1" GETS_REJ "rej_reason=INVALID_SERVICE_ID",
		 "1" IS_TOLD(REJECTED, 0) TOWARDS "status=8 cm_state=IDLE"),
	  FINDS("cm-no-listener; count:1") },
	{ "on iWARP, rdma_cm is the only witness", EVENTS("1" IS_TOLD(REJECTED, -111) TOWARDS),
	  FINDS("rdma-cm-failed; reported REJECTED with -111(ECONNREFUSED)") },
	{ "a time-out is one finding",
	  EVENTS("1" ASKS, "9 ib_mad.timeout" REQ,
		 "9" IS_TOLD(UNREACHABLE, -110) TOWARDS "cm_state=IDLE"),
	  FINDS("cm-timeout; count:1") },
	{ "a refused path is one finding, with its owner",
	  EVENTS("1" NO_PATH, "1" IS_TOLD(ROUTE_ERROR, -22) TOWARDS "dgid=fe80::2"),
	  FINDS("path-failed; fe80::2 (10.0.0.2); owner:app") },
	{ "an earlier query explains nothing",
	  EVENTS("1" NO_PATH, "4" IS_TOLD(ROUTE_ERROR, -22) TOWARDS "dgid=fe80::2"),
	  FINDS("path-failed; !owner", "rdma-cm-failed; ROUTE_ERROR") },
	{ "nor does one for another peer",
	  EVENTS("1" NO_PATH, "1" IS_TOLD(ROUTE_ERROR, -22) TOWARDS "dgid=fe80::3"),
	  FINDS("path-failed; !owner", "rdma-cm-failed; ROUTE_ERROR") },
	{ "cleaning up, answering too late, and a port event's end of a membership",
	  EVENTS("1" FAILS(rdma_disconnect, -22), "2" FAILS(rdma_reject, -22) "cm_state=IDLE",
		 "3" FAILS(rdma_accept, -22) "cm_state=IDLE", "4" IS_TOLD(MULTICAST_ERROR, -102)),
	  NOTHING },
};

int test_rdma_cm(void)
{
	return PLAY(addresses);
}
