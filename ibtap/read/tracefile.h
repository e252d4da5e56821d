/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records of one trace.dat, from all its instances and CPUs, in the order of time. */
#ifndef IBTAP_TRACEFILE_H
#define IBTAP_TRACEFILE_H

#include <event-parse.h>

#include "base.h"

struct tracefile;

struct tracefile_record {
	u64 time_ns;
	unsigned int cpu;
	s64 dropped; /* by the ring buffer just before this one; -1 if it does not say how many */
	size_t size;
	u8 data[UINT16_MAX + 1];
};

/* Is it a file that starts as a trace.dat does? Says nothing. */
bool tracefile_is_one(const char *path);
/* Says why, and returns NULL, if nothing can be read. Out of descriptors, it ends the program. */
struct tracefile *tracefile_open(const char *path);
void tracefile_close(struct tracefile *file);
struct tep_handle *tracefile_tep(const struct tracefile *file);
/* Valid until the next call; NULL at the end. */
const struct tracefile_record *tracefile_next(struct tracefile *file);
/* Right after opening: passes over as much as it can, but not over any CPU's last page. */
void tracefile_skip_ahead(struct tracefile *file);
void tracefile_rewind(struct tracefile *file);
bool tracefile_is_cut_off(const struct tracefile *file);
/* As far as it has been read. */
bool tracefile_is_damaged(const struct tracefile *file);
bool tracefile_has_zeroed_page(const struct tracefile *file);

#endif
