// SPDX-License-Identifier: GPL-2.0-or-later
/* The ports' error counters, which are all that the kernel sees of a program's completions. */
#include <stdio.h>
#include <stdlib.h>

#include "explain/rules_address.h"
#include "explain/rules_transport.h"
#include "read/port_counters.h"
#include "util/units.h"

/* Rises with no longer a pause between them are one occurrence. */
#define QUIET_NS (30 * NS_PER_S)
#define MAX_CANDIDATES 8

#define ROSE " ({counters})"
#define CANDIDATES                                                              \
	"[; the likely owner is {owner}][, whose peer is {daddr|dgid}{owner?}]" \
	"[; connected queue pairs that are candidates: {candidate_count}]"

#define COUNTER(effect, folder, name, meaning) \
	{ "counters~" #name, #name " counts " meaning ".", NULL },

static const struct next_step link_steps[] = {
#include "read/port_counters.def"
	{ INFINIBAND, "If they go on rising, check the cable and the switch's port. They are now:",
	  SHOW_ERRORS },
	{ "link_layer!=InfiniBand",
	  "If they go on rising, check the cable and the switch's port. They are now:",
	  "rdma statistic show link {ibdev}/{port}" },
	{ 0 }
};

static const struct next_step steps[] = {
#include "read/port_counters.def"
	{ "candidates",
	  "It is certain that these counters rose, but a counter cannot name a queue pair. The "
	  "candidates are those that were connected on this port at the time, as OWNER/PID:QPN>PEER: "
	  "{candidates}.",
	  NULL },
	{ ALWAYS,
	  "A queue pair that is older than the recording, or was made through DEVX, is no candidate. "
	  "One that has failed and still exists is in the state ERR:",
	  "rdma resource show qp link {ibdev}/{port}" },
	{ "counter=retry_exceeded_err|req_transport_retries_exceeded|local_ack_timeout_err",
	  "The peer has ended, cannot be reached, or does not have the queue pair, GID, MTU or "
	  "first sequence number that this end was given.",
	  NULL },
	{ "counter=retry_exceeded_err|req_transport_retries_exceeded|local_ack_timeout_err",
	  "Check that it answers over IP:", "ping -c 3 {daddr}" },
	{ 0 }
};

#define KEY "ibdev port counter owner daddr dgid"

RULE(failure) = {
	.kind = "transport-errors",
	.severity = FAILURE,
	.key = KEY,
	.evidence = "",
	.summary = "work requests failed on {ibdev} port {port}" ROSE CANDIDATES,
	.steps = steps,
};

RULE(stall) = {
	.kind = "transport-errors",
	.severity = DELAY,
	.key = KEY,
	.evidence = "",
	.summary = "requests on {ibdev} port {port} were not acknowledged in time" ROSE CANDIDATES,
	.steps = steps,
};

RULE(loss) = {
	.kind = "transport-errors",
	.severity = HARMLESS,
	.key = KEY,
	.evidence = "",
	.summary = "{ibdev} port {port} counted errors of its link or lost packets" ROSE,
	.steps = link_steps,
};

static const struct rule context = { .key = "ibdev port", .evidence = "" };
static const struct rule queue_pair = { .key = "ibdev port qpn",
					.evidence = "owner owner_pid dgid dlid" };

static const struct rule *const rule_of[] = {
	[EFFECT_FAILURE] = &failure,
	[EFFECT_STALL] = &stall,
	[EFFECT_LOSS] = &loss,
	[EFFECT_CONTEXT] = &context,
};

/* COUNTER_COUNT for one that only a later ibtap knows. */
static int counter_named(const char *name)
{
	int counter = 0;

	while (counter < COUNTER_COUNT && !is(port_counters[counter].name, name))
		counter++;
	return counter;
}

static u64 rise_in(const struct finding *finding, int counter)
{
	const char *rest = fact_item(finding, "counters", port_counters[counter].name);

	return rest ? strtoull(rest, NULL, 10) : 0;
}

/* The fact is "NAME+RISE,NAME+RISE", the gravest first. */
static void add_rise(struct finding *finding, int counter, u64 rise)
{
	char buffer[SENTENCE_SIZE];
	struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));

	for (int i = 0; i < COUNTER_COUNT; i++) {
		u64 sum = rise_in(finding, i) + (i == counter ? rise : 0);

		if (!sum)
			continue;
		ibt_put(&text, text.next == text.start ? "" : ",");
		ibt_put(&text, port_counters[i].name);
		ibt_put_char(&text, '+');
		ibt_put_decimal(&text, sum, 0);
	}
	fact_set_text(finding, "counters", ibt_text_finish(&text));
}

/* The queue pair after @memo, or the first, that was connected on @port at some time since then. */
static const struct memo *next_candidate(const struct judge *judge, const struct memo *memo,
					 const struct finding *port, u64 since_ns)
{
	enum topic topic = memo ? memo->topic : TOPIC_CONNECTED_QP;

	for (memo = memo ? TAILQ_NEXT(memo, queue) : memo_oldest(judge, topic);
	     memo || topic == TOPIC_CONNECTED_QP; memo = TAILQ_NEXT(memo, queue)) {
		if (!memo && !(memo = memo_oldest(judge, topic = TOPIC_PAST_QP)))
			break;
		if ((topic == TOPIC_CONNECTED_QP || memo->time_ns >= since_ns) &&
		    is(memo->finding->file->label, port->file->label) &&
		    is(fact_text(memo->finding, "ibdev"), fact_text(port, "ibdev")) &&
		    is(fact_text(memo->finding, "port"), fact_text(port, "port")))
			return memo;
	}
	return NULL;
}

/* Declares "memo". */
#define for_each_candidate(judge, port, since_ns)                                         \
	for (const struct memo *memo = next_candidate(judge, NULL, port, since_ns); memo; \
	     memo = next_candidate(judge, memo, port, since_ns))

static void put_candidate(struct ibt_text *text, const struct finding *qp)
{
	const char *peer = fact_named(qp, "daddr") ? "daddr" :
			   fact_named(qp, "dgid")  ? "dgid" :
						     "dlid";

	ibt_put(text, text->next == text->start ? "" : ",");
	ibt_put(text, fact_text(qp, "owner"));
	ibt_put(text, fact_named(qp, "owner_pid") ? "/" : "");
	ibt_put(text, fact_text(qp, "owner_pid"));
	ibt_put_char(text, ':');
	ibt_put(text, fact_text(qp, "qpn"));
	ibt_put(text, is(peer, "dlid") ? ">lid" : ">");
	ibt_put(text, fact_text(qp, peer));
}

/* What all candidates have in common becomes a fact of the finding. */
static void add_candidates(const struct judge *judge, struct finding *finding, u64 since_ns)
{
	static const char *const shared[] = { "owner", "owner_pid", "daddr", "dgid" };
	bool differs[ARRAY_SIZE(shared)] = { false };
	char buffer[SENTENCE_SIZE / 2];
	struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));
	const struct finding *first = NULL;
	s64 count = 0;

	for_each_candidate(judge, finding, since_ns) {
		first = first ?: memo->finding;
		for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
			differs[i] |= !is(fact_text(first, shared[i]),
					  fact_text(memo->finding, shared[i]));
		if (++count <= MAX_CANDIDATES)
			put_candidate(&text, memo->finding);
	}
	if (!first)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++) {
		if (differs[i])
			continue;
		if (is(shared[i], "owner_pid"))
			fact_set_number(finding, shared[i], fact_number(first, shared[i]));
		else
			fact_set_text(finding, shared[i], fact_text(first, shared[i]));
	}
	fact_set_number(finding, "candidate_count", count);
	ibt_put(&text, count > MAX_CANDIDATES ? ",..." : "");
	fact_set_text(finding, "candidates", ibt_text_finish(&text));
}

static bool has_other_program(const struct judge *judge, const struct finding *port,
			      const struct finding *blamed, u64 since_ns)
{
	for_each_candidate(judge, port, since_ns)
		if (fact_named(memo->finding, "owner_pid") &&
		    !is(fact_text(memo->finding, "owner_pid"), fact_text(blamed, "owner_pid")))
			return true;
	return false;
}

void blame_later_counters(struct judge *judge, const struct input_event *event,
			  struct finding *finding, u64 until_ns)
{
	struct finding *port = finding_new(&context, event);

	memo_add(judge, TOPIC_BLAME, port_id(port), MEMO_REPORTED, finding)->time_ns = until_ns;
	finding_free(port);
}

static void add_rises(struct finding *finding, const struct finding *earlier)
{
	for (int i = 0; i < COUNTER_COUNT; i++)
		if (rise_in(earlier, i))
			add_rise(finding, i, rise_in(earlier, i));
}

void blame_counters(struct judge *judge, const struct input_event *event, struct finding *finding,
		    u64 until_ns)
{
	struct finding *port = finding_new(&context, event);
	struct memo *rises = memo_find(judge, TOPIC_COUNTERS, port_id(port));

	if (rises && event->wall_ns - rises->time_ns < QUIET_NS &&
	    rises->finding->rule != &failure &&
	    !has_other_program(judge, port, finding, rises->finding->first_ns)) {
		add_rises(finding, rises->finding);
		memo_cancel(judge, rises);
	}
	finding_free(port);
	blame_later_counters(judge, event, finding, until_ns);
}

/* A failure among other queue pairs is another one, however soon it comes. */
static bool goes_on(const struct memo *rises, const struct finding *finding)
{
	return rises && finding->last_ns - rises->time_ns < QUIET_NS &&
	       (finding->rule != rises->finding->rule ||
		is(fact_text(finding, "candidates"), fact_text(rises->finding, "candidates")));
}

/* A graver counter makes a new finding of what has risen so far. */
static void note_rise(struct judge *judge, struct finding *finding, int counter, u64 since_ns)
{
	struct memo *rises = memo_find(judge, TOPIC_COUNTERS, port_id(finding));
	enum counter_effect effect = port_counters[counter].effect;

	finding->rule = rule_of[effect];
	fact_set_text(finding, "counter", port_counters[counter].name);
	if (effect < EFFECT_LOSS)
		add_candidates(judge, finding, since_ns);
	if (goes_on(rises, finding)) {
		add_rises(finding, rises->finding);
		if (port_counters[counter_named(fact_text(rises->finding, "counter"))].effect <=
		    effect) {
			fact_set_text(rises->finding, "counters", fact_text(finding, "counters"));
			if (rises->finding->rule == finding->rule)
				rises->time_ns = rises->finding->last_ns = finding->last_ns;
			finding_free(finding);
			return;
		}
		memo_cancel(judge, rises);
	}
	memo_add(judge, TOPIC_COUNTERS, port_id(finding),
		 effect == EFFECT_CONTEXT ? MEMO_CONTEXT : MEMO_PENDING, finding);
}

static bool is_blamed(const struct judge *judge, const struct memo *blamed,
		      const struct finding *port, int counter, u64 since_ns)
{
	if (!blamed || since_ns > blamed->time_ns ||
	    has_other_program(judge, port, blamed->finding, since_ns))
		return false;
	return blamed->time_ns != FOREVER || (port_counters[counter].effect != EFFECT_LOSS &&
					      next_candidate(judge, NULL, port, since_ns));
}

static void on_rise(struct judge *judge, const struct input_event *event)
{
	s64 rise = event_number(event, "rise"), interval_ns = event_number(event, "interval_ns");
	u64 since_ns = (u64)interval_ns < event->wall_ns ? event->wall_ns - interval_ns : 0;
	const struct memo *blamed;
	struct finding *finding;
	char name[64] = "";
	int counter;

	event_text(event, "counter", name, sizeof(name));
	counter = counter_named(name);
	if (counter == COUNTER_COUNT || rise <= 0)
		return;
	finding = finding_new(&context, event);
	blamed = memo_find(judge, TOPIC_BLAME, port_id(finding));
	if (is_blamed(judge, blamed, finding, counter, since_ns)) {
		add_rise(blamed->finding, counter, rise);
		finding_free(finding);
		return;
	}
	add_rise(finding, counter, rise);
	note_rise(judge, finding, counter, since_ns);
}

/* Those that have ended have a topic of their own, so that they push out none that lives. */
static void on_qp_change(struct judge *judge, const struct input_event *event)
{
	const char *state = event_word(event, "new_state");
	bool is_connected = event_number(event, "remote_qpn") > 0 &&
			    (is(state, "RTR") || is(state, "RTS") || is(state, "SQD"));
	char ibdev[256] = "", id[1024];
	struct finding *qp;
	struct memo *known;

	event_text(event, "ibdev", ibdev, sizeof(ibdev));
	snprintf(id, sizeof(id), "%s",
		 local_id(event->file, "%s %llx", ibdev, event_number(event, "qpn")));
	known = memo_find(judge, TOPIC_CONNECTED_QP, id);
	if (is_connected && !known) {
		qp = finding_new(&queue_pair, event);
		/* Only RoCE's GIDs are IP addresses. */
		if (fact_number(qp, "dlid") <= 0)
			fact_from_address(qp, "daddr", event, "dgid");
		memo_add(judge, TOPIC_CONNECTED_QP, id, MEMO_CONTEXT, qp);
	} else if (known && (is(state, "ERR") || is(state, "RESET") ||
			     is(event_word(event, "action"), "destroyed"))) {
		qp = finding_new(&context, event);
		facts_inherit(qp, known->finding);
		memo_cancel(judge, known);
		memo_add(judge, TOPIC_PAST_QP, id, MEMO_CONTEXT, qp);
	}
}

TRIGGERS({ "ibtap.counter", on_rise }, { "ib_verbs.qp_change", on_qp_change });
