/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notices when the wall clock is set, as by date(1), by NTP's first contact or by a suspend. */
#ifndef IBTAP_WALL_CLOCK_H
#define IBTAP_WALL_CLOCK_H

#include "base.h"

#define MAX_CLOCK_STEPS 6

/* Past the limit, the smallest step is counted into its neighbour. */
struct clock_steps {
	size_t count;
	struct clock_step {
		u64 at_ns; /* on the boot clock */
		s64 by_ns;
	} list[MAX_CLOCK_STEPS + 1];
};

/* Added to the boot clock, gives the wall clock now. */
s64 wall_clock_offset_ns(void);
void wall_clock_watch(void);
/* Since the watch began. */
struct clock_steps wall_clock_steps(void);
/* Those steps, and the offset after them, which changes only with a step. */
s64 wall_clock_now(struct clock_steps *steps);
/* Says by how much it has been stepped since the last call, if at all. */
void wall_clock_warn(void);

#endif
