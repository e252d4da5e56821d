// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <tracefs.h>
#include <unistd.h>

#include "checks.h"
#include "cli.h"
#include "module.h"
#include "process.h"
#include "session.h"
#include "sysfile.h"

#define MAX_INSTANCES 2

static struct {
	int lock;
	struct {
		bool held;
		int hold;
		bool armed[IBT_EVENT_COUNT];
		struct module_status at_start;
	} modules[SET_COUNT];
	struct instance instances[MAX_INSTANCES];
	size_t instance_count;
	struct driver drivers[DRIVER_COUNT]; /* at the start */
	char failure[128]; /* why the probes can no longer be trusted */
} session = { .lock = -1 };

static void check_host(const struct selection *selection, const char *module_dir)
{
	bool to_load[SET_COUNT], loading = false, about_ipoib = false;

	for_each_set(set) {
		bool used = selection_uses(selection, set);

		to_load[set - sets] = used && !module_status(set).running;
		loading |= to_load[set - sets];
		about_ipoib |= used && set != &sets[SET_ipoib_cm] && set_probes(set, DRIVER_IPOIB);
	}
	check_tracing();
	if (loading && !checkup_problems()) {
		check_loading();
		check_modules(to_load, module_dir);
	}
	if (checkup_problems())
		exit(EXIT_FAILURE);
	if (about_ipoib)
		check_offload();
}

/* On tracefs itself, which is the same in every container. */
static void lock(int operation)
{
	if (flock(session.lock, operation))
		warn("cannot lock tracefs's instances");
}

void session_begin_set(const struct set *set, const char *module_dir)
{
	session_begin(&(const struct selection){ .source = { set } }, module_dir);
}

void session_begin(const struct selection *selection, const char *module_dir)
{
	check_host(selection, module_dir);
	for_each_driver(number)
		session.drivers[number] = driver_in(running_release(), number);
	if (!tracefs_tracing_dir())
		err(EXIT_FAILURE, "cannot mount tracefs at /sys/kernel/tracing");
	defer_signals();
	session.lock = open(PATH("%s/instances", tracefs_tracing_dir()), O_RDONLY | O_CLOEXEC);
	if (session.lock < 0)
		err(EXIT_FAILURE, "cannot open tracefs's instances");
	atexit(session_end);

	lock(LOCK_EX);
	remove_abandoned_instances();
	for_each_set(set) {
		if (!selection_uses(selection, set)) {
			module_unload_if_unused(set);
			continue;
		}
		session.modules[set - sets].hold = module_acquire(set, module_dir);
		session.modules[set - sets].held = true;
		session.modules[set - sets].at_start = module_status(set);
	}
	lock(LOCK_UN);
}

struct instance *session_add_instance(u64 size)
{
	struct instance *instance = &session.instances[session.instance_count];

	if (session.instance_count == MAX_INSTANCES)
		errx(EXIT_FAILURE, "too many tracing instances");
	session.instance_count++;
	lock(LOCK_EX);
	instance_create(instance, size);
	lock(LOCK_UN);
	return instance;
}

static void pass_filter(const struct set *set, const struct filter *filter)
{
	char options[IBT_MAX_DEVICES * (DEVICE_NAME_SIZE + 8) + 32];
	struct ibt_text text = ibt_text_in(options, sizeof(options));

	ibt_put(&text, "payload=");
	ibt_put_decimal(&text, filter->payload, 0);
	for (size_t i = 0; i < filter->devices.count; i++) {
		ibt_put(&text, " dev=");
		ibt_put(&text, filter->devices.names[i]);
	}
	if (filter->keys && (!strcmp(set->name, "mad") || !strcmp(set->name, "faults")))
		ibt_put(&text, " keys=1");
	module_set_options(set, ibt_text_finish(&text));
}

static size_t enable_set(const struct instance *instance, struct selection *selection,
			 const struct set *set)
{
	size_t enabled = 0;

	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++) {
		if (selection->source[event] != set)
			continue;
		if (write_text(PATH("%s/events/%s/%s/enable", instance->dir, set->module,
				    event_name(event)),
			       "1")) {
			session.modules[set - sets].armed[event] = true;
			enabled++;
			continue;
		}
		if (errno != ENOENT)
			err(EXIT_FAILURE, "cannot arm %s", ibt_events[event].alias);
		/* Which functions are inlined, and so have no return, is the compiler's choice. */
		if (!ibt_events[event].is_return)
			warnx("%s cannot be probed in this kernel", ibt_events[event].alias);
		selection->source[event] = NULL;
	}
	return enabled;
}

void session_enable(const struct instance *instance, struct selection *selection,
		    const struct filter *filter)
{
	size_t enabled = 0;

	lock(LOCK_EX);
	for_each_set(set) {
		if (!selection_uses(selection, set))
			continue;
		if (!path_exists(PATH("%s/events/%s", instance->dir, set->module)))
			errx(EXIT_FAILURE,
			     "the kernel has made no trace events for %s; see its log",
			     set->module);
		pass_filter(set, filter);
		enabled += enable_set(instance, selection, set);
		module_set_options(set, "");
	}
	lock(LOCK_UN);
	if (!enabled)
		errx(EXIT_FAILURE, "none of the chosen aliases can be probed in this kernel");
}

/* A kprobe's count starts again when its driver is reloaded. */
static u64 rise(u64 before, u64 after)
{
	return after < before ? after : after - before;
}

static void add_health(struct health *health, const struct set *set)
{
	const struct module_status *start = &session.modules[set - sets].at_start;
	struct module_status now = module_status(set);

	health->missed += rise(start->missed_otherwise, now.missed_otherwise);
	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++)
		if (session.modules[set - sets].armed[event])
			health->missed += rise(start->missed_by[event], now.missed_by[event]);
	health->errors += rise(start->errors, now.errors);
	health->overflows += rise(start->overflows, now.overflows);
	health->attached += now.attached;
	health->unattached += now.points - now.attached;
	health->stopped |= !now.running;
}

static const char *absent_driver(const struct set *set)
{
	/* Backwards, to name a driver rather than what that would bring in. */
	for (int number = DRIVER_COUNT - 1; number >= 0; number--)
		if (set_probes(set, number) && session.drivers[number].state != DRIVER_BUILT_IN &&
		    !path_exists(PATH("/sys/module/%s", driver_names[number])))
			return driver_names[number];
	return NULL;
}

/* SystemTap compares build IDs only when it starts, and would misread another build. */
static const char *foreign_driver(const struct set *set)
{
	for_each_driver(number) {
		struct build_id now = loaded_build_id(number);

		if (set_probes(set, number) && now.size &&
		    !build_id_equals(&now, &session.drivers[number].id))
			return driver_names[number];
	}
	return NULL;
}

static void look_for_failure(void)
{
	const char *off = kprobe_switch_that_is_off();

	if (off)
		snprintf(session.failure, sizeof(session.failure), "%s was set to 0", off);
	for_each_set(set) {
		const char *driver = session.modules[set - sets].held ? foreign_driver(set) : NULL;

		if (driver)
			snprintf(session.failure, sizeof(session.failure),
				 "a build of %s was loaded that is not the installed one", driver);
	}
}

struct health session_health(void)
{
	struct health health = { 0 };
	bool accounted_for = true;

	for_each_set(set) {
		u64 before = health.unattached;

		if (session.modules[set - sets].held)
			add_health(&health, set);
		if (health.unattached > before && !absent_driver(set))
			accounted_for = false;
	}
	look_for_failure();
	health.stopped |= *session.failure;
	health.driver_absent = health.unattached && accounted_for;
	return health;
}

static void warn_of_set(const struct set *set)
{
	struct health health = { 0 };
	const char *driver;

	add_health(&health, set);
	driver = health.unattached ? absent_driver(set) : NULL;
	if (health.stopped)
		warnx("%s: its probes have stopped, so events are missing", set->name);
	else if (driver)
		warnx("%s: %llu probe points are not attached: %s is not loaded, and is probed only while it is",
		      set->name, health.unattached, driver);
	else if (health.unattached)
		warnx("%s: %llu probe points are not attached, so events are missing; see 'ibtap doctor'",
		      set->name, health.unattached);
	if (health.errors)
		warnx("%s: %llu probe hits ended in an error", set->name, health.errors);
	if (health.overflows)
		warnx("%s: the table of connections was full %llu times, so state changes are missing; "
		      "'ibtap build -D IBTAP_CONNECTIONS=N' makes a larger one",
		      set->name, health.overflows);
}

void session_warn(void)
{
	if (*session.failure)
		warnx("the run ends early, and its last second cannot be trusted: %s",
		      session.failure);
	for_each_set(set)
		if (session.modules[set - sets].held)
			warn_of_set(set);
}

void session_end(void)
{
	if (session.lock < 0)
		return;
	lock(LOCK_EX);
	while (session.instance_count)
		instance_destroy(&session.instances[--session.instance_count]);
	for_each_set(set) {
		if (session.modules[set - sets].held)
			close(session.modules[set - sets].hold);
		session.modules[set - sets].held = false;
		module_unload_if_unused(set);
	}
	close(session.lock);
	session.lock = -1;
}
