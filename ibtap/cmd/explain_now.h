/* SPDX-License-Identifier: GPL-2.0-or-later */
/* "ibtap explain" with a COMMAND or a duration: it first records what it is to explain. */
#ifndef IBTAP_EXPLAIN_NOW_H
#define IBTAP_EXPLAIN_NOW_H

#include "capture/run.h"

/* Past those of other options. */
enum {
	NOW_OUTPUT = 'o',
	NOW_FORCE = 1024,
	NOW_USER,
	NOW_DURATION,
	NOW_BUFFER,
	NOW_MODULES,
};

/* clang-format off */
#define NOW_LETTERS "o:"
#define NOW_OPTIONS						\
	{ "output", required_argument, NULL, NOW_OUTPUT },	\
	{ "force", no_argument, NULL, NOW_FORCE },		\
	{ "user", required_argument, NULL, NOW_USER },		\
	{ "duration", required_argument, NULL, NOW_DURATION },	\
	{ "buffer", required_argument, NULL, NOW_BUFFER },	\
	{ "modules", required_argument, NULL, NOW_MODULES }
/* clang-format on */

#define NOW_USAGE                                                                     \
	"\nTo record now, as root:\n"                                                 \
	"  --duration TIME     stop after this long: 500ms, 10s, 2m\n"                \
	"  --user NAME         run COMMAND as this user, not as the caller of sudo\n" \
	"  -o, --output FILE   keep the trace\n"                                      \
	"  --force             replace FILE if it exists\n"                           \
	"  --buffer SIZE       the kernel's buffer, for all possible CPUs together\n" \
	"  --modules DIR       where the module of the set faults is\n"

struct now {
	struct run run;
	int own_words; /* those before "--" */
	bool has_option;
	char *output;
	bool force;
	const char *user_name;
	/* After now_take_operands(): */
	char **paths;
	size_t path_count;
	bool has_recorded;
	int status; /* of the recording */
};

/* Before getopt reorders @argv. */
struct now now_begin(int argc, char **argv);
/* Returns whether it is one of NOW_OPTIONS. */
bool now_take_option(struct now *now, int option);
/* Finds the traces to explain: those that are named, or else one that it records. */
void now_take_operands(struct now *now, int argc, char **argv);

#endif
