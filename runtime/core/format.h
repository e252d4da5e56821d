/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes a class as a kernel trace event. */
#ifndef IBT_FORMAT_H
#define IBT_FORMAT_H

#include "field.h"

/* A record has to fit in one page of ftrace's ring buffer. */
#define IBT_MAX_PAYLOAD 3800
#define IBT_MAX_DEVICES 8
#define IBT_PRINT_FMT_SIZE 4096

/*
 * A field's type, as a format file declares it. Readers learn from that name
 * how to show the field, so it is part of the trace format.
 */
struct ibt_declaration {
	const char *type;
	const char *conversion;
	bool is_signed;
	bool is_array;
};

IBT_API const struct ibt_declaration *ibt_declaration_of(enum ibt_type type);
/* @alias becomes a last argument that nothing prints, since an event's name can have no dots. */
IBT_API void ibt_put_print_fmt(struct ibt_text *text, const char *alias,
			       const struct ibt_class *class);
/* An alias as an event's name: "_" for each ".". */
IBT_API void ibt_put_event_name(struct ibt_text *text, const char *alias);

#endif
