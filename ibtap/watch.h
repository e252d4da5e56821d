/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Judges the set faults as it happens, in an instance of its own: reading would empty the ring. */
#ifndef IBTAP_WATCH_H
#define IBTAP_WATCH_H

#include "run.h"

struct watch;

/* Before run_prepare(): the ring gets the whole set too, for explain. */
void watch_select(struct run *run);
/* After run_arm(). */
struct watch *watch_open(struct run *run);
/* FINISHED at the first harmful fault. */
enum progress watch_turn(struct watch *watch);
/* Once the run has stopped. Says which fault there was, if any. */
void watch_close(struct watch *watch);

#endif
