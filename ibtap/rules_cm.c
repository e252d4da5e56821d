// SPDX-License-Identifier: GPL-2.0-or-later
/* Rejected connections, and the connection manager's messages that got no answer. */
#include <stdio.h>

#include "enums.h"
#include "rules.h"

#define ID_SIZE 48

/* In a reject's finding, saddr is the end that asked and daddr the one that was asked. */
#define REJECT_KEY "ibdev saddr daddr service_id sgid dgid rej_reason origin error private_data"
#define REJECT_EVIDENCE "port sport dport dlid direction"
#define CONNECTION "connection[ from {saddr|sgid}][ to {daddr|dgid}][ port {dport}]"
#define PRIVATE_DATA "[, with private data {private_text|private_data}]"

RULE(no_listener) = {
	.kind = "cm-no-listener",
	.severity = FAILURE,
	.key = REJECT_KEY,
	.evidence = REJECT_EVIDENCE,
	.summary = "nothing listens for the " CONNECTION " (reject 8)",
	.advice =
		"Check that the server runs and has bound this port: 'rdma resource show cm_id' "
		"there lists the listeners. RDMA ports are not TCP's, so 'ss' does not show them.",
};

RULE(by_application) = {
	.kind = "cm-rejected-by-application",
	.severity = FAILURE,
	.key = REJECT_KEY,
	.evidence = REJECT_EVIDENCE,
	.summary = "the application rejected the " CONNECTION PRIVATE_DATA,
	.advice = "The fabric delivered the request. Look in the log of the program or upper-layer "
		  "driver that rejected it; the private data is in its own protocol.",
};

static const struct hint error_hints[] = {
	{ "-22(EINVAL)", "The listener's application never saw the request. Check that both "
			 "ends use the same port space and type of queue pair, and that the "
			 "listener is bound to this address and adapter." },
	{ "-19(ENODEV)", "The listener's application never saw the request. Check that the "
			 "address is on an interface that is up, with this adapter and P_Key." },
	{ "-113(EHOSTUNREACH)", "The listener's kernel has no route back through the interface "
				"that the request came in on. Check its routes and rp_filter." },
	{ 0 }
};

RULE(by_kernel) = {
	.kind = "cm-rejected-by-kernel",
	.severity = FAILURE,
	.key = REJECT_KEY,
	.evidence = REJECT_EVIDENCE,
	.summary = "the kernel, not the application, rejected the " CONNECTION
		   " with {rej_reason}[, because of error {error}]" PRIVATE_DATA,
	.advice = "The kernel sends this when its own handling of the request fails, and when the "
		  "program exits or destroys the connection without answering.",
	.hint_fact = "error",
	.hints = error_hints,
};

static const struct hint reason_hints[] = {
	{ "CONSUMER_DEFINED", "Reject 28 without private data may be the application's or its "
			      "kernel's. Record the set faults on the other host to tell." },
	{ "TIMEOUT", "The end that sent this gave up waiting, or its program closed the "
		     "connection before it was set up. Check why the other end was slow." },
	{ "STALE_CONN", "One end still has an older connection with this queue pair, as after "
			"a reboot of the other. A new attempt usually works." },
	{ "INVALID_COMM_ID", "The answer came after its connection had gone. Look for an "
			     "earlier time-out or close." },
	{ "INVALID_GID", "The request names a GID that the port does not have. Compare "
			 "'ibstat' there with the address that was resolved." },
	{ "NO_QP", "The listener has run out of queue pairs. For IPoIB without a shared "
		   "receive queue, see the module's max_nonsrq_conn_qp." },
	{ 0 }
};

RULE(rejected) = {
	.kind = "cm-rejected",
	.severity = FAILURE,
	.key = REJECT_KEY,
	.evidence = REJECT_EVIDENCE,
	.summary = "the " CONNECTION " was rejected with {rej_reason}" PRIVATE_DATA,
	.advice = "Record the set faults on the host that sent the reject, for its side of it.",
	.hint_fact = "rej_reason",
	.hints = reason_hints,
};

/* Here saddr is the end that sent the message. */
#define MESSAGE_KEY "ibdev attr_str saddr daddr dgid dlid service_id"
#define MESSAGE_EVIDENCE "port sport dport tries timeout_ms"
#define MESSAGE "{attr_str}[ from {saddr}][ to {daddr|dgid}][ port {dport}]"

RULE(retransmit) = {
	.kind = "cm-retransmit",
	.severity = DELAY,
	.key = MESSAGE_KEY,
	.evidence = MESSAGE_EVIDENCE,
	.summary = "the " MESSAGE " had to be sent again[: {tries} tries][, {lost_ns} lost]",
	.advice =
		"If the evidence has duplicates, the message arrived, and its answer was late or lost: "
		"check the other end's program. Otherwise record there too, and check both ports "
		"with 'perfquery'.",
};

RULE(timeout) = {
	.kind = "cm-timeout",
	.severity = FAILURE,
	.key = MESSAGE_KEY,
	.evidence = MESSAGE_EVIDENCE,
	.summary = "the " MESSAGE " was never answered[: {tries} tries][, {lost_ns} lost]",
	.advice =
		"Check that the other host is up, has ib_cm loaded and is in this partition "
		"('ibping', 'smpquery pkeys'). A recording there shows whether the message arrived.",
};

static const struct rule context = { .key = "ibdev saddr daddr dgid dlid service_id",
				     .evidence = "port sport dport" };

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

/* Gives @finding the addresses as the other end sees them. */
static struct finding *new_reversed(const struct rule *rule, const struct input_event *event)
{
	static const struct rule no_addresses = { .key = "ibdev port service_id",
						  .evidence = "direction rej_reason origin error" };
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

static bool was_asked(const struct input_event *event, bool sent)
{
	s64 service_port = event_number(event, "service_id") & 0xffff;
	bool own = event_number(event, "sport") == service_port;
	const char *state = event_word(event, "cm_state");

	if (own != (event_number(event, "dport") == service_port))
		return own;
	if (is(state, "REQ_SENT") || is(state, "MRA_REQ_RCVD") || is(state, "REP_RCVD") ||
	    is(state, "MRA_REP_SENT"))
		return false;
	return sent || strstr(state, "REQ_") || strstr(state, "REP_");
}

static size_t private_data(const struct input_event *event, const u8 **bytes)
{
	const struct ibt_field *field = event_field(event->event, "private_data");
	size_t count = 0;

	*bytes = field ? ibt_field_bytes(field, event->record, &count) : NULL;
	while (count && !(*bytes)[count - 1])
		count--;
	return count;
}

static void add_private_data(struct finding *finding, const u8 *bytes, size_t count)
{
	char buffer[1024];
	struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));

	ibt_put_bytes(&text, bytes, count, 0);
	fact_set_text(finding, "private_data", ibt_text_finish(&text));
	if (memchr(bytes, 0, count))
		return;
	text = ibt_text_in(buffer, sizeof(buffer));
	ibt_put_name(&text, (const char *)bytes, count);
	fact_set_text(finding, "private_text", ibt_text_finish(&text));
}

static const struct rule *reject_rule(const struct input_event *event, bool has_data)
{
	const char *reason = event_word(event, "rej_reason"), *origin = event_word(event, "origin");

	/* An application that gives up on its own request sends this. */
	if (is(reason, "TIMEOUT"))
		return &rejected;
	if (is(origin, "application"))
		return &by_application;
	if (is(reason, "INVALID_SERVICE_ID"))
		return &no_listener;
	if (!is(reason, "CONSUMER_DEFINED"))
		return &rejected;
	if (is(origin, "kernel"))
		return &by_kernel;
	return has_data ? &by_application : &rejected;
}

/* Both ends of a REJ know its receiver's ID, unless no answer had come; then its sender's. */
static void on_reject(struct judge *judge, const struct input_event *event)
{
	bool sent = is(event_word(event, "direction"), "sent");
	s64 receiver = event_number(event, sent ? "remote_id" : "local_id");
	s64 sender = event_number(event, sent ? "local_id" : "remote_id");
	bool gave_up = is(event_word(event, "rej_reason"), "TIMEOUT") || receiver <= 0;
	const u8 *bytes;
	size_t count = private_data(event, &bytes);
	const struct rule *rule = reject_rule(event, count);
	const struct rule plain = { .key = "ibdev saddr daddr service_id sgid dgid",
				    .evidence = REJECT_EVIDENCE " rej_reason origin error" };
	struct finding *finding =
		was_asked(event, sent) ? new_reversed(rule, event) : finding_new(&plain, event);
	struct memo *other;
	char id[ID_SIZE];

	finding->rule = rule;
	if (count)
		add_private_data(finding, bytes, count);
	snprintf(id, sizeof(id), "%lld %s %llx", event_number(event, "rej_reason"),
		 gave_up ? "from" : "to", gave_up ? sender : receiver);
	other = memo_find(judge, TOPIC_REJECT, id);
	if (!other || is(fact_text(other->finding, "direction"), fact_text(finding, "direction"))) {
		memo_add(judge, TOPIC_REJECT, id, MEMO_PENDING, finding);
	} else if (sent) {
		/* The sender knows why. */
		facts_inherit(finding, other->finding);
		memo_cancel(judge, other);
		judge_report(judge, finding);
	} else {
		facts_inherit(other->finding, finding);
		finding_free(finding);
		memo_end(judge, other);
	}
}

/* Without the host, since the other end knows a message by the same. */
static const char *message_id(char id[ID_SIZE], const char *message, s64 sender)
{
	snprintf(id, ID_SIZE, "%.20s %llx", message, sender);
	return id;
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
	if (earlier) {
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
	connection = memo_find(judge, TOPIC_CONNECTION, local_id(event, "%llx", sender));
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

static void on_state_change(struct judge *judge, const struct input_event *event)
{
	const char *message = awaited_in(event_word(event, "old_state"));
	s64 own = event_number(event, "local_id");

	/* All that a trace without ib_mad.timeout has of one. */
	if (message && is(event_word(event, "cause"), "cm_process_send_error")) {
		struct finding *finding = finding_new(&timeout, event);

		fact_set_text(finding, "attr_str", message);
		fact_from_field(finding, "lost_ns", event, "dwell_ns");
		note_unanswered(judge, event, finding, own);
	}
	if (message && !is(awaited_in(event_word(event, "new_state")) ?: "", message)) {
		char id[ID_SIZE];
		struct memo *retries = memo_find(judge, TOPIC_RETRY, message_id(id, message, own));

		if (retries)
			retries->open_until_ns = 0;
	}
	if (awaited_in(event_word(event, "new_state")))
		memo_add(judge, TOPIC_CONNECTION, local_id(event, "%llx", own), MEMO_CONTEXT,
			 finding_new(&context, event));
	else
		memo_end(judge, memo_find(judge, TOPIC_CONNECTION, local_id(event, "%llx", own)));
}

const struct trigger cm_triggers[] = {
	{ "ib_cm.reject", on_reject },
	{ "ib_cm.state_change", on_state_change },
	{ "ib_cm.cm_dup_req_handler", on_duplicate },
	{ "ib_cm.cm_dup_rep_handler", on_duplicate },
	{ "ib_mad.retry", on_unanswered },
	{ "ib_mad.timeout", on_unanswered },
	{ 0 },
};
