/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one output of an export. It is written under another name, which is removed
 * however the program ends, and gets its own only when whole. Failures end the program.
 */
#ifndef IBTAP_STAGING_H
#define IBTAP_STAGING_H

#include <stdbool.h>
#include <stdio.h>

/* The output is a file, or with @members (NULL-terminated) a directory of those files. */
void staging_begin(const char *path, const char *const *members, bool force);
/* @member is an index into the members; 0 for a file. */
FILE *staging_open(size_t member);
/* Writes out what @file has buffered; it stays open. */
void staging_flush(FILE *file);
void staging_close(FILE *file);
void staging_commit(void);

#endif
