/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ofed_* events of several trace files, merged by time. */
#ifndef IBTAP_INPUT_H
#define IBTAP_INPUT_H

#include "field.h"
#include "util/health.h"
#include "util/wall_clock.h"

/* In every record. */
#define PID_OFFSET 4

struct states;

/* What a file's markers say, and what reading it has shown so far. */
struct input_file {
	const char *path; /* as messages name it */
	const char *argument; /* as a command does */
	size_t index;
	size_t host_index; /* that of the first file with its label */
	const char *host; /* NULL without a marker */
	const char *kernel; /* likewise */
	const char *label; /* the host, or else the path, as one word of ASCII */
	s64 realtime_offset_ns; /* after all steps of the wall clock */
	struct clock_steps steps;
	s64 untimed_step_ns; /* one that is not in the offset, since its time is not known */
	u64 duration_ns; /* 0 if it is not known */
	s64 payload;
	bool is_recording; /* by "ibtap record", so it had an end marker */
	bool has_begin;
	bool has_end; /* with it come these counts */
	u64 kept, lost, unattached, overwritten;
	u64 counts[HEALTH_COUNT];
	s64 unarmed; /* of the recorder's own set faults; IBT_UNKNOWN if it does not say */
	bool stopped;
	bool driver_absent; /* which accounts for unattached points */
	bool none_attached;
	bool offloaded;
	/* Lists with commas, in ASCII, or "". */
	const char *absent; /* drivers that were not loaded */
	const char *lacks; /* functions and members that the probes need */
	const char *devices; /* names of --dev that matched */
	const char *unmatched; /* and those that never did */
	const char *peers, *ports; /* of --peer and --port; may also be NULL */
	const struct states *states; /* the host's; whole once the file is read */
	bool is_read; /* to its end */
	bool cut_off;
	bool damaged;
	u64 events; /* handed out */
	u64 gaps; /* places where the ring buffer dropped events */
	u64 dropped; /* their sum, where it is known */
	u64 unreadable; /* records that contradict their format */
};

struct input_event {
	const struct input_file *file;
	const struct ibt_event *event;
	size_t kind; /* the event's place in input_kinds() */
	struct ibt_stamp stamp; /* on the boot clock */
	/* Without steps, for order and intervals. The boot clock, if the file has no marker. */
	u64 wall_ns;
	const void *record;
};

/* What the host's own clock showed at @wall_ns, which is the time to print. */
static inline u64 input_shown_ns(const struct input_file *file, u64 wall_ns)
{
	u64 boot_ns = wall_ns - file->realtime_offset_ns;

	for (size_t i = 0; i < file->steps.count; i++)
		if (boot_ns < file->steps.list[i].at_ns)
			wall_ns -= file->steps.list[i].by_ns;
	return wall_ns;
}

struct input;

/*
 * A folder stands for its files. One that cannot be opened gets a message and is left out. Clocks
 * that are found to be apart are set right. Never NULL.
 */
struct input *input_open(char *const *paths, size_t count);
/* Valid until the next call; NULL at the end. Names and descriptions last until input_close(). */
const struct input_event *input_next(struct input *input);
/* Starts again from the first event. */
void input_rewind(struct input *input);
/* Says what was lost, cut off or damaged, and returns the exit status that follows from it. */
int input_close(struct input *input);
/* For a caller that says itself what was out of the recordings' sight. */
void input_omit_limits(struct input *input);
bool input_all_opened(const struct input *input);
/* The paths of those that were left out. */
const char *const *input_unreadable(const struct input *input, size_t *count);
/* For a caller that prints nothing until the end: a terminal then shows how far it is. */
void input_show_reading(struct input *input);

/* Of the files that could be opened. */
size_t input_file_count(const struct input *input);
const struct input_file *input_file_at(const struct input *input, size_t index);
/* Whether the alias was armed, as far as the file can tell. */
bool input_describes(const struct input_file *file, const char *alias);
/* The events that the files describe, recorded or not. Each file has its own. */
const struct ibt_event *const *input_kinds(const struct input *input, size_t *count);

/* NULL if there is no such field. */
const struct ibt_field *event_field(const struct ibt_event *event, const char *name);
/* IBT_UNKNOWN if the field is absent or unknown. */
s64 event_number(const struct input_event *event, const char *name);
/* An enum's or word's name; "?" if it is absent, unknown or has none. */
const char *event_word(const struct input_event *event, const char *name);
/* The field as a dprint line shows it. If it is absent or unknown: false, and @text is kept. */
bool event_text(const struct input_event *event, const char *name, char *text, size_t size);

#endif
