// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <fts.h>
#include <libkmod.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "host/drivers.h"
#include "util/cli.h"
#include "util/sysfile.h"

#define MODULES "/lib/modules/"
#define DEBUG "/usr/lib/debug"

#define DRIVER_NAME(name, role) #name,
const char *const driver_names[DRIVER_COUNT] = { IBT_DRIVERS(DRIVER_NAME) };

enum role {
	ROLE_NEEDED,
	ROLE_SHARED,
	ROLE_OPTIONAL,
};

#define DRIVER_ROLE(name, role) ROLE_##role,
static const enum role roles[DRIVER_COUNT] = { IBT_DRIVERS(DRIVER_ROLE) };

bool driver_is_needed(enum driver_number number)
{
	return roles[number] == ROLE_NEEDED;
}

bool driver_is_optional(enum driver_number number)
{
	return roles[number] == ROLE_OPTIONAL;
}

const char *running_release(void)
{
	static struct utsname system;

	uname(&system);
	return system.release;
}

bool is_running(const char *release)
{
	return !strcmp(release, running_release());
}

/* A file's name may have "-" for a module's "_". */
static bool is_module_file(const char *path, const char *name)
{
	const char *file = basename(path);

	for (; *name; name++, file++)
		if (*file != *name && (*file != '-' || *name != '_'))
			return false;
	return !fnmatch(".ko?(.gz|.xz|.zst)", file, FNM_EXTMATCH);
}

/* What depmod's indexes say of @name. @path is filled in if it is DRIVER_INSTALLED. */
static enum driver_state look_up(char *path, const char *release, const char *name)
{
	/* An alias or an "install" line in modprobe.d does not change what SystemTap compiles for. */
	static const char *const no_configuration[] = { NULL };
	struct kmod_ctx *context = checked(kmod_new(PATH(MODULES "%s", release), no_configuration));
	enum driver_state state = DRIVER_MISSING;
	struct kmod_list *found = NULL, *entry;

	kmod_set_log_priority(context, 0);
	kmod_module_new_from_lookup(context, name, &found);
	kmod_list_foreach(entry, found) {
		struct kmod_module *module = kmod_module_get_module(entry);
		const char *file = kmod_module_get_path(module);

		if (!strcmp(kmod_module_get_name(module), name)) {
			state = file ? DRIVER_INSTALLED : DRIVER_BUILT_IN;
			format_path(path, "%s", file ?: "");
		}
		kmod_module_unref(module);
	}
	kmod_module_unref_list(found);
	kmod_unref(context);
	return state;
}

bool modprobe_choice(char *path, const char *release, const char *name)
{
	return look_up(path, release, name) == DRIVER_INSTALLED;
}

struct driver kernel_image(const char *release)
{
	struct driver kernel = { .name = "the kernel", .state = DRIVER_BUILT_IN };

	if (is_running(release))
		kernel.id = build_id_of_notes("/sys/kernel/notes");
	return kernel;
}

bool driver_is_loaded(enum driver_number number)
{
	char state[16];

	read_text(PATH("/sys/module/%s/initstate", driver_names[number]), state, sizeof(state));
	return !strcmp(state, "live");
}

struct build_id loaded_build_id(enum driver_number number)
{
	return build_id_of_notes(
		PATH("/sys/module/%s/notes/.note.gnu.build-id", driver_names[number]));
}

struct driver driver_in(const char *release, enum driver_number number)
{
	struct driver driver = { .name = driver_names[number] };
	char path[PATH_MAX];

	if (is_running(release) && driver_is_loaded(number)) {
		driver.state = DRIVER_LOADED;
		driver.id = loaded_build_id(number);
	} else if (look_up(path, release, driver.name) == DRIVER_BUILT_IN) {
		driver.state = DRIVER_BUILT_IN;
		driver.id = kernel_image(release).id;
	} else if (modprobe_choice(path, release, driver.name) && path_exists(path)) {
		driver.state = DRIVER_INSTALLED;
		driver.id = build_id_of_file(path);
	}
	return driver;
}

bool driver_is_running(enum driver_number number)
{
	char path[PATH_MAX];

	return driver_is_loaded(number) ||
	       look_up(path, running_release(), driver_names[number]) == DRIVER_BUILT_IN;
}

bool needs_absent_driver(unsigned int event, const bool *present)
{
	for_each_driver(number)
		if (present[number] && ibt_event_drivers[event] >> number & 1)
			return false;
	return ibt_event_drivers[event];
}

static bool is_build(const char *path, const struct driver *driver)
{
	struct build_id id = build_id_of_file(path);

	return build_id_equals(&id, &driver->id);
}

bool driver_file(char *path, const char *release, const struct driver *driver)
{
	char *const roots[] = { PATH(MODULES "%s", release), NULL };
	const FTSENT *entry;
	bool found = false;
	FTS *walk;

	if (modprobe_choice(path, release, driver->name) && is_build(path, driver))
		return true;
	walk = fts_open(roots, FTS_PHYSICAL | FTS_NOSTAT | FTS_NOCHDIR, NULL);
	while (walk && !found && (entry = fts_read(walk)))
		found = is_module_file(format_path(path, "%s", entry->fts_path), driver->name) &&
			is_build(path, driver);
	if (walk)
		fts_close(walk);
	return found;
}

static bool has_dwarf(const char *path)
{
	struct binary binary;
	bool found;

	if (!binary_open(&binary, path))
		return false;
	found = binary_has_section(&binary, ".debug_info");
	binary_close(&binary);
	return found;
}

static bool choose_debug_file(char *path, const struct driver *driver, const char *const *places)
{
	for (*path = 0; *places; places++) {
		if (!has_dwarf(*places))
			continue;
		format_path(path, "%s", *places);
		if (!driver->id.size || is_build(path, driver))
			return true;
	}
	return false;
}

bool driver_debug_file(char *path, const char *release, const struct driver *driver,
		       const char *module_file)
{
	const char *id = BUILD_ID_TEXT(&driver->id);
	const char *by_id = PATH(DEBUG "/.build-id/%.2s/%s.debug", id, id + 2);
	int stem;

	if (driver->state == DRIVER_BUILT_IN)
		return choose_debug_file(
			path, driver,
			(const char *const[]){ by_id, PATH(MODULES "%s/build/vmlinux", release),
					       PATH(DEBUG MODULES "%s/vmlinux", release),
					       PATH(DEBUG "/boot/vmlinux-%s", release),
					       PATH("/boot/vmlinux-%s", release), NULL });
	stem = (int)(strstr(strrchr(module_file, '/'), ".ko") - module_file);
	return choose_debug_file(
		path, driver,
		(const char *const[]){ by_id, PATH(DEBUG "%.*s.ko", stem, module_file),
				       PATH(DEBUG "%.*s.ko.debug", stem, module_file), module_file,
				       NULL });
}
