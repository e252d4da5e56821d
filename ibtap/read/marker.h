/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording says about itself; docs/trace-format.md has the keys. */
#ifndef IBTAP_MARKER_H
#define IBTAP_MARKER_H

#include <jansson.h>

#include "read/input.h"
#include "read/tracefile.h"

#define TRACE_FORMAT 1

struct markers {
	int print_id; /* ftrace:print, which holds them */
	size_t print_offset;
	json_t *first, *begin, *end;
	u64 begin_ns, end_ns;
	char label[256];
	char *lists[4];
};

void markers_init(struct markers *markers, struct tep_handle *tep);
void markers_free(struct markers *markers);
/* Keeps @record if it is a marker. False if it is a damaged one. */
bool markers_take(struct markers *markers, const struct tracefile_record *record);
/* Of the file, as its markers give it. */
s64 markers_format(const struct markers *markers);
/* @file's texts last until the next call, or markers_free(). */
void markers_describe(struct markers *markers, struct input_file *file);

#endif
