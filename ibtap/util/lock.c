// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/cli.h"
#include "util/lock.h"
#include "util/process.h"
#include "util/sysfile.h"
#include "util/units.h"

#define POLL_US 20000
#define QUIET_NS NS_PER_S
#define LEAVING_NS (30 * NS_PER_S)

static bool gave_up;

static bool try_lock(int fd)
{
	if (!flock(fd, LOCK_EX | LOCK_NB))
		return true;
	if (errno == EWOULDBLOCK)
		return false;
	warn("cannot lock tracefs's instances");
	return true;
}

/* 0 if it is unknown, as in another PID namespace. */
static int holder_of(int fd)
{
	FILE *locks = fopen("/proc/locks", "re");
	char line[256], wanted[64], file[64];
	int pid, holder = 0;
	struct stat status;

	if (!locks)
		return 0;
	fstat(fd, &status);
	snprintf(wanted, sizeof(wanted), "%02x:%02x:%llu", major(status.st_dev),
		 minor(status.st_dev), (u64)status.st_ino);
	while (!holder && fgets(line, sizeof(line), locks))
		if (sscanf(line, "%*s FLOCK %*s %*s %d %63s", &pid, file) == 2 &&
		    !strcmp(file, wanted))
			holder = pid;
	fclose(locks);
	return holder;
}

static bool is_stopped(int pid)
{
	char status[512];

	read_text(PATH("/proc/%d/status", pid), status, sizeof(status));
	return strstr(status, "\nState:\tT");
}

static void say_who(int fd)
{
	int pid = holder_of(fd);

	if (!pid)
		warnx("waiting for another run, which is loading or unloading probes");
	else if (is_stopped(pid))
		warnx("waiting for another run, process %d, which is stopped; 'kill -CONT %d' continues it",
		      pid, pid);
	else
		warnx("waiting for another run, process %d, which is loading or unloading probes",
		      pid);
}

static bool await_lock(int fd, bool leaving)
{
	u64 start = monotonic_ns();
	bool said = false;

	while (!try_lock(fd)) {
		u64 waited = monotonic_ns() - start;
		bool asked = stop_is_pending();

		if (gave_up)
			return false;
		usleep(POLL_US);
		if (waited < QUIET_NS)
			continue;
		if (!said)
			say_who(fd);
		said = true;
		/* The signal that has ended the run does not ask to skip the tidying. */
		gave_up = leaving ? stop_is_urgent() || waited > LEAVING_NS ||
					    is_stopped(holder_of(fd)) :
				    asked;
	}
	return true;
}

void lock_to_start(int fd)
{
	if (!await_lock(fd, false))
		errx(EXIT_FAILURE, "stopped by a signal while waiting; nothing was traced");
}

bool lock_to_leave(int fd)
{
	stop_begins();
	return await_lock(fd, true);
}

void unlock(int fd)
{
	flock(fd, LOCK_UN);
}
