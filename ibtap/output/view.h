/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How report and trace show an event: as text or JSON, whole or in part. */
#ifndef IBTAP_VIEW_H
#define IBTAP_VIEW_H

#include <getopt.h>

#include "read/input.h"

enum {
	OPTION_FORMAT = 0x800,
	OPTION_BRIEF,
	OPTION_FIELDS,
};

/* clang-format off */
#define VIEW_OPTIONS						\
	{ "format", required_argument, NULL, OPTION_FORMAT },	\
	{ "brief", no_argument, NULL, OPTION_BRIEF },		\
	{ "fields", required_argument, NULL, OPTION_FIELDS }
/* clang-format on */

#define VIEW_USAGE                                                                       \
	"  --format text|json  lines of text (the default), or one JSON object a line\n" \
	"  --brief             only what matters most, in 120 columns\n"                 \
	"  --fields A,B        only these fields\n"

/* Starts as zeros. */
struct view {
	bool json;
	bool brief;
	bool with_host; /* and on the wall clock */
	char **fields;
	size_t field_count;
};

/* Takes optarg, if @option is one of these. */
bool take_view_option(struct view *view, int option);
/* A field that none of these kinds of event can have is a usage error. */
void view_check(const struct view *view, const struct ibt_event *const *kinds, size_t count);
/* The event's line, less its newline. @line must be empty. */
void view_put(const struct view *view, struct ibt_text *line, const struct input_event *event);
void view_free(struct view *view);

#endif
