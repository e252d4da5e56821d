// SPDX-License-Identifier: GPL-2.0-or-later
#include <jansson.h>
#include <stdio.h>

#include "cli.h"
#include "input.h"
#include "schema.h"
#include "tracefile.h"

#define FORMAT 1
#define MARKER "ibtap {"
#define PID_OFFSET 4

struct source {
	struct input_file file; /* first, for input_has_set() */
	struct tracefile *trace;
	struct schema *schema;
	size_t first_kind;
	int print_id; /* ftrace:print, which holds the markers */
	size_t print_offset;
	json_t *marker; /* the first one */
	char label[256];
	struct input_event next; /* its record is NULL at the end */
};

struct input {
	struct source *sources;
	size_t count;
	struct source *current;
	const struct ibt_event **kinds;
	size_t kind_count;
	bool failed;
};

static s64 number_in(const json_t *marker, const char *key)
{
	return json_integer_value(json_object_get(marker, key));
}

static void read_marker(struct source *source, const struct tracefile_record *record)
{
	const char *text = (const char *)record->data + source->print_offset, *mark;
	struct input_file *file = &source->file;
	json_t *marker;
	size_t length;
	u16 id;

	memcpy(&id, record->data, sizeof(id));
	if (id != source->print_id || record->size < source->print_offset + strlen(MARKER) ||
	    strncmp(text, MARKER, strlen(MARKER)) != 0)
		return;
	length = strnlen(text, record->size - source->print_offset);
	marker = json_loadb(text + strlen(MARKER) - 1, length - strlen(MARKER) + 1, 0, NULL);
	mark = json_string_value(json_object_get(marker, "mark"));
	if (!mark) {
		file->unreadable++;
	} else if (!strcmp(mark, "begin")) {
		file->has_begin = true;
	} else if (!strcmp(mark, "end")) {
		file->has_end = true;
		file->kept = number_in(marker, "kept");
		file->lost = number_in(marker, "lost");
		file->missed = number_in(marker, "missed");
		file->overflows = number_in(marker, "overflows");
		file->errors = number_in(marker, "errors");
		file->unattached = number_in(marker, "unattached");
		if (json_object_get(marker, "unarmed"))
			file->unarmed = number_in(marker, "unarmed");
		file->none_attached =
			json_object_get(marker, "attached") && !number_in(marker, "attached");
		file->overwritten = number_in(marker, "overwritten");
		file->offloaded = json_is_true(json_object_get(marker, "offloaded"));
		file->stopped = json_is_true(json_object_get(marker, "stopped"));
		file->driver_absent = json_is_true(json_object_get(marker, "driver_absent"));
	}
	if (mark && !source->marker)
		source->marker = marker;
	else
		json_decref(marker);
}

static void advance(struct source *source)
{
	struct input_event *next = &source->next;
	struct input_file *file = &source->file;
	const struct tracefile_record *record;

	next->record = NULL;
	while (source->trace && (record = tracefile_next(source->trace))) {
		file->gaps += record->dropped != 0;
		file->dropped += record->dropped > 0 ? record->dropped : 0;
		next->event = schema_event(source->schema, record->data, record->size);
		if (!next->event) {
			file->unreadable += schema_owns(source->schema, record->data, record->size);
			read_marker(source, record);
			continue;
		}
		next->file = file;
		next->kind = source->first_kind + schema_index(source->schema, next->event);
		next->stamp.time_ns = record->time_ns;
		next->stamp.cpu = record->cpu;
		memcpy(&next->stamp.pid, record->data + PID_OFFSET, sizeof(next->stamp.pid));
		next->stamp.comm = ((const struct ibt_header *)record->data)->comm;
		next->wall_ns = record->time_ns + file->realtime_offset_ns;
		next->record = record->data;
		return;
	}
}

static void restart(struct source *source)
{
	struct input_file *file = &source->file;

	tracefile_close(source->trace);
	source->trace = tracefile_open(file->path);
	file->events = file->gaps = file->dropped = file->unreadable = 0;
	advance(source);
}

static void close_source(struct source *source)
{
	tracefile_close(source->trace);
	schema_free(source->schema);
	json_decref(source->marker);
}

static void find_print_event(struct source *source, struct tep_handle *tep)
{
	struct tep_event *print = tep_find_event_by_name(tep, "ftrace", "print");
	const struct tep_format_field *text = print ? tep_find_field(print, "buf") : NULL;
	bool found = text && text->offset > 0 && text->offset < UINT8_MAX;

	source->print_id = found ? print->id : -1;
	source->print_offset = found ? text->offset : 0;
}

static void describe(struct source *source)
{
	struct ibt_text label = ibt_text_in(source->label, sizeof(source->label));
	struct input_file *file = &source->file;

	file->host = json_string_value(json_object_get(source->marker, "host"));
	file->kernel = json_string_value(json_object_get(source->marker, "kernel"));
	file->realtime_offset_ns = number_in(source->marker, "realtime_offset_ns");
	file->payload = number_in(source->marker, "payload");
	ibt_put_name(&label, file->host && *file->host ? file->host : file->path, SIZE_MAX);
	file->label = ibt_text_finish(&label);
	source->next.wall_ns += file->realtime_offset_ns;
}

static bool open_source(struct source *source)
{
	const char *path = source->file.path;
	bool has_events;

	source->file.unarmed = IBT_UNKNOWN;
	source->trace = tracefile_open(path);
	if (!source->trace)
		return false;
	source->schema = schema_from_tep(tracefile_tep(source->trace));
	find_print_event(source, tracefile_tep(source->trace));
	advance(source);
	has_events = source->next.record;
	/* A flight recorder's only marker is its last event. */
	if (has_events && !source->marker) {
		while (source->next.record && !source->marker)
			advance(source);
		restart(source);
	}
	describe(source);
	if (source->marker && number_in(source->marker, "format") != FORMAT) {
		warnx("%s has trace format %lld, and this ibtap reads format %d", path,
		      number_in(source->marker, "format"), FORMAT);
		return false;
	}
	if (has_events || source->marker)
		return true;
	if (tracefile_is_cut_off(source->trace))
		warnx("%s is cut off before its first event", path);
	else if (tracefile_is_damaged(source->trace) || source->file.unreadable)
		warnx("%s is damaged, and no event can be read", path);
	else
		warnx("%s holds no ibtap events", path);
	return false;
}

struct input *input_open(char *const *paths, size_t count)
{
	struct input *input = checked(calloc(1, sizeof(*input)));

	input->sources = checked(calloc(count, sizeof(*input->sources)));
	for (size_t i = 0; i < count; i++) {
		struct source *source = &input->sources[input->count];
		size_t kinds;

		*source = (struct source){ .file = { .path = paths[i], .index = input->count },
					   .first_kind = input->kind_count };
		if (!open_source(source)) {
			close_source(source);
			input->failed = true;
			continue;
		}
		input->count++;
		if (count > 1 && !source->marker)
			warnx("%s has no wall clock, and is merged by its time since boot",
			      paths[i]);
		kinds = schema_count(source->schema);
		input->kinds = checked(reallocarray(input->kinds, input->kind_count + kinds + 1,
						    sizeof(struct ibt_event *)));
		for (size_t n = 0; n < kinds; n++)
			input->kinds[input->kind_count++] = schema_at(source->schema, n);
	}
	return input;
}

const struct input_event *input_next(struct input *input)
{
	struct source *first = NULL;

	if (input->current)
		advance(input->current);
	for (size_t i = 0; i < input->count; i++) {
		struct source *source = &input->sources[i];

		if (source->next.record && (!first || source->next.wall_ns < first->next.wall_ns))
			first = source;
	}
	input->current = first;
	if (!first)
		return NULL;
	first->file.events++;
	return &first->next;
}

void input_rewind(struct input *input)
{
	input->current = NULL;
	for (size_t i = 0; i < input->count; i++)
		restart(&input->sources[i]);
}

static void report_loss(const struct input_file *file)
{
	/* The gap at the start of a ring is no loss. */
	if (file->lost || (file->dropped && !file->overwritten))
		warnx("%s: %llu events were lost while recording", file->path,
		      file->lost ?: file->dropped);
	else if (file->gaps && !file->overwritten)
		warnx("%s: events were lost while recording", file->path);
	if (file->missed)
		warnx("%s: %llu probe hits were missed while recording", file->path, file->missed);
	if (file->overflows)
		warnx("%s: the table of connections overflowed %llu times, so state changes are missing",
		      file->path, file->overflows);
	if (file->errors)
		warnx("%s: %llu probe hits failed while recording", file->path, file->errors);
	if (file->unattached)
		warnx("%s: %llu probe points were not attached%s", file->path, file->unattached,
		      file->driver_absent ? ", since a driver was not loaded" : "");
	if (file->offloaded)
		warnx("%s: an adapter ran IPoIB's datagram path itself, out of the probes' sight",
		      file->path);
	if (file->stopped)
		warnx("%s: the probes had stopped before the recording ended", file->path);
}

static bool report_state(const struct source *source)
{
	const struct input_file *file = &source->file;

	if (!source->trace)
		return false;
	report_loss(file);
	if (tracefile_is_cut_off(source->trace))
		warnx("%s is cut off; %llu events could be read", file->path, file->events);
	else if (tracefile_is_damaged(source->trace) || file->unreadable)
		warnx("%s is damaged; %llu events could be read", file->path, file->events);
	else if (source->next.record)
		return true; /* the caller stopped early, so the end was not seen */
	else if (file->has_begin && !file->has_end)
		warnx("%s has no end: the recording was cut off after %llu events", file->path,
		      file->events);
	else if (file->has_begin && file->events < file->kept)
		warnx("%s is damaged; %llu of its %llu events could be read", file->path,
		      file->events, file->kept);
	else
		return true;
	return false;
}

int input_close(struct input *input)
{
	bool failed = input->failed;

	fflush(stdout);
	for (size_t i = 0; i < input->count; i++)
		failed |= !report_state(&input->sources[i]);
	for (size_t i = 0; i < input->count; i++)
		close_source(&input->sources[i]);
	free(input->sources);
	free(input->kinds);
	free(input);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

size_t input_file_count(const struct input *input)
{
	return input->count;
}

const struct input_file *input_file_at(const struct input *input, size_t index)
{
	return &input->sources[index].file;
}

bool input_has_set(const struct input_file *file, const char *set)
{
	const json_t *sets = json_object_get(((const struct source *)file)->marker, "sets");

	for (size_t i = 0; i < json_array_size(sets); i++)
		if (!strcmp(json_string_value(json_array_get(sets, i)) ?: "", set))
			return true;
	return false;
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
