// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "util/cli.h"
#include "util/process.h"
#include "util/units.h"
#include "util/wall_clock.h"

/* NTP's slewing moves both clocks alike, so only the error of measuring is below this. */
#define SMALLEST_STEP_NS ((s64)NS_PER_MS)
#define MEASUREMENTS 5

static struct {
	pthread_mutex_t mutex;
	int timer;
	s64 offset_ns;
	s64 unsaid_ns;
	struct clock_steps steps;
} wall = { .mutex = PTHREAD_MUTEX_INITIALIZER };

/* The measurement that was interrupted least. */
s64 wall_clock_offset_ns(void)
{
	u64 shortest = ~0ULL, offset = 0;

	for (int i = 0; i < MEASUREMENTS; i++) {
		u64 before = monotonic_ns(), took;
		struct timespec now;

		clock_gettime(CLOCK_REALTIME, &now);
		took = monotonic_ns() - before;
		if (took >= shortest)
			continue;
		shortest = took;
		offset = now.tv_sec * NS_PER_S + now.tv_nsec - before - took / 2;
	}
	return (s64)offset;
}

static void merge_smallest(struct clock_steps *steps)
{
	struct clock_step *list = steps->list;
	size_t smallest = 0;

	for (size_t i = 1; i < steps->count; i++)
		if (llabs(list[i].by_ns) < llabs(list[smallest].by_ns))
			smallest = i;
	list[smallest ? smallest - 1 : 1].by_ns += list[smallest].by_ns;
	memmove(&list[smallest], &list[smallest + 1], (--steps->count - smallest) * sizeof(*list));
}

/* With the mutex held. */
static void look_for_step(void)
{
	u64 now_ns = monotonic_ns();
	s64 by_ns = wall_clock_offset_ns() - wall.offset_ns;

	if (llabs(by_ns) < SMALLEST_STEP_NS)
		return;
	wall.offset_ns += by_ns;
	wall.unsaid_ns += by_ns;
	wall.steps.list[wall.steps.count++] = (struct clock_step){ now_ns, by_ns };
	if (wall.steps.count > MAX_CLOCK_STEPS)
		merge_smallest(&wall.steps);
}

/* A thread, since the events until a step is noticed get the time from before it. */
static void *await_steps(void *unused)
{
	u64 expirations;

	while (read(wall.timer, &expirations, sizeof(expirations)) >= 0 || errno == ECANCELED ||
	       errno == EINTR)
		wall_clock_steps();
	return unused;
}

void wall_clock_watch(void)
{
	const struct itimerspec never = { .it_value.tv_sec = LONG_MAX };
	sigset_t all, before;
	pthread_t thread;

	wall.timer = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC);
	if (wall.timer < 0 ||
	    timerfd_settime(wall.timer, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL))
		err(EXIT_FAILURE, "cannot watch the wall clock");
	wall.offset_ns = wall_clock_offset_ns();
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(&thread, NULL, await_steps, NULL);
	if (errno)
		err(EXIT_FAILURE, "cannot watch the wall clock");
	pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

s64 wall_clock_now(struct clock_steps *steps)
{
	s64 offset_ns;

	pthread_mutex_lock(&wall.mutex);
	look_for_step();
	*steps = wall.steps;
	offset_ns = wall.offset_ns;
	pthread_mutex_unlock(&wall.mutex);
	return offset_ns;
}

struct clock_steps wall_clock_steps(void)
{
	struct clock_steps steps;

	wall_clock_now(&steps);
	return steps;
}

void wall_clock_warn(void)
{
	s64 by_ns;

	pthread_mutex_lock(&wall.mutex);
	look_for_step();
	by_ns = wall.unsaid_ns;
	wall.unsaid_ns = 0;
	pthread_mutex_unlock(&wall.mutex);
	if (by_ns)
		warnx("the wall clock was stepped by %+.3f s; events are timed by the boot clock, which was not",
		      (double)by_ns / NS_PER_S);
}
