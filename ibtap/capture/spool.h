/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps each CPU's pages on disk, in FILE.parts, until they are joined into FILE. */
#ifndef IBTAP_SPOOL_H
#define IBTAP_SPOOL_H

#include "capture/history.h"
#include "capture/instance.h"

/* A process has one spool. What is left of it is removed at exit, unless joining failed. */

/* Ends the program if @output cannot be written, or exists and is not to be replaced. */
void spool_check(const char *output, bool replace);
void spool_open(const struct instance *instance, const char *output, bool replace);
/* Holds room for joining a header and @pages bytes yet to come, or ends the program. */
void spool_reserve(u64 header, u64 pages);
/* Moves some full pages of each CPU. Returns whether more may be waiting. */
bool spool_move(void);
/* Moves everything, as far as there is room. The instance is paused. */
void spool_drain(void);
/* Moves what a ring holds now, while it goes on filling. */
void spool_snapshot(void);
/* Moves the page that holds a marker, for which there is always room. */
void spool_marker(void);
/* 0, or the errno that keeps it from taking more pages. */
int spool_error(void);
/* Writes the output, given a descriptor of its header. The @history may be NULL. */
void spool_join(int header, struct history *history);

#endif
