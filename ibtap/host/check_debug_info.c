// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the debug info is that of the very kernel and drivers that will be probed. */
#include "host/checks.h"
#include "host/remedies.h"
#include "util/cli.h"
#include "util/process.h"
#include "util/sysfile.h"

static bool is_kernels_own(const char *release, const char *module_file)
{
	return strstr(module_file, PATH("/%s/kernel/", release));
}

/* A copy in /usr/lib/debug serves root too, and a SystemTap that cannot ask the server itself. */
static void advise_debuginfod(const char *release, const struct driver *driver,
			      const char *module_file)
{
	const char *id = BUILD_ID_TEXT(&driver->id);

	detail("or, from a server in DEBUGINFOD_URLS: "
	       "sudo install -D -m 644 \"$(debuginfod-find debuginfo %s)\" /usr/lib/debug/%s",
	       *id ? id : PATH("/boot/vmlinuz-%s", release),
	       module_file ? PATH(".build-id/%.2s/%s.debug", id, id + 2) :
			     PATH("lib/modules/%s/vmlinux", release));
}

/* On success, @debug_file has the driver's DWARF. */
static bool check_debug_file(char *debug_file, const char *release, const struct driver *driver,
			     const char *module_file)
{
	if (driver_debug_file(debug_file, release, driver, module_file)) {
		fine("the debug info of %s%s is in %s", driver->name,
		     driver->state == DRIVER_LOADED ? ", as loaded," : "", debug_file);
		return true;
	}
	if (*debug_file)
		problem("the debug info in %s is of another build of %s, whose build ID is %s",
			debug_file, driver->name, BUILD_ID_TEXT(&driver->id));
	else
		problem("the debug info of %s is not installed", module_file ?: driver->name);
	if (module_file && !is_kernels_own(release, module_file)) {
		advise_vendor_debug_info(module_file);
		return false;
	}
	advise_kernel_debug_info(release, *debug_file);
	if (!*debug_file && program_is_installed("debuginfod-find"))
		advise_debuginfod(release, driver, module_file);
	return false;
}

static bool check_driver(char *debug_file, const char *release, const struct driver *driver,
			 enum driver_number number)
{
	char file[PATH_MAX], next[PATH_MAX];

	if (driver->state == DRIVER_BUILT_IN) {
		fine("%s is built into the kernel", driver->name);
		return driver_debug_file(debug_file, release, driver, NULL);
	}
	if (driver->state == DRIVER_MISSING && driver_is_optional(number)) {
		fine("the optional driver %s is not installed", driver->name);
		return false;
	}
	if (driver->state == DRIVER_MISSING && !driver_is_needed(number)) {
		note("Linux %s has no driver %s installed; scripts do without it", release,
		     driver->name);
		return false;
	}
	if (driver->state == DRIVER_MISSING) {
		problem("Linux %s has no driver %s installed", release, driver->name);
		advise_drivers(release);
		return false;
	}
	if (driver->state == DRIVER_INSTALLED && !driver->id.size &&
	    modprobe_choice(file, release, driver->name)) {
		problem("%s has no build ID, is damaged, or is compressed in a way that elfutils cannot read",
			file);
		fix("install its package again, or a later elfutils");
		return false;
	}
	if (!driver_file(file, release, driver)) {
		problem("the loaded %s, with the build ID %s, is none of those in /lib/modules/%s",
			driver->name, BUILD_ID_TEXT(&driver->id), release);
		fix("reboot, so that the installed driver is loaded");
		return false;
	}
	/* ofed-stap goes by modules.dep too. */
	if (modprobe_choice(next, release, driver->name) && strcmp(file, next) != 0) {
		problem("the loaded %s is %s, but scripts are compiled for %s, which modprobe would load",
			driver->name, file, next);
		fix("sudo depmod; if that changes nothing, reboot to load the other one");
		return false;
	}
	if (driver->state == DRIVER_INSTALLED && driver_is_optional(number) &&
	    !driver_debug_file(debug_file, release, driver, file)) {
		note("the optional driver %s cannot be traced without the debug info of %s",
		     driver->name, file);
		detail("a set or script that probes it may fail to build");
		if (!is_kernels_own(release, file))
			advise_vendor_debug_info(file);
		return false;
	}
	return check_debug_file(debug_file, release, driver, file);
}

void check_debug_info(const char *release, bool with_types)
{
	const struct driver kernel = kernel_image(release);
	char debug_file[PATH_MAX];

	check_debug_file(debug_file, release, &kernel, NULL);
	for_each_driver(number) {
		const struct driver driver = driver_in(release, number);

		if (check_driver(debug_file, release, &driver, number) && with_types)
			check_types(&driver, debug_file);
	}
}
