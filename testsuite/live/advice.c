// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints every command that any rule can advise. Its arguments are the facts, as NAME=VALUE,
 * or as WORD/NAME=VALUE for the steps whose condition or command has that word.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "explain/finding.h"

static void print_command(const struct next_step *step, char **facts)
{
	static const struct input_file file = { .argument = "healthy.dat" };
	static struct finding finding = { .file = &file };
	char buffer[SENTENCE_SIZE];
	struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));

	for (; *facts; facts++) {
		char *copy = strdup(*facts), *value = copy;
		const char *word = strchr(copy, '/') ? strsep(&value, "/") : "";
		const char *name = strsep(&value, "=");

		if (strstr(step->when, word) || strstr(step->command, word))
			fact_set_text(&finding, name, value);
		free(copy);
	}
	if (!put_command(&text, &finding, step->command))
		errx(1, "a value is lacking for %s", step->command);
	puts(ibt_text_finish(&text));
}

/* It is linked with all of ibtap, and takes the place of its main(). */
int __wrap_main(int argc __attribute__((unused)), char **argv)
{
	for (size_t i = 0; rule_at(i); i++)
		for (const struct next_step *step = rule_at(i)->steps; step && step->when; step++)
			if (step->command)
				print_command(step, argv + 1);
	return 0;
}
