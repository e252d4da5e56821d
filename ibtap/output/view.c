// SPDX-License-Identifier: GPL-2.0-or-later
#include <strings.h>

#include "mad/mad_tables.h"
#include "output/brief.h"
#include "output/jsonl.h"
#include "output/view.h"
#include "util/cli.h"

#define BRIEF_HOST_SIZE 20

static void add_field(struct view *view, const char *name)
{
	for (size_t i = 0; i < view->field_count; i++)
		if (!strcmp(view->fields[i], name))
			return;
	view->fields = checked(reallocarray(view->fields, view->field_count + 1, sizeof(char *)));
	view->fields[view->field_count++] = checked(strdup(name));
}

bool take_view_option(struct view *view, int option)
{
	static const char *const formats[] = { "text", "json", NULL };

	if (option == OPTION_FORMAT)
		view->json = parse_choice("--format", optarg, formats) == 1;
	else if (option == OPTION_BRIEF)
		view->brief = true;
	else if (option == OPTION_FIELDS)
		for_each_item(name, "--fields", optarg)
			add_field(view, name);
	else
		return false;
	if (view->json && view->brief)
		usage_error("--brief is for text; --fields chooses among JSON's members");
	return true;
}

void view_free(struct view *view)
{
	for (size_t i = 0; i < view->field_count; i++)
		free(view->fields[i]);
	free(view->fields);
}

/* In any letter case, and an enum also by the name of its text. */
static const struct ibt_field *field_named(const struct ibt_class *class, const char *name)
{
	const struct ibt_field *field;

	for_each_field(field, class) {
		size_t length = strlen(field->name);

		if (!strncasecmp(name, field->name, length) &&
		    (!name[length] ||
		     (field->type == IBT_TYPE_enum && !strcasecmp(name + length, "_str"))))
			return field;
	}
	return NULL;
}

static bool is_in_every_line(const char *name)
{
	static const char *const names[] = { "time", "time_ns", "host", "cpu",
					     "pid",  "comm",	"probe" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(name, names[i]))
			return true;
	return false;
}

static bool is_in_part(const struct ibt_mad_part *part, const char *name)
{
	const struct ibt_mad mad = { .length = IBT_MAD_SIZE, .count = 1, .parts = { part } };
	struct ibt_mad_item item;

	return part->count && ibt_mad_find(&mad, name, &item);
}

static bool is_in_a_mad(const char *name)
{
	bool found = false;

	for (int extra = 0; extra < IBT_PART_COUNT; extra++)
		found |= is_in_part(ibt_mad_extra(extra), name);
	for (int id = 0; id <= UINT8_MAX; id++) {
		const struct ibt_mad_class *class = ibt_mad_class_of(id);

		found |= class && is_in_part(&class->header, name);
		for (size_t i = 0; class && i < class->count; i++)
			found |= is_in_part(&class->attributes[i].part, name);
	}
	return found;
}

void view_check(const struct view *view, const struct ibt_event *const *kinds, size_t count)
{
	for (size_t i = 0; count && i < view->field_count; i++) {
		const char *name = view->fields[i];
		bool exists = is_in_every_line(name), has_mads = false;

		for (size_t n = 0; n < count && !exists; n++) {
			exists = field_named(kinds[n]->class, name);
			has_mads |= kinds[n]->class->mad;
		}
		if (!exists && !(has_mads && is_in_a_mad(name)))
			usage_error("none of these events has a field '%s'; "
				    "'ibtap list --format tracefs' shows each alias's",
				    SHOWN_TEXT(name));
	}
}

/* The field that the view's name @index chooses, unless an earlier name has. */
static const struct ibt_field *chosen(const struct view *view, const struct ibt_class *class,
				      size_t index)
{
	const struct ibt_field *field = field_named(class, view->fields[index]);

	for (size_t i = 0; field && i < index; i++)
		if (field_named(class, view->fields[i]) == field)
			return NULL;
	return field;
}

static void put_chosen_fields(const struct view *view, struct ibt_text *line,
			      const struct input_event *event)
{
	for (size_t i = 0; i < view->field_count; i++) {
		const struct ibt_field *field = chosen(view, event->event->class, i);

		if (field && view->json) {
			jsonl_field(line, field, event->record);
		} else if (field) {
			ibt_put_char(line, ' ');
			ibt_put(line, field->name);
			ibt_put_char(line, '=');
			ibt_put_field(line, field, event->record);
		}
	}
}

static void put_chosen_of_mad(const struct view *view, struct ibt_text *line,
			      const struct input_event *event)
{
	const struct ibt_class *class = event->event->class;
	struct ibt_mad_item item;
	struct ibt_mad mad;

	if (!class->mad || !ibt_record_mad(&mad, class, event->record))
		return;
	if (view->json)
		jsonl_open(line, "fields", '{');
	for (size_t i = 0; i < view->field_count; i++) {
		const struct ibt_field *own = field_named(class, view->fields[i]);

		/* DLID is a path's, and dlid the datagram's own. */
		if (!ibt_mad_find(&mad, view->fields[i], &item) ||
		    (own && strcmp(item.field->name, view->fields[i]) != 0))
			continue;
		if (view->json) {
			jsonl_mad_item(line, &mad, &item);
			continue;
		}
		ibt_put_char(line, ' ');
		ibt_put_mad_name(line, &mad, &item);
		ibt_put_char(line, '=');
		ibt_put_mad_value(line, &mad, &item);
	}
	if (view->json)
		ibt_put_char(line, '}');
}

/* A host without its domain, or the end of a path. */
static void put_short_host(struct ibt_text *line, const struct input_file *file)
{
	size_t length = file->host ? strcspn(file->label, ".") : strlen(file->label);

	for (size_t i = length > BRIEF_HOST_SIZE ? length - BRIEF_HOST_SIZE : 0; i < length; i++)
		ibt_put_char(line, file->label[i]);
}

static void put_brief(const struct view *view, struct ibt_text *line,
		      const struct input_event *event, u64 time_ns)
{
	ibt_put_decimal(line, time_ns / 1000000000, 0);
	ibt_put_char(line, '.');
	ibt_put_decimal(line, time_ns % 1000000000 / 1000, 6);
	ibt_put_char(line, ' ');
	ibt_put(line, event->event->alias);
	ibt_put_char(line, ':');
	if (view->field_count) {
		put_chosen_fields(view, line, event);
		put_chosen_of_mad(view, line, event);
	} else {
		put_brief_fields(line, event);
	}
	if (line->next - line->start > BRIEF_COLUMNS) {
		line->next = line->start + BRIEF_COLUMNS - strlen("...");
		ibt_put(line, "...");
	}
}

static void put_part(const struct view *view, struct ibt_text *line,
		     const struct input_event *event, const struct ibt_stamp *stamp)
{
	static const struct ibt_class no_fields;

	if (view->json) {
		jsonl_event_start(line, NULL, event);
	} else {
		ibt_put_line(
			line, stamp,
			&(struct ibt_event){ .alias = event->event->alias, .class = &no_fields },
			event->record);
		line->next--; /* each field brings its own blank */
	}
	put_chosen_fields(view, line, event);
	put_chosen_of_mad(view, line, event);
	if (view->json)
		ibt_put_char(line, '}');
}

void view_put(const struct view *view, struct ibt_text *line, const struct input_event *event)
{
	struct ibt_stamp stamp = event->stamp;

	if (view->with_host && !view->json) {
		if (view->brief)
			put_short_host(line, event->file);
		else
			ibt_put(line, event->file->label);
		ibt_put_char(line, ' ');
		stamp.time_ns = input_shown_ns(event->file, event->wall_ns);
	}
	if (view->brief)
		put_brief(view, line, event, stamp.time_ns);
	else if (view->field_count)
		put_part(view, line, event, &stamp);
	else if (view->json)
		jsonl_event(line, NULL, event);
	else
		ibt_put_line(line, &stamp, event->event, event->record);
}
