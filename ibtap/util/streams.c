// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

#include "util/cli.h"
#include "util/process.h"
#include "util/streams.h"
#include "util/units.h"

#define TICK_US 100000
#define PATIENCE_TICKS 30

struct stream {
	int fd;
	int error;
};

static struct stream output = { STDOUT_FILENO, 0 }, messages = { STDERR_FILENO, 0 };

static struct {
	void (*disarm)(void *context);
	void *context;
} on_end;

static void wake(int number)
{
	(void)number;
}

/* O_NONBLOCK would reach all who share the descriptor, and a terminal can block after poll(). */
static ssize_t write_for_a_tick(int fd, const char *bytes, size_t size)
{
	const struct itimerval ticking = { { 0, TICK_US }, { 0, TICK_US } }, off = { 0 };
	ssize_t written;

	setitimer(ITIMER_REAL, &ticking, NULL);
	written = write(fd, bytes, size);
	if (written < 0)
		written = -errno;
	setitimer(ITIMER_REAL, &off, NULL);
	return written;
}

/* Returns whether the program should stop. */
static bool heed_end(void)
{
	void (*disarm)(void *context) = on_end.disarm;
	bool due = stop_is_pending() || time_is_up();

	if (disarm && (due || command_is_over())) {
		on_end.disarm = NULL;
		disarm(on_end.context);
	}
	return due;
}

static ssize_t write_stream(void *cookie, const char *bytes, size_t size)
{
	struct stream *stream = cookie;
	int idle_ticks = 0, callers_errno = errno;
	size_t done = 0;

	/* Results must have no hole, but a message is worth trying after one has failed. */
	if (stream == &messages && stream->error != ETIMEDOUT)
		stream->error = 0;
	while (done < size && !stream->error) {
		ssize_t written = write_for_a_tick(stream->fd, bytes + done, size - done);
		bool due = heed_end();

		if (written >= 0) {
			done += written;
			idle_ticks = 0;
		} else if (written != -EINTR) {
			stream->error = (int)-written;
		} else if (due && ++idle_ticks == PATIENCE_TICKS) {
			stream->error = ETIMEDOUT;
		}
	}
	errno = stream->error ?: callers_errno;
	return (ssize_t)done;
}

void streams_guard(void)
{
	const cookie_io_functions_t functions = { .write = write_stream };
	const struct sigaction interrupting = { .sa_handler = wake };
	sigset_t alarm;

	sigaction(SIGALRM, &interrupting, NULL);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
	stdout = checked(fopencookie(&output, "w", functions));
	stderr = checked(fopencookie(&messages, "w", functions));
	setvbuf(stderr, NULL, _IONBF, 0);
}

void streams_on_end(void (*disarm)(void *context), void *context)
{
	on_end.disarm = disarm;
	on_end.context = context;
}

void output_failed(int error)
{
	if (output.error)
		error = output.error;
	errx(EXIT_FAILURE, "cannot write the output: %s",
	     error == ETIMEDOUT ? "nobody is reading it" : strerror(error));
}
