// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "host/checks.h"
#include "util/cli.h"

enum {
	PART_RUN,
	PART_COMPILE,
	PART_BOTH
};

static bool examine_running(const char *module_dir)
{
	const struct set *all[SET_COUNT + 1] = { NULL };

	for_each_set(set)
		all[set - sets] = set;
	checkup_heading("Running prebuilt modules on Linux %s", running_release());
	check_tracing();
	check_program("trace-cmd", "trace-cmd", "trace-cmd");
	check_modules(all, module_dir);
	for_each_set(set)
		check_loaded_set(set);
	check_offload();
	return !checkup_problems();
}

static bool examine_compiling(const char *release)
{
	unsigned int before = checkup_problems();

	checkup_heading("Compiling scripts for Linux %s", release);
	check_build_tools(release);
	check_debug_info(release, true);
	if (checkup_problems() > before) {
		note("the trivial probe and the aliases are tried once the above is mended");
		return false;
	}
	check_aliases(release);
	check_trial(release);
	return checkup_problems() == before;
}

static int doctor(int argc, char **argv)
{
	static const struct option options[] = { { "kernel", required_argument, NULL, 'k' },
						 { "modules", required_argument, NULL, 'm' },
						 { 0 } };
	static const char *const parts[] = { "run", "compile", NULL };
	const char *release = running_release(), *module_dir = NULL;
	bool can_run, can_compile;
	int option, part;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		if (option == 'k')
			release = release_option(optarg);
		else
			module_dir = optarg;
	}
	part = is_running(release) ? PART_BOTH : PART_COMPILE;
	if (optind < argc)
		part = parse_choice("doctor", argv[optind++], parts);
	if (optind < argc)
		usage_error("unexpected '%s'", argv[optind]);
	if (part == PART_RUN && !is_running(release))
		usage_error("only the running kernel can be asked whether it runs modules");

	can_run = part != PART_COMPILE && examine_running(module_dir);
	can_compile = part != PART_RUN && examine_compiling(release);
	putchar('\n');
	if (part != PART_COMPILE)
		printf("This host %s run prebuilt modules.\n", can_run ? "can" : "cannot");
	if (part != PART_RUN)
		printf("This host %s compile scripts.\n", can_compile ? "can" : "cannot");
	return checkup_problems() ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command doctor_command = {
	"doctor",
	"say whether this host can trace, and how to fix it",
	"Usage: ibtap doctor [OPTION]... [run|compile]\n\n"
	"Checks whether this host can run prebuilt modules and whether it can compile\n"
	"scripts, or only the one that is named. Exits with 1 if there is a problem.\n\n"
	"  --kernel RELEASE   check compiling for this kernel, not the running one\n"
	"  --modules DIR      where the sets' modules are\n",
	doctor,
};
