// SPDX-License-Identifier: GPL-2.0-or-later
#include <search.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "read/coverage.h"
#include "read/folder.h"
#include "read/marker.h"
#include "read/notices.h"
#include "read/schema.h"
#include "read/skew.h"
#include "read/unwrap.h"
#include "util/list.h"
#include "util/units.h"

/* Less is what clocks under NTP differ by. */
#define NOTABLE_SKEW_NS (10 * NS_PER_MS)
#define MANY_FILES 100

struct source {
	struct input_file file; /* first, for input_describes() */
	struct tracefile *trace;
	struct schema *schema;
	bool borrows_schema;
	size_t first_kind;
	struct markers markers;
	struct counter_record rise;
	struct input_event next; /* its record is NULL at the end */
};

struct input {
	struct source *sources;
	size_t count;
	struct paths paths;
	LIST_OF(const char *) unreadable;
	/* A heap of those that have an event left. Its top has given the current one, if any has. */
	struct source **waiting;
	size_t waiting_count;
	bool has_begun;
	bool shows_reading;
	const struct ibt_event **kinds;
	size_t kind_count;
	bool failed;
	bool omits_limits;
};

static void advance(struct source *source)
{
	struct input_event *next = &source->next;
	struct input_file *file = &source->file;
	const struct tracefile_record *record;

	while ((record = tracefile_next(source->trace))) {
		file->gaps += record->dropped != 0;
		file->dropped += record->dropped > 0 ? record->dropped : 0;
		next->event = schema_event(source->schema, record->data, record->size);
		if (!next->event &&
		    markers_rise(&source->markers, record->data, record->size, &source->rise))
			next->event = &counter_event;
		if (next->event)
			break;
		file->unreadable += schema_owns(source->schema, record->data, record->size) ||
				    !markers_take(&source->markers, record);
	}
	/* An end marker has the number of events, which is better evidence than zeros. */
	file->damaged = tracefile_is_damaged(source->trace) ||
			(!source->markers.end && tracefile_has_zeroed_page(source->trace));
	file->is_read = !record;
	next->record = record ? record->data : NULL;
	if (!record)
		return;
	next->file = file;
	if (next->event == &counter_event) {
		next->record = &source->rise;
		next->kind = source->first_kind + schema_count(source->schema);
	} else {
		next->kind = source->first_kind + schema_index(source->schema, next->event);
	}
	next->stamp.time_ns = record->time_ns;
	next->stamp.cpu = record->cpu;
	memcpy(&next->stamp.pid, record->data + PID_OFFSET, sizeof(next->stamp.pid));
	next->stamp.comm = ((const struct ibt_header *)next->record)->comm;
	next->wall_ns = record->time_ns + file->realtime_offset_ns;
}

static void restart(struct source *source)
{
	struct input_file *file = &source->file;

	tracefile_rewind(source->trace);
	states_clear(&source->markers.states);
	file->events = file->gaps = file->dropped = file->unreadable = 0;
	advance(source);
}

static void close_source(struct source *source)
{
	tracefile_close(source->trace);
	if (!source->borrows_schema)
		schema_free(source->schema);
	markers_free(&source->markers);
}

static void find_end_marker(struct source *source)
{
	do
		advance(source);
	while (source->next.record && !source->markers.end);
}

/* The end marker comes first: it has the steps of the clock, and a ring has no other. */
static void read_markers(struct source *source)
{
	struct markers *markers = &source->markers;
	bool has_our_header = tracefile_has_our_header(source->trace);

	markers_init(markers, tracefile_tep(source->trace));
	tracefile_skip_ahead(source->trace);
	find_end_marker(source);
	restart(source);
	if (!markers->end && (markers->begin || has_our_header)) {
		find_end_marker(source);
		restart(source);
	}
	markers_describe(markers, &source->file);
	source->file.is_recording = has_our_header || markers->first;
	source->next.wall_ns += source->file.realtime_offset_ns;
}

static void take_schema(const struct input *input, struct source *source)
{
	struct tep_handle *tep = tracefile_tep(source->trace);

	for (size_t i = input->count; i-- && !source->schema;)
		if (tracefile_tep(input->sources[i].trace) == tep)
			source->schema = input->sources[i].schema;
	source->borrows_schema = source->schema;
	source->schema = source->schema ?: schema_from_tep(tep);
}

static bool open_source(const struct input *input, struct source *source, const char *path)
{
	struct input_file *file = &source->file;

	source->trace = tracefile_open(path);
	if (!source->trace)
		return false;
	file->cut_off = tracefile_is_cut_off(source->trace);
	take_schema(input, source);
	read_markers(source);
	if (markers_format(&source->markers) != TRACE_FORMAT)
		warnx("%s has trace format %lld, and this ibtap reads format %d",
		      SHOWN_TEXT(file->path), markers_format(&source->markers), TRACE_FORMAT);
	else if (source->next.record || source->markers.first)
		return true;
	else if (file->cut_off)
		warnx("%s is cut off before its first event", SHOWN_TEXT(file->path));
	else if (file->damaged || file->unreadable)
		warnx("%s is damaged, and no event can be read", SHOWN_TEXT(file->path));
	else
		warnx("%s holds no ibtap events", SHOWN_TEXT(file->path));
	return false;
}

/* All files are open at once, and a cluster has more than the usual soft limit. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* The cursor goes back, so that any other message replaces this one. */
static void show_progress(const struct input *input, const char *doing, size_t done)
{
	size_t count = input->paths.count;

	if (count < MANY_FILES || (done % (count / MANY_FILES) && done != count) ||
	    !isatty(STDERR_FILENO))
		return;
	fputs("\033[K", stderr);
	if (done < count)
		fprintf(stderr, "%s: %zu of %zu files\r", doing, done, count);
}

static void add_source(struct input *input, const char *path)
{
	struct source *source = &input->sources[input->count];
	size_t kinds;

	*source = (struct source){
		.file = { .path = unwrap_name(path), .argument = path, .index = input->count },
		.first_kind = input->kind_count
	};
	if (!open_source(input, source, path)) {
		list_add(&input->unreadable, source->file.path);
		close_source(source);
		input->failed = true;
		return;
	}
	input->count++;
	if (input->paths.count > 1 && !source->markers.first)
		notice(&source->file, "%s has no wall clock, and is merged by its time since boot",
		       SHOWN_TEXT(source->file.path));
	kinds = schema_count(source->schema);
	input->kinds = checked(reallocarray(input->kinds, input->kind_count + kinds + 1,
					    sizeof(struct ibt_event *)));
	for (size_t n = 0; n < kinds; n++)
		input->kinds[input->kind_count++] = schema_at(source->schema, n);
	input->kinds[input->kind_count++] = &counter_event;
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp(((const struct input_file *)a)->label, ((const struct input_file *)b)->label);
}

static void keep_file(void *file __attribute__((unused)))
{
}

/* Returns how many there are. */
static size_t number_hosts(struct input *input)
{
	void *firsts = NULL;
	size_t count = 0;

	for (size_t i = 0; i < input->count; i++) {
		struct input_file *file = &input->sources[i].file;
		struct input_file **first = checked(tsearch(file, &firsts, compare_labels));

		file->host_index = (*first)->index;
		count += *first == file;
	}
	tdestroy(firsts, keep_file);
	return count;
}

static void align_clocks(struct input *input)
{
	struct skew *skew = skew_new(input->count);
	s64 *ahead_ns;

	for (size_t i = 0; i < input->count; i++) {
		struct source *source = &input->sources[i];

		show_progress(input, "comparing clocks", i);
		for (; source->markers.first && source->next.record; advance(source))
			skew_take(skew, &source->next);
	}
	ahead_ns = skew_finish(skew);
	for (size_t i = 0; i < input->count; i++) {
		struct input_file *file = &input->sources[i].file;

		file->realtime_offset_ns =
			(s64)((u64)file->realtime_offset_ns - ahead_ns[file->host_index]);
		restart(&input->sources[i]);
		if (llabs(ahead_ns[i]) >= (s64)NOTABLE_SKEW_NS)
			notice(file,
			       "by its connections, the clock of %s is %.3f s %s the others'; its times are corrected",
			       file->label, (double)llabs(ahead_ns[i]) / NS_PER_S,
			       ahead_ns[i] > 0 ? "ahead of" : "behind");
	}
	free(ahead_ns);
}

struct input *input_open(char *const *paths, size_t count)
{
	struct input *input = checked(calloc(1, sizeof(*input)));

	allow_many_files();
	for (size_t i = 0; i < count; i++)
		input->failed |= !paths_add(&input->paths, paths[i]);
	input->sources = checked(calloc(input->paths.count + 1, sizeof(*input->sources)));
	input->waiting = checked(calloc(input->paths.count + 1, sizeof(struct source *)));
	for (size_t i = 0; i < input->paths.count; i++) {
		show_progress(input, "opening", i);
		add_source(input, input->paths.items[i]);
	}
	if (number_hosts(input) > 1)
		align_clocks(input);
	show_progress(input, "", input->paths.count);
	notices_say();
	return input;
}

/* Of two events at one time, that of the earlier file comes first. */
static bool comes_before(const struct source *one, const struct source *other)
{
	return (ORDER(one->next.wall_ns, other->next.wall_ns) ?: ORDER(one, other)) < 0;
}

static void sift_down(struct input *input, size_t at)
{
	struct source **heap = input->waiting, *source = heap[at];

	for (size_t child; (child = 2 * at + 1) < input->waiting_count; at = child) {
		if (child + 1 < input->waiting_count && comes_before(heap[child + 1], heap[child]))
			child++;
		if (!comes_before(heap[child], source))
			break;
		heap[at] = heap[child];
	}
	heap[at] = source;
}

static void begin_merging(struct input *input)
{
	input->waiting_count = 0;
	for (size_t i = 0; i < input->count; i++)
		if (input->sources[i].next.record)
			input->waiting[input->waiting_count++] = &input->sources[i];
	for (size_t i = input->waiting_count; i--;)
		sift_down(input, i);
	input->has_begun = true;
}

const struct input_event *input_next(struct input *input)
{
	struct source **first = input->waiting;

	if (!input->has_begun) {
		begin_merging(input);
	} else if (input->waiting_count) {
		advance(*first);
		if (!(*first)->next.record) {
			*first = input->waiting[--input->waiting_count];
			if (input->shows_reading)
				show_progress(input, "reading",
					      input->paths.count - input->waiting_count);
		}
		sift_down(input, 0);
	}
	if (!input->waiting_count)
		return NULL;
	(*first)->file.events++;
	return &(*first)->next;
}

void input_rewind(struct input *input)
{
	input->has_begun = false;
	for (size_t i = 0; i < input->count; i++)
		restart(&input->sources[i]);
}

void input_show_reading(struct input *input)
{
	input->shows_reading = true;
}

const char *const *input_unreadable(const struct input *input, size_t *count)
{
	*count = input->unreadable.count;
	return input->unreadable.items;
}

int input_close(struct input *input)
{
	bool failed = input->failed;

	fflush(stdout);
	for (size_t i = 0; i < input->count; i++) {
		if (!input->omits_limits)
			coverage_say_limits(&input->sources[i].file);
		failed |= !coverage_say_losses(&input->sources[i].file);
	}
	notices_say();
	for (size_t i = 0; i < input->count; i++)
		close_source(&input->sources[i]);
	paths_free(&input->paths);
	free(input->unreadable.items);
	free(input->waiting);
	free(input->sources);
	free(input->kinds);
	free(input);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

void input_omit_limits(struct input *input)
{
	input->omits_limits = true;
}

bool input_all_opened(const struct input *input)
{
	return !input->failed;
}

size_t input_file_count(const struct input *input)
{
	return input->count;
}

const struct input_file *input_file_at(const struct input *input, size_t index)
{
	return &input->sources[index].file;
}

bool input_describes(const struct input_file *file, const char *alias)
{
	const struct schema *schema = ((const struct source *)file)->schema;

	for (size_t i = 0; i < schema_count(schema); i++)
		if (!strcmp(schema_at(schema, i)->alias, alias))
			return true;
	return false;
}

const struct ibt_event *const *input_kinds(const struct input *input, size_t *count)
{
	*count = input->kind_count;
	return input->kinds;
}
