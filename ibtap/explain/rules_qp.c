// SPDX-License-Identifier: GPL-2.0-or-later
/* What befalls a queue pair although no verb has failed. */
#include <stdio.h>

#include "explain/rules_address.h"
#include "explain/rules_transport.h"
#include "util/units.h"

/* The events of one cause come together. */
#define SAME_CAUSE_NS NS_PER_S
/* Until a busy queue pair has run out of retries, and its port has counted that. */
#define RETRIES_NS (60 * NS_PER_S)

/* IP, UDP, the base and RDMA transport headers, and the invariant CRC. */
#define IPV4_HEADERS (20 + 8 + 12 + 16 + 4)
#define IPV6_HEADERS (40 + 8 + 12 + 16 + 4)
/* What the kernel leaves room for in a RoCE port's active_mtu. */
#define MOST_HEADERS 96

#define SHOW_ADDRESSES "ip address show dev {dev_name}"

static const struct rule connected = { .key = "qpn", .evidence = "dgid dlid remote_qpn" };
static const struct rule recent = { .key = "", .evidence = "" };

RULE(path_mtu_exceeded) = {
	.kind = "path-mtu-exceeded",
	.severity = FAILURE,
	.key = "ibdev port owner path_mtu link_mtu",
	.evidence = "owner_pid qpn dev_name dgid",
	.summary = OWNER "queue pair {qpn} on {ibdev} has a path MTU of {path_mtu}, but the MTU of "
			 "{dev_name} is {link_mtu}",
	.advice = "The kernel accepts this. Small messages arrive, but a full packet does not fit "
		  "the link, so a larger one hangs or ends in RETRY_EXC_ERR (12).",
	.steps = STEPS(
		{ ALWAYS,
		  "Use[ a path MTU of {active_mtu}, which is] the port's active_mtu, or raise "
		  "the MTU of both interfaces and the switches to {needed_mtu} or more:",
		  "ip link show dev {dev_name}" }),
};

RULE(gid_lost) = {
	.kind = "gid-changed",
	.severity = FAILURE,
	.key = "ibdev port gid owner",
	.evidence = "owner_pid gid_index gid_type dev_name users qps qpn",
	.summary = OWNER "{saddr} was removed from {dev_name} while it was in use as GID index "
			 "{gid_index} of {ibdev} port {port}[, by queue pair {qpn}]"
			 "[ and {other_qps} more]",
	.advice = "Those queue pairs report no error until their retries run out. They must be "
		  "connected anew, even if the address comes back, since it may get another index.",
	.steps = STEPS({ ALWAYS,
			 "Find out what removed it, such as a DHCP client, a network manager or a "
			 "link that went down. The addresses are now:",
			 SHOW_ADDRESSES }),
};

RULE(gid_unused) = {
	.kind = "gid-changed",
	.severity = HARMLESS,
	.key = "ibdev port gid",
	.evidence = "gid_index gid_type dev_name users",
	.summary = "{saddr} was removed from {dev_name}; no queue pair used it as GID index "
		   "{gid_index} of {ibdev} port {port}",
	.steps = STEPS(
		{ "users!=0",
		  "An address handle or an rdma_cm ID, such as a listener, still held it, and "
		  "can no longer use it.",
		  NULL },
		{ ALWAYS,
		  "A program that is set to this index will now fail, or get another address. "
		  "The addresses are now:",
		  SHOW_ADDRESSES }),
};

RULE(qp_error) = {
	.kind = "qp-error",
	.severity = FAILURE,
	.key = "ibdev owner event daddr dlid",
	.evidence = "owner_pid port qpn qp_type cq",
	.summary = OWNER
	"{ibdev} reported {event}[ for a completion queue{cq?}][, on queue pair {qpn}]"
	"[, whose peer is {daddr}][ at LID {peer_lid}]",
	.steps = STEPS(
		{ "event=CQ_ERR",
		  "The completion queue has overrun, and its queue pairs can no longer be used. Make "
		  "it as large as all the queues that complete into it, or poll it sooner.",
		  NULL },
		{ "event=QP_ACCESS_ERR",
		  "The peer read or wrote with a wrong key, outside the region, or without the "
		  "access flag for it. Check that the region was still registered.",
		  NULL },
		{ "event=QP_REQ_ERR",
		  "The peer sent an invalid request. Compare the ends' path MTUs, their numbers of "
		  "outstanding reads, and the queue pair's access flags.",
		  NULL },
		{ "else", "See the messages of the adapter's driver:", SHOW_KERNEL_LOG }),
};

static void check_path_mtu(struct judge *judge, const struct input_event *event)
{
	s64 path = event_number(event, "path_mtu"), link = event_number(event, "link_mtu");
	char gid[GID_TEXT_SIZE] = "";
	struct finding *finding;
	s64 active = 4096;

	event_text(event, "sgid", gid, sizeof(gid));
	if (path <= 0 || link <= 0 ||
	    path + (strstr(gid, "::ffff:") == gid ? IPV4_HEADERS : IPV6_HEADERS) <= link)
		return;
	finding = finding_new(&path_mtu_exceeded, event);
	while (active + MOST_HEADERS > link && active >= 256)
		active /= 2;
	fact_set_number(finding, "active_mtu", active >= 256 ? active : IBT_UNKNOWN);
	fact_set_number(finding, "needed_mtu", path + MOST_HEADERS);
	blame_later_counters(judge, event, judge_report(judge, finding), FOREVER);
}

/* A queue pair by its number, or one of its completion queues by the field with its address. */
static const char *queue_id(const struct input_event *event, const char *field)
{
	char ibdev[256] = "";

	event_text(event, "ibdev", ibdev, sizeof(ibdev));
	return local_id(event->file, "%s %llx", ibdev, event_number(event, field));
}

static void on_qp_change(struct judge *judge, const struct input_event *event)
{
	static const char *const queues[] = { "qpn", "send_cq", "recv_cq" };
	bool is_gone = is(event_word(event, "action"), "destroyed") ||
		       is(event_word(event, "new_state"), "RESET");

	check_path_mtu(judge, event);
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		struct memo *known = memo_find(judge, TOPIC_QP_PEER, queue_id(event, queues[i]));

		if (event_number(event, queues[i]) == IBT_UNKNOWN)
			continue;
		if (event_number(event, "remote_qpn") != IBT_UNKNOWN)
			memo_add(judge, TOPIC_QP_PEER, queue_id(event, queues[i]), MEMO_CONTEXT,
				 finding_new(&connected, event));
		else if (is_gone && known &&
			 fact_number(known->finding, "qpn") == event_number(event, "qpn"))
			memo_cancel(judge, known);
	}
}

static void add_peer(struct finding *finding, const struct finding *qp)
{
	const char *gid = fact_text(qp, "dgid");

	fact_set_text(finding, "daddr",
		      strstr(gid, "::ffff:") == gid ? strrchr(gid, ':') + 1 : gid);
	if (fact_number(qp, "dlid") > 0)
		fact_set_number(finding, "peer_lid", fact_number(qp, "dlid"));
	facts_inherit(finding, qp);
}

static void on_async_event(struct judge *judge, const struct input_event *event)
{
	const char *name = event_word(event, "event");
	const char *owner = local_id(event->file, "cq %lld", event_number(event, "owner_pid"));
	const struct memo *overrun = memo_find(judge, TOPIC_QP_CAUSE, owner), *qp;
	bool is_cq = is(name, "CQ_ERR");
	struct finding *finding;

	if (!strstr(name, "_ERR") && !strstr(name, "_FATAL"))
		return;
	/* A completion queue takes its queue pairs with it. */
	if (is(name, "QP_FATAL") && overrun && event->wall_ns - overrun->time_ns < SAME_CAUSE_NS)
		return;
	if (is_cq)
		memo_add(judge, TOPIC_QP_CAUSE, owner, MEMO_CONTEXT, finding_new(&recent, event));
	finding = finding_new(&qp_error, event);
	qp = memo_find(judge, TOPIC_QP_PEER, queue_id(event, is_cq ? "cq" : "qpn"));
	if (qp)
		add_peer(finding, qp->finding);
	blame_later_counters(judge, event, judge_report(judge, finding),
			     event->wall_ns + SAME_CAUSE_NS);
}

/* An address is in the table once for each version of RoCE, and leaves it as one fault. */
static void on_gid_change(struct judge *judge, const struct input_event *event)
{
	s64 qps = event_number(event, "qps");
	struct finding *finding;
	struct memo *twin;
	char id[512];

	if (!is(event_word(event, "action"), "removed") || event_number(event, "with_adapter") > 0)
		return;
	finding = finding_new(qps ? &gid_lost : &gid_unused, event);
	fact_from_address(finding, "saddr", event, "gid");
	fact_set_number(finding, "other_qps", qps > 1 ? qps - 1 : IBT_UNKNOWN);
	snprintf(id, sizeof(id), "%.511s",
		 local_id(event->file, "gid %s %s", fact_text(finding, "ibdev"),
			  fact_text(finding, "gid")));
	twin = memo_find(judge, TOPIC_QP_CAUSE, id);
	if (twin && event->wall_ns - twin->time_ns >= SAME_CAUSE_NS)
		twin = NULL;
	/* Link-local addresses come and go with their link, and InfiniBand's GIDs have no interface. */
	if (!fact_named(finding, "dev_name") ||
	    (!qps && (twin || !strncmp(fact_text(finding, "gid"), "fe80:", strlen("fe80:"))))) {
		finding_free(finding);
		return;
	}
	if (twin && twin->finding->rule == &gid_unused)
		memo_cancel(judge, twin);
	if (!qps) {
		memo_add(judge, TOPIC_QP_CAUSE, id, MEMO_PENDING, finding);
		return;
	}
	finding = judge_report(judge, finding);
	memo_add(judge, TOPIC_QP_CAUSE, id, MEMO_REPORTED, finding);
	blame_later_counters(judge, event, finding, event->wall_ns + RETRIES_NS);
}

TRIGGERS({ "ib_verbs.qp_change", on_qp_change }, { "ib_verbs.async_event", on_async_event },
	 { "ib_verbs.gid_change", on_gid_change });
