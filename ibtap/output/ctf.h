/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Common Trace Format, version 1.8. */
#ifndef IBTAP_CTF_H
#define IBTAP_CTF_H

#include <stdio.h>

#include "field.h"

#define CTF_MAGIC 0xc1fc1fc1

/* An event's ID is its place in @events. */
void ctf_print_metadata(FILE *out, const struct ibt_event *const *events, size_t count);

#endif
