// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "cli.h"
#include "process.h"
#include "run.h"
#include "units.h"

/* Readers poll: one that sleeps on the buffer makes every probe check whether to wake it. */
#define TURN_NS (50 * NS_PER_MS)

/* Two descriptors a CPU can exceed the usual soft limit. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur > 2 * (rlim_t)get_nprocs_conf() + 64)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

void run_prepare(struct run *run)
{
	allow_many_files();
	devices_add_related(&run->filter.devices);
	session_begin(&run->selection, run->module_dir);
	run->instance = session_add_instance(run->buffer_size);
}

void run_arm(struct run *run)
{
	session_enable(run->instance, &run->selection, &run->filter);
	session_warn();
}

static void announce(const struct run *run, const char *activity)
{
	size_t count = 0;

	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++)
		count += run->selection.source[event] != NULL;
	warnx("%s %zu %s%s", activity, count, count == 1 ? "alias" : "aliases",
	      run->command || run->duration_ns ? "" : "; Ctrl-C stops");
}

static void take_turns(const struct run *run, const struct reader *reader)
{
	u64 start = monotonic_ns(), next_check = NS_PER_S, pause = 0;
	u64 duration = run->duration_ns ?: ~0ULL;

	while (!await_stop(pause) && !command_has_ended()) {
		enum progress progress = reader->turn(reader->context);
		u64 elapsed = monotonic_ns() - start;

		if (progress == FINISHED || elapsed >= duration)
			return;
		pause = progress == BEHIND ? 0 : MIN(TURN_NS, duration - elapsed);
		if (elapsed < next_check)
			continue;
		next_check = elapsed + NS_PER_S;
		if (session_health().stopped)
			return;
		if (reader->show_counts)
			reader->show_counts(reader->context);
	}
}

void run_until_stopped(const struct run *run, const char *activity, const struct reader *reader)
{
	/* A Ctrl-C during set-up must not start COMMAND. */
	if (!stop_is_pending()) {
		instance_pause(run->instance, false);
		if (run->companion)
			instance_pause(run->companion, false);
		announce(run, activity);
		if (run->command)
			command_start(run->command);
		atexit(command_stop);
		take_turns(run, reader);
	}
	/* Pausing ends all events at one instant; disarming takes a while. */
	if (run->companion)
		instance_pause(run->companion, true);
	instance_pause(run->instance, true);
	instance_write(run->instance, "events/enable", "0");
}

int run_finish(u64 kept, u64 lost, const struct health *health)
{
	session_warn();
	session_end();
	command_stop();
	if (!kept && !health->attached)
		warnx("no probe is attached, so the empty result says nothing about the fabric");
	warnx("%llu events kept, %llu lost, %llu probe hits missed", kept, lost, health->missed);
	return health->stopped || health->blind ? EXIT_FAILURE : EXIT_SUCCESS;
}
