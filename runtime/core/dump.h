/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hex dumps of memory that may turn out to be unreadable. */
#ifndef IBT_DUMP_H
#define IBT_DUMP_H

#include "text.h"

/* More would not fit in what SystemTap delivers for one probe hit. */
#define IBT_DUMP_LIMIT 2048

struct ibt_source {
	/* Returns how many of the @count bytes from @offset on it could copy. */
	size_t (*copy)(const struct ibt_source *source, size_t offset, u8 *to, size_t count);
	unsigned long address;
	s64 length;
};

IBT_API void ibt_dump_lines(const struct ibt_source *source, void (*print)(const char *line));
IBT_API void ibt_put_dump(struct ibt_text *text, const struct ibt_source *source);

#endif
