/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tracing instance of our own: a ring buffer for each CPU that nobody else uses. */
#ifndef IBTAP_INSTANCE_H
#define IBTAP_INSTANCE_H

#include "base.h"

struct instance {
	char *dir;
	int cpus; /* the highest CPU's number, plus one */
	int *pipes; /* each CPU's trace_pipe_raw, not blocking; -1 for an absent CPU */
	size_t page_size;
	u64 share; /* the memory that a CPU takes once it has been online */
};

/* In events, markers included. */
struct buffer_counts {
	u64 read;
	u64 waiting;
	u64 overwritten;
	u64 dropped;
	u64 whole_since_ns; /* until it is read, no buffer has overwritten a later event */
};

/* How many can come online, whether they are now or not. */
unsigned int possible_cpus(void);

/* Ends the program if the host cannot spare this much memory. */
void check_buffer_size(u64 size);

/*
 * These three need the session's lock. A new instance is paused. Its @size is
 * the total for all possible CPUs, or 0 for the default.
 */
void instance_create(struct instance *instance, u64 size);
void instance_destroy(struct instance *instance);
void remove_abandoned_instances(void);

/* Writes to one of its files, or ends the program. */
void instance_write(const struct instance *instance, const char *file, const char *text);
void instance_pause(const struct instance *instance, bool paused);
/* Throws away what is unread, and zeroes the counts. */
void instance_clear(const struct instance *instance);
struct buffer_counts instance_counts(const struct instance *instance);
/* Reads the next page, even if it is not full. Returns false if there is none. */
bool instance_read_page(const struct instance *instance, int cpu, void *page);

#endif
