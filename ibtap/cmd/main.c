// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "util/cli.h"
#include "util/streams.h"

#define COMMAND(name) extern const struct command name##_command;
#include "cmd/commands.def"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cmd/commands.def"
	NULL
};

static void print_help(void)
{
	puts("Usage: ibtap COMMAND [OPTION]...\n\n"
	     "Records and explains what the kernel's InfiniBand stack does.\n");
	for (size_t i = 0; commands[i]; i++)
		printf("  %-8s %s\n", commands[i]->name, commands[i]->summary);
	puts("\n'ibtap COMMAND --help' and ibtap(8) say more.");
}

static int run(int argc, char **argv)
{
	if (argc < 2)
		usage_error("a command is needed");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help();
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts(PACKAGE_STRING);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; commands[i]; i++) {
		if (strcmp(argv[1], commands[i]->name) != 0)
			continue;
		current_command = commands[i];
		return current_command->run(argc - 1, argv + 1);
	}
	usage_error("unknown command '%s'", argv[1]);
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	if (fflush(stdout) || ferror(stdout))
		output_failed(errno);
	return status;
}
