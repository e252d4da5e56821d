/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whom a COMMAND runs as. Root is exempt from some faults, such as the limit on locked memory. */
#ifndef IBTAP_USER_H
#define IBTAP_USER_H

#include <sys/resource.h>
#include <sys/types.h>

#include "base.h"

struct user {
	char *name;
	bool is_caller; /* of sudo */
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	int group_count;
	struct rlimit limits[RLIMIT_NLIMITS];
	char **environment;
	size_t variable_count;
};

/*
 * The user with this name or number; for NULL, the one who called sudo. Returns NULL if COMMAND is
 * to run as this process does. Ends the program if there is no such user.
 */
struct user *user_find(const char *name);
void user_free(struct user *user);
/* @user may be NULL. */
const char *user_getenv(const struct user *user, const char *name);

#endif
