// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli.h"
#include "judge.h"
#include "live.h"
#include "process.h"
#include "units.h"
#include "watch.h"

#define WATCH_BUFFER (4 * MIB)

struct watch {
	struct live *live;
	struct judge *judge;
	struct input_file file;
	bool has_gaps;
};

void watch_select(struct run *run)
{
	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++)
		if (sets[SET_faults].has[event] && !ibt_events[event].is_return)
			run->selection.source[event] = &sets[SET_faults];
}

static void judge_live(void *context, const struct ibt_stamp *stamp, const struct ibt_event *event,
		       const void *record)
{
	struct watch *watch = context;
	const struct input_event whole = { .file = &watch->file,
					   .event = event,
					   .stamp = *stamp,
					   .wall_ns = stamp->time_ns,
					   .record = record };

	judge_event(watch->judge, &whole);
}

static void note_gap(void *context, int cpu, int count)
{
	struct watch *watch = context;

	(void)cpu, (void)count;
	if (!watch->has_gaps)
		warnx("events came too fast to be judged, so a fault may have been missed");
	watch->has_gaps = true;
}

struct watch *watch_open(struct run *run)
{
	struct watch *watch = checked(calloc(1, sizeof(*watch)));
	const struct live_handler handler = { judge_live, note_gap, watch };
	const struct filter filter = { .devices = run->filter.devices };
	struct selection faults = { 0 };

	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++)
		if (run->selection.source[event] == &sets[SET_faults])
			faults.source[event] = &sets[SET_faults];
	run->companion = session_add_instance(WATCH_BUFFER);
	session_enable(run->companion, &faults, &filter);
	watch->live = live_open(run->companion, &faults, &handler);
	watch->judge = judge_new();
	watch->file.label = "";
	return watch;
}

enum progress watch_turn(struct watch *watch)
{
	u64 now_ns = monotonic_ns();
	bool more = live_read(watch->live, false);

	if (judge_harm(watch->judge, now_ns, NULL))
		return FINISHED;
	return more ? BEHIND : CAUGHT_UP;
}

void watch_close(struct watch *watch)
{
	char buffer[1024];
	struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));
	const struct finding *harm;

	while (live_read(watch->live, true))
		;
	harm = judge_harm(watch->judge, ~0ULL, NULL);
	if (harm) {
		put_summary(&text, harm);
		warnx("fault: %s: %s", harm->rule->kind, ibt_text_finish(&text));
	} else {
		warnx("no harmful fault was seen");
	}
	judge_free(watch->judge);
	live_close(watch->live);
	free(watch);
}
