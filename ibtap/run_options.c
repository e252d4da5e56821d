// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli.h"
#include "run.h"
#include "units.h"

u64 buffer_size_option(const char *option, const char *text)
{
	u64 size;

	if (!parse_size(text, &size) || size < 16 * KIB)
		usage_error("%s takes a size of at least 16K, such as 64K or 4MiB; not '%s'",
			    option, text);
	return size;
}

static bool take_option(struct run *run, int option)
{
	u64 payload;

	switch (option) {
	case OPTION_PROBE:
		run->globs[run->glob_count++] = optarg;
		return true;
	case OPTION_DEV:
		devices_add(&run->filter.devices, optarg);
		return true;
	case OPTION_PAYLOAD:
		if (!parse_size(optarg, &payload) || payload > IBT_MAX_PAYLOAD)
			usage_error("--payload takes a size of at most %d bytes; not '%s'",
				    IBT_MAX_PAYLOAD, optarg);
		run->filter.payload = payload;
		return true;
	case OPTION_KEYS:
		run->filter.keys = true;
		return true;
	case OPTION_BUFFER:
		run->buffer_size = buffer_size_option("--buffer", optarg);
		return true;
	case OPTION_DURATION:
		if (!parse_time(optarg, &run->duration_ns) || !run->duration_ns)
			usage_error("--duration takes a time such as 500ms, 10s or 1.5h; not '%s'",
				    optarg);
		return true;
	case OPTION_MODULES:
		run->module_dir = optarg;
		return true;
	default:
		return false;
	}
}

/* getopt would mix COMMAND up with the sets. */
static int count_own_words(int argc, char **argv)
{
	int count = 1;

	while (count < argc && strcmp(argv[count], "--") != 0)
		count++;
	return count;
}

int run_next_option(struct run *run, int argc, char **argv, const char *letters,
		    const struct option *options)
{
	int own = count_own_words(argc, argv), option;

	if (!run->globs)
		run->globs = checked(calloc(argc, sizeof(*run->globs)));
	while ((option = next_option(own, argv, letters, options)) != -1)
		if (!take_option(run, option))
			return option;

	if (own < argc) {
		run->command = argv + own + 1;
		if (!*run->command)
			usage_error("a command is needed after '--'");
		argv[own] = NULL;
	}
	select_aliases(&run->selection,
		       argv[optind] || !run->default_sets ? argv + optind : run->default_sets,
		       run->globs);
	free(run->globs);
	run->globs = NULL;
	return -1;
}
