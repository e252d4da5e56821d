// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#define EVENT " ib_core.event ibdev=mlx5_0 port=1 event="
#define JOINS(at)                                                                      \
	at " ib_sa.query_done ibdev=mlx5_0 port=1 sm_lid=9 mgid=ff12::1",              \
		at " ib_ipoib.UD.ipoib_mcast_join_complete dev_name=ib0 mgid=ff12::1", \
		at " ib_ipoib.UD.ipoib_mcast_carrier_on_task dev_name=ib0"

static const struct scene ports[] = {
	{ "a new port comes up",
	  EVENTS("1" EVENT "LID_CHANGE", "1" EVENT "CLIENT_REREGISTER", "1" EVENT "PKEY_CHANGE",
		 "2" EVENT "PORT_ACTIVE", JOINS("2"), "60" EVENT "GID_CHANGE"),
	  NOTHING },
	{ "a port that goes down and comes back",
	  EVENTS("1" EVENT "PORT_ERR", "2" EVENT "CLIENT_REREGISTER", "3" EVENT "PORT_ACTIVE",
		 JOINS("4")),
	  FINDS("port-down; down for 2.000 s; again after 3.000 s; perfquery -C mlx5_0 -P 1]; !LID") },
	{ "a port that comes back with another LID",
	  EVENTS("1" EVENT "PORT_ERR", "2" EVENT "LID_CHANGE", "3" EVENT "PORT_ACTIVE"),
	  FINDS("port-down; new LID") },
	{ "a port of an unknown kind that stays down", EVENTS("1" EVENT "PORT_ERR"),
	  FINDS("port-down; does not show the port coming back; [rdma link show mlx5_0/1]") },
	{ "a RoCE port that goes down",
	  EVENTS("1" ASKS "dlid=0", "2" EVENT "PORT_ERR", "3" EVENT "PORT_ACTIVE"),
	  FINDS("port-down; Ethernet interface; [rdma link show mlx5_0/1]; !coming back") },
	{ "another subnet manager", EVENTS("1" EVENT "CLIENT_REREGISTER", JOINS("2")),
	  FINDS("sm-changed; joined again after 1.000 s; !LID") },
	{ "another subnet manager, and then another LID",
	  EVENTS("1" EVENT "SM_CHANGE", "1" EVENT "LID_CHANGE"), FINDS("sm-changed; new LID") },
	{ "another LID, and then another subnet manager",
	  EVENTS("1" EVENT "LID_CHANGE", "1" EVENT "CLIENT_REREGISTER"),
	  FINDS("sm-changed; new LID") },
	{ "another LID at only the second change of subnet manager",
	  EVENTS("1" EVENT "SM_CHANGE", "60" EVENT "SM_CHANGE", "60" EVENT "LID_CHANGE"),
	  FINDS("sm-changed; count:2; new LID") },
	{ "other P_Keys and another LID", EVENTS("1" EVENT "PKEY_CHANGE", "1" EVENT "LID_CHANGE"),
	  FINDS("port-changed; harmful:false; new LID; P_Key table changed") },
	{ "a change of speed", EVENTS("1" EVENT "DEVICE_SPEED_CHANGE"),
	  FINDS("port-changed; harmful:false; DEVICE_SPEED_CHANGE") },
	{ "an event without a name", EVENTS("1" EVENT "99"),
	  FINDS("port-changed; harmful:false; event:99") },
	{ "a fatal error", EVENTS("1" EVENT "DEVICE_FATAL port=?"),
	  FINDS("adapter-error; harmful:true; mlx5_0 reported DEVICE_FATAL") },
};

static void an_outage_is_settled_by_carrier(void **state)
{
	struct judge *judge = judge_of(EVENTS("1" EVENT "PORT_ERR"));

	assert_false(judge_is_settled(judge, judge_harm(judge, NS_PER_S, NULL), 99 * NS_PER_S));
	judge_free(judge);
	judge = judge_of(EVENTS("1" EVENT "PORT_ERR", "2" EVENT "PORT_ACTIVE", JOINS("3")));
	assert_true(judge_is_settled(judge, judge_harm(judge, 3 * NS_PER_S, NULL), 3 * NS_PER_S));
	judge_free(judge);
}

int test_ports(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(an_outage_is_settled_by_carrier) };

	return PLAY(ports) + cmocka_run_group_tests(tests, NULL, NULL);
}
