// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "util/cli.h"
#include "util/process.h"
#include "util/sysfile.h"
#include "util/user.h"

/* In /proc/PID/limits, which has a line for each resource, in the order of their numbers. */
#define FIRST_LIMIT "Max cpu time"
#define SOFT_COLUMN 26

static void add_variable(struct user *user, const char *name, const char *value)
{
	char **end;

	user->environment =
		checked(reallocarray(user->environment, user->variable_count + 2, sizeof(char *)));
	end = user->environment + user->variable_count++;
	end[1] = NULL;
	if (asprintf(end, "%s%s", name, value) < 0)
		errx(EXIT_FAILURE, "out of memory");
}

static rlim_t next_limit(const char **text)
{
	const char *word = *text + strspn(*text, " ");

	*text = word + strcspn(word, " \n");
	return *word == 'u' ? RLIM_INFINITY : strtoull(word, NULL, 10);
}

static bool parse_limits(struct rlimit *limits, const char *text)
{
	const char *line = strstr(text, FIRST_LIMIT);

	for (int resource = 0; resource < RLIMIT_NLIMITS; resource++) {
		if (!line || strcspn(line, "\n") <= SOFT_COLUMN)
			return false;
		line += SOFT_COLUMN;
		limits[resource].rlim_cur = next_limit(&line);
		limits[resource].rlim_max = next_limit(&line);
		line = strchr(line, '\n');
		line += line != NULL;
	}
	return true;
}

static bool read_limits(struct rlimit *limits, pid_t pid)
{
	char text[4096];

	read_text(PATH("/proc/%d/limits", pid), text, sizeof(text));
	return parse_limits(limits, text);
}

static bool status_has(pid_t pid, const char *line)
{
	char text[4096];

	read_text(PATH("/proc/%d/status", pid), text, sizeof(text));
	return strstr(text, line);
}

static bool is_called(pid_t pid, const char *name)
{
	char comm[32];

	read_text(PATH("/proc/%d/comm", pid), comm, sizeof(comm));
	return !strcmp(comm, name);
}

/* 0 if there is none. */
static pid_t parent_of(pid_t pid)
{
	char text[4096];

	read_text(PATH("/proc/%d/status", pid), text, sizeof(text));
	return (pid_t)number_after(text, "PPid:");
}

static pid_t nearest_sudo(void)
{
	pid_t pid = getppid();

	while (pid && !is_called(pid, "sudo"))
		pid = parent_of(pid);
	return pid;
}

/* sudo has given itself root's limits, so the caller's are those of the process that ran it. */
static bool take_callers_limits(struct user *user, pid_t sudo)
{
	pid_t pid = sudo;

	while (pid && is_called(pid, "sudo"))
		pid = parent_of(pid);
	return pid && status_has(pid, PATH("\nUid:\t%u\t%u\t", user->uid, user->uid)) &&
	       read_limits(user->limits, pid);
}

/* What sudo was started with is still there, though it passes little of it on. */
static bool take_callers_environment(struct user *user, pid_t sudo)
{
	FILE *file = sudo ? fopen(PATH("/proc/%d/environ", sudo), "re") : NULL;
	char *entry = NULL;
	size_t size;

	if (!file)
		return false;
	while (getdelim(&entry, &size, 0, file) > 0)
		if (strchr(entry, '='))
			add_variable(user, entry, "");
	free(entry);
	fclose(file);
	return user->variable_count;
}

static const char *limit_text(char *text, rlim_t limit)
{
	return limit == RLIM_INFINITY ? "unlimited" : format_path(text, "%llu", (u64)limit);
}

/*
 * PAM applies limits.conf. What that leaves unset is inherited, and root may have raised its own
 * limit on locked memory: so start from the kernel's, which its own threads have.
 */
static void take_login_limits(struct user *user)
{
	char soft[PATH_MAX], hard[PATH_MAX], *output;
	const struct rlimit *memlock = &user->limits[RLIMIT_MEMLOCK];

	if (!read_limits(user->limits, is_called(2, "kthreadd") ? 2 : 1))
		errx(EXIT_FAILURE, "cannot read the default limits in /proc");
	if (!run_for_output((const char *const[]){ "prlimit",
						   PATH("--memlock=%s:%s",
							limit_text(soft, memlock->rlim_cur),
							limit_text(hard, memlock->rlim_max)),
						   "runuser", "-u", user->name, "--", "cat",
						   "/proc/self/limits", NULL },
			    &output) ||
	    !parse_limits(user->limits, output)) {
		fputs(output, stderr);
		errx(EXIT_FAILURE, "runuser cannot tell the limits of %s", SHOWN(user->name));
	}
	free(output);
}

static void make_login_environment(struct user *user, const char *home, const char *shell)
{
	add_variable(user, "HOME=", home);
	add_variable(user, "SHELL=", *shell ? shell : "/bin/sh");
	add_variable(user, "USER=", user->name);
	add_variable(user, "LOGNAME=", user->name);
	for (char **entry = environ; *entry; entry++)
		if (!fnmatch("@(PATH|TERM|TZ|LANG|LC_+([A-Z]))=*", *entry, FNM_EXTMATCH))
			add_variable(user, *entry, "");
}

static void take_groups(struct user *user)
{
	do
		user->groups =
			checked(reallocarray(user->groups, ++user->group_count, sizeof(gid_t)));
	while (getgrouplist(user->name, user->gid, user->groups, &user->group_count) < 0);
}

static bool parse_id(const char *text, unsigned int *id)
{
	size_t digits = text ? strspn(text, "0123456789") : 0;
	u64 number = digits && digits <= 10 && !text[digits] ? strtoull(text, NULL, 10) : ~0ULL;

	if (number < UINT_MAX)
		*id = number;
	return number < UINT_MAX;
}

static const struct passwd *account_of(const char *name)
{
	const struct passwd *account = getpwnam(name);
	uid_t uid;

	return !account && parse_id(name, &uid) ? getpwuid(uid) : account;
}

/* Several names may share a number. */
static const struct passwd *callers_account(uid_t uid)
{
	const struct passwd *account = getpwnam(getenv("SUDO_USER") ?: "");

	return account && account->pw_uid == uid ? account : getpwuid(uid);
}

struct user *user_find(const char *name)
{
	const struct passwd *account;
	char home[PATH_MAX], shell[PATH_MAX];
	struct user *user;
	uid_t caller = 0;
	pid_t sudo = 0;

	if (!parse_id(getenv("SUDO_UID"), &caller) && !name)
		return NULL;
	account = name ? account_of(name) : callers_account(caller);
	if (!account && name)
		usage_error("--user takes a user's name or number; there is no '%s'", SHOWN(name));
	if (!account)
		errx(EXIT_FAILURE, "sudo's caller, %u, has no account; name one with --user",
		     caller);
	/* Without root the run is refused anyway. */
	if (geteuid() || !account->pw_uid)
		return NULL;

	user = checked(calloc(1, sizeof(*user)));
	user->name = checked(strdup(account->pw_name));
	user->uid = account->pw_uid;
	user->gid = account->pw_gid;
	format_path(home, "%s", account->pw_dir);
	format_path(shell, "%s", account->pw_shell);
	user->is_caller = user->uid == caller;
	if (user->is_caller) {
		sudo = nearest_sudo();
		parse_id(getenv("SUDO_GID"), &user->gid);
	}
	take_groups(user);
	if (!take_callers_limits(user, sudo))
		take_login_limits(user);
	if (!take_callers_environment(user, sudo))
		make_login_environment(user, home, shell);
	return user;
}

void user_free(struct user *user)
{
	if (!user)
		return;
	for (size_t i = 0; i < user->variable_count; i++)
		free(user->environment[i]);
	free(user->environment);
	free(user->groups);
	free(user->name);
	free(user);
}

const char *user_getenv(const struct user *user, const char *name)
{
	size_t length = strlen(name);

	for (char **entry = user ? user->environment : environ; *entry; entry++)
		if (!strncmp(*entry, name, length) && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}
