/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Standard output and standard error, such that a reader who stalls cannot hold a run. */
#ifndef IBTAP_STREAMS_H
#define IBTAP_STREAMS_H

#include "base.h"

/*
 * From here on a write waits for its reader only until a few seconds after a signal or the
 * time limit has asked to stop. Then it fails with ETIMEDOUT, as do all after it.
 */
void streams_guard(void);
/* @disarm is called, from within a write, if the run ends meanwhile. NULL for nothing. */
void streams_on_end(void (*disarm)(void *context), void *context);
/* Ends the program because standard output has failed, with @error if none is on record. */
void output_failed(int error) __attribute__((noreturn));

#endif
