// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "mad/mad.h"
#include "output/jsonl.h"
#include "util/cli.h"

struct ibt_text line_start(void)
{
	static char buffer[1 << 20];

	return ibt_text_in(buffer, sizeof(buffer));
}

void line_print(struct ibt_text *line)
{
	size_t size = line->next - line->start + 1;

	if (line->cut)
		errx(EXIT_FAILURE, "a line would be longer than %zu bytes; the trace is damaged",
		     size);
	*line->next = '\n';
	if (fwrite_unlocked(line->start, 1, size, stdout) != size)
		err(EXIT_FAILURE, "cannot write the output");
}

/* Returns the size of the character at @at, or 0 if it is not UTF-8. */
static size_t utf8_size(const u8 *at, size_t left)
{
	static const u32 smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t size = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
	u32 code = *at & (0x7f >> size);

	if (*at < 0x80)
		return 1;
	if (*at < 0xc0 || *at >= 0xf8 || size > left)
		return 0;
	for (size_t i = 1; i < size; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	return code < smallest[size] || code > 0x10ffff || (code & ~0x7ffU) == 0xd800 ? 0 : size;
}

static bool is_utf8(const char *name, size_t length)
{
	for (size_t at = 0, size; at < length; at += size) {
		size = utf8_size((const u8 *)name + at, length - at);
		if (!size)
			return false;
	}
	return true;
}

void put_utf8(struct ibt_text *text, const char *name, size_t size)
{
	size_t length = strnlen(name, size);

	if (!is_utf8(name, length)) {
		ibt_put_name(text, name, length);
		return;
	}
	for (size_t i = 0; i < length; i++)
		ibt_put_char(text, name[i]);
}

static void put_escaped(struct ibt_text *line, const char *string, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		u8 c = string[i];
		/* U+0080 to U+009F control a terminal too. */
		bool high_control = c == 0xc2 && (u8)string[i + 1] < 0xa0;

		if (c < ' ' || c == 0x7f || high_control) {
			ibt_put(line, "\\u");
			ibt_put_digits16(line, high_control ? (u8)string[++i] : c, 4);
			continue;
		}
		if (c == '"' || c == '\\')
			ibt_put_char(line, '\\');
		ibt_put_char(line, string[i]);
	}
}

static void put_string(struct ibt_text *line, const char *string, size_t length)
{
	ibt_put_char(line, '"');
	if (is_utf8(string, length)) {
		put_escaped(line, string, length);
	} else {
		for (size_t i = 0; i < length; i++) {
			char form[sizeof("\\xNN")];
			struct ibt_text text = ibt_text_in(form, sizeof(form));

			ibt_put_name(&text, string + i, 1);
			put_escaped(line, form, text.next - form);
		}
	}
	ibt_put_char(line, '"');
}

static void put_key(struct ibt_text *line, const char *key, const char *suffix)
{
	if (line->next > line->start && line->next[-1] != '{' && line->next[-1] != '[')
		ibt_put_char(line, ',');
	if (!key)
		return;
	ibt_put_char(line, '"');
	ibt_put(line, key);
	if (suffix)
		ibt_put(line, suffix);
	ibt_put_char(line, '"');
	ibt_put_char(line, ':');
}

void jsonl_open(struct ibt_text *line, const char *key, char bracket)
{
	put_key(line, key, NULL);
	ibt_put_char(line, bracket);
}

void jsonl_number(struct ibt_text *line, const char *key, s64 value)
{
	put_key(line, key, NULL);
	ibt_put_signed(line, value);
}

void jsonl_known(struct ibt_text *line, const char *key, s64 value)
{
	if (value == IBT_UNKNOWN)
		jsonl_string(line, key, NULL);
	else
		jsonl_number(line, key, value);
}

void jsonl_bool(struct ibt_text *line, const char *key, bool value)
{
	put_key(line, key, NULL);
	ibt_put(line, value ? "true" : "false");
}

void jsonl_string(struct ibt_text *line, const char *key, const char *string)
{
	put_key(line, key, NULL);
	if (string)
		put_string(line, string, strlen(string));
	else
		ibt_put(line, "null");
}

/* For the types whose text needs no escapes. */
static void put_quoted(struct ibt_text *line, const struct ibt_field *field, const void *record)
{
	ibt_put_char(line, '"');
	ibt_put_field(line, field, record);
	ibt_put_char(line, '"');
}

static void put_value(struct ibt_text *line, const struct ibt_field *field, const void *record)
{
	const char *name = (const char *)record + field->offset;

	switch (field->type) {
	case IBT_TYPE_int:
	case IBT_TYPE_hex:
	case IBT_TYPE_errno:
	case IBT_TYPE_long:
	case IBT_TYPE_retval:
	case IBT_TYPE_id32:
	case IBT_TYPE_enum:
		ibt_put_signed(line, ibt_field_number(field, record));
		break;
	case IBT_TYPE_name:
		put_string(line, name, strnlen(name, field->size));
		break;
	default:
		put_quoted(line, field, record);
	}
}

void jsonl_field(struct ibt_text *line, const struct ibt_field *field, const void *record)
{
	bool known = ibt_field_known(field, record);

	if (!known && field->type == IBT_TYPE_bytes)
		return;
	put_key(line, field->name, NULL);
	if (known)
		put_value(line, field, record);
	else
		ibt_put(line, "null");
	if (field->type != IBT_TYPE_enum)
		return;
	put_key(line, field->name, "_str");
	if (known)
		put_quoted(line, field, record);
	else
		ibt_put(line, "null");
}

void jsonl_mad_item(struct ibt_text *line, const struct ibt_mad *mad,
		    const struct ibt_mad_item *item)
{
	const struct ibt_mad_field *field = item->field;
	bool has_name = field->show == IBT_SHOW_ENUM || field->show == IBT_SHOW_RATE ||
			field->show == IBT_SHOW_MASK;
	char key[128];
	struct ibt_text name = ibt_text_in(key, sizeof(key));
	size_t size;
	const char *bytes = (const char *)ibt_mad_bytes(mad, item, &size);

	ibt_put_mad_name(&name, mad, item);
	put_key(line, ibt_text_finish(&name), NULL);
	if (!ibt_mad_known(mad, item)) {
		ibt_put(line, "null");
		if (has_name) {
			put_key(line, key, "_str");
			ibt_put(line, "null");
		}
		return;
	}
	if (field->show == IBT_SHOW_TEXT) {
		put_string(line, bytes, strnlen(bytes, size));
		return;
	}
	if (ibt_mad_is_number(field)) {
		if (field->width < 64 || field->show == IBT_SHOW_DECIMAL) {
			ibt_put_decimal(line, ibt_mad_number(mad, item), 0);
		} else {
			ibt_put_char(line, '"');
			ibt_put_hex(line, ibt_mad_number(mad, item));
			ibt_put_char(line, '"');
		}
		if (!has_name)
			return;
		put_key(line, key, "_str");
	}
	ibt_put_char(line, '"');
	ibt_put_mad_value(line, mad, item);
	ibt_put_char(line, '"');
}

static void put_mad(struct ibt_text *line, const struct input_event *event)
{
	struct ibt_mad_item item = { .part = 1 };
	struct ibt_mad mad;

	if (!event->event->class->mad || !ibt_record_mad(&mad, event->event->class, event->record))
		return;
	jsonl_open(line, "fields", '{');
	while (ibt_mad_next(&mad, &item))
		jsonl_mad_item(line, &mad, &item);
	ibt_put_char(line, '}');
}

void jsonl_event_start(struct ibt_text *line, const char *key, const struct input_event *event)
{
	jsonl_open(line, key, '{');
	jsonl_number(line, "time_ns", (s64)input_shown_ns(event->file, event->wall_ns));
	jsonl_string(line, "host", event->file->host);
	jsonl_number(line, "cpu", event->stamp.cpu);
	jsonl_number(line, "pid", event->stamp.pid);
	put_key(line, "comm", NULL);
	put_string(line, event->stamp.comm, strnlen(event->stamp.comm, IBT_COMM_SIZE));
	jsonl_string(line, "probe", event->event->alias);
}

void jsonl_event(struct ibt_text *line, const char *key, const struct input_event *event)
{
	const struct ibt_field *field;

	jsonl_event_start(line, key, event);
	for_each_field(field, event->event->class)
		jsonl_field(line, field, event->record);
	put_mad(line, event);
	ibt_put_char(line, '}');
}
