// SPDX-License-Identifier: GPL-2.0-or-later
/* The verb that a probe has found, which the readers then take their values from. */

struct ibt_verb {
	unsigned long device;
	s32 port;
	/* With none of these three, the owner is unknown. */
	unsigned long task;
	unsigned long resource; /* a struct rdma_restrack_entry */
	unsigned long driver; /* a name */
	unsigned long qp;
	unsigned long cgroup;
	s32 qp_type;
	s32 sgid_index;
	bool lacks_grh;
	struct ibt_qp_action_fields action;
	struct ibt_failed_verb_fields failure;
	struct ibt_verb_memory_fields memory;
	struct ibt_queue_size_fields size;
	struct ibt_verb_limit_fields limit;
	struct ibt_qp_modification_fields modification;
	struct ibt_qp_check_fields check;
	struct ibt_verb_destination_fields destination;
	struct ibt_gid_users_fields users;
} IBT_PACKED;

/* A script can call a reader at any time, so readers trust nothing in it. */
static struct ibt_verb *ibt_this_verb(void)
{
	BUILD_BUG_ON(sizeof(struct ibt_verb) > IBT_RAW_SIZE);
	return (struct ibt_verb *)ibt_this_cpu()->scratch;
}

static struct ibt_verb *ibt_new_verb(int name, long error, unsigned long device)
{
	struct ibt_verb *verb = ibt_this_verb();

	*verb = (struct ibt_verb){ .device = device,
				   .port = IBT_UNKNOWN,
				   .qp_type = IBT_UNKNOWN,
				   .sgid_index = IBT_UNKNOWN,
				   .failure = { name, error },
				   .memory = ibt_unknown_verb_memory,
				   .size = ibt_unknown_queue_size,
				   .limit = ibt_unknown_verb_limit,
				   .modification = ibt_unknown_qp_modification,
				   .check = ibt_unknown_qp_check,
				   .destination = ibt_unknown_verb_destination,
				   .users = ibt_unknown_gid_users };
	return verb;
}

/*
 * One failure passes several layers. Each reads this counter as it is called, and so can tell
 * what a layer below it has noted from what is left of the task's earlier calls.
 */
static atomic64_t ibt_verb_turns;

#define ibt_verb_turn() atomic64_read(&ibt_verb_turns)

static void ibt_tell_callers(enum ibt_note_kind kind)
{
	ibt_note(ibt_task_key(kind), atomic64_inc_return(&ibt_verb_turns));
}

static bool ibt_was_told(enum ibt_note_kind kind, s64 turn)
{
	return ibt_recall(ibt_task_key(kind)) > turn;
}

/* A kernel driver's queue pair is made by rdma_cm, but its protection domain is its own. */
static unsigned long ibt_qp_resource(unsigned long qp)
{
	unsigned long own = qp + IBT_AT(ib_qp, res), pd = ibt_pointer(qp + IBT_AT(ib_qp, pd));

	if (!pd || ibt_u8(own + IBT_AT(rdma_restrack_entry, user)) == true)
		return own;
	return pd + IBT_AT(ib_pd, res);
}

/* A queue pair has no port before its first INIT. */
static s32 ibt_qp_port(unsigned long qp)
{
	return ibt_u8(qp + IBT_AT(ib_qp, port)) ?: IBT_UNKNOWN;
}
