// SPDX-License-Identifier: GPL-2.0-or-later
/* The connections of NVMe over Fabrics and of NFS that fail once they are set up. */
#include <stdio.h>
#include <sys/param.h>

#include "explain/rules_transport.h"
#include "util/units.h"

/* All of a driver's queues time out, and then its peer's, within about this time. */
#define SAME_LOSS_NS (120 * NS_PER_S)
#define COUNTERS_LAG_NS (2 * NS_PER_S)

#define EVIDENCE "port qpn saddr sport dport"
#define PEER "[ {daddr}][ port {dport}][ ({service})]"

#define SILENT_PEER_STEPS(when)                                                                   \
	{ when, "Check that the peer answers over IP:", "ping -c 3[ -I {saddr}] {daddr}" },       \
		{ when " " INFINIBAND, "Check this port's error counters:", SHOW_ERRORS },        \
	{                                                                                         \
		when " " ROCE,                                                                    \
			"Check this port's counters, and the switches' pause and drop counters:", \
			"rdma statistic show link {ibdev}/{port}"                                 \
	}

RULE(connection_lost) = {
	.kind = "connection-lost",
	.severity = FAILURE,
	.key = "ibdev owner role daddr",
	.evidence = EVIDENCE,
	.summary = "{owner}, the {role}, gave up its connection with" PEER
		   " because the peer did not answer[; a work request failed with {wc_status}]"
		   "[; the peer gave up too{peer_gave_up?}][; it was back after {down_ns}]",
	.steps = STEPS(
		{ "wc_status=RETRY_EXC_ERR",
		  "Not even the peer's adapter acknowledged, so its host, its port or the network "
		  "between them was down.",
		  NULL },
		{ "else unanswered",
		  "What was sent to the peer afterwards went unanswered too, so its host, its port or "
		  "the network between them was down.",
		  NULL },
		{ "else",
		  "The peer or the network was down, or the peer was too slow for the driver's time-out.",
		  NULL },
		SILENT_PEER_STEPS("daddr"),
		{ ALWAYS, "See whether the driver has connected again:", SHOW_KERNEL_LOG }),
};

RULE(completion_error) = {
	.kind = "completion-error",
	.severity = FAILURE,
	.key = "ibdev owner role daddr wc_status",
	.evidence = EVIDENCE " vendor_err",
	.summary =
		"a work request of {owner}, the {role}, failed with {wc_status} on its connection "
		"with" PEER
		"[; the peer gave up too{peer_gave_up?}][; it was back after {down_ns}]",
	.steps = STEPS(
		{ "wc_status=RETRY_EXC_ERR",
		  "The peer did not acknowledge: it has restarted, closed its end or cannot be reached.",
		  NULL },
		SILENT_PEER_STEPS("wc_status=RETRY_EXC_ERR"),
		{ "wc_status=RNR_RETRY_EXC_ERR",
		  "The peer had posted no receive. Check its load, and the size of its queues.",
		  NULL },
		{ "wc_status=REM_ACCESS_ERR|REM_INV_REQ_ERR|REM_OP_ERR",
		  "The peer refused the request. It may have given the command up and released its "
		  "memory, so read its kernel's log of that time.",
		  NULL },
		{ "wc_status=LOC_LEN_ERR",
		  "The peer sent more than this end's receive holds. Compare the two ends' inline sizes.",
		  NULL },
		{ "else",
		  "Look up vendor_err[ {vendor_err}] for this adapter, and see its driver's messages:",
		  SHOW_KERNEL_LOG }),
};

/* Without the host and the ports: all queues, and both ends, have the same. */
static const char *session_id(const struct finding *end)
{
	static char id[256];
	bool is_client = is(fact_text(end, "role"), "client");

	snprintf(id, sizeof(id), "%s %s %s", fact_text(end, is_client ? "saddr" : "daddr"),
		 fact_text(end, is_client ? "daddr" : "saddr"),
		 fact_text(end, is_client ? "dport" : "sport"));
	return id;
}

/* Whether @finding tells more of the loss that @memo has. */
static bool is_same_loss(const struct memo *memo, const struct finding *finding)
{
	bool is_own_end;

	if (!memo || finding->first_ns > memo->time_ns + SAME_LOSS_NS)
		return false;
	/* The server may notice only after the client is back. */
	is_own_end = is(fact_text(memo->finding, "role"), fact_text(finding, "role"));
	return !is_own_end || memo->open_until_ns == FOREVER;
}

/* The first failure ends the connection, and is the finding. It is open until that is back. */
static void on_failure(struct judge *judge, const struct input_event *event)
{
	bool timed_out = is(event->event->alias, "ib_verbs.peer_timeout");
	struct finding *finding =
		finding_new(timed_out ? &connection_lost : &completion_error, event);
	struct memo *loss = memo_find(judge, TOPIC_LOSS, session_id(finding));
	char id[256];

	if (!is_same_loss(loss, finding)) {
		snprintf(id, sizeof(id), "%s", session_id(finding));
		loss = memo_add(judge, TOPIC_LOSS, id, MEMO_REPORTED, judge_report(judge, finding));
		loss->open_until_ns = FOREVER;
	} else {
		if (!is(fact_text(loss->finding, "role"), fact_text(finding, "role")))
			fact_set_number(loss->finding, "peer_gave_up", 1);
		else if (!fact_named(loss->finding, "wc_status"))
			fact_from_field(loss->finding, "wc_status", event, "wc_status");
		finding_free(finding);
	}
	blame_counters(judge, event, loss->finding, event->wall_ns + COUNTERS_LAG_NS);
}

static void on_state_change(struct judge *judge, const struct input_event *event)
{
	char ends[2][GID_TEXT_SIZE] = { "", "" }, id[256];
	struct memo *loss;

	if (!memo_oldest(judge, TOPIC_LOSS) || !is(event_word(event, "new_state"), "ESTABLISHED"))
		return;
	event_text(event, "saddr", ends[0], sizeof(ends[0]));
	event_text(event, "daddr", ends[1], sizeof(ends[1]));
	for (int client = 0; client < 2; client++) {
		snprintf(id, sizeof(id), "%s %s %lld", ends[client], ends[!client],
			 event_number(event, client ? "sport" : "dport"));
		loss = memo_find(judge, TOPIC_LOSS, id);
		if (!loss || loss->open_until_ns != FOREVER)
			continue;
		loss->open_until_ns = event->wall_ns;
		fact_set_number(loss->finding, "down_ns",
				MAX((s64)(event->wall_ns - loss->time_ns),
				    fact_number(loss->finding, "down_ns")));
	}
}

/* The driver's farewell to a silent peer, and its attempts to connect again. */
static bool is_aftermath(const struct finding *finding, const struct memo *loss)
{
	const struct finding *lost = loss->finding;
	const char *peer = fact_text(finding, "daddr"), *owner = fact_text(finding, "owner");
	bool is_own_end = is(peer, fact_text(lost, "daddr")) &&
			  is(finding->file->label, lost->file->label) &&
			  (!*owner || is(owner, fact_text(lost, "owner")));
	bool is_other_end = is(peer, fact_text(lost, "saddr")) &&
			    is(fact_text(finding, "saddr"), fact_text(lost, "daddr")) &&
			    !fact_named(finding, "owner_pid");

	if (!*peer || !(is_own_end || is_other_end) || finding->first_ns < lost->first_ns)
		return false;
	/* A DREQ is still sent again after the connection is back. */
	return finding->first_ns < loss->open_until_ns ||
	       (is(fact_text(finding, "attr_str"), "DREQ") &&
		finding->first_ns - loss->time_ns < SAME_LOSS_NS);
}

struct finding *loss_behind(const struct judge *judge, const struct finding *finding)
{
	const char *kind = finding->rule->kind;

	if (!is(kind, "cm-retransmit") && !is(kind, "cm-timeout") && !is(kind, "cm-abandoned") &&
	    !is(kind, "neighbour-unanswered"))
		return NULL;
	for (const struct memo *loss = memo_oldest(judge, TOPIC_LOSS); loss;
	     loss = TAILQ_NEXT(loss, queue))
		if (is_aftermath(finding, loss))
			return loss->finding;
	return NULL;
}

TRIGGERS({ "ib_verbs.peer_timeout", on_failure }, { "ib_verbs.completion_error", on_failure },
	 { "ib_cm.state_change", on_state_change });
