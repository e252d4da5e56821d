// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the name of each event whose format file libtraceevent understands, both ways. */
#include <err.h>
#include <event-parse.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	static char text[65536];

	for (int i = 1; i < argc; i++) {
		struct tep_handle *first = tep_alloc(), *second = tep_alloc();
		FILE *file = fopen(argv[i], "r");
		struct tep_event *event;
		size_t size;

		if (!file) {
			warn("%s", argv[i]);
			return 1;
		}
		size = fread(text, 1, sizeof(text), file);
		fclose(file);
		if (!tep_parse_event(first, text, size, "ofed") &&
		    !tep_parse_format(second, &event, text, size, "ofed") &&
		    !(event->flags & TEP_EVENT_FL_FAILED))
			puts(event->name);
		tep_free(first);
		tep_free(second);
	}
	return 0;
}
