/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Filters findings. The judge still sees every event. */
#ifndef IBTAP_FINDING_FILTER_H
#define IBTAP_FINDING_FILTER_H

#include "explain/judge.h"
#include "read/filter.h"

/* Before the first event: keeps the repeats that match apart from those that do not. */
void judge_set_filter(struct judge *judge, const struct trace_filter *filter);
/*
 * After the last event: takes what does not match out of judge_findings(), and names those kinds
 * on standard error. A finding about a whole file stays. Returns how many were taken out.
 */
size_t judge_apply_filter(struct judge *judge, const struct trace_filter *filter);

#endif
