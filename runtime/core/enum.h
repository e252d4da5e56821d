/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers and their names. The tables are made from enums.def. */
#ifndef IBT_ENUM_H
#define IBT_ENUM_H

#include "text.h"

struct ibt_enumerator {
	s32 value;
	const char *name;
};

struct ibt_enum {
	const char *name;
	const char *prefix; /* what the kernel's C names have in front */
	const struct ibt_enumerator *values;
	size_t count;
};

/* Returns NULL for a number with no name. */
IBT_API const char *ibt_enum_name(const struct ibt_enum *names, s64 value);
/* Takes the name with or without its prefix, in any case. */
IBT_API s64 ibt_enum_value(const struct ibt_enum *names, const char *name);
IBT_API void ibt_put_enum(struct ibt_text *text, const struct ibt_enum *names, s64 value);
IBT_API void ibt_put_flags(struct ibt_text *text, const struct ibt_enum *names, u64 flags);

#endif
