/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libtracecmd trusts its input. Between guard_enter() and guard_leave(), a fault or
 * an endless loop ends the program with a message about the file, by quick_exit(1).
 */
#ifndef IBTAP_GUARD_H
#define IBTAP_GUARD_H

#include <stdbool.h>
#include <trace-cmd.h>

void guard_init(void);
void guard_enter(const char *path);
/* False if libtracecmd complained meanwhile, which is all that tells an error from the end. */
bool guard_leave(void);

enum guard_whence {
	READ_NEXT, /* of the CPU @where */
	READ_FIRST, /* likewise */
	READ_AT, /* the offset @where */
};

/* Inside a guard. A fault in a damaged page gives NULL and a complaint, so the rest can be read. */
struct tep_record *guard_read(struct tracecmd_input *handle, enum guard_whence whence,
			      unsigned long long where);

#endif
