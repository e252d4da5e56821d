// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdio_ext.h>

#include "capture/live.h"
#include "capture/run.h"
#include "util/cli.h"
#include "util/process.h"
#include "util/streams.h"

#define LINE_SIZE (4096 + 2 * IBT_MAX_PAYLOAD)

struct tracing {
	struct live *live;
	u64 printed;
	u64 buffered; /* lines that stdio still has */
	int output_error;
};

static void flush(struct tracing *tracing)
{
	if (!tracing->output_error && (fflush(stdout) || ferror(stdout)))
		tracing->output_error = errno;
	if (!tracing->output_error)
		tracing->printed += tracing->buffered;
	tracing->buffered = 0;
}

static bool is_printing(const struct tracing *tracing)
{
	return !tracing->output_error && !stop_is_urgent();
}

static void print_event(void *context, const struct live_event *event)
{
	struct tracing *tracing = context;
	char line[LINE_SIZE];
	struct ibt_text text = ibt_text_in(line, sizeof(line));

	ibt_put_line(&text, &event->stamp, event->event, event->record);
	ibt_text_finish(&text);
	/* A pipe takes this much whole or not at all, so that giving up on it cuts no line. */
	if (__fpending(stdout) + strlen(line) >= PIPE_BUF)
		flush(tracing);
	if (!is_printing(tracing))
		return;
	if (puts(line) == EOF)
		tracing->output_error = errno;
	tracing->buffered++;
}

static void print_gap(void *context, int cpu, int count)
{
	flush(context);
	if (count < 0)
		warnx("events were lost here on CPU %d", cpu);
	else
		warnx("%d events were lost here on CPU %d", count, cpu);
}

static enum progress print_events(void *context)
{
	struct tracing *tracing = context;
	bool more = live_read(tracing->live, false);

	flush(tracing);
	return tracing->output_error ? FINISHED : more ? BEHIND : CAUGHT_UP;
}

static int trace(int argc, char **argv)
{
	static const struct option options[] = { RUN_OPTIONS, { 0 } };
	struct tracing tracing = { 0 };
	const struct live_handler handler = { print_event, print_gap, &tracing };
	const struct reader reader = { print_events, NULL, &tracing };
	struct buffer_counts counts;
	struct run run = { 0 };
	struct health health;
	u64 undecoded;
	int status;

	run_next_option(&run, argc, argv, "", options);
	run_prepare(&run);
	run_arm(&run);
	tracing.live = live_open(run.instance, &run.selection, &handler);
	run_until_stopped(&run, "tracing", &reader);
	health = session_health();
	while (is_printing(&tracing) && live_read(tracing.live, true))
		;
	flush(&tracing);
	counts = instance_counts(run.instance);
	undecoded = live_undecoded(tracing.live);
	live_close(tracing.live);

	if (undecoded)
		warnx("%llu events could not be decoded", undecoded);
	status = run_finish(tracing.printed,
			    counts.read - tracing.printed + counts.overwritten + counts.dropped +
				    counts.waiting,
			    &health);
	/* A reader such as head(1) has had all that it wants. */
	if (tracing.output_error && tracing.output_error != EPIPE)
		output_failed(tracing.output_error);
	__fpurge(stdout);
	clearerr(stdout);
	return status;
}

const struct command trace_command = {
	"trace",
	"print events as they happen",
	"Usage: ibtap trace [OPTION]... SET... [-- COMMAND [ARG]...]\n\n"
	"Prints a line for each event until Ctrl-C, or while COMMAND runs.\n"
	"'ibtap list' shows the sets.\n\n" RUN_USAGE,
	trace,
};
