/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stat module's counting. One run has it at a time. */
#ifndef IBTAP_COUNTERS_H
#define IBTAP_COUNTERS_H

#include "host/devices.h"
#include "stat/stat.h"

/* These need a session that holds the set, and end the program if they fail. */

/* Calibrates, and arms the stages whose bits are in @stages. */
void counters_start(u32 stages, bool refs, const struct devices *devices);
void counters_read(struct counters *counters);
/* The numbers can still be read. */
void counters_stop(void);

#endif
