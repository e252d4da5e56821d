/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The flight recorder's judge. It takes the set faults from an instance of its own and keeps
 * those events itself, so that no other set can push them out of the ring.
 */
#ifndef IBTAP_WATCH_H
#define IBTAP_WATCH_H

#include "capture/history.h"
#include "capture/run.h"

struct watch;

struct watch *watch_new(void);
/* A value of --kind: names with commas between them. A wrong one is a usage error. */
void watch_add_kinds(struct watch *watch, const char *list);
/* Before run_prepare(), once the run has its ring's size. Adds the whole set faults. */
void watch_select(struct watch *watch, struct run *run);
/* In place of run_arm(). */
void watch_arm(struct watch *watch, struct run *run);
/* The most bytes that its events take in a file. */
u64 watch_room(const struct watch *watch);
/* FINISHED once the first harmful fault has its outcome, or has had its time. */
enum progress watch_turn(struct watch *watch);
/* When that fault began, or 0 if there has been none. */
u64 watch_fault_ns(const struct watch *watch);
/* Once the run has stopped. Says which fault there was, if any. */
void watch_conclude(struct watch *watch);
struct history *watch_history(const struct watch *watch);
/* Events that were neither judged nor kept. */
u64 watch_lost(const struct watch *watch);
void watch_free(struct watch *watch);

#endif
