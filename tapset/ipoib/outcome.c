// SPDX-License-Identifier: GPL-2.0-or-later
/* IPoIB's faults that show only when a function returns, and its arguments are gone. */

enum {
	IBT_IPOIB_PKEY_ASSIGNED = 3,
};

static __maybe_unused void ibt_note_pkey_check(unsigned long dev)
{
	ibt_note(ibt_task_key(IBT_NOTE_PKEY_CHECK), dev);
}

/* The interface whose P_Key this task has just looked for in vain, or 0. */
static __maybe_unused unsigned long ibt_interface_without_pkey(void)
{
	unsigned long dev = ibt_recall(ibt_task_key(IBT_NOTE_PKEY_CHECK));
	s64 flags = ibt_u32(IBT_PRIV(ibt_ipoib_priv(dev), flags));

	return flags & BIT(IBT_IPOIB_PKEY_ASSIGNED) ? 0 : dev;
}

/* The struct ib_sa_multicast outlives the callback, but the driver's group may not. */
static __maybe_unused void ibt_note_join(unsigned long multicast, s32 status)
{
	unsigned long group = ibt_pointer(multicast + IBT_AT(ib_sa_multicast, context));

	ibt_note(ibt_task_key(IBT_NOTE_JOIN), multicast);
	ibt_note(ibt_task_key(IBT_NOTE_JOIN_INTERFACE),
		 status ? 0 : ibt_pointer(group + IBT_AT(ipoib_mcast, dev)));
}

/* The interface on which this task has just failed to finish a granted join, or 0. */
static __maybe_unused unsigned long ibt_interface_not_joined(s32 result)
{
	unsigned long dev = ibt_recall(ibt_task_key(IBT_NOTE_JOIN_INTERFACE));

	if (!result || !ibt_is_kernel(dev))
		return 0;
	/* So the driver turns down a broadcast group that it has left in the meantime. */
	if (result == -EAGAIN && !ibt_pointer(IBT_PRIV(ibt_ipoib_priv(dev), broadcast)))
		return 0;
	return dev;
}

static void ibt_read_failed_join(struct ibt_multicast_fields *out, s32 error)
{
	ibt_read_multicast(
		out, ibt_recall(ibt_task_key(IBT_NOTE_JOIN)) + IBT_AT(ib_sa_multicast, rec), 0);
	out->error = error;
}
