// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <unistd.h>

#include "output/jsonl.h"
#include "read/connections.h"
#include "util/cli.h"

static void print_events(struct input *input, bool json, bool several_files)
{
	const struct input_event *event;

	while ((event = input_next(input))) {
		struct ibt_text line = line_start();
		struct ibt_stamp stamp = event->stamp;

		if (json) {
			jsonl_event(&line, NULL, event);
		} else {
			if (several_files) {
				ibt_put(&line, event->file->label);
				ibt_put_char(&line, ' ');
				stamp.time_ns = input_shown_ns(event->file, event->wall_ns);
			}
			ibt_put_line(&line, &stamp, event->event, event->record);
		}
		line_print(&line);
	}
}

static int report(int argc, char **argv)
{
	static const char *const formats[] = { "text", "json", NULL };
	static const struct option options[] = { { "format", required_argument, NULL, 'F' },
						 { "connections", no_argument, NULL, 'C' },
						 { 0 } };
	static char buffer[1 << 16];
	bool json = false, connections = false, several_files;
	struct input *input;
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		if (option == 'F')
			json = parse_choice("--format", optarg, formats) == 1;
		else
			connections = true;
	}
	if (optind == argc)
		usage_error("a trace file is needed");
	several_files = argc - optind > 1;
	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));

	input = input_open(argv + optind, argc - optind);
	if (!connections)
		print_events(input, json, several_files);
	else if (!connections_follow(input, json ? connection_print_json : connection_print_text,
				     &several_files) &&
		 input_file_count(input))
		warnx("no connection changed state; that takes ib_cm.state_change, of the set cm");
	return input_close(input);
}

const struct command report_command = {
	"report", "print a recorded trace",
	"Usage: ibtap report [OPTION]... FILE...\n\n"
	"Prints the events of trace files, merged by time.\n\n"
	"  --format text|json  dprint lines (the default), or one JSON object a line\n"
	"  --connections       each connection's states instead, with its two ends joined\n",
	report
};
