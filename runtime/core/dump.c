// SPDX-License-Identifier: GPL-2.0-or-later
#include "dump.h"

#define IBT_DUMP_ROW 16

static bool ibt_put_refusal(struct ibt_text *text, const struct ibt_source *source)
{
	if (!source->address) {
		ibt_put(text, "<NULL>");
		return true;
	}
	if (source->length < 0) {
		ibt_put(text, "<bad length ");
		ibt_put_signed(text, source->length);
		ibt_put_char(text, '>');
		return true;
	}
	return false;
}

/* Puts the row at @offset, which ends at @end at the latest. False after a fault. */
static bool ibt_put_row(struct ibt_text *text, const struct ibt_source *source, size_t offset,
			size_t end)
{
	size_t count = end - offset < IBT_DUMP_ROW ? end - offset : IBT_DUMP_ROW;
	u8 row[IBT_DUMP_ROW];
	size_t copied = source->copy(source, offset, row, count);

	ibt_put_bytes(text, row, copied, ' ');
	if (copied < count)
		ibt_put(text, copied ? " <unreadable>" : "<unreadable>");
	return copied == count;
}

static void ibt_print_line(struct ibt_text *text, void (*print)(const char *line))
{
	ibt_put_char(text, '\n');
	print(ibt_text_finish(text));
	text->next = text->start;
}

void ibt_dump_lines(const struct ibt_source *source, void (*print)(const char *line))
{
	char line[80];
	struct ibt_text text = ibt_text_in(line, sizeof(line));
	size_t offset, end;

	if (ibt_put_refusal(&text, source)) {
		ibt_print_line(&text, print);
		return;
	}
	end = source->length < IBT_DUMP_LIMIT ? (size_t)source->length : IBT_DUMP_LIMIT;
	for (offset = 0; offset < end; offset += IBT_DUMP_ROW) {
		bool whole;

		ibt_put_digits16(&text, offset, 4);
		ibt_put(&text, ": ");
		whole = ibt_put_row(&text, source, offset, end);
		ibt_print_line(&text, print);
		if (!whole)
			return;
	}
	if (source->length > IBT_DUMP_LIMIT) {
		ibt_put(&text, "... ");
		ibt_put_decimal(&text, source->length - IBT_DUMP_LIMIT, 0);
		ibt_put(&text, " more bytes left out");
		ibt_print_line(&text, print);
	}
}

void ibt_put_dump(struct ibt_text *text, const struct ibt_source *source)
{
	size_t room = ibt_text_room(text), end, offset;
	bool fits = (u64)source->length <= (room + 1) / 3;

	if (ibt_put_refusal(text, source))
		return;
	/* A byte takes three characters, and so does the mark of a cut. */
	end = fits ? (size_t)source->length : (room < 3 ? 0 : room / 3 - 1);
	for (offset = 0; offset < end; offset += IBT_DUMP_ROW) {
		if (offset)
			ibt_put_char(text, ' ');
		if (!ibt_put_row(text, source, offset, end))
			return;
	}
	if (!fits)
		ibt_put(text, end ? " ..." : "...");
}
