/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which build of each InfiniBand driver a kernel uses, and where its files are. */
#ifndef IBTAP_DRIVERS_H
#define IBTAP_DRIVERS_H

#include <limits.h>

#include "events.h"
#include "host/binary.h"

#define DRIVER_NUMBER(name, role) DRIVER_##name,
enum driver_number {
	IBT_DRIVERS(DRIVER_NUMBER) DRIVER_COUNT
};
#undef DRIVER_NUMBER

#define for_each_driver(number) for (enum driver_number number = 0; number < DRIVER_COUNT; number++)

extern const char *const driver_names[DRIVER_COUNT];

enum driver_state {
	DRIVER_MISSING,
	DRIVER_INSTALLED,
	DRIVER_LOADED,
	DRIVER_BUILT_IN,
};

struct driver {
	const char *name;
	enum driver_state state;
	/* Of the loaded module; else of the one that modprobe would load; else of the kernel. */
	struct build_id id;
};

/* Their roles, as the .def files give them. */
bool driver_is_needed(enum driver_number number);
bool driver_is_optional(enum driver_number number);
/* Is all of the alias in optional drivers that are not @present? Then it has nothing to miss. */
bool needs_absent_driver(unsigned int event, const bool *present);

const char *running_release(void);
bool is_running(const char *release);

/* The kernel itself. Its build ID is known only if it is running. */
struct driver kernel_image(const char *release);
struct driver driver_in(const char *release, enum driver_number number);
bool driver_is_loaded(enum driver_number number);
/* Loaded, or built in. */
bool driver_is_running(enum driver_number number);
/* Unknown if it is not a loaded module. */
struct build_id loaded_build_id(enum driver_number number);

/* These fill in @path, which has room for PATH_MAX, and return whether there is such a file. */

bool modprobe_choice(char *path, const char *release, const char *name);
/* The module with the driver's build ID, wherever it is among the kernel's. */
bool driver_file(char *path, const char *release, const struct driver *driver);
/*
 * The file with the DWARF of @module_file, or of the kernel for a built-in driver.
 * On failure, @path is that of another build's, or "".
 */
bool driver_debug_file(char *path, const char *release, const struct driver *driver,
		       const char *module_file);

#endif
