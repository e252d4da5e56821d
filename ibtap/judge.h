/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns events into findings, in bounded memory: for explain, and for the flight recorder. */
#ifndef IBTAP_JUDGE_H
#define IBTAP_JUDGE_H

#include "finding.h"

struct judge;

struct judge *judge_new(void);
/* Events come in the order of time. Their files must outlast the judge. */
void judge_event(struct judge *judge, const struct input_event *event);
/* Takes @finding, and returns the one that it has become a part of. That lasts. */
struct finding *judge_report(struct judge *judge, struct finding *finding);
/* The earliest finding that is harmful whatever may follow @now_ns, or NULL. */
const struct finding *judge_harm(const struct judge *judge, u64 now_ns);
/* After the last event. The worst come first. */
struct finding *const *judge_findings(struct judge *judge, size_t *count);
void judge_free(struct judge *judge);

#endif
