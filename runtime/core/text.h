/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds text in a fixed buffer. What does not fit is cut, and the cut shows. */
#ifndef IBT_TEXT_H
#define IBT_TEXT_H

#include "base.h"

struct ibt_text {
	char *start;
	char *next;
	char *end; /* the place kept for the NUL */
	bool cut;
};

static inline struct ibt_text ibt_text_in(char *buffer, size_t size)
{
	return (struct ibt_text){ buffer, buffer, buffer + size - 1, false };
}

static inline size_t ibt_text_room(const struct ibt_text *text)
{
	return text->end - text->next;
}

static inline void ibt_put_char(struct ibt_text *text, char c)
{
	if (text->next < text->end)
		*text->next++ = c;
	else
		text->cut = true;
}

/* Terminates the text, with "..." if it was cut, and returns it. */
IBT_API char *ibt_text_finish(struct ibt_text *text);

IBT_API void ibt_put(struct ibt_text *text, const char *string);
/* Digits in base 10 or 16, padded with zeros to at least @width. */
IBT_API void ibt_put_decimal(struct ibt_text *text, u64 value, unsigned int width);
IBT_API void ibt_put_digits16(struct ibt_text *text, u64 value, unsigned int width);
IBT_API void ibt_put_signed(struct ibt_text *text, s64 value);
IBT_API void ibt_put_hex(struct ibt_text *text, u64 value);
/* Two hex digits a byte, with @separator between them unless it is NUL. */
IBT_API void ibt_put_bytes(struct ibt_text *text, const u8 *bytes, size_t count, char separator);
/* A name from outside as one word of ASCII: whatever could break a line is \xNN. */
IBT_API void ibt_put_name(struct ibt_text *text, const char *name, size_t size);
IBT_API void ibt_put_ipv4(struct ibt_text *text, const u8 *address);
/* RFC 5952, which is also the usual form of a GID. */
IBT_API void ibt_put_ipv6(struct ibt_text *text, const u8 *address);

#endif
