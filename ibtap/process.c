// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "process.h"
#include "sysfile.h"
#include "units.h"

#define GRACE_NS (5 * NS_PER_S)

static sigset_t awaited, original_mask;
static const char *command_name;
static pid_t command_pid;

void defer_signals(void)
{
	struct sigaction hangup;
	sigset_t blocked;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGINT);
	sigaddset(&awaited, SIGQUIT);
	sigaddset(&awaited, SIGTERM);
	sigaddset(&awaited, SIGUSR1);
	/* Not under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&awaited, SIGHUP);
	/* The write that raises one of these fails, which says enough. */
	blocked = awaited;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &original_mask);
}

bool await_stop(u64 ns)
{
	const struct timespec timeout = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
	int number = sigtimedwait(&awaited, NULL, &timeout);

	return number > 0 && number != SIGCHLD;
}

bool stop_is_pending(void)
{
	/* SIGCHLD may be first in line. */
	for (int i = 0; i < 2; i++)
		if (await_stop(0))
			return true;
	return false;
}

u64 monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* Returns 0, and says why, if the program cannot be run. */
static pid_t spawn(char *const *argv, int output, int errors, short flags)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t pid;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &original_mask);
	posix_spawnattr_setflags(&attributes, (short)(flags | POSIX_SPAWN_SETSIGMASK));
	error = posix_spawnp(&pid, argv[0], &actions, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		warnx("cannot run %s: %s", argv[0], strerror(error));
	return error ? 0 : pid;
}

static void report_failure(const char *name, int status)
{
	if (WIFSIGNALED(status))
		warnx("%s was ended by signal %d (%s)", name, WTERMSIG(status),
		      strsignal(WTERMSIG(status)));
	else if (status)
		warnx("%s exited with status %d", name, WEXITSTATUS(status));
}

/* Returns the wait status, or -1. */
static int run_to_end(const char *const *argv, bool errors_too, short flags, char **output)
{
	int fd = memfd_create("output", MFD_CLOEXEC), status = -1;
	pid_t pid = 0;
	off_t size;

	if (fd < 0)
		warn("cannot run %s", argv[0]);
	else
		pid = spawn((char *const *)argv, fd, errors_too ? fd : STDERR_FILENO, flags);
	if (pid)
		waitpid(pid, &status, 0);
	size = pid ? lseek(fd, 0, SEEK_END) : 0;
	*output = checked(calloc(size + 1, 1));
	if (size && pread(fd, *output, size, 0) != size)
		status = -1;
	if (fd >= 0)
		close(fd);
	return status;
}

bool run_tool(const char *const *argv)
{
	char *output;
	int status = run_to_end(argv, true, POSIX_SPAWN_SETSID, &output);

	if (status > 0) {
		fputs(output, stderr);
		report_failure(argv[0], status);
	}
	free(output);
	return !status;
}

bool run_in_view(const char *const *argv)
{
	char *output;
	int status = run_to_end(argv, false, 0, &output);

	free(output);
	return !status;
}

bool run_for_output(const char *const *argv, char **output)
{
	return !run_to_end(argv, true, 0, output);
}

bool program_exists(const char *name)
{
	char *dirs = checked(strdup(getenv("PATH") ?: "/bin:/usr/bin")), *rest = dirs;
	bool found = false;

	while (rest && !found)
		found = !access(PATH("%s/%s", strsep(&rest, ":"), name), X_OK);
	free(dirs);
	return found;
}

void command_start(char *const *argv)
{
	command_pid = spawn(argv, STDERR_FILENO, STDERR_FILENO, 0);
	if (!command_pid)
		exit(EXIT_FAILURE);
	command_name = argv[0];
}

bool command_has_ended(void)
{
	int status;

	if (command_pid && waitpid(command_pid, &status, WNOHANG) == command_pid) {
		command_pid = 0;
		report_failure(command_name, status);
	}
	return command_name && !command_pid;
}

void command_stop(void)
{
	u64 deadline = monotonic_ns() + GRACE_NS;

	if (!command_pid || command_has_ended())
		return;
	kill(command_pid, SIGTERM);
	while (!waitpid(command_pid, NULL, WNOHANG)) {
		if (monotonic_ns() > deadline || await_stop(100 * NS_PER_MS)) {
			warnx("%s (process %d) is still running after SIGTERM", command_name,
			      command_pid);
			break;
		}
	}
	command_pid = 0;
}
