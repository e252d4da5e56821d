// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/checks.h"
#include "host/module.h"
#include "host/optimisation.h"
#include "util/cli.h"
#include "util/process.h"
#include "util/sysfile.h"

#define SYSFS(set, file) PATH("/sys/module/%s/" file, (set)->module)
/* Exists while the loaded module is ibtap's to unload, and not somebody's own. */
#define OWNERSHIP(set) PATH(STATE_DIR "/%s", (set)->module)

#define START_POLLS 6000
#define START_POLL_US 10000

static void read_driver(struct module_status *status, char *line)
{
	const char *name = strsep(&line, " ");

	for_each_driver(number) {
		struct probed_driver *driver = &status->drivers[number];

		if (!line || strcmp(name, driver_names[number]) != 0)
			continue;
		driver->points = strtoull(line, &line, 10);
		driver->attached = strtoull(line, &line, 10);
		snprintf(driver->build_id, sizeof(driver->build_id), "%s",
			 line + strspn(line, " "));
	}
}

/* "ALIAS FUNCTION", or "- MEMBER". */
static void read_lack(struct module_status *status, char *line)
{
	const char *alias = strsep(&line, " ");
	struct lack *lack = &status->lacks[status->lack_count];

	if (!line || status->lack_count == MAX_LACKS)
		return;
	status->lack_count++;
	snprintf(lack->name, sizeof(lack->name), "%s", line);
	lack->event = -1;
	for (int event = 0; event < IBT_EVENT_COUNT; event++)
		if (!strcmp(alias, ibt_events[event].alias))
			lack->event = event;
}

static void read_details(struct module_status *status, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *key = strsep(&line, " ");

		if (line && !strcmp(key, "driver"))
			read_driver(status, line);
		if (line && !strcmp(key, "lacks"))
			read_lack(status, line);
		for (unsigned int event = 0; line && event < IBT_EVENT_COUNT; event++) {
			if (strcmp(key, ibt_events[event].alias) != 0)
				continue;
			status->missed_by[event] += number_after(line, "");
			status->counts[HEALTH_missed] -= number_after(line, "");
		}
	}
}

struct module_status module_status(const struct set *set)
{
	struct module_status status;
	char text[8192];

	read_text(SYSFS(set, "parameters/status"), text, sizeof(text));
	status = (struct module_status){
		.running = number_after(text, "running "),
		.points = number_after(text, "points "),
		.attached = number_after(text, "attached "),
	};
	for_each_counter(counter)
		status.counts[counter] =
			number_after(text, PATH("%s ", health_counters[counter].key));
	read_details(&status, text);
	return status;
}

u64 module_waiting_points(const struct module_status *status, enum driver_number number)
{
	const struct probed_driver *driver = &status->drivers[number];

	return driver_is_loaded(number) ? 0 : driver->points - driver->attached;
}

/* SystemTap compares build IDs only when it starts, and would misread a later one. */
const char *module_foreign_driver(const struct module_status *status)
{
	for_each_driver(number) {
		const char *built_for = status->drivers[number].build_id;
		struct build_id loaded = loaded_build_id(number);

		if (*built_for && loaded.size && strcmp(built_for, BUILD_ID_TEXT(&loaded)) != 0)
			return driver_names[number];
	}
	return NULL;
}

char *module_path(char *path, const struct set *set, const char *dir)
{
	if (dir)
		return format_path(path, "%s%s/%s.ko", *dir == '/' ? "" : "./", dir, set->module);
	return format_path(path, MODULE_DIR "/%s/%s.ko", running_release(), set->module);
}

static void load(const struct set *set, const char *dir)
{
	char path[PATH_MAX];
	int owned;

	if (mkdir(STATE_DIR, 0700) && errno != EEXIST)
		err(EXIT_FAILURE, "cannot create " STATE_DIR);
	owned = open(OWNERSHIP(set), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (owned < 0)
		err(EXIT_FAILURE, "cannot write in " STATE_DIR);
	close(owned);
	optimisation_remember();
	/* A quiet module prints nothing, so stap's own buffer can be its smallest. */
	if (!RUN_TOOL("staprun", "-L", "-b", "1", module_path(path, set, dir), "quiet=1"))
		errx(EXIT_FAILURE, "cannot load %s; %s", path,
		     signature_enforcer() ?
			     "the kernel must trust the key that signed it (mokutil --import CERT)" :
			     "the kernel's log may say more");
	for (int polls = 0; !module_status(set).running; polls++) {
		if (polls == START_POLLS || !path_exists(SYSFS(set, "")))
			errx(EXIT_FAILURE,
			     "the probes of %s did not start; 'staprun %s' may say why",
			     set->module, path);
		usleep(START_POLL_US);
	}
}

/* Runs lock this file, since one that enables no event holds no reference to the module. */
static int lock_status(const struct set *set, int kind)
{
	int fd = open(SYSFS(set, "parameters/status"), O_RDONLY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, kind | LOCK_NB)) {
		close(fd);
		return -1;
	}
	return fd;
}

int module_acquire(const struct set *set, const char *dir)
{
	int hold;

	if (!module_status(set).running) {
		if (path_exists(SYSFS(set, "")))
			errx(EXIT_FAILURE,
			     "%s is loaded and in use, but its probes do not run; end its other users",
			     set->module);
		load(set, dir);
	}
	hold = lock_status(set, LOCK_SH);
	if (hold < 0)
		err(EXIT_FAILURE, "cannot share %s", set->module);
	return hold;
}

/* An enabled event and an attached staprun each hold a reference. */
static bool is_unused(const struct set *set)
{
	int fd = lock_status(set, LOCK_EX);
	char references[16];

	if (fd < 0)
		return false;
	close(fd);
	read_text(SYSFS(set, "refcnt"), references, sizeof(references));
	return !strcmp(references, "0");
}

void module_unload_if_unused(const struct set *set)
{
	if (is_unused(set) && (path_exists(OWNERSHIP(set)) || !module_status(set).running) &&
	    !RUN_TOOL("staprun", "-d", set->module))
		warnx("%s is still loaded", set->module);
	if (!path_exists(SYSFS(set, "")))
		unlink(OWNERSHIP(set));
}

void module_set_options(const struct set *set, const char *options)
{
	if (!write_text(SYSFS(set, "parameters/options"), PATH("%s\n", options)))
		err(EXIT_FAILURE, "%s does not take the options '%s'", set->module, options);
}
