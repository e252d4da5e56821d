// SPDX-License-Identifier: GPL-2.0-or-later
/* IPoIB's multicast joins that fail on this host, without a refusal from the subnet. */
#include <errno.h>

#include "explain/rules.h"
#include "util/units.h"

/* IPoIB tries again after 2, 4, 8 and then every 16 s. */
#define BACKOFF_NS (20 * NS_PER_S)
#define PASSING_TRIES 2

#define JOIN_KEY "dev_name mgid error"
#define JOIN_FAILED "{dev_name}: joining {mgid} failed with error {error}"
#define DROPPED "[; packets dropped: {dropped}]"

RULE(join_failed) = {
	.kind = "join-failed",
	.severity = FAILURE,
	.key = JOIN_KEY,
	.evidence = "pkey",
	.summary = JOIN_FAILED DROPPED,
	.steps = STEPS({ "error=-11(EAGAIN)",
			 "The port still knows no subnet manager. Its sm_lid must not be 0:",
			 "rdma link show[ {ibdev}/{port}]" },
		       { "error=-11(EAGAIN)", "Check that one answers:", SHOW_SM },
		       { "else",
			 "The trace has no refusal by the subnet administrator for it. See the "
			 "kernel's log:",
			 SHOW_KERNEL_LOG }),
};

RULE(join_put_off) = {
	.kind = "join-failed",
	.severity = HARMLESS,
	.key = JOIN_KEY,
	.evidence = "pkey",
	.summary = JOIN_FAILED ", and the trace does not show it succeeding",
	.advice = "Just after a port event the kernel has not yet noted the subnet manager. IPoIB "
		  "tries again within seconds.",
};

RULE(join_not_finished) = {
	.kind = "join-failed",
	.severity = FAILURE,
	.key = JOIN_KEY,
	.evidence = "pkey",
	.summary = JOIN_FAILED " after the subnet administrator had granted it" DROPPED,
	.steps = STEPS({ ALWAYS,
			 "The fault is on this host: the adapter would not attach the interface to "
			 "the group, and may have no room for more. Without its broadcast group an "
			 "interface has no carrier. See the driver's messages:",
			 SHOW_KERNEL_LOG }),
};

static struct finding *report_join(struct judge *judge, const struct input_event *event,
				   struct finding *finding)
{
	char gid[GID_TEXT_SIZE] = "";

	event_text(event, "mgid", gid, sizeof(gid));
	finding = judge_report(judge, finding);
	blame_drops(judge, event, NEED_ROUTE, gid, finding);
	return finding;
}

static const char *join_id(const struct input_event *event)
{
	char interface[80] = "", gid[GID_TEXT_SIZE] = "";

	event_text(event, "dev_name", interface, sizeof(interface));
	event_text(event, "mgid", gid, sizeof(gid));
	return local_id(event->file, "%s %s", interface, gid);
}

/* A join can overtake the kernel's note of a new subnet manager. Only if that lasts is it harm. */
static void note_no_sm_yet(struct judge *judge, const struct input_event *event)
{
	struct memo *earlier = memo_find(judge, TOPIC_JOIN, join_id(event));
	struct finding *finding = finding_new(&join_put_off, event);
	bool lasts = false;

	if (earlier && event->wall_ns - earlier->time_ns <= BACKOFF_NS) {
		if (earlier->use == MEMO_PENDING) {
			finding->count += earlier->finding->count;
			finding->first_ns = earlier->finding->first_ns;
		}
		lasts = earlier->use == MEMO_REPORTED || finding->count > PASSING_TRIES;
		memo_cancel(judge, earlier);
	}
	if (lasts) {
		finding->rule = &join_failed;
		finding = report_join(judge, event, finding);
	}
	memo_add(judge, TOPIC_JOIN, join_id(event), lasts ? MEMO_REPORTED : MEMO_PENDING, finding);
}

void note_join(struct judge *judge, const struct input_event *event)
{
	s64 error = event_number(event, "error");

	if (!error)
		memo_cancel(judge, memo_find(judge, TOPIC_JOIN, join_id(event)));
	else if (error == -EAGAIN)
		note_no_sm_yet(judge, event);
	else
		report_join(judge, event, finding_new(&join_failed, event));
}

static void on_join_failed(struct judge *judge, const struct input_event *event)
{
	report_join(judge, event, finding_new(&join_not_finished, event));
}

TRIGGERS({ "ib_ipoib.join_failed", on_join_failed });
