// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/lacks.h"
#include "util/cli.h"

/* Of the marker's 1000 bytes. */
#define NAMES_ROOM 128

static struct {
	bool is_unsaid[IBT_EVENT_COUNT];
	struct lack list[MAX_LACKS];
	bool is_said[MAX_LACKS];
	size_t count;
} lacks;

void lacks_add_alias(unsigned int event)
{
	/* Which functions are inlined, and so have no return, is the compiler's choice. */
	lacks.is_unsaid[event] = !ibt_events[event].is_return;
}

static bool is_member_of_absent_driver(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(ibt_members); i++) {
		if (strcmp(ibt_members[i].name, name) != 0)
			continue;
		for_each_driver(number)
			if (!strcmp(ibt_members[i].driver, driver_names[number]))
				return driver_is_optional(number) && !driver_is_running(number);
	}
	return false;
}

static void add(const struct lack *lack)
{
	for (size_t i = 0; i < lacks.count; i++)
		if (!strcmp(lacks.list[i].name, lack->name))
			return;
	if (lacks.count < MAX_LACKS)
		lacks.list[lacks.count++] = *lack;
}

void lacks_add_set(const struct module_status *status, const bool *armed)
{
	for (size_t i = 0; i < status->lack_count; i++) {
		const struct lack *lack = &status->lacks[i];

		if (lack->event < 0 || armed[lack->event])
			add(lack);
	}
}

/* Its one point names no function that it needs, since it only adds detail in newer kernels. */
static bool is_an_extra(unsigned int event)
{
	const char *needs = strchr(ibt_event_points[event], '=');

	return needs && !needs[1];
}

bool lacks_excuse(unsigned int event)
{
	bool running[DRIVER_COUNT];

	for_each_driver(number)
		running[number] =
			ibt_event_drivers[event] >> number & 1 && driver_is_running(number);
	return is_an_extra(event) || needs_absent_driver(event, running);
}

/* Asked anew each time, since a driver may be loaded during the run. */
static bool matters(const struct lack *lack)
{
	return lack->event < 0 ? !is_member_of_absent_driver(lack->name) :
				 !lacks_excuse(lack->event);
}

void lacks_warn(void)
{
	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++) {
		if (!lacks.is_unsaid[event] || lacks_excuse(event))
			continue;
		warnx("%s cannot be probed in this kernel", ibt_events[event].alias);
		lacks.is_unsaid[event] = false;
	}
	for (size_t i = 0; i < lacks.count; i++) {
		const struct lack *lack = &lacks.list[i];

		if (lacks.is_said[i] || !matters(lack))
			continue;
		if (lack->event < 0)
			warnx("this kernel has no %s, so values may be unknown and events missing",
			      lack->name);
		else
			warnx("this kernel has no %s, so events of %s may be missing", lack->name,
			      ibt_events[lack->event].alias);
		lacks.is_said[i] = true;
	}
}

void lacks_describe(json_t *marker)
{
	json_t *names = checked(json_array());
	size_t used = 0;

	for (size_t i = 0; i < lacks.count && used <= NAMES_ROOM; i++) {
		if (!matters(&lacks.list[i]))
			continue;
		used += strlen(lacks.list[i].name) + strlen("\"\",");
		json_array_append_new(names,
				      json_string(used > NAMES_ROOM ? "..." : lacks.list[i].name));
	}
	if (used)
		json_object_set(marker, "lacks", names);
	json_decref(names);
}
