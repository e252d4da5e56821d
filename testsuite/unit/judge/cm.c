// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#define RETRY " ib_mad.retry" REQ "tries=2 waited_ns=6000000000 "
#define TIMES_OUT " ib_mad.timeout" REQ "tries=16 waited_ns=99000000000 "
#define FAILS CHANGE(REQ_SENT, IDLE, cm_process_send_error) CLIENT
#define GETS_MRA CHANGE(REQ_SENT, MRA_REQ_RCVD, cm_mra_handler) CLIENT
#define GIVES_UP \
	" ib_cm.reject direction=sent origin=application rej_reason=TIMEOUT cm_state=REQ_SENT" CLIENT
#define IS_TOLD \
	" ib_cm.reject ibdev=mlx5_1 port=1 direction=received origin=peer rej_reason=TIMEOUT remote_id=0xa1"

static const struct scene waits[] = {
	{ "a request that is answered",
	  EVENTS("1" ASKS, "b1" ARRIVES, "b1" IS_TAKEN, "2" IS_ANSWERED), NOTHING },
	{ "a retry on InfiniBand", EVENTS("1" ASKS, "7" RETRY, "8" IS_ANSWERED),
	  FINDS("cm-retransmit; to 10.0.0.2 port 7000; 2 tries, 6.000 s lost; "
		",perfquery -C mlx5_0 -P 1,perfquery -C mlx5_0 -P 1 -a 2]; !ping") },
	{ "a retry on RoCE", EVENTS("1" ASKS "dlid=0", "7" RETRY "dlid=0"),
	  FINDS("cm-retransmit; ,ping -c 3 -I 10.0.0.1 10.0.0.2,rdma statistic show link mlx5_0/1]; "
		"!perfquery") },
	{ "a retry that arrived twice",
	  EVENTS("1" ASKS, "7" RETRY, "b7 ib_cm.cm_dup_req_handler" SERVER),
	  FINDS("cm-retransmit; duplicates:1; arrived more than once; !ibtap record") },
	{ "a duplicate's end is no discarded request",
	  EVENTS("b1" ARRIVES, "b1" IS_TAKEN, "b7" ARRIVES "local_id=0xb2",
		 "b7 ib_cm.cm_dup_req_handler" SERVER,
		 "b7" CHANGE(REQ_RCVD, IDLE, cm_req_handler) SERVER "local_id=0xb2"),
	  FINDS("cm-retransmit; from 10.0.0.1 to 10.0.0.2 port 7000; host:b") },
	{ "a time-out replaces its retries",
	  EVENTS("1" ASKS, "7" RETRY, "99" TIMES_OUT, "99" FAILS),
	  FINDS("cm-timeout; count:1; 16 tries; smpquery -C mlx5_0 -P 1 pkeys 2]") },
	{ "a time-out on RoCE", EVENTS("1" ASKS "dlid=0", "99" TIMES_OUT "dlid=0"),
	  FINDS("cm-timeout; ping; !query") },
	{ "a time-out after an MRA is not the link's",
	  EVENTS("1" ASKS, "7" RETRY, "7" GETS_MRA, "99" TIMES_OUT),
	  FINDS("cm-timeout; program there did not answer; commands:[]") },

	{ "a full backlog, from both ends",
	  EVENTS("1" ASKS, "b1" ARRIVES, "b1" IS_DISCARDED, "7" RETRY, "b7" ARRIVES "local_id=0xb2",
		 "b7" IS_DISCARDED "local_id=0xb2", "13" RETRY "tries=3", "b13" ARRIVES,
		 "b13" IS_TAKEN, "14" IS_ANSWERED),
	  FINDS("cm-backlog-full; at 10.0.0.2 port 7000; count:1; host:b; discarded:2; tries:3; "
		"LISTEN src-port 7000; !perfquery") },
	{ "a full backlog, with the client's clock behind",
	  EVENTS("1" ASKS, "7" RETRY, "b8" ARRIVES, "b8" IS_DISCARDED),
	  FINDS("cm-backlog-full; discarded:1; tries:2") },
	{ "a full backlog is one finding for all clients",
	  EVENTS("b1" ARRIVES, "b1" IS_DISCARDED, "b2" ARRIVES "remote_id=0xc1 daddr=10.0.0.3",
		 "b2" IS_DISCARDED "remote_id=0xc1 daddr=10.0.0.3"),
	  FINDS("cm-backlog-full; count:2; discarded:2") },
	{ "a full backlog comes before the time-out that it causes",
	  EVENTS("1" ASKS, "b1" ARRIVES, "b1" IS_DISCARDED, "7" RETRY, "99" TIMES_OUT, "99" FAILS),
	  FINDS("cm-backlog-full", "cm-timeout; see cm-backlog-full; commands:[]") },
	{ "a full backlog, and a client that gives up",
	  EVENTS("1" ASKS, "b1" ARRIVES, "b1" IS_DISCARDED, "3" GIVES_UP, "b3" IS_TOLD),
	  FINDS("cm-backlog-full", "cm-timeout; gave up; commands:[]") },
	{ "a request that is rejected is not discarded",
	  EVENTS("b1" ARRIVES, "b1" SENDS_REJ "rej_reason=CONSUMER_DEFINED", "b1" IS_DISCARDED),
	  FINDS("cm-rejected-by-kernel") },

	{ "giving up on a dead address", EVENTS("1" ASKS, "7" RETRY, "9" GIVES_UP),
	  FINDS("cm-timeout; 2 tries, 8.000 s lost; then its sender gave up; !reject") },
	{ "giving up, which the server hears of",
	  EVENTS("1" ASKS, "7" RETRY, "9" GIVES_UP, "b9" IS_TOLD), FINDS("cm-timeout") },
	{ "giving up, with the server's clock behind",
	  EVENTS("1" ASKS, "7" RETRY, "b8" IS_TOLD, "9" GIVES_UP), FINDS("cm-timeout") },
	{ "giving up at once", EVENTS("1" ASKS, "2" GIVES_UP),
	  FINDS("cm-abandoned; after 1.000 s; Nobody rejected it") },
	{ "giving up on a slow server",
	  EVENTS("1" ASKS, "b1" ARRIVES, "b1" IS_TAKEN, "2" GIVES_UP, "b2" IS_TOLD),
	  FINDS("cm-abandoned; count:1; host:a; reached the server (10.0.0.2)") },
	{ "giving up, as only the server saw it", EVENTS("b1" ARRIVES, "b1" IS_TAKEN, "b2" IS_TOLD),
	  FINDS("cm-abandoned; from 10.0.0.1 to 10.0.0.2 port 7000; reached the server") },
};

static bool is_settled(const char *const *events, u64 seconds)
{
	struct judge *judge = judge_of(events);
	const struct finding *harm = judge_harm(judge, seconds * NS_PER_S, NULL);
	bool settled;

	assert_non_null(harm);
	settled = judge_is_settled(judge, harm, seconds * NS_PER_S);
	judge_free(judge);
	return settled;
}

static void a_retry_is_settled_by_its_outcome(void **state)
{
	assert_false(is_settled(EVENTS("1" ASKS, "7" RETRY), 90));
	assert_false(is_settled(EVENTS("1" ASKS, "7" RETRY, "8" GETS_MRA), 90));
	assert_true(is_settled(EVENTS("1" ASKS, "7" RETRY, "8" IS_ANSWERED), 8));
	assert_true(is_settled(EVENTS("1" ASKS, "7" RETRY, "8" GIVES_UP), 8));
	assert_true(is_settled(EVENTS("1" ASKS, "7" RETRY, "99" TIMES_OUT), 99));
}

static void a_discarded_request_is_settled_when_taken_or_not_repeated(void **state)
{
	assert_false(is_settled(EVENTS("b1" ARRIVES, "b1" IS_DISCARDED), 7));
	assert_true(is_settled(EVENTS("b1" ARRIVES, "b1" IS_DISCARDED), 20));
	assert_true(is_settled(EVENTS("b1" ARRIVES, "b1" IS_DISCARDED, "b7" ARRIVES, "b7" IS_TAKEN),
			       7));
}

static bool lacks_rejects(const struct input_file *file, const char *alias)
{
	return strcmp(alias, "ib_cm.reject") != 0;
}

static void no_backlog_is_blamed_if_rejects_were_not_recorded(void **state)
{
	struct judge *judge = judge_new();

	judge_set_coverage(judge, lacks_rejects);
	judge_event(judge, event_from("b1" ARRIVES));
	judge_event(judge, event_from("b1" IS_DISCARDED));
	assert_null(judge_harm(judge, 2 * NS_PER_S, NULL));
	judge_free(judge);
}

int test_cm(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_retry_is_settled_by_its_outcome),
		cmocka_unit_test(a_discarded_request_is_settled_when_taken_or_not_repeated),
		cmocka_unit_test(no_backlog_is_blamed_if_rejects_were_not_recorded),
	};

	return PLAY(waits) + cmocka_run_group_tests(tests, NULL, NULL);
}
