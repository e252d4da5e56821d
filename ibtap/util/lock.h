/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Waiting for the lock that runs take while they load, arm or unload probes. */
#ifndef IBTAP_LOCK_H
#define IBTAP_LOCK_H

#include "base.h"

/* Says for whom it waits. A signal ends the wait, and the program. */
void lock_to_start(int fd);
/* Does not wait for a stopped process, or for long. Returns whether it has the lock. */
bool lock_to_leave(int fd);
void unlock(int fd);

#endif
