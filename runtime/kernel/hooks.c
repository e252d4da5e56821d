// SPDX-License-Identifier: GPL-2.0-or-later
/* How an area takes part in a probe set. A script has these too, and never calls them. */

struct ibt_hooks {
	/* Is the @point of this event to be armed? @in_use is the answer so far. */
	bool (*needs)(unsigned int event, const struct ibt_point *point, bool in_use);
	/* The event has gained or lost a listener, and its points are as they should be. */
	void (*is_armed)(unsigned int event);
	struct ibt_hooks *next;
};

static struct ibt_hooks *ibt_hooks;
/* Puts the keys into a copy of the MAD in this CPU's record. */
static void (*ibt_key_revealer)(u8 *copy) __maybe_unused;

/* From an area's start function. */
static __maybe_unused void ibt_add_hooks(struct ibt_hooks *hooks)
{
	hooks->next = ibt_hooks;
	smp_store_release(&ibt_hooks, hooks);
}
