// SPDX-License-Identifier: GPL-2.0-or-later
/* An event's fields, by name. */
#include "read/input.h"

const struct ibt_field *event_field(const struct ibt_event *event, const char *name)
{
	const struct ibt_field *field;

	for_each_field(field, event->class)
		if (*field->name == *name && !strcmp(field->name, name))
			return field;
	return NULL;
}

s64 event_number(const struct input_event *event, const char *name)
{
	const struct ibt_field *field = event_field(event->event, name);

	return field ? ibt_field_number(field, event->record) : IBT_UNKNOWN;
}

const char *event_word(const struct input_event *event, const char *name)
{
	const struct ibt_field *field = event_field(event->event, name);

	if (!field || !field->names)
		return "?";
	return ibt_enum_name(field->names, ibt_field_number(field, event->record)) ?: "?";
}

bool event_text(const struct input_event *event, const char *name, char *text, size_t size)
{
	const struct ibt_field *field = event_field(event->event, name);
	struct ibt_text buffer = ibt_text_in(text, size);

	if (!field || !ibt_field_known(field, event->record))
		return false;
	ibt_put_field(&buffer, field, event->record);
	ibt_text_finish(&buffer);
	return true;
}
