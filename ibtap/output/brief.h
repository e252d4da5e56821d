/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An event in a line that fits a terminal. */
#ifndef IBTAP_BRIEF_H
#define IBTAP_BRIEF_H

#include "read/input.h"

#define BRIEF_COLUMNS 120

/* Adds to @line, the most telling first, as many of the event's fields as fit. */
void put_brief_fields(struct ibt_text *line, const struct input_event *event);

#endif
