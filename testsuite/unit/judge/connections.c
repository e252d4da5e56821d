// SPDX-License-Identifier: GPL-2.0-or-later
#include "read/connections.h"
#include "scene.h"

#define REPLIES CHANGE(MRA_REQ_SENT, REP_SENT, ib_send_cm_rep) SERVER
#define AGAIN "local_id=0xb2"

const struct input_event *input_next(struct input *input)
{
	const char *const **events = (void *)input;

	return **events ? event_from(*(*events)++) : NULL;
}

static void put_end(struct ibt_text *text, const struct end *end)
{
	ibt_put_hex(text, end->local_id);
	ibt_put_char(text, '/');
	ibt_put_decimal(text, end->step_count, 0);
	ibt_put_char(text, ' ');
}

static void put_connection(const struct end *end, void *text)
{
	put_end(text, end);
	if (end->peer)
		put_end(text, end->peer);
	ibt_put(text, connection_outcome(end));
	ibt_put_char(text, ';');
}

/* Each connection as its ends' IDs with their numbers of steps, and its outcome. */
static const char *outline(const char *const *events)
{
	return TEXT_OF(4096, connections_follow((void *)&events, put_connection, &text));
}

static void a_discarded_request_is_part_of_its_connection(void **state)
{
	assert_string_equal(
		outline(EVENTS("1" ASKS, "b1" ARRIVES AGAIN, "b1" IS_DISCARDED AGAIN, "b7" ARRIVES,
			       "b7" IS_TAKEN, "b7" REPLIES, "7" IS_ANSWERED)),
		"0xa1/2 0xb1/5 unfinished;");
	assert_string_equal(outline(EVENTS("b1" ARRIVES AGAIN, "b1" IS_DISCARDED AGAIN,
					   "b7" ARRIVES, "b7" IS_TAKEN)),
			    "0xb1/4 unfinished;");
}

static void a_request_may_be_discarded_at_every_try(void **state)
{
	const char *events[2 + 2 * 16 + 1] = { "1" ASKS };

	for (int try = 0; try < 16; try++) {
		events[1 + 2 * try] = "b1" ARRIVES;
		events[2 + 2 * try] = "b1" IS_DISCARDED;
	}
	events[1 + 2 * 16] = "99" CHANGE(REQ_SENT, IDLE, cm_process_send_error) CLIENT;
	assert_string_equal(outline(events), "0xa1/2 0xb1/32 timed out;");
}

static void a_duplicate_request_is_no_connection(void **state)
{
	assert_string_equal(
		outline(EVENTS("1" ASKS, "b1" ARRIVES, "b1" IS_TAKEN, "b7" ARRIVES AGAIN,
			       "b7" CHANGE(REQ_RCVD, IDLE, cm_req_handler) SERVER AGAIN)),
		"0xa1/1 0xb1/2 unfinished;");
}

static void requests_with_one_id_from_two_clients_are_two(void **state)
{
	assert_string_equal(outline(EVENTS("b1" ARRIVES, "b1" IS_TAKEN, "b2" ARRIVES AGAIN,
					   "b2" IS_TAKEN AGAIN)),
			    "0xb1/2 unfinished;0xb2/2 unfinished;");
}

static void an_older_connection_is_one(void **state)
{
	assert_string_equal(
		outline(EVENTS("1" CHANGE(ESTABLISHED, DREQ_SENT, cm_destroy_id) CLIENT
			       "remote_id=0xb1",
			       "1" CHANGE(DREQ_SENT, IDLE, cm_destroy_id) CLIENT "remote_id=0xb1",
			       "2" CHANGE(ESTABLISHED, DREQ_RCVD, cm_dreq_handler) SERVER)),
		"0xa1/2 0xb1/1 closed;");
	assert_string_equal(
		outline(EVENTS("1" ARRIVES, "1" CHANGE(REQ_RCVD, IDLE, ib_send_cm_rej) SERVER,
			       "2" CHANGE(REQ_SENT, IDLE, cm_rej_handler) CLIENT)),
		"0xa1/1 0xb1/2 rejected;");
}

static void any_order_of_changes_is_followed_to_its_end(void **state)
{
	static const char *const changes[] = {
		"1" ASKS,
		"b1" ARRIVES,
		"b1" ARRIVES AGAIN,
		"b1" IS_DISCARDED,
		"b1" IS_DISCARDED AGAIN,
		"b1" IS_TAKEN,
		"b1" IS_TAKEN AGAIN,
		"b30" REPLIES,
		"1" IS_ANSWERED,
		"b1" SENDS_REJ "rej_reason=NO_QP",
		"b1" SENDS_REJ "rej_reason=NO_QP local_id=?",
		"b1" CHANGE(REQ_RCVD, IDLE, cm_req_handler) SERVER AGAIN,
		"30" CHANGE(REQ_SENT, IDLE, cm_rej_handler) CLIENT,
	};
	u64 seed = 13;

	for (int round = 0; round < 300; round++) {
		const char *events[41] = { "1" ASKS };

		for (size_t i = 1; i < ARRAY_SIZE(events) - 1; i++)
			events[i] = changes[next_random(&seed) % ARRAY_SIZE(changes)];
		assert_non_null(strstr(outline(events), "0xa1/"));
	}
}

int test_connections(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_discarded_request_is_part_of_its_connection),
		cmocka_unit_test(a_request_may_be_discarded_at_every_try),
		cmocka_unit_test(a_duplicate_request_is_no_connection),
		cmocka_unit_test(requests_with_one_id_from_two_clients_are_two),
		cmocka_unit_test(an_older_connection_is_one),
		cmocka_unit_test(any_order_of_changes_is_followed_to_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
