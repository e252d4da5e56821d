// SPDX-License-Identifier: GPL-2.0-or-later
/* The connection manager's messages that got no answer. */
#include <stdio.h>

#include "enums.h"
#include "explain/rules_cm.h"
#include "mad/mad.h"
#include "util/units.h"

/* Linux sends a REQ again after about 6 s. */
#define RETRY_NS (10 * NS_PER_S)

/* saddr is the end that sent the message. */
#define MESSAGE_KEY "ibdev attr_str saddr daddr dgid dlid service_id owner"
#define MESSAGE_EVIDENCE "port sport dport owner_pid dev_name tries timeout_ms"
#define MESSAGE "{attr_str}[ from {saddr}][ to {daddr|dgid}][ port {dport}][ ({service})]"
#define TRIES "[: {tries} tries][, {lost_ns} lost]"
#define OTHER_HOST "the other host[ ({daddr|dgid})]"

/* Only a message that may have been lost is a reason to look at the link. */
#define UNANSWERED_STEPS                                                                          \
	{ "discarded",                                                                            \
	  "The request arrived, and the listener had no room for it: see cm-backlog-full.",       \
	  NULL },                                                                                 \
		{ "delivered",                                                                    \
		  "The {attr_str} reached " OTHER_HOST                                            \
		  ", whose kernel delivered it, but the program "                                 \
		  "there did not answer. Check whether it is stopped or overloaded.",             \
		  NULL },                                                                         \
		{ "else duplicates",                                                              \
		  "The {attr_str} arrived more than once, so its answer was late or was lost.",   \
		  NULL },                                                                         \
		{ "else !duplicates",                                                             \
		  "The {attr_str} or its answer was lost, or " OTHER_HOST                         \
		  " is down or dropped it. A "                                                    \
		  "recording there shows whether it arrives:",                                    \
		  RECORD_FAULTS },                                                                \
		{ "else " INFINIBAND, "Check this port's error counters:", SHOW_ERRORS },         \
		{ "else " INFINIBAND, "Check that the other port answers, and its counters:",     \
		  SHOW_ERRORS " -a {dlid}" },                                                     \
		{ "else !duplicates " ROCE,                                                       \
		  "Check that it answers over IP:", "ping -c 3[ -I {saddr}] {daddr}" },           \
	{                                                                                         \
		"else " ROCE,                                                                     \
			"Check this port's counters, and the switches' pause and drop counters:", \
			"rdma statistic show link {ibdev}/{port}"                                 \
	}

RULE(retransmit) = {
	.kind = "cm-retransmit",
	.severity = DELAY,
	.key = MESSAGE_KEY,
	.evidence = MESSAGE_EVIDENCE,
	.summary = "the " MESSAGE " had to be sent again" TRIES,
	.steps = STEPS(UNANSWERED_STEPS),
};

RULE(timeout) = {
	.kind = "cm-timeout",
	.severity = FAILURE,
	.key = MESSAGE_KEY " gave_up",
	.evidence = MESSAGE_EVIDENCE,
	.summary = "the " MESSAGE " was never answered" TRIES
		   "[; then its sender gave up{gave_up?}]",
	.steps = STEPS(UNANSWERED_STEPS, { "else !duplicates " INFINIBAND,
					   "Check that the other port is in this partition:",
					   "smpquery" ON_PORT " pkeys {dlid}" }),
};

RULE(backlog_full) = {
	.kind = "cm-backlog-full",
	.severity = FAILURE,
	.key = "ibdev daddr service_id",
	.evidence = "",
	.summary = "the listener[ at {daddr|dgid}][ port {dport}] had no room in its backlog; "
		   "requests that its kernel discarded: {discarded}[; a client lost {lost_ns}]",
	.steps =
		STEPS({ ALWAYS,
			"The fabric delivered the requests, but the program took them too slowly, "
			"and each client has to wait for its retry. Find the program on this host:",
			"rdma resource show cm_id state LISTEN[ src-port {dport}]" },
		      { ALWAYS, "Its backlog is what it passed to rdma_listen(), up to this limit:",
			"sysctl net.rdma_ucm.max_backlog" }),
};

RULE(abandoned) = {
	.kind = "cm-abandoned",
	.severity = DELAY,
	.key = "ibdev saddr daddr dgid service_id delivered owner",
	.evidence = "port sport dport dlid owner_pid dev_name direction rej_reason origin",
	.summary = "the client gave up the " CONNECTION
		   " before it had an answer[, after {lost_ns}]",
	.steps = STEPS(
		{ "delivered",
		  "The request reached the server[ ({daddr|dgid})], whose program had not yet "
		  "accepted it. Check whether that is stopped or overloaded.",
		  NULL },
		{ "else",
		  "Nobody rejected it: the client was interrupted, or its own time-out ended "
		  "first. Check that time-out, and any other finding of that time.",
		  NULL }),
};

static const struct rule context = { .key = "ibdev saddr daddr dgid dlid service_id",
				     .evidence = "port sport dport owner owner_pid dev_name" };

/* The message whose answer a state waits for. */
static const struct {
	const char *state, *message;
} waits[] = {
	{ "REQ_SENT", "REQ" },	   { "MRA_REQ_RCVD", "REQ" }, { "REP_SENT", "REP" },
	{ "MRA_REP_RCVD", "REP" }, { "DREQ_SENT", "DREQ" },   { "SIDR_REQ_SENT", "SIDR_REQ" },
};

static const char *awaited_in(const char *state)
{
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++)
		if (is(waits[i].state, state))
			return waits[i].message;
	return NULL;
}

struct finding *new_reversed(const struct rule *rule, const struct input_event *event)
{
	static const struct rule no_addresses = {
		.key = "ibdev port service_id",
		.evidence = "direction rej_reason sidr_status origin error owner owner_pid dev_name"
	};
	static const char *const pairs[][2] = { { "saddr", "daddr" },
						{ "sport", "dport" },
						{ "sgid", "dgid" } };
	struct finding *finding = finding_new(&no_addresses, event);

	finding->rule = rule;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		fact_from_field(finding, pairs[i][0], event, pairs[i][1]);
		fact_from_field(finding, pairs[i][1], event, pairs[i][0]);
	}
	fact_from_field(finding, "slid", event, "dlid");
	return finding;
}

static const char *arrival_id(const struct input_event *event)
{
	return local_id(event->file, "%llx", event_number(event, "remote_id"));
}

void take_arrival(struct judge *judge, const struct input_event *event, struct finding *finding)
{
	struct memo *arrival = memo_find(judge, TOPIC_ARRIVAL, arrival_id(event));

	if (arrival)
		facts_inherit(finding, arrival->finding);
	memo_end(judge, arrival);
}

static const char *connection_id(const struct input_event *event, s64 id)
{
	return local_id(event->file, "%llx", id);
}

/* Without the host, since the other end knows a message by the same. */
static const char *message_id(char id[ID_SIZE], const char *message, s64 sender)
{
	snprintf(id, ID_SIZE, "%.20s %llx", message, sender);
	return id;
}

static struct memo *retries_of(const struct judge *judge, const char *message, s64 sender)
{
	char id[ID_SIZE];

	return memo_find(judge, TOPIC_RETRY, message_id(id, message, sender));
}

static bool is_backlog(const struct memo *memo)
{
	return memo && memo->finding->rule == &backlog_full;
}

/* A newer word on one message replaces the older. */
static void note_unanswered(struct judge *judge, const struct input_event *event,
			    struct finding *finding, s64 sender)
{
	char id[ID_SIZE];
	struct memo *earlier = memo_find(judge, TOPIC_RETRY,
					 message_id(id, fact_text(finding, "attr_str"), sender));

	if (earlier && earlier->use == MEMO_REPORTED) {
		finding_free(finding);
		return;
	}
	if (is_backlog(earlier)) {
		fact_set_number(earlier->finding, "tries", fact_number(finding, "tries"));
		fact_set_number(earlier->finding, "lost_ns", fact_number(finding, "lost_ns"));
		if (finding->rule == &retransmit) {
			finding_free(finding);
			return;
		}
		fact_set_number(finding, "discarded", fact_number(earlier->finding, "discarded"));
	} else if (earlier) {
		finding->first_ns = earlier->finding->first_ns;
		facts_inherit(finding, earlier->finding);
		memo_cancel(judge, earlier);
	}
	if (finding->rule == &retransmit) {
		memo_add(judge, TOPIC_RETRY, id, MEMO_PENDING, finding)->open_until_ns = FOREVER;
		return;
	}
	finding = judge_report(judge, finding);
	memo_add(judge, TOPIC_RETRY, id, MEMO_REPORTED, finding);
	blame_drops(judge, event, NEED_CONNECTION, fact_text(finding, "dgid"), finding);
}

static void on_unanswered(struct judge *judge, const struct input_event *event)
{
	static const char *const from_mad[][2] = {
		{ "saddr", "SourceIP" },
		{ "sport", "SourcePort" },
		{ "daddr", "DestinationIP" },
		{ "dport", "DestinationPort" },
		{ "dgid", "PrimaryRemotePortGID" },
		{ "service_id", "ServiceID" },
	};
	const struct memo *connection;
	struct finding *finding;
	struct ibt_mad mad;
	s64 sender;

	if (event_number(event, "mgmt_class") != IBT_MAD_CLASS_CM ||
	    !ibt_record_mad(&mad, event->event->class, event->record))
		return;
	sender = ibt_mad_number_of(&mad, "LocalCommID");
	if (sender == IBT_UNKNOWN)
		sender = ibt_mad_number_of(&mad, "RequestID");
	finding = finding_new(is(event->event->alias, "ib_mad.retry") ? &retransmit : &timeout,
			      event);
	fact_from_field(finding, "lost_ns", event, "waited_ns");
	for (size_t i = 0; i < ARRAY_SIZE(from_mad); i++)
		fact_from_mad(finding, from_mad[i][0], event, from_mad[i][1]);
	connection = memo_find(judge, TOPIC_CONNECTION, connection_id(event, sender));
	if (connection)
		facts_inherit(finding, connection->finding);
	note_unanswered(judge, event, finding, sender);
}

static void on_duplicate(struct judge *judge, const struct input_event *event)
{
	const char *message = strstr(event->event->alias, "dup_req") ? "REQ" : "REP";
	char id[ID_SIZE];
	struct memo *memo = memo_find(judge, TOPIC_RETRY,
				      message_id(id, message, event_number(event, "remote_id")));

	if (!memo) {
		memo = memo_add(judge, TOPIC_RETRY, id, MEMO_PENDING,
				new_reversed(&retransmit, event));
		fact_set_text(memo->finding, "attr_str", message);
	}
	fact_add(memo->finding, "duplicates", 1);
}

/* ib_cm destroys a request's end without a REJ only if the listener's handler had no room. */
static void on_discarded(struct judge *judge, const struct input_event *event)
{
	char id[ID_SIZE];
	struct memo *memo = memo_find(judge, TOPIC_RETRY,
				      message_id(id, "REQ", event_number(event, "remote_id")));
	struct finding *finding = new_reversed(&backlog_full, event);

	take_arrival(judge, event, finding);
	if (is_backlog(memo)) {
		finding_free(finding);
	} else {
		/* By the client's clock, its retry may come first. */
		if (memo && memo->use == MEMO_PENDING) {
			facts_inherit(finding, memo->finding);
			memo_cancel(judge, memo);
		}
		memo = memo_add(judge, TOPIC_RETRY, id, MEMO_PENDING, finding);
	}
	fact_add(memo->finding, "discarded", 1);
	memo->finding->last_ns = event->wall_ns;
	memo->open_until_ns = event->wall_ns + RETRY_NS;
}

static void settle(struct memo *retries)
{
	if (retries)
		retries->open_until_ns = 0;
}

static void follow_arrival(struct judge *judge, const struct input_event *event)
{
	const char *state = event_word(event, "new_state"), *cause = event_word(event, "cause");
	bool was_new = is(event_word(event, "old_state"), "REQ_RCVD");
	struct memo *arrival = memo_find(judge, TOPIC_ARRIVAL, arrival_id(event));

	if (was_new && !is(state, "IDLE"))
		settle(retries_of(judge, "REQ", event_number(event, "remote_id")));
	if (is(state, "REQ_RCVD") || is(state, "SIDR_REQ_RCVD"))
		memo_add(judge, TOPIC_ARRIVAL, arrival_id(event), MEMO_CONTEXT,
			 new_reversed(&context, event));
	else if (arrival && was_new && is(cause, "cm_destroy_id") &&
		 would_show(judge, event, "ib_cm.reject"))
		on_discarded(judge, event);
	/* cm_req_handler ends a duplicate's end, not the request. */
	else if (!is(state, "MRA_REQ_SENT") && !is(cause, "cm_req_handler"))
		memo_end(judge, arrival);
}

static void follow_wait(struct judge *judge, const struct input_event *event)
{
	const char *state = event_word(event, "new_state"), *awaited = awaited_in(state);
	const char *message = awaited_in(event_word(event, "old_state"));
	s64 own = event_number(event, "local_id");
	struct memo *connection = memo_find(judge, TOPIC_CONNECTION, connection_id(event, own));
	bool goes_on = message && awaited && is(message, awaited);

	/* All that a trace without ib_mad.timeout has of one. */
	if (message && is(event_word(event, "cause"), "cm_process_send_error")) {
		struct finding *finding = finding_new(&timeout, event);

		fact_set_text(finding, "attr_str", message);
		fact_from_field(finding, "lost_ns", event, "dwell_ns");
		if (connection)
			facts_inherit(finding, connection->finding);
		note_unanswered(judge, event, finding, own);
	}
	if (message && !goes_on)
		settle(retries_of(judge, message, own));
	if (!awaited)
		memo_end(judge, connection);
	else if (!goes_on || !connection)
		connection = memo_add(judge, TOPIC_CONNECTION, connection_id(event, own),
				      MEMO_CONTEXT, finding_new(&context, event));
	if (goes_on)
		fact_set_number(connection->finding, "delivered", 1);
}

static void on_state_change(struct judge *judge, const struct input_event *event)
{
	follow_arrival(judge, event);
	follow_wait(judge, event);
}

bool is_giving_up(const struct input_event *event)
{
	const char *state = event_word(event, "cm_state");
	bool asks = is(awaited_in(state) ?: "", "REQ");

	if (!is(event_word(event, "rej_reason"), "TIMEOUT"))
		return false;
	if (is(event_word(event, "direction"), "sent"))
		return asks;
	return !asks && !is(state, "REP_RCVD") && !is(state, "MRA_REP_SENT");
}

/*
 * If its request went unanswered for a whole try, that is the fault, and giving up is not.
 * Returns the finding otherwise.
 */
static struct finding *client_gives_up(struct judge *judge, const struct input_event *event)
{
	s64 client = event_number(event, "local_id");
	const struct memo *asked = memo_find(judge, TOPIC_CONNECTION, connection_id(event, client));
	bool delivered = is(event_word(event, "cm_state"), "MRA_REQ_RCVD");
	bool unanswered = !delivered && retries_of(judge, "REQ", client);
	struct finding *finding = finding_new(unanswered ? &timeout : &abandoned, event);

	if (asked)
		fact_set_number(finding, "lost_ns", (s64)(event->wall_ns - asked->time_ns));
	if (delivered)
		fact_set_number(finding, "delivered", 1);
	if (!unanswered)
		return finding;
	fact_set_text(finding, "attr_str", "REQ");
	fact_set_number(finding, "gave_up", 1);
	note_unanswered(judge, event, finding, client);
	return NULL;
}

/* NULL if the request was discarded here, which is the fault. */
static struct finding *server_is_told(struct judge *judge, const struct input_event *event)
{
	struct finding *finding;

	if (is_backlog(retries_of(judge, "REQ", event_number(event, "remote_id"))))
		return NULL;
	finding = new_reversed(&abandoned, event);
	take_arrival(judge, event, finding);
	if (fact_named(finding, "service_id"))
		fact_set_number(finding, "delivered", 1);
	return finding;
}

/* The client's word on it counts, and the server's only adds to that. */
static void on_reject(struct judge *judge, const struct input_event *event)
{
	bool sent = is(event_word(event, "direction"), "sent");
	struct finding *finding;
	struct memo *other;
	char id[ID_SIZE];

	if (!is_giving_up(event))
		return;
	finding = sent ? client_gives_up(judge, event) : server_is_told(judge, event);
	message_id(id, "gave up", event_number(event, sent ? "local_id" : "remote_id"));
	other = memo_find(judge, TOPIC_REJECT, id);
	if (other && !sent) {
		if (finding)
			facts_inherit(other->finding, finding);
		finding_free(finding);
		return;
	}
	if (other && finding)
		facts_inherit(finding, other->finding);
	memo_cancel(judge, other);
	memo_add(judge, TOPIC_REJECT, id, finding ? MEMO_PENDING : MEMO_CONTEXT,
		 finding ?: finding_new(&context, event));
}

TRIGGERS({ "ib_cm.state_change", on_state_change }, { "ib_cm.reject", on_reject },
	 { "ib_cm.cm_dup_req_handler", on_duplicate }, { "ib_cm.cm_dup_rep_handler", on_duplicate },
	 { "ib_mad.retry", on_unanswered }, { "ib_mad.timeout", on_unanswered });
