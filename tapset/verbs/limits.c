// SPDX-License-Identifier: GPL-2.0-or-later
/* The limits that a failed verb may have met: the adapter's, the process's and its cgroup's. */
#include <linux/cgroup.h>
#include <linux/cgroup_rdma.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#define IBT_MAX_CGROUP_DEPTH 16
#define IBT_MAX_CGROUP_POOLS 64

#define IBT_ADAPTER_LIMIT(verb, member) ibt_u32((verb)->device + IBT_AT(ib_device, attrs_##member))

/* Keeps the first limit that is exceeded. */
static bool ibt_check_limit(struct ibt_verb *verb, int name, s64 asked, s64 value)
{
	if (verb->limit.limit_name != IBT_UNKNOWN || value < 0 || asked <= value)
		return false;
	verb->limit.limit_name = name;
	verb->limit.limit_value = value;
	verb->limit.asked = asked;
	return true;
}

static void ibt_ask_for_cq(struct ibt_verb *verb, s64 entries)
{
	verb->size.cqe = entries;
	ibt_check_limit(verb, IBT_VERB_LIMIT_MAX_CQE, entries, IBT_ADAPTER_LIMIT(verb, max_cqe));
}

/* capable() would write to the audit log. */
static bool ibt_may_lock_all(void)
{
	return current_user_ns() == &init_user_ns && cap_raised(current_cap(), CAP_IPC_LOCK);
}

/* ib_umem_get has failed. An adapter's queues are pinned by it too, not only regions. */
static __maybe_unused void ibt_pin_failed(unsigned long address, u64 length, long error)
{
	u64 pages = PAGE_ALIGN(offset_in_page(address) + length) >> PAGE_SHIFT;
	s64 pinned = ibt_u64((unsigned long)current->mm + offsetof(struct mm_struct, pinned_vm));
	unsigned long limit = rlimit(RLIMIT_MEMLOCK);

	if (error != (limit ? -ENOMEM : -EPERM) || ibt_may_lock_all() || pinned < 0 ||
	    pinned + pages <= limit >> PAGE_SHIFT)
		return;
	ibt_note(ibt_task_key(IBT_NOTE_PIN_LENGTH), length);
	ibt_note(ibt_task_key(IBT_NOTE_PIN_BEFORE), pinned << PAGE_SHIFT);
	ibt_tell_callers(IBT_NOTE_PIN_REFUSED);
}

#ifdef CONFIG_CGROUP_RDMA
static bool ibt_check_pool(struct ibt_verb *verb, unsigned long pool)
{
	bool handle = verb->failure.verb == IBT_VERB_OPEN_DEVICE;
	int index = handle ? RDMACG_RESOURCE_HCA_HANDLE : RDMACG_RESOURCE_HCA_OBJECT;
	unsigned long resource =
		pool + IBT_AT(rdmacg_resource_pool, resources) + index * IBT_SIZE(rdmacg_resource);

	return ibt_pointer(pool + IBT_AT(rdmacg_resource_pool, device)) ==
		       verb->device + IBT_AT(ib_device, cg_device) &&
	       ibt_check_limit(verb, handle ? IBT_VERB_LIMIT_HCA_HANDLE : IBT_VERB_LIMIT_HCA_OBJECT,
			       ibt_u32(resource + IBT_AT(rdmacg_resource, usage)) + 1,
			       ibt_u32(resource + IBT_AT(rdmacg_resource, max)));
}

static bool ibt_check_pools(struct ibt_verb *verb, unsigned long head)
{
	unsigned long node = ibt_pointer(head);
	int i;

	for (i = 0; i < IBT_MAX_CGROUP_POOLS && node && node != head; i++, node = ibt_pointer(node))
		if (ibt_check_pool(verb, node - IBT_AT(rdmacg_resource_pool, cg_node)))
			return true;
	return false;
}

/* As the kernel charges them: from the task's own upwards. */
static void ibt_check_cgroups(struct ibt_verb *verb)
{
	unsigned long set =
		ibt_pointer((unsigned long)current + offsetof(struct task_struct, cgroups));
	unsigned long group = ibt_pointer(set + offsetof(struct css_set, subsys[rdma_cgrp_id]));
	int depth;

	for (depth = 0; depth < IBT_MAX_CGROUP_DEPTH && group && !verb->cgroup; depth++) {
		if (ibt_check_pools(verb, group + offsetof(struct rdma_cgroup, rpools)))
			verb->cgroup =
				ibt_pointer(group + offsetof(struct rdma_cgroup, css.cgroup));
		group = ibt_pointer(group + offsetof(struct rdma_cgroup, css.parent));
	}
}

static unsigned long ibt_cgroup_name(unsigned long cgroup)
{
	return ibt_pointer(ibt_pointer(cgroup + offsetof(struct cgroup, kn)) +
			   offsetof(struct kernfs_node, name));
}
#else
#define ibt_check_cgroups(verb) ((void)0)
#define ibt_cgroup_name(cgroup) 0
#endif

/* A program's verb, which began at @turn. These limits come before the adapter's. */
static struct ibt_verb *ibt_program_failed(int name, long error, unsigned long device, s64 turn)
{
	struct ibt_verb *verb = ibt_new_verb(name, error, device);

	verb->task = (unsigned long)current;
	if (ibt_was_told(IBT_NOTE_PIN_REFUSED, turn))
		verb->limit = (struct ibt_verb_limit_fields){
			.limit_name = IBT_VERB_LIMIT_MEMLOCK,
			.limit_value = rlimit(RLIMIT_MEMLOCK),
			.asked = ibt_recall(ibt_task_key(IBT_NOTE_PIN_LENGTH)),
			.pinned = ibt_recall(ibt_task_key(IBT_NOTE_PIN_BEFORE)),
		};
	else if (error == -EAGAIN)
		ibt_check_cgroups(verb);
	return verb;
}
