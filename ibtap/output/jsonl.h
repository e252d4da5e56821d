/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes JSON lines without building a tree for each, which would take most of a report's time. */
#ifndef IBTAP_JSONL_H
#define IBTAP_JSONL_H

#include "mad/mad.h"
#include "read/input.h"

/* An empty line, of JSON or not, in a buffer that all share. */
struct ibt_text line_start(void);
/* To standard output. A failure ends the program. */
void line_print(struct ibt_text *line);

/* A name from outside: itself if it is UTF-8, otherwise in the \xNN form of a dprint line. */
void put_utf8(struct ibt_text *text, const char *name, size_t size);

/* Each of these adds a member, and its comma. With a NULL @key it is an element of an array. */
void jsonl_open(struct ibt_text *line, const char *key, char bracket);
void jsonl_number(struct ibt_text *line, const char *key, s64 value);
/* null for IBT_UNKNOWN. */
void jsonl_known(struct ibt_text *line, const char *key, s64 value);
void jsonl_bool(struct ibt_text *line, const char *key, bool value);
/* null for NULL. */
void jsonl_string(struct ibt_text *line, const char *key, const char *string);
/* Two members for an enum, and none for bytes that were not recorded. */
void jsonl_field(struct ibt_text *line, const struct ibt_field *field, const void *record);
void jsonl_mad_item(struct ibt_text *line, const struct ibt_mad *mad,
		    const struct ibt_mad_item *item);
/* Opens the object, with the members that every event has. */
void jsonl_event_start(struct ibt_text *line, const char *key, const struct input_event *event);
/* The whole object. */
void jsonl_event(struct ibt_text *line, const char *key, const struct input_event *event);

#endif
