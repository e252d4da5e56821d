/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What --dev stands for: the names that a module compares with its events' own. */
#ifndef IBTAP_DEVICES_H
#define IBTAP_DEVICES_H

#include "format.h"

#define DEVICE_NAME_SIZE 64
#define INTERFACES "/sys/class/net/"

struct devices {
	size_t count;
	char names[IBT_MAX_DEVICES][DEVICE_NAME_SIZE];
};

bool is_ipoib(const char *interface);
/* What cannot be a device's name, or is one too many, is a usage error. */
void devices_add(struct devices *devices, const char *name);
/* Adds each interface's adapter and each adapter's interfaces; warns of unknown names. */
void devices_add_related(struct devices *devices);

#endif
