// SPDX-License-Identifier: GPL-2.0-or-later
/* IPoIB's dropped packets, failed completions, stalls and missing P_Keys. */
#include "rules.h"
#include "units.h"

/* A drop and a failure further apart are not taken for one fault. A REQ's tries take 69 s. */
#define BLAME_NS (90 * NS_PER_S)
/* The failure that explains a drop, and may make it harmless, follows within this time. */
#define DOUBT_NS (100 * NS_PER_MS)

#define PEER "[ to {daddr|dgid}]"
#define HEADER " and its 4-byte header"
#define DROP_KEY "dev_name drop_reason dgid"
#define DROP_EVIDENCE "mode saddr daddr dqpn protocol pkt_type length counted"

static const struct hint mode_hints[] = {
	{ "connected", "Multicast, and neighbours whose hardware address lacks the "
		       "connected-mode flag (0x80 in the first byte; see 'ip neighbour'), "
		       "get datagrams. Lower the MTU of that route, or of the interface." },
	{ 0 }
};

RULE(too_long_datagram) = {
	.kind = "mtu-exceeded",
	.severity = FAILURE,
	.key = DROP_KEY " daddr mtu mode",
	.evidence = DROP_EVIDENCE,
	.summary = "{dev_name}: a packet of {length} bytes" PEER
		   " exceeds the datagram MTU[ of {mtu}]" HEADER,
	.advice =
		"The interface's MTU is above that of its broadcast group. Compare 'ip link' with "
		"'saquery -g'.",
	.hint_fact = "mode",
	.hints = mode_hints,
};

RULE(too_long_connected) = {
	.kind = "mtu-exceeded",
	.severity = FAILURE,
	.key = DROP_KEY " daddr mtu",
	.evidence = DROP_EVIDENCE,
	.summary = "{dev_name}: a packet of {length} bytes" PEER
		   " exceeds the connection's MTU[ of {mtu}]" HEADER,
	.advice = "The peer has announced smaller receive buffers. Give both ends the same MTU.",
};

static const struct hint drop_hints[] = {
	{ "PATH_FAILED", "No path to this GID was found. Check 'ip neighbour' and 'saquery -p'." },
	{ "MCAST_JOIN_FAILED", "The group could not be joined. Check 'saquery -g'." },
	{ "CONNECTION_FAILED", "The connection to this peer was rejected, timed out or closed. "
			       "Check the peer's mode, and any cm- finding of that time." },
	{ "POST_SEND_FAILED", "The adapter's driver refused the send. See the kernel's log." },
	{ "DMA_FAILED", "The packet could not be mapped. Look for IOMMU or swiotlb messages." },
	{ "NO_MEMORY", "An atomic allocation failed. Check vm.min_free_kbytes." },
	{ "BAD_PROTOCOL", "IPoIB carries only IP, IPv6, ARP, RARP and TIPC. Find the sender." },
	{ "TX_ABANDONED", "The adapter never completed these sends. See the kernel's log." },
	{ 0 }
};

RULE(dropped) = {
	.kind = "packet-dropped",
	.severity = FAILURE,
	.key = DROP_KEY,
	.evidence = DROP_EVIDENCE,
	.summary = "{dev_name}: a packet" PEER " was dropped: {drop_reason}",
	.advice = "'ibtap report' shows each packet, and what happened before it.",
	.hint_fact = "drop_reason",
	.hints = drop_hints,
};

RULE(dropped_in_passing) = {
	.kind = "packet-dropped",
	.severity = HARMLESS,
	.key = DROP_KEY,
	.evidence = DROP_EVIDENCE,
	.summary = "{dev_name}: a packet" PEER " was dropped: {drop_reason}",
	.advice =
		"Only a few packets can wait while a path, group or connection is set up, and none "
		"outlives it. This matters only if it goes on.",
};

static const struct hint status_hints[] = {
	{ "RETRY_EXC_ERR", "The peer did not acknowledge: it has restarted, closed its end or "
			   "cannot be reached. IPoIB connects again by itself. If this repeats, "
			   "check the way there with 'ibtracert' and 'perfquery'." },
	{ "RNR_RETRY_EXC_ERR", "The peer had no receive buffer. Check its load, and raise "
			       "ib_ipoib's recv_queue_size there." },
	{ "REM_INV_REQ_ERR", "The peer refused the packet, often for its size. Compare the MTUs." },
	{ "LOC_LEN_ERR", "The packet did not fit its buffer. Compare the MTUs of both ends." },
	{ 0 }
};

RULE(completion_error) = {
	.kind = "completion-error",
	.severity = FAILURE,
	.key = "dev_name wc_status dgid",
	.evidence = "mode vendor_err qpn saddr daddr dqpn pkt_type length",
	.summary = "{dev_name}: a packet" PEER
		   " completed with {wc_status}[; packets dropped: {dropped}]",
	.advice =
		"Look up vendor_err for this adapter, and see its driver's messages in the kernel's log.",
	.hint_fact = "wc_status",
	.hints = status_hints,
};

/* Any other reason is "dropped", whatever else has happened. */
static const struct reason {
	const char *name;
	const struct rule *rule; /* unless a failure of its need is to blame */
	enum need need;
} reasons[] = {
	{ "TOO_LONG_DATAGRAM", &too_long_datagram, NEED_NOTHING },
	{ "TOO_LONG_CONNECTED", &too_long_connected, NEED_NOTHING },
	{ "PATH_FAILED", &dropped, NEED_ROUTE },
	{ "MCAST_JOIN_FAILED", &dropped, NEED_ROUTE },
	{ "NEIGH_QUEUE_FULL", &dropped_in_passing, NEED_ROUTE },
	{ "NEIGH_FLUSHED", &dropped_in_passing, NEED_ROUTE },
	{ "PATH_QUEUE_FULL", &dropped_in_passing, NEED_ROUTE },
	{ "PATH_FLUSHED", &dropped_in_passing, NEED_ROUTE },
	{ "PATH_NOT_READY", &dropped, NEED_ROUTE },
	{ "MCAST_NOT_READY", &dropped_in_passing, NEED_ROUTE },
	{ "MCAST_QUEUE_FULL", &dropped_in_passing, NEED_ROUTE },
	{ "MCAST_FLUSHED", &dropped_in_passing, NEED_ROUTE },
	{ "CONNECTION_FAILED", &dropped, NEED_CONNECTION },
	{ "RX_ERROR", &completion_error, NEED_NOTHING },
	{ "RX_FLUSHED", NULL, NEED_NOTHING }, /* an empty buffer of a queue that is closing */
};

static const struct hint ring_hints[] = {
	{ "connected", "All peers share one budget of sends, so this one connection stops "
		       "the interface. Check that host, and the way to it." },
	{ 0 }
};

RULE(tx_stall) = {
	.kind = "tx-stall",
	.severity = OUTAGE,
	.key = "dev_name ring dgid",
	.evidence = "mode outstanding daddr dqpn",
	.summary = "{dev_name}: sending has stopped: the {ring} ring" PEER
		   " has {outstanding} sends without a completion",
	.advice =
		"The adapter is not completing sends. Check its interrupts, its driver's messages, and "
		"PortXmitWait in 'perfquery'.",
	.hint_fact = "ring",
	.hints = ring_hints,
};

RULE(pkey_missing) = {
	.kind = "pkey-missing",
	.severity = OUTAGE,
	.key = "dev_name pkey",
	.evidence = "",
	.summary = "{dev_name}: the port does not have the P_Key {pkey}",
	.advice =
		"Add the port to that partition in the subnet manager's partitions.conf, or correct the "
		"interface's P_Key. 'smpquery pkeys' shows the port's table.",
};

static struct memo *waiting_drops(const struct judge *judge, const struct input_event *event,
				  const struct reason *reason, const char *gid)
{
	return memo_find(judge, TOPIC_DROP, local_id(event, "%s %s", reason->name, gid));
}

static const char *cause_id(const struct input_event *event, enum need need, const char *gid)
{
	return local_id(event, "%d %s", need, gid);
}

static void add_drops(struct finding *cause, const struct finding *drops)
{
	fact_add(cause, "dropped", (s64)drops->count);
	/* A fact of the key has to stay as it is, or repeats would not match. */
	if (!fact_named(cause, "daddr") && !strstr(cause->rule->key, "daddr") &&
	    (is(fact_text(cause, "dgid"), fact_text(drops, "dgid")) ||
	     is(fact_text(cause, "mgid"), fact_text(drops, "dgid"))))
		fact_set_text(cause, "daddr", fact_text(drops, "daddr"));
}

void blame_drops(struct judge *judge, const struct input_event *event, enum need need,
		 const char *gid, struct finding *finding)
{
	for (const struct reason *reason = reasons; reason < reasons + ARRAY_SIZE(reasons);
	     reason++) {
		/* A neighbour's queue waits first for the route, and then for the connection. */
		bool needed = reason->need == need || is(reason->name, "NEIGH_QUEUE_FULL");
		struct memo *drops = needed ? waiting_drops(judge, event, reason, gid) : NULL;

		if (drops && event->wall_ns - drops->time_ns <= BLAME_NS) {
			add_drops(finding, drops->finding);
			memo_cancel(judge, drops);
		}
	}
	memo_add(judge, TOPIC_CAUSE, cause_id(event, need, gid), MEMO_REPORTED, finding)->time_ns =
		event->wall_ns;
}

void stop_blaming(struct judge *judge, const struct input_event *event, enum need need,
		  const char *gid)
{
	memo_end(judge, memo_find(judge, TOPIC_CAUSE, cause_id(event, need, gid)));
	for (const struct reason *reason = reasons; reason < reasons + ARRAY_SIZE(reasons);
	     reason++)
		if (reason->need == need)
			memo_end(judge, waiting_drops(judge, event, reason, gid));
}

/* The failure behind a drop may be known only after it. */
static void blame_or_wait(struct judge *judge, const struct input_event *event,
			  const struct reason *reason, struct finding *drop)
{
	const char *gid = fact_text(drop, "dgid");
	struct memo *cause = memo_find(judge, TOPIC_CAUSE, cause_id(event, reason->need, gid));
	struct memo *earlier = waiting_drops(judge, event, reason, gid);

	/* A route stays broken until it is found; that a connection works again does not show. */
	if (cause && (reason->need == NEED_ROUTE || event->wall_ns - cause->time_ns <= BLAME_NS)) {
		add_drops(cause->finding, drop);
		finding_free(drop);
	} else if (earlier && event->wall_ns - earlier->time_ns <= BLAME_NS &&
		   finding_is_repeat(earlier->finding, drop)) {
		finding_merge(earlier->finding, drop);
	} else {
		memo_add(judge, TOPIC_DROP, local_id(event, "%s %s", reason->name, gid),
			 MEMO_PENDING, drop)
			->doubt_ns = DOUBT_NS;
	}
}

static void on_drop(struct judge *judge, const struct input_event *event)
{
	static const struct reason other = { .rule = &dropped };
	const char *name = event_word(event, "drop_reason");
	const struct reason *reason = &other;

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (is(reasons[i].name, name))
			reason = &reasons[i];
	if (reason->need != NEED_NOTHING)
		blame_or_wait(judge, event, reason, finding_new(reason->rule, event));
	else if (reason->rule)
		judge_report(judge, finding_new(reason->rule, event));
}

static void on_completion_error(struct judge *judge, const struct input_event *event)
{
	char gid[GID_TEXT_SIZE] = "";

	/* What is left in a queue that has failed or is closing. */
	if (is(event_word(event, "wc_status"), "WR_FLUSH_ERR"))
		return;
	event_text(event, "dgid", gid, sizeof(gid));
	blame_drops(judge, event, NEED_CONNECTION, gid,
		    judge_report(judge, finding_new(&completion_error, event)));
}

static void on_stall(struct judge *judge, const struct input_event *event)
{
	judge_report(judge, finding_new(&tx_stall, event));
}

static void on_pkey_missing(struct judge *judge, const struct input_event *event)
{
	judge_report(judge, finding_new(&pkey_missing, event));
}

const struct trigger ipoib_triggers[] = {
	{ "ib_ipoib.drop", on_drop },
	{ "ib_ipoib.completion_error", on_completion_error },
	{ "ib_ipoib.tx_stall", on_stall },
	{ "ib_ipoib.pkey_missing", on_pkey_missing },
	{ 0 },
};
