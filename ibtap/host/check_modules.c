// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the sets' prebuilt modules fit the running kernel and its drivers. */
#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <unistd.h>

#include "host/checks.h"
#include "host/module.h"
#include "text.h"
#include "util/cli.h"
#include "util/sysfile.h"

#define DIGITS "0123456789"
#define SEPARATORS ".-_+"

static bool probes_or_reads(const struct binary *module, const struct driver *driver)
{
	const char *point = driver->state == DRIVER_BUILT_IN ? "kernel.function(" :
							       PATH("module(\"%s\")", driver->name);
	char path[PATH_MAX];
	const char *file;

	if (binary_contains(module, point, strlen(point)))
		return true;
	if (driver->state == DRIVER_MISSING)
		return false;
	/* nvme_rdma is in nvme-rdma.ko. */
	file = modprobe_choice(path, running_release(), driver->name) ? basename(path) :
									PATH("%s.ko", driver->name);
	file = PATH("/%.*s.ko", (int)strcspn(file, "."), file);
	return binary_contains(module, file, strlen(file));
}

/* A SystemTap module carries the text of its probe points, and the build ID of what they are in. */
static bool fits_drivers(const struct binary *module, const char *path,
			 const struct driver *drivers)
{
	for_each_driver(number) {
		const struct driver *driver = &drivers[number];

		if (!probes_or_reads(module, driver) ||
		    binary_contains(module, driver->id.bytes, driver->id.size))
			continue;
		problem("%s was built for another build of %s than the %s one, which has the build ID %s",
			path, driver->name,
			driver->state == DRIVER_INSTALLED ? "installed" : "running",
			BUILD_ID_TEXT(&driver->id));
		return false;
	}
	return true;
}

static bool fits(const struct set *set, const char *path, const struct driver *drivers)
{
	const char *release = running_release(), *enforcer = signature_enforcer(), *built_for;
	unsigned int before = checkup_problems();
	struct binary module;
	int length;

	if (access(path, R_OK)) {
		problem("the probe set %s has no module for this kernel: %s: %s", set->name, path,
			strerror(errno));
		return false;
	}
	if (!binary_open(&module, path)) {
		problem("%s is not a kernel module", path);
		return false;
	}
	built_for = binary_modinfo(&module, "vermagic");
	length = (int)strcspn(built_for, " ");
	if (!length || strcmp(binary_modinfo(&module, "name"), set->module) != 0)
		problem("%s is not the module %s, or is damaged", path, set->module);
	else if (strncmp(built_for, release, length) != 0 || release[length])
		problem("%s was built for Linux %.*s, but this is %s", path, length, built_for,
			release);
	else if (fits_drivers(&module, path, drivers) && enforcer && !binary_is_signed(&module))
		problem("%s is not signed, and this kernel loads only signed modules (%s)", path,
			enforcer);
	binary_close(&module);
	return checkup_problems() == before;
}

static const char *signing_option(void)
{
	return signature_enforcer() ? " --sign KEY CERT" : "";
}

/* One command for all that is @unfit. A kernel that has no module yet, as after an upgrade, gets all. */
static void advise_building(const char *unfit, const char *dir)
{
	if (dir)
		fix("ibtap build%s -o %s%s", signing_option(), QUOTED(dir), unfit);
	else
		fix("sudo ibtap build%s --install%s", signing_option(),
		    path_exists(PATH(MODULE_DIR "/%s", running_release())) ? unfit : "");
	detail("another host can build them too, with --kernel %s", running_release());
	if (signature_enforcer())
		detail("the kernel must trust CERT: sudo mokutil --import CERT, then reboot");
}

static void check_files(const bool *wanted, const char *dir)
{
	char path[PATH_MAX], names[sizeof(SET_NAMES) + 8];
	struct ibt_text unfit = ibt_text_in(names, sizeof(names));
	unsigned int before = checkup_problems();
	struct driver drivers[DRIVER_COUNT];

	for_each_driver(number)
		drivers[number] = driver_in(running_release(), number);
	for_each_set(set) {
		if (!wanted[set - sets])
			continue;
		if (fits(set, module_path(path, set, dir), drivers))
			fine("%s fits this kernel and its drivers", path);
		else
			ibt_put(&unfit, PATH(" %s", set->name));
	}
	if (checkup_problems() > before)
		advise_building(ibt_text_finish(&unfit), dir);
}

static bool has_all_modules(const char *release)
{
	for_each_set(set)
		if (!path_exists(PATH(MODULE_DIR "/%s/%s.ko", release, set->module)))
			return false;
	return true;
}

/* Its letters: amd64 and rt-amd64 are two flavours, el8_9 and el8_10 are one. */
static bool release_is_same_flavour(const char *one, const char *other)
{
	for (;; one++, other++) {
		one += strspn(one, DIGITS SEPARATORS);
		other += strspn(other, DIGITS SEPARATORS);
		if (!*one || *one != *other)
			return *one == *other;
	}
}

/* A number is later than a letter, as 553.16.1.el8 follows 553.el8. Flavours have no order. */
static bool release_is_later(const char *one, const char *other)
{
	for (;;) {
		one += strspn(one, SEPARATORS);
		other += strspn(other, SEPARATORS);
		if (isdigit((u8)*one) && isdigit((u8)*other)) {
			if (strtoull(one, NULL, 10) != strtoull(other, NULL, 10))
				return strtoull(one, NULL, 10) > strtoull(other, NULL, 10);
			one += strspn(one, DIGITS);
			other += strspn(other, DIGITS);
		} else if (*one && *one == *other) {
			one++;
			other++;
		} else {
			return isdigit((u8)*one);
		}
	}
}

static bool is_replaced(const char *release, char *const *installed)
{
	for (; *installed; installed++)
		if (release_is_later(basename(*installed), release) &&
		    release_is_same_flavour(basename(*installed), release))
			return true;
	return false;
}

/* Only the boot loader knows which flavour is next, so the latest of each counts. */
void check_next_kernel(void)
{
	glob_t trees;

	/* A kernel that was removed can leave its directory behind, but not this one. */
	if (glob("/lib/modules/*/kernel", 0, NULL, &trees))
		return;
	for (char **path = trees.gl_pathv; *path; path++)
		*strrchr(*path, '/') = 0;
	for (char **path = trees.gl_pathv; *path; path++) {
		const char *release = basename(*path);

		if (!release_is_later(release, running_release()) ||
		    is_replaced(release, trees.gl_pathv) || has_all_modules(release))
			continue;
		note("Linux %s is installed, and the probe sets have not been built for it",
		     SHOWN(release));
		fix("sudo ibtap build%s --kernel %s --install", signing_option(), QUOTED(release));
	}
	globfree(&trees);
}

void check_packet_cost(const char *dir)
{
	char path[PATH_MAX];
	struct binary faults;

	if (!binary_open(&faults, module_path(path, &sets[SET_faults], dir)))
		return;
	if (strcmp(binary_modinfo(&faults, "ipoib_errors"), "branches") != 0 &&
	    binary_contains(&faults, "ipoib_ib_handle_rx_wc@", strlen("ipoib_ib_handle_rx_wc@"))) {
		note("faults probes each of IPoIB's completions, at about 1,500 instructions for a healthy packet");
		detail("an adapter that carries the packets itself pays nothing; ibtap-build(8) has the reasons");
	}
	binary_close(&faults);
}

void check_loaded_set(const struct set *set)
{
	const struct module_status status = module_status(set);
	u64 unattached = status.points - status.attached;

	for_each_driver(number)
		unattached -= module_waiting_points(&status, number);
	if (status.running && unattached) {
		problem("%llu probe points of %s are not attached, though their drivers are loaded",
			unattached, set->module);
		fix("end its users, then: sudo staprun -d %s; the kernel's log may say more",
		    set->module);
	}
	for (size_t i = 0; i < status.lack_count; i++)
		note("%s needs %s, which this kernel lacks, so events may be missing", set->module,
		     status.lacks[i].name);
}

void check_modules(const struct set *const *wanted, const char *dir)
{
	bool to_load[SET_COUNT] = { false }, loading = false;

	for (; *wanted; wanted++) {
		const struct module_status status = module_status(*wanted);
		const char *foreign = module_foreign_driver(&status);

		if (!status.running) {
			loading = to_load[*wanted - sets] = true;
		} else if (foreign) {
			problem("%s is loaded, and was built for another build of %s than the running one",
				(*wanted)->module, foreign);
			fix("end its users, then: sudo staprun -d %s", (*wanted)->module);
		} else {
			fine("%s is loaded, and fits the drivers", (*wanted)->module);
		}
	}
	if (!loading)
		return;
	check_loading();
	check_files(to_load, dir);
}
