// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a driver's DWARF has the enums and the members that the .def files give it. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "enums.h"
#include "host/checks.h"
#include "util/sysfile.h"

static void compare_enumerator(const struct ibt_enum *ours, const char *driver, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die), *our_name;
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	s64 our_value;

	if (!name || dwarf_formudata(dwarf_attr(die, DW_AT_const_value, &attribute), &value))
		return;
	our_value = ibt_enum_value(ours, name);
	our_name = ibt_enum_name(ours, (s64)value);
	if (our_value == (s64)value)
		return;
	if (our_value != IBT_UNKNOWN)
		problem("%s is %lld in this %s, but %lld to ibtap", name, (s64)value, driver,
			our_value);
	else if (our_name)
		problem("%s is %lld in this %s, which ibtap would show as %s", name, (s64)value,
			driver, our_name);
	else
		note("%s has %s, which ibtap shows as UNKNOWN(%lld)", driver, name, (s64)value);
}

static bool find_in_unit(Dwarf_Die *unit, int tag, const char *wanted, Dwarf_Die *die)
{
	for (int end = dwarf_child(unit, die); !end; end = dwarf_siblingof(die, die))
		if (dwarf_tag(die) == tag && dwarf_haschildren(die) > 0 &&
		    !strcmp(dwarf_diename(die) ?: "", wanted))
			return true;
	return false;
}

/* Of the kernel's thousands of units, only those of the RDMA stack are searched. */
static bool find_type(Dwfl_Module *module, const struct driver *driver, int tag, const char *wanted,
		      Dwarf_Die *die)
{
	Dwarf_Addr bias;

	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
		const char *file = dwarf_diename(unit) ?: "";

		if ((driver->state != DRIVER_BUILT_IN || strstr(file, "infiniband/") ||
		     strstr(file, "rdma")) &&
		    find_in_unit(unit, tag, wanted, die))
			return true;
	}
	return false;
}

/* @path is such as "route.addr". A member without a name lends its own to @type. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the types are nested */
static bool has_member(Dwarf_Die *type, const char *path)
{
	size_t length = strcspn(path, ".[");
	Dwarf_Attribute attribute;
	Dwarf_Die die, inner;

	for (int end = dwarf_child(type, &die); !end; end = dwarf_siblingof(&die, &die)) {
		const char *name = dwarf_diename(&die);

		if (dwarf_tag(&die) != DW_TAG_member ||
		    (name && (strncmp(name, path, length) != 0 || name[length])))
			continue;
		if (name && path[length] != '.')
			return true;
		if (dwarf_formref_die(dwarf_attr(&die, DW_AT_type, &attribute), &inner) &&
		    !dwarf_peel_type(&inner, &inner) &&
		    has_member(&inner, name ? path + length + 1 : path))
			return true;
	}
	return false;
}

static void look_for_members(Dwfl_Module *module, const struct driver *driver)
{
	unsigned int count = 0, found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(ibt_members); i++) {
		const char *name = ibt_members[i].name, *path = strchr(name, '.');
		Dwarf_Die type;

		if (ibt_members[i].optional || strcmp(ibt_members[i].driver, driver->name) != 0)
			continue;
		count++;
		if (find_type(module, driver, DW_TAG_structure_type,
			      PATH("%.*s", (int)strcspn(name, "."), name), &type) &&
		    (!path || has_member(&type, path + 1)))
			found++;
		else
			note("%s has no %s, so values may be unknown and events missing",
			     driver->name, name);
	}
	if (count && found == count)
		fine("%s has the %u members that ibtap reads", driver->name, count);
}

static void compare_enums(Dwfl_Module *module, const struct driver *owner)
{
	const char *driver = owner->name;
	unsigned int before = checkup_problems(), compared = 0;
	size_t length = strlen(driver);
	Dwarf_Die die;

	for (size_t i = 0; i < IBT_ENUM_COUNT; i++) {
		const char *origin = ibt_enum_origins[i];

		if (!origin || strncmp(origin, driver, length) != 0 || origin[length] != ':')
			continue;
		if (!find_type(module, owner, DW_TAG_enumeration_type, origin + length + 1, &die)) {
			note("%s has no enum %s to compare with", driver, origin + length + 1);
			continue;
		}
		for (int end = dwarf_child(&die, &die); !end; end = dwarf_siblingof(&die, &die))
			compare_enumerator(&ibt_enums[i], driver, &die);
		compared++;
	}
	if (checkup_problems() > before)
		fix("give the tapset's .def file these values and build ibtap again, or trust only the numbers");
	else if (compared)
		fine("%u enums of %s have the values that ibtap knows", compared, driver);
}

static int find_no_other_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *file, const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base;
	(void)file, (void)link, (void)crc, (void)found;
	return -1;
}

void check_types(const struct driver *driver, const char *debug_file)
{
	/* The standard search could ask a debuginfod server. */
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_other_file,
						  .section_address = dwfl_offline_section_address };
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_offline(session, driver->name, debug_file, -1);
	Dwarf_Addr bias;

	if (module && !dwfl_report_end(session, NULL, NULL) &&
	    dwfl_module_getdwarf(module, &bias)) {
		compare_enums(module, driver);
		look_for_members(module, driver);
	} else {
		problem("cannot read the DWARF in %s: %s", debug_file, dwfl_errmsg(-1));
		fix("install the package with that file again");
	}
	dwfl_end(session);
}
