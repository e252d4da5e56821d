/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts events among one CPU's pages of a ring buffer. libtraceevent can only read those. */
#ifndef IBTAP_PAGES_H
#define IBTAP_PAGES_H

#include <stdio.h>

#include "capture/history.h"

/* Copies the pages with @events merged in by time. On failure, false and errno. */
bool pages_merge(FILE *from, FILE *to, size_t page_size, struct past_event *const *events,
		 size_t count);

#endif
