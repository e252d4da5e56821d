/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libtracecmd trusts its input. Between guard_enter() and guard_leave(), a fault or
 * an endless loop ends the program with a message about the file, by quick_exit(1).
 */
#ifndef IBTAP_GUARD_H
#define IBTAP_GUARD_H

#include <stdbool.h>

void guard_init(void);
void guard_enter(const char *path);
/* False if libtracecmd complained meanwhile, which is all that tells an error from the end. */
bool guard_leave(void);

#endif
