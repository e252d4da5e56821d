/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a set's module counts of its own failings. Any count above 0 makes a trace incomplete. */
#ifndef IBTAP_HEALTH_H
#define IBTAP_HEALTH_H

#include "base.h"

/*
 * COUNTER(KEY, WORDS, SETTING). The module's status, the end marker and incomplete-trace have the
 * count under KEY. Messages put WORDS after it. SETTING is the -D that makes more room, or NULL.
 */
#define HEALTH_COUNTERS(COUNTER)                                                      \
	COUNTER(missed, "probe hits were missed", NULL)                               \
	COUNTER(errors, "probe hits failed", NULL)                                    \
	COUNTER(overflows, "state changes found no room in the table of connections", \
		"IBTAP_CONNECTIONS")

#define HEALTH_NUMBER(key, words, setting) HEALTH_##key,
enum {
	HEALTH_COUNTERS(HEALTH_NUMBER) HEALTH_COUNT
};
#undef HEALTH_NUMBER

#define HEALTH_ROW(key, words, setting) { #key, words, setting },
static const struct {
	const char *key, *words, *setting;
} health_counters[HEALTH_COUNT] = { HEALTH_COUNTERS(HEALTH_ROW) };
#undef HEALTH_ROW

#define for_each_counter(counter) for (size_t counter = 0; counter < HEALTH_COUNT; counter++)

#endif
