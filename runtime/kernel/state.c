// SPDX-License-Identifier: GPL-2.0-or-later
/* ib_cm.state_change: feeds the tracker from the points that ofed_cm_state.stp watches. */
#include <linux/hash.h>

#ifndef IBTAP_CONNECTIONS
#define IBTAP_CONNECTIONS 65536
#elif IBTAP_CONNECTIONS < 1 || IBTAP_CONNECTIONS > 4194304
#error "IBTAP_CONNECTIONS must be from 1 to 4194304"
#endif

#define IBT_LAST_CONNECTION 2UL /* in place of a cm_id: the last one that the task saw */
#define IBT_NO_ARGUMENT 3UL /* likewise: the compiler has optimised it away */
#define IBT_TASK_BITS 8
#define IBT_TASK_WAYS 4
#define IBT_MAX_WAIT_NS NSEC_PER_MSEC

/* What a point says about its task; otherwise a cause, which the task now sets out on. */
enum {
	IBT_CAUSE_DONE = IBT_UNKNOWN,
	IBT_CAUSE_SAME = -2,
	IBT_CAUSE_BIRTH = -3,
	IBT_CAUSE_WORK = -4, /* the point has no connection yet, only a struct cm_work */
};

/* What a task is doing in ib_cm. Return probes have no arguments, and ask here. */
struct ibt_task {
	unsigned long task;
	unsigned long cm_id;
	unsigned long recv_wc;
	u64 used_ns;
	s8 cause;
};

static DEFINE_RAW_SPINLOCK(ibt_state_lock);
static struct ibt_task ibt_tasks[1 << IBT_TASK_BITS][IBT_TASK_WAYS];
static struct ibt_connection_state ibt_connection_states[IBTAP_CONNECTIONS];
static u32 ibt_connection_buckets[IBTAP_CONNECTIONS];
static struct ibt_tracker ibt_tracker = {
	.entries = ibt_connection_states,
	.buckets = ibt_connection_buckets,
	.capacity = IBTAP_CONNECTIONS,
};

/* An interrupt is not the task that it interrupts. A breakpoint poses as an NMI, and is. */
static bool ibt_in_interrupt(void)
{
	return in_serving_softirq() ||
	       hardirq_count() >> HARDIRQ_SHIFT > (preempt_count() & NMI_MASK) >> NMI_SHIFT;
}

static struct ibt_task *ibt_this_task(u64 now)
{
	unsigned long key = (unsigned long)current + ibt_in_interrupt();
	struct ibt_task *ways = ibt_tasks[hash_long(key, IBT_TASK_BITS)], *task = ways;
	int i;

	for (i = 1; i < IBT_TASK_WAYS && task->task != key; i++)
		if (ways[i].task == key || ways[i].used_ns < task->used_ns)
			task = &ways[i];
	if (task->task != key)
		*task = (struct ibt_task){ .task = key, .cause = IBT_UNKNOWN };
	task->used_ns = now;
	return task;
}

static s8 ibt_cause_of_work(unsigned long work)
{
	switch (ibt_u32(work + IBT_AT(cm_work, cm_event_event))) {
	case IBT_CM_EVENT_TYPE_REQ_RECEIVED:
		return IBT_CAUSE_CM_REQ_HANDLER;
	case IBT_CM_EVENT_TYPE_REP_RECEIVED:
		return IBT_CAUSE_CM_REP_HANDLER;
	case IBT_CM_EVENT_TYPE_RTU_RECEIVED:
		return IBT_CAUSE_CM_RTU_HANDLER;
	case IBT_CM_EVENT_TYPE_MRA_RECEIVED:
		return IBT_CAUSE_CM_MRA_HANDLER;
	case IBT_CM_EVENT_TYPE_REJ_RECEIVED:
		return IBT_CAUSE_CM_REJ_HANDLER;
	case IBT_CM_EVENT_TYPE_DREQ_RECEIVED:
		return IBT_CAUSE_CM_DREQ_HANDLER;
	case IBT_CM_EVENT_TYPE_DREP_RECEIVED:
		return IBT_CAUSE_CM_DREP_HANDLER;
	case IBT_CM_EVENT_TYPE_SIDR_REQ_RECEIVED:
		return IBT_CAUSE_CM_SIDR_REQ_HANDLER;
	case IBT_CM_EVENT_TYPE_SIDR_REP_RECEIVED:
		return IBT_CAUSE_CM_SIDR_REP_HANDLER;
	case IBT_CM_EVENT_TYPE_TIMEWAIT_EXIT:
		return IBT_CAUSE_CM_TIMEWAIT_HANDLER;
	}
	return IBT_UNKNOWN;
}

static void ibt_note_work(unsigned long work)
{
	struct ibt_task *task = ibt_this_task(ktime_get_mono_fast_ns());

	task->cause = ibt_cause_of_work(work);
	task->recv_wc = ibt_pointer(work + IBT_AT(cm_work, mad_recv_wc));
	task->cm_id = 0;
}

/* Called with the lock held, so that sightings are in the order of the changes. */
static struct ibt_connection_state *ibt_sight(struct ibt_cpu *cpu, unsigned long cm_id, int cause)
{
	struct ibt_sighting seen = { .time_ns = ktime_get_mono_fast_ns() };
	struct ibt_task *task = ibt_this_task(seen.time_ns);
	struct ibt_connection_state *entry;
	bool remembered = cm_id == IBT_LAST_CONNECTION;
	s64 state;

	seen.cm_id = remembered ? task->cm_id : cm_id;
	seen.cause = task->cause;
	seen.born = cause == IBT_CAUSE_BIRTH;
	if (cause >= IBT_CAUSE_DONE)
		task->cause = cause;
	seen.next_cause = task->cause;
	task->cm_id = seen.cm_id;

	/* A remembered connection that is no longer in the table may have been freed. */
	if (remembered && !ibt_is_tracked(&ibt_tracker, seen.cm_id))
		return NULL;
	state = ibt_u32(IBT_CM_ID(seen.cm_id, id_state));
	if (state == IBT_UNKNOWN)
		return NULL;
	seen.state = state;
	seen.local_id = ibt_net32(IBT_CM_ID(seen.cm_id, id_local_id));
	seen.dead = (s32)ibt_u32(IBT_CM_ID(seen.cm_id, refcount)) <= 0;

	entry = ibt_track(&ibt_tracker, &seen, &cpu->change);
	if (entry) {
		cpu->cm_id = seen.cm_id;
		cpu->request = seen.cause == cpu->change.cause ? task->recv_wc : 0;
	}
	return entry;
}

/* Lets the CPU with a connection's previous change finish reporting it. */
static void ibt_await_report(unsigned int reporter, u32 report)
{
	const struct ibt_cpu *other = per_cpu(ibt_cpus, reporter);
	u64 deadline;

	if (!report || !other || other == ibt_this_cpu())
		return;
	deadline = ktime_get_mono_fast_ns() + IBT_MAX_WAIT_NS;
	while (READ_ONCE(other->reports) == report && atomic_read(other->in_handler) &&
	       ktime_get_mono_fast_ns() < deadline)
		cpu_relax();
}

/*
 * Has the connection changed state? Every probe of one hit gets the same answer.
 * @in_handler is non-zero until this probe's output has been handed over.
 */
static __maybe_unused bool ibt_observe(const struct ibt_site *site, const atomic_t *in_handler,
				       unsigned long cm_id, int cause)
{
	struct ibt_cpu *cpu = ibt_this_cpu();
	struct ibt_connection_state *entry = NULL, previous = {};
	unsigned long flags;
	bool newly_full;

	if (!ibt_first_in_hit(&cpu->observed, site, 0))
		return cpu->cm_id;
	cpu->cm_id = 0;
	cpu->in_handler = in_handler;
	if (cm_id == IBT_NO_ARGUMENT) {
		ibt_fail(
			"ib_cm.state_change: this kernel hides the connection at %s, so changes may be missed",
			site->point);
		return false;
	}

	raw_spin_lock_irqsave(&ibt_state_lock, flags);
	WRITE_ONCE(cpu->reports, cpu->reports + 1);
	newly_full = !ibt_tracker.overflows;
	if (cause == IBT_CAUSE_WORK)
		ibt_note_work(cm_id);
	else
		entry = ibt_sight(cpu, cm_id, cause);
	newly_full &= ibt_tracker.overflows > 0;
	if (entry) {
		previous = *entry;
		entry->reporter = raw_smp_processor_id();
		entry->report = cpu->reports;
	}
	raw_spin_unlock_irqrestore(&ibt_state_lock, flags);

	if (newly_full)
		_stp_warn(
			"ib_cm.state_change: the table of %d connections is full, and changes of further ones are missed; raise it with -DIBTAP_CONNECTIONS=N\n",
			IBTAP_CONNECTIONS);
	ibt_await_report(previous.reporter, previous.report);
	return cpu->cm_id;
}

/* What the table holds goes stale while the points are disarmed. They must be so now. */
static __maybe_unused void ibt_forget_states(void)
{
	synchronize_rcu();
	ibt_tracker_clear(&ibt_tracker);
}

static void ibt_read_changed_connection(struct ibt_connection_fields *out)
{
	const struct ibt_cpu *cpu = ibt_this_cpu();
	s8 state = cpu->change.new_state;

	ibt_read_connection(out, cpu->cm_id);
	/* The connection may have moved on since. */
	out->cm_state = state;
	out->local_id = cpu->change.local_id;
	/* A new passive end has no owner yet, so its addresses are in the request only. */
	if (cpu->request && (state == IBT_CM_STATE_REQ_RCVD || state == IBT_CM_STATE_SIDR_REQ_RCVD))
		ibt_add_received_request(out, cpu->request);
}

static void ibt_read_transition(struct ibt_transition_fields *out)
{
	const struct ibt_change *change = &ibt_this_cpu()->change;

	out->old_state = change->old_state;
	out->new_state = change->new_state;
	out->cause = change->cause;
	out->dwell_ns = change->dwell_ns;
}
