/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A probe set's module: loading it, sharing it, and asking how it fares. */
#ifndef IBTAP_MODULE_H
#define IBTAP_MODULE_H

#include "host/drivers.h"
#include "util/health.h"
#include "util/sets.h"

#define STATE_DIR "/run/ibtap"

/* A driver that the module probes. Modules of the first release do not tell. */
struct probed_driver {
	u64 points;
	u64 attached;
	char build_id[BUILD_ID_TEXT_SIZE];
};

#define MAX_LACKS 32

/* A function or a member that a set needs, and that its kernel does not have. */
struct lack {
	int event; /* the alias that needs the function; -1 for a member */
	char name[64];
};

struct module_status {
	bool running;
	u64 points;
	u64 attached;
	u64 missed_by[IBT_EVENT_COUNT];
	u64 counts[HEALTH_COUNT]; /* less what is in missed_by */
	struct probed_driver drivers[DRIVER_COUNT];
	struct lack lacks[MAX_LACKS];
	size_t lack_count;
};

/* All zeros if it is not loaded. */
struct module_status module_status(const struct set *set);
/* The points that wait for a driver which is not loaded. */
u64 module_waiting_points(const struct module_status *status, enum driver_number number);
/* A driver of which another build is loaded than the module is for, or NULL. */
const char *module_foreign_driver(const struct module_status *status);
/* @dir is the user's choice, or NULL. @path has room for PATH_MAX. */
char *module_path(char *path, const struct set *set, const char *dir);

/* The rest needs the session's lock. */

/* Loads it unless it runs. It stays for as long as the returned descriptor is open. */
int module_acquire(const struct set *set, const char *dir);
/* Unloads it if a run of ibtap loaded it, or its probes have stopped, and nobody uses it. */
void module_unload_if_unused(const struct set *set);
/* For the events that this process enables next. */
void module_set_options(const struct set *set, const char *options);

#endif
