// SPDX-License-Identifier: GPL-2.0-or-later
/* Control verbs that have failed. */
#include <errno.h>

#include "enums.h"
#include "explain/rules_address.h"
#include "util/units.h"

/* A library that looks for the most inline data tries again at once. */
#define SEARCH_NS (100 * NS_PER_MS)

/* A verb undoes what it has made, with further commands, before it returns. */
#define FIRMWARE_NS (100 * NS_PER_MS)

#define CALL "owner_pid verb error "
#define SIZES "cqe max_send_wr max_recv_wr max_sge max_inline_data "
#define STATES "qpn qp_type old_state new_state attr_mask "
#define SOURCE "sgid_index sgid gid_type dev_name dgid "
#define FAILED OWNER "{verb} failed[ on {ibdev}] with {error}"
#define ARGUMENTS                                                                      \
	"[; port {port}][; {length} bytes][; cqe {cqe}][; max_send_wr {max_send_wr}]"  \
	"[, max_recv_wr {max_recv_wr}][, max_sge {max_sge}]"                           \
	"[, max_inline_data {max_inline_data}][; queue pair {qpn}][ from {old_state}]" \
	"[ to {new_state}][ with {attributes}][; peer {daddr}]"
#define FIRMWARE "[; the firmware refused {fw_opcode} with {fw_status}, syndrome {syndrome}]"
#define SYNDROME_STEP                                                                         \
	{                                                                                     \
		"syndrome",                                                                   \
			"The syndrome {syndrome} stands for the very check that failed. The " \
			"adapter's vendor can look it up, with the firmware's version:",      \
			"ibv_devinfo -d {ibdev}"                                              \
	}
#define SHOW_ADAPTER "ibv_devinfo -v -d {ibdev}"

RULE(memlock_exceeded) = {
	.kind = "memlock-exceeded",
	.severity = FAILURE,
	.key = "owner limit_value",
	.evidence = CALL "ibdev limit_name asked pinned",
	.summary = OWNER "{verb} asked to pin {asked} bytes with {pinned} pinned already, but the "
			 "limit on locked memory is {limit_value} bytes",
	.advice =
		"Raise RLIMIT_MEMLOCK, usually to unlimited, where the program gets its limits: "
		"memlock in /etc/security/limits.conf for a login (ulimit -l shows it, in KiB), "
		"LimitMEMLOCK=infinity in a systemd unit, or --ulimit memlock=-1 for a container. A "
		"batch job inherits the limit of the daemon that starts it, such as slurmd.",
};

RULE(mr_failed) = {
	.kind = "mr-failed",
	.severity = FAILURE,
	.key = "ibdev owner verb error access",
	.evidence = "owner_pid address length",
	.summary = FAILED "[: {length} bytes][ at {address}][, access {access_str}]" FIRMWARE,
	.steps = STEPS(
		{ "error=-14(EFAULT)",
		  "The kernel could not pin that range. All of it must be mapped, and writable if "
		  "the access allows a write. A GPU's memory needs ibv_reg_dmabuf_mr, or the GPU's "
		  "peer-memory module.",
		  NULL },
		{ "error=-22(EINVAL)",
		  "REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE as well, ON_DEMAND needs an "
		  "adapter that has it, and the length must not be 0. The adapter's abilities are in:",
		  SHOW_ADAPTER },
		{ "error=-95(EOPNOTSUPP)",
		  "The adapter lacks an access flag such as ON_DEMAND, or this memory cannot be pinned for long, as a DAX file's. The adapter's abilities are in:",
		  SHOW_ADAPTER },
		{ "error=-12(ENOMEM)",
		  "The limit on locked memory was not the cause. The host may be short of memory, or "
		  "the adapter of regions. Count those that exist:",
		  "rdma resource show {ibdev}" },
		{ "else", "See the messages of the adapter's driver:", SHOW_KERNEL_LOG },
		SYNDROME_STEP),
};

#define GID_RULE(name, what, why)                                                                \
	RULE(name) = {                                                                           \
		.kind = "gid-unusable",                                                          \
		.severity = FAILURE,                                                             \
		.key = "ibdev port owner sgid_index",                                            \
		.evidence = CALL SOURCE "qpn gid_entry usable_gid_index",                        \
		.summary = OWNER "{verb} on {ibdev} port {port} " what                           \
				 "[; index {usable_gid_index} would work]",                      \
		.advice = (why),                                                                 \
		.steps = STEPS(                                                                  \
			{ "usable_gid_index",                                                    \
			  "Give the program the GID index {usable_gid_index}: that is -x for "   \
			  "perftest, -g for ibv_rc_pingpong, NCCL_IB_GID_INDEX or "              \
			  "UCX_IB_GID_INDEX. Indexes change as addresses come and go.",          \
			  NULL },                                                                \
			{ "else",                                                                \
			  "No GID of this port suits the peer. Give the port's interface an IP " \
			  "address of the peer's kind, or use another address of the peer.",     \
			  NULL },                                                                \
			{ ALWAYS,                                                                \
			  "The port's GIDs are now:", SHOW_ADAPTER " -i {port} | grep GID" }),   \
	}

GID_RULE(gid_empty, "asked for GID index {sgid_index}, where the port has no GID", NULL);
GID_RULE(gid_mismatched,
	 "used GID index {sgid_index}, which is {sgid} ({roce_version}) and cannot reach {daddr}",
	 "Both ends must use IPv4 addresses, or both IPv6.");
GID_RULE(gid_not_given, "gave an address without a GID, which RoCE needs",
	 "RoCE has no LIDs, so an address must have is_global set, and both GIDs.");

RULE(adapter_limit) = {
	.kind = "resource-limit",
	.severity = FAILURE,
	.key = "ibdev owner verb limit_name",
	.evidence = CALL SIZES "limit_value asked length",
	.summary = OWNER "{verb} asked for {asked}, but {limit_name} of {ibdev} is {limit_value}",
	.steps = STEPS(
		{ "owner !owner_pid",
		  "Lower the size in {owner}'s module parameters or connect options. The adapter's limits are in:",
		  SHOW_ADAPTER },
		{ "else", "Ask for less. The adapter's limits are in:", SHOW_ADAPTER }),
};

RULE(cgroup_limit) = {
	.kind = "resource-limit",
	.severity = FAILURE,
	.key = "ibdev owner limit_name cgroup",
	.evidence = CALL "limit_value asked",
	.summary = OWNER "{verb} would raise {limit_name} on {ibdev} to {asked}, but rdma.max "
			 "of the cgroup[ {cgroup}] allows {limit_value}",
	.advice = "Raise {limit_name} in that cgroup's file rdma.max; rdma.current has what is in "
		  "use. hca_handle counts open devices, and hca_object all that is made with them.",
};

RULE(transition_forbidden) = {
	.kind = "qp-transition-invalid",
	.severity = FAILURE,
	.key = "ibdev owner old_state new_state",
	.evidence = CALL STATES,
	.summary = OWNER "queue pair {qpn} on {ibdev} cannot go from {old_state} to {new_state}"
			 "[ (it gave {attributes})]",
	.advice = "A queue pair goes from RESET to INIT, to RTR and to RTS, with one modify_qp for "
		  "each step. Out of ERR, the only way leads to RESET.",
};

RULE(transition_mask) = {
	.kind = "qp-transition-invalid",
	.severity = FAILURE,
	.key = "ibdev owner old_state new_state missing_mask extra_mask",
	.evidence = CALL STATES,
	.summary = OWNER
	"the change of {qp_type} queue pair {qpn} on {ibdev} from {old_state} to "
	"{new_state}[ lacks {missing}][ and{missing?}{extra?}][ must not have {extra}]",
	.advice = "Correct the mask that modify_qp is given; its names there start with IBV_QP_. "
		  "ibv_modify_qp(3) lists what each step needs.",
};

RULE(verb_failed) = {
	.kind = "verb-failed",
	.severity = FAILURE,
	.key = "ibdev owner verb error",
	.evidence = "owner_pid port length " SIZES STATES SOURCE "dlid path_mtu",
	.summary = FAILED ARGUMENTS FIRMWARE,
	.steps = STEPS(
		{ "error=-16(EBUSY) verb=dealloc_pd|destroy_cq|destroy_srq|destroy_qp|dereg_mr",
		  "Something still uses it. Destroy objects in the opposite order to their making, "
		  "and detach a queue pair from its groups first.",
		  NULL },
		{ "error=-22(EINVAL) verb=create_qp max_inline_data!=0",
		  "An adapter does not tell how much inline data it takes, so try less. Its other "
		  "limits are in:",
		  SHOW_ADAPTER },
		{ "error=-11(EAGAIN)",
		  "A cgroup's limit gives this error. Compare rdma.max with rdma.current in the "
		  "program's cgroup, and in those above it.",
		  NULL },
		{ "error=-12(ENOMEM)",
		  "The host may be short of memory, or the adapter of such objects. Count those that "
		  "exist:",
		  "rdma resource show {ibdev}" },
		{ "else",
		  "Compare the arguments with the adapter's ports and limits:", SHOW_ADAPTER },
		{ "else", "The adapter's driver may have logged its reason:", SHOW_KERNEL_LOG },
		SYNDROME_STEP),
};

RULE(verb_tried) = {
	.kind = "verb-failed",
	.severity = HARMLESS,
	.key = "ibdev owner verb error",
	.evidence = "owner_pid length " SIZES STATES,
	.summary = FAILED ARGUMENTS FIRMWARE,
	.advice =
		"Libraries and drivers make such calls to learn what an adapter can do. This matters "
		"only if the program itself has complained.",
};

static void set_flags(struct finding *finding, const char *name, const char *flags_name, int names)
{
	s64 flags = fact_number(finding, flags_name);
	char buffer[SENTENCE_SIZE];
	struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));

	if (flags <= 0)
		return;
	ibt_put_flags(&text, &ibt_enums[names], (u64)flags);
	fact_set_text(finding, name, ibt_text_finish(&text));
}

static struct finding *new_failure(const struct rule *rule, const struct input_event *event)
{
	struct finding *finding = finding_new(rule, event);

	set_flags(finding, "access_str", "access", IBT_ENUM_ib_access_flags);
	set_flags(finding, "attributes", "attr_mask", IBT_ENUM_ib_qp_attr);
	set_flags(finding, "missing", "missing_mask", IBT_ENUM_ib_qp_attr);
	set_flags(finding, "extra", "extra_mask", IBT_ENUM_ib_qp_attr);
	if (fact_named(finding, "dgid"))
		fact_from_address(finding, "daddr", event, "dgid");
	if (rule == &gid_mismatched)
		fact_set_text(finding, "roce_version",
			      is(event_word(event, "gid_type"), "ROCE") ? "RoCE v1" : "RoCE v2");
	return finding;
}

static bool is_ipv4(const struct input_event *event, const char *name)
{
	char gid[GID_TEXT_SIZE] = "";

	event_text(event, name, gid, sizeof(gid));
	return !strncmp(gid, "::ffff:", strlen("::ffff:"));
}

/* The RDMA core resolves an address before the driver sees the call. */
static bool has_resolved_on_roce(const struct input_event *event)
{
	char gid[GID_TEXT_SIZE];

	return event_number(event, "link_mtu") > 0 && event_text(event, "dgid", gid, sizeof(gid)) &&
	       is(event_word(event, "transition"), "?");
}

static const struct rule *transition_rule(const struct input_event *event)
{
	const char *to = event_word(event, "new_state");

	/* ib_uverbs refuses an address for a queue pair without a port before any driver is asked. */
	if (is(event_word(event, "transition"), "forbidden") ||
	    (is(event_word(event, "old_state"), "RESET") && (is(to, "RTR") || is(to, "RTS"))))
		return &transition_forbidden;
	if (event_number(event, "missing_mask") > 0 || event_number(event, "extra_mask") > 0)
		return &transition_mask;
	return NULL;
}

static const struct rule *gid_rule(const struct input_event *event, s64 error)
{
	const char *entry = event_word(event, "gid_entry");

	if (is(entry, "empty") || is(entry, "beyond_table"))
		return &gid_empty;
	if (is(entry, "no_grh"))
		return &gid_not_given;
	if (error == -EINVAL && has_resolved_on_roce(event) &&
	    is_ipv4(event, "sgid") != is_ipv4(event, "dgid"))
		return &gid_mismatched;
	return NULL;
}

static const struct rule *limit_rule(const struct input_event *event)
{
	const char *limit = event_word(event, "limit_name");

	if (is(limit, "?"))
		return NULL;
	if (is(limit, "memlock"))
		return &memlock_exceeded;
	return strstr(limit, "hca_") ? &cgroup_limit : &adapter_limit;
}

/* NCCL and UCX learn whether dma-buf is supported by registering the descriptor -1. */
static bool is_trial(const struct input_event *event, const char *verb, s64 error)
{
	if (event_number(event, "new_state") != event_number(event, "old_state") ||
	    is(verb, "reg_mr"))
		return false;
	return error == -EOPNOTSUPP || error == -EPROTONOSUPPORT || error == -ENOSYS ||
	       (error == -EBADF && is(verb, "reg_dmabuf_mr"));
}

static struct finding *new_finding(const struct input_event *event)
{
	const char *verb = event_word(event, "verb");
	s64 error = event_number(event, "error");
	const struct rule *rule = error == -EINVAL ? transition_rule(event) : NULL;
	struct finding *unreachable;

	if (is_trial(event, verb, error))
		return new_failure(&verb_tried, event);
	rule = rule ?: gid_rule(event, error) ?: limit_rule(event);
	if (rule)
		return new_failure(rule, event);
	unreachable = has_resolved_on_roce(event) ? new_unreachable(event) : NULL;
	if (unreachable)
		return unreachable;
	return new_failure(strstr(verb, "_mr") && !is(verb, "dereg_mr") ? &mr_failed : &verb_failed,
			   event);
}

static const char *thread_id(const struct input_event *event)
{
	return local_id(event->file, "%d", event->stamp.pid);
}

static struct memo *search_in_progress(const struct judge *judge, const struct input_event *event)
{
	struct memo *search = memo_find(judge, TOPIC_QP_SEARCH, thread_id(event));

	return search && event->wall_ns - search->time_ns < SEARCH_NS ? search : NULL;
}

static void on_command_error(struct judge *judge, const struct input_event *event)
{
	static const struct rule refused = { .key = "fw_opcode fw_status syndrome",
					     .evidence = "" };

	memo_add(judge, TOPIC_FIRMWARE, thread_id(event), MEMO_CONTEXT,
		 finding_new(&refused, event));
}

static void add_syndrome(struct judge *judge, struct finding *finding,
			 const struct input_event *event)
{
	struct memo *refused = memo_find(judge, TOPIC_FIRMWARE, thread_id(event));

	if (refused && event->wall_ns - refused->time_ns < FIRMWARE_NS)
		facts_inherit(finding, refused->finding);
	memo_cancel(judge, refused);
}

/* Drivers flush a queue pair as they stop, also one that they never started. */
static bool is_needless_flush(const struct input_event *event)
{
	return event_number(event, "owner_pid") <= 0 &&
	       is(event_word(event, "old_state"), "RESET") &&
	       is(event_word(event, "new_state"), "ERR");
}

static void on_error(struct judge *judge, const struct input_event *event)
{
	struct memo *search = search_in_progress(judge, event);
	struct finding *finding;

	if (is_needless_flush(event))
		return;
	finding = new_finding(event);
	add_syndrome(judge, finding, event);
	if (finding->rule != &verb_failed || event_number(event, "error") != -EINVAL ||
	    event_number(event, "max_inline_data") <= 0) {
		judge_report(judge, finding);
	} else if (search) {
		finding_merge(search->finding, finding);
		search->time_ns = event->wall_ns;
	} else {
		memo_add(judge, TOPIC_QP_SEARCH, thread_id(event), MEMO_PENDING, finding)
			->doubt_ns = SEARCH_NS;
	}
}

static void on_qp_change(struct judge *judge, const struct input_event *event)
{
	struct memo *search;

	if (!is(event_word(event, "action"), "created"))
		return;
	search = search_in_progress(judge, event);
	if (search)
		search->finding->rule = &verb_tried;
	memo_end(judge, search);
}

TRIGGERS({ "ib_verbs.error", on_error }, { "ib_verbs.qp_change", on_qp_change },
	 { "ib_mlx5.command_error", on_command_error });
