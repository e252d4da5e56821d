/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One CPU's open calls, and their times less what the probes cost. */
#ifndef IBT_CALLS_H
#define IBT_CALLS_H

#include "base.h"

#define IBT_MAX_DEPTH 16
/* A return leaves the stack pointer this near to where it was at the entry. */
#define IBT_STACK_SLACK 8

/* What the two probes of one timed call cost. */
struct ibt_cost {
	u32 inside_ns; /* between the call's own two readings of the clock */
	u32 whole_ns; /* as a caller sees it */
};

struct ibt_call {
	u64 sp;
	u64 start_ns;
	u64 spent_ns;
	u64 object; /* for the caller */
	u8 function;
	u8 stage; /* for the caller */
};

struct ibt_calls {
	u64 spent_ns; /* in probes on this CPU, ever */
	unsigned int depth;
	struct ibt_call open[IBT_MAX_DEPTH];
};

/* The place of this call among the open ones, or -1. */
static inline int ibt_find_call(const struct ibt_calls *calls, unsigned int function, u64 sp)
{
	int i = calls->depth;

	while (--i >= 0)
		if (calls->open[i].function == function &&
		    sp - calls->open[i].sp + IBT_STACK_SLACK <= 2ULL * IBT_STACK_SLACK)
			break;
	return i;
}

/* How many open calls outlive a new one's entry. The others' returns were missed. */
static inline unsigned int ibt_live_calls(const struct ibt_calls *calls, unsigned int function,
					  u64 sp)
{
	int same = ibt_find_call(calls, function, sp);

	return same >= 0 ? (unsigned int)same : calls->depth % IBT_MAX_DEPTH;
}

static inline struct ibt_call *ibt_push_call(struct ibt_calls *calls, unsigned int function, u64 sp)
{
	struct ibt_call *call = &calls->open[calls->depth++];

	call->function = function;
	call->sp = sp;
	call->spent_ns = calls->spent_ns;
	return call;
}

static inline u64 ibt_net_time(u64 start_ns, u64 end_ns, u64 probes_ns)
{
	s64 net = end_ns - start_ns - probes_ns;

	return net > 0 ? net : 0;
}

/* Ends the innermost call, and returns its time. */
static inline u64 ibt_pop_call(struct ibt_calls *calls, u64 now_ns, const struct ibt_cost *cost)
{
	const struct ibt_call *call = &calls->open[--calls->depth];
	u64 enclosed_ns = calls->spent_ns - call->spent_ns;

	calls->spent_ns += cost->whole_ns;
	return ibt_net_time(call->start_ns, now_ns, enclosed_ns + cost->inside_ns);
}

#endif
