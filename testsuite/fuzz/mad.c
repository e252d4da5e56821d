// SPDX-License-Identifier: GPL-2.0-or-later
/* libFuzzer's target for the MAD decoder. An input is a MAD, and then a field's name. */
#include <assert.h>
#include <stdlib.h>

#include "mad/mad.h"

static void check_line(const char *line)
{
	assert(strchr(line, '\n') == line + strlen(line) - 1);
}

static void check_fields(const struct ibt_mad *mad)
{
	struct ibt_mad_item item = { 0 }, found;
	char buffer[1024];

	while (ibt_mad_next(mad, &item)) {
		struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));

		ibt_put_mad_value(&text, mad, &item);
		assert(!text.cut && !strpbrk(ibt_text_finish(&text), " \n\"="));
		/* The bytes were blanked, whatever has_keys says. */
		assert(item.field->show != IBT_SHOW_KEY || !ibt_mad_number(mad, &item));
		if (mad->parts[item.part] == mad->attribute)
			continue;
		text = ibt_text_in(buffer, sizeof(buffer));
		ibt_put_mad_name(&text, mad, &item);
		assert(ibt_mad_find(mad, ibt_text_finish(&text), &found));
		assert(found.field == item.field);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t kept = ibt_mad_kept((s64)size);
	/* Exactly as long, so that AddressSanitizer sees any read past the end. */
	u8 *bytes = memcpy(malloc(kept), data, kept);
	char *name = strndup((const char *)data + kept, size - kept), line[1024];
	struct ibt_text text = ibt_text_in(line, sizeof(line));
	struct ibt_mad mad;

	ibt_mad_blank_keys(bytes, (s64)size);
	/* With a name, the length is in turn the MAD's own and too long. */
	ibt_mad_open(&mad, bytes, (s64)(size % 2 ? size : kept), true);
	ibt_mad_answers(&mad, (s64)size % 4);
	check_fields(&mad);
	ibt_mad_number_of(&mad, name);
	ibt_mad_status_value(name);
	ibt_mad_dump(&mad, &text, check_line);
	free(name);
	free(bytes);
	return 0;
}
