// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the names in the .def files stand for the same numbers in a driver's DWARF. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "enums.h"
#include "host/checks.h"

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

static bool find_in_unit(Dwarf_Die *unit, const char *wanted, Dwarf_Die *die)
{
	for (int end = dwarf_child(unit, die); !end; end = dwarf_siblingof(die, die))
		if (dwarf_tag(die) == DW_TAG_enumeration_type && dwarf_haschildren(die) > 0 &&
		    !strcmp(dwarf_diename(die) ?: "", wanted))
			return true;
	return false;
}

static bool find_enum(Dwfl_Module *module, const char *wanted, Dwarf_Die *die)
{
	Dwarf_Addr bias;

	/* A kernel has thousands of other units. */
	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));)
		if (strstr(dwarf_diename(unit) ?: "", "infiniband/") &&
		    find_in_unit(unit, wanted, die))
			return true;
	return false;
}

static void compare_enums(Dwfl_Module *module, const char *driver)
{
	unsigned int before = checkup_problems(), compared = 0;
	size_t length = strlen(driver);
	Dwarf_Die die;

	for (size_t i = 0; i < IBT_ENUM_COUNT; i++) {
		const char *origin = ibt_enum_origins[i];

		if (!origin || strncmp(origin, driver, length) != 0 || origin[length] != ':')
			continue;
		if (!find_enum(module, origin + length + 1, &die)) {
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

void check_enums(const char *driver, const char *debug_file)
{
	/* The standard search could ask a debuginfod server. */
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_other_file,
						  .section_address = dwfl_offline_section_address };
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_offline(session, driver, debug_file, -1);
	Dwarf_Addr bias;

	if (module && !dwfl_report_end(session, NULL, NULL) &&
	    dwfl_module_getdwarf(module, &bias)) {
		compare_enums(module, driver);
	} else {
		problem("cannot read the DWARF in %s: %s", debug_file, dwfl_errmsg(-1));
		fix("install the package with that file again");
	}
	dwfl_end(session);
}
