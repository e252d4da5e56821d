// SPDX-License-Identifier: GPL-2.0-or-later
#include <glob.h>
#include <net/if_arp.h>
#include <stdio.h>

#include "cli.h"
#include "devices.h"
#include "sysfile.h"

#define ADAPTERS "/sys/class/infiniband/"
#define GUID_DIGITS 16

void devices_add(struct devices *devices, const char *name)
{
	if (!*name || strlen(name) >= DEVICE_NAME_SIZE || strpbrk(name, "/ \t\n"))
		usage_error("--dev takes the name of an interface or an adapter; not '%s'",
			    SHOWN(name));
	for (size_t i = 0; i < devices->count; i++)
		if (!strcmp(devices->names[i], name))
			return;
	if (devices->count == IBT_MAX_DEVICES)
		usage_error("--dev can select %d interfaces and adapters; '%s' is one more",
			    IBT_MAX_DEVICES, SHOWN(name));
	snprintf(devices->names[devices->count++], DEVICE_NAME_SIZE, "%s", name);
}

/* A GID and an IPoIB hardware address both end in the port's GUID. */
static bool read_guid(const char *path, char *guid)
{
	size_t missing = GUID_DIGITS;
	char text[80];

	read_text(path, text, sizeof(text));
	for (size_t i = strlen(text); i && missing; i--)
		if (text[i - 1] != ':')
			guid[--missing] = text[i - 1];
	return !missing;
}

static bool holds_guid_of(const char *path, const char *interface)
{
	char ours[GUID_DIGITS], theirs[GUID_DIGITS];

	return read_guid(PATH(INTERFACES "%s/address", interface), ours) &&
	       read_guid(path, theirs) && !memcmp(ours, theirs, GUID_DIGITS);
}

static bool holds_name(const char *path, const char *interface)
{
	char name[DEVICE_NAME_SIZE];

	return read_text(path, name, sizeof(name)) && !strcmp(name, interface);
}

bool is_ipoib(const char *interface)
{
	char type[16];

	read_text(PATH(INTERFACES "%s/type", interface), type, sizeof(type));
	return number_after(type, "") == ARPHRD_INFINIBAND;
}

/* @adapter has room for DEVICE_NAME_SIZE. RoCE's GIDs name their interface. */
static bool find_adapter(const char *interface, char *adapter)
{
	bool ipoib = is_ipoib(interface), found = false;
	glob_t files;

	if (glob(ipoib ? ADAPTERS "*/ports/*/gids/0" : ADAPTERS "*/ports/*/gid_attrs/ndevs/*", 0,
		 NULL, &files))
		return false;
	for (char **path = files.gl_pathv; *path && !found; path++)
		if (ipoib ? holds_guid_of(*path, interface) : holds_name(*path, interface))
			found = sscanf(*path, ADAPTERS "%63[^/]", adapter) == 1;
	globfree(&files);
	return found;
}

static void add_interfaces(struct devices *devices, const char *adapter)
{
	char owner[DEVICE_NAME_SIZE];
	glob_t interfaces;

	if (glob(INTERFACES "*", 0, NULL, &interfaces))
		return;
	for (char **path = interfaces.gl_pathv; *path; path++) {
		const char *name = *path + strlen(INTERFACES);

		if (is_ipoib(name) && find_adapter(name, owner) && !strcmp(owner, adapter))
			devices_add(devices, name);
	}
	globfree(&interfaces);
}

void devices_add_related(struct devices *devices)
{
	const struct devices given = *devices;
	char adapter[DEVICE_NAME_SIZE];

	for (size_t i = 0; i < given.count; i++) {
		const char *name = given.names[i];

		if (path_exists(PATH(ADAPTERS "%s", name)))
			add_interfaces(devices, name);
		else if (!path_exists(PATH(INTERFACES "%s", name)))
			warnx("there is no interface or adapter '%s' in this network namespace; "
			      "watching for that name all the same",
			      SHOWN(name));
		else if (find_adapter(name, adapter))
			devices_add(devices, adapter);
	}
}
