/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has "trace-cmd restore" write a trace.dat, since libtracecmd offers no writer. */
#ifndef IBTAP_RESTORE_H
#define IBTAP_RESTORE_H

#include "util/sets.h"

/* A descriptor of a header that describes the selected events; -1, and a message, on failure. */
int restore_header(const struct selection *selection);
/* Joins @header and the files cpu0, cpu1... of @dir. */
bool restore_file(const char *output, int header, const char *dir, int cpus);

#endif
