/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of ibtap stat, as text and as JSON. */
#ifndef IBTAP_STAT_OUTPUT_H
#define IBTAP_STAT_OUTPUT_H

#include "stat/stat.h"

struct stat_view {
	u32 stages;
	u64 min_count;
	bool json;
	bool histogram;
	bool refs;
};

/* @elapsed_ns is the time since counting began. */
void print_counters(const struct stat_view *view, const struct counters *counters, u64 elapsed_ns);

#endif
