// SPDX-License-Identifier: GPL-2.0-or-later
/* Rejected connections, and refused service ID resolutions (SIDR). */
#include <stdio.h>

#include "enums.h"
#include "explain/rules_cm.h"

/* saddr is the end that asked, and daddr the one that was asked. */
#define ENDS "ibdev saddr daddr service_id sgid dgid owner"
#define REJECT_KEY ENDS " rej_reason sidr_status origin error private_data"
#define REJECT_EVIDENCE "port sport dport dlid owner_pid dev_name direction"
#define SIDR "[ (SIDR status {sidr_status})]"
#define PRIVATE_DATA \
	"[, with private data {private_text|private_data}][ (NVMe status {nvme_status})]"
#define ON_SERVER " on the server[ ({daddr|dgid})]"

#define NVME_STEPS                                                                                                  \
	{ "nvme_status=NO_RSC",                                                                                     \
	  "The NVMe target could not make the queue. Its kernel's log says why; fewer or shorter queues may help.", \
	  NULL },                                                                                                   \
		{ "nvme_status=INVALID_HSQSIZE|INVALID_HRQSIZE",                                                    \
		  "The queue is longer than the NVMe target allows. Connect with a smaller --queue-size.",          \
		  NULL },                                                                                           \
	{                                                                                                           \
		"nvme_status=INVALID_LEN|INVALID_RECFMT",                                                           \
			"The request was not in NVMe's format. Check that the client means this port.",             \
			NULL                                                                                        \
	}

RULE(no_listener) = {
	.kind = "cm-no-listener",
	.severity = FAILURE,
	.key = REJECT_KEY,
	.evidence = REJECT_EVIDENCE,
	.summary = "nothing listens for the " CONNECTION "[ (reject 8){rej_reason?}]" SIDR,
	.steps = STEPS({ ALWAYS,
			 "Check that the program runs and has bound this address and port. RDMA "
			 "ports are not TCP's. List the listeners" ON_SERVER ":",
			 "rdma resource show cm_id state LISTEN" }),
};

RULE(by_application) = {
	.kind = "cm-rejected-by-application",
	.severity = FAILURE,
	.key = REJECT_KEY,
	.evidence = REJECT_EVIDENCE,
	.summary = "the application rejected the " CONNECTION SIDR PRIVATE_DATA,
	.advice =
		"The fabric delivered the request. Look in the log of the program or upper-layer "
		"driver that rejected it.[ The private data is in its own protocol.{private_data?}]",
	.steps = STEPS(NVME_STEPS),
};

RULE(by_kernel) = {
	.kind = "cm-rejected-by-kernel",
	.severity = FAILURE,
	.key = REJECT_KEY,
	.evidence = REJECT_EVIDENCE,
	.summary = "the kernel, not the application, rejected the " CONNECTION
		   "[ with {rej_reason}]" SIDR "[, because of error {error}]" PRIVATE_DATA,
	.steps = STEPS(
		NVME_STEPS,
		{ "error=-22(EINVAL)",
		  "The listening program never saw the request. Check that both ends use the same "
		  "port space and type of queue pair, and that the listener is bound to this address "
		  "and adapter. List the listeners" ON_SERVER ":",
		  "rdma resource show cm_id state LISTEN" },
		{ "error=-19(ENODEV)",
		  "The listening program never saw the request. Check" ON_SERVER
		  " that the address "
		  "is on an interface that is up, with this adapter and P_Key:",
		  "ip address show[ to {daddr}]" },
		{ "error=-113(EHOSTUNREACH)",
		  "The route back to the client must leave through the interface that the request "
		  "came in on. Look it up" ON_SERVER ":",
		  "ip route get {saddr} from {daddr}" },
		{ "else",
		  "The kernel sends this when its own handling of the request fails, when a driver "
		  "refuses it, and when the program exits without answering. See its log:",
		  SHOW_KERNEL_LOG }),
};

RULE(rejected) = {
	.kind = "cm-rejected",
	.severity = FAILURE,
	.key = REJECT_KEY,
	.evidence = REJECT_EVIDENCE,
	.summary = "the " CONNECTION " was rejected[ with {rej_reason}]" SIDR PRIVATE_DATA,
	.steps = STEPS(
		{ "rej_reason=CONSUMER_DEFINED",
		  "Reject 28 without private data may be the application's or its kernel's. To "
		  "tell, record on the other host while it happens again:",
		  RECORD_FAULTS },
		{ "rej_reason=TIMEOUT",
		  "The server gave up waiting for the client's answer. Check why that was slow.",
		  NULL },
		{ "rej_reason=STALE_CONN",
		  "One end still has an older connection with this queue pair, as after a reboot of "
		  "the other. A new attempt usually works.",
		  NULL },
		{ "rej_reason=INVALID_COMM_ID",
		  "The answer came after its connection had gone. Look for an earlier time-out or close:",
		  SHOW_EVENTS " --connections" },
		{ "rej_reason=INVALID_GID",
		  "The request names a GID[, {dgid},] that the server's port does not have, or a "
		  "client that it cannot route to. List the GIDs" ON_SERVER ":",
		  "grep -sv ':0000:0000:0000:0000$' /sys/class/infiniband/*/ports/*/gids/*" },
		{ "rej_reason=NO_QP",
		  "The listener has run out of queue pairs. Count them" ON_SERVER ":",
		  "rdma resource show" },
		{ "else direction=received",
		  "Record on the other host while it happens again, for its side of it:",
		  RECORD_FAULTS },
		{ "else direction=sent",
		  "This host sent the reject. See what its kernel has logged:", SHOW_KERNEL_LOG }),
};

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

/* A record format of 0 and a status, of 16 bits each and little-endian. */
static bool is_nvme_reject(const struct finding *finding, const u8 *bytes, size_t count)
{
	return (fact_number(finding, "dport") == IBT_MAD_SERVICE_NVME ||
		!strncmp(fact_text(finding, "owner"), "nvme", strlen("nvme"))) &&
	       count == 3 && !bytes[0] && !bytes[1];
}

static void add_nvme_status(struct finding *finding, const u8 *bytes)
{
	char buffer[32];
	struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));

	add_private_data(finding, (const u8[]){ 0, 0, bytes[2], 0 }, 4);
	ibt_put_enum(&text, &ibt_enums[IBT_ENUM_mad_nvme_status], bytes[2]);
	fact_set_enum(finding, "nvme_status", bytes[2], ibt_text_finish(&text));
}

static const struct rule *reject_rule(const struct input_event *event, bool has_data)
{
	const char *reason = event_word(event, "rej_reason"), *origin = event_word(event, "origin");
	const char *status = event_word(event, "sidr_status");

	if (is(origin, "application"))
		return &by_application;
	if (is(reason, "INVALID_SERVICE_ID") || is(status, "UNSUPPORTED"))
		return &no_listener;
	if (!is(reason, "CONSUMER_DEFINED") && !is(status, "REJECT"))
		return &rejected;
	if (is(origin, "kernel"))
		return &by_kernel;
	return has_data ? &by_application : &rejected;
}

static struct finding *new_reject(const struct input_event *event, bool reversed)
{
	static const struct rule plain = { .key = ENDS,
					   .evidence = REJECT_EVIDENCE
					   " rej_reason sidr_status origin error" };
	struct finding *finding =
		reversed ? new_reversed(&plain, event) : finding_new(&plain, event);
	const u8 *bytes;
	size_t count = private_data(event, &bytes);

	finding->rule = reject_rule(event, count);
	if (is_nvme_reject(finding, bytes, count))
		add_nvme_status(finding, bytes);
	else if (count)
		add_private_data(finding, bytes, count);
	return finding;
}

/* The sender knows why. */
static void add_receiver(struct finding *sent, const struct finding *received)
{
	if (fact_named(sent, "owner")) {
		fact_set_text(sent, "peer_owner", fact_text(received, "owner"));
		fact_set_number(sent, "peer_owner_pid", fact_number(received, "owner_pid"));
	}
	facts_inherit(sent, received);
}

/* The two ends' words on the reject @id are one finding. */
static void note_reject(struct judge *judge, const char *id, struct finding *finding)
{
	struct memo *other = memo_find(judge, TOPIC_REJECT, id);
	const char *direction = fact_text(finding, "direction");

	if (!other || is(fact_text(other->finding, "direction"), direction)) {
		memo_add(judge, TOPIC_REJECT, id, MEMO_PENDING, finding);
	} else if (is(direction, "sent")) {
		add_receiver(finding, other->finding);
		memo_cancel(judge, other);
		judge_report(judge, finding);
	} else {
		add_receiver(other->finding, finding);
		finding_free(finding);
		memo_end(judge, other);
	}
}

/* Both ends of a REJ know its receiver's ID, unless no answer had come; then its sender's. */
static void on_reject(struct judge *judge, const struct input_event *event)
{
	bool sent = is(event_word(event, "direction"), "sent");
	s64 receiver = event_number(event, sent ? "remote_id" : "local_id");
	s64 sender = event_number(event, sent ? "local_id" : "remote_id");
	struct finding *finding;
	char id[ID_SIZE];

	if (is_giving_up(event))
		return;
	finding = new_reject(event, was_asked(event, sent));
	take_arrival(judge, event, finding);
	snprintf(id, sizeof(id), "%lld %s %llx", event_number(event, "rej_reason"),
		 receiver > 0 ? "to" : "from", receiver > 0 ? receiver : sender);
	note_reject(judge, id, finding);
}

static void on_sidr_reject(struct judge *judge, const struct input_event *event)
{
	bool sent = is(event_word(event, "direction"), "sent");
	struct finding *finding = new_reject(event, sent);
	char id[ID_SIZE];

	take_arrival(judge, event, finding);
	snprintf(id, sizeof(id), "SIDR %llx", event_number(event, sent ? "remote_id" : "local_id"));
	note_reject(judge, id, finding);
}

TRIGGERS({ "ib_cm.reject", on_reject }, { "ib_cm.sidr_reject", on_sidr_reject });
