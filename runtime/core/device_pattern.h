/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One name of --dev: GLOB or GLOB:PORT, in any letter case. */
#ifndef IBT_DEVICE_PATTERN_H
#define IBT_DEVICE_PATTERN_H

#include "base.h"

#define IBT_DEVICE_NAME_SIZE 64

/* The first bytes of a name. Whatever follows its NUL does not matter. */
struct ibt_name_start {
	u64 words[2];
};

struct ibt_device_pattern {
	/* The bits of a name's start that the pattern fixes, and their values. */
	struct ibt_name_start mask, bits;
	bool start_decides;
	u8 port; /* 0 for all */
	u8 glob_length;
	char text[IBT_DEVICE_NAME_SIZE];
};

/* False if @text is empty or too long. */
IBT_API bool ibt_device_pattern_parse(struct ibt_device_pattern *pattern, const char *text);
/* A @port that is IBT_UNKNOWN or 0 may be any. A name always matches itself, however odd. */
IBT_API bool ibt_device_matches(const struct ibt_device_pattern *pattern, const char *name,
				int port);

/* Never false for a name that matches, and cheap enough for every packet. */
static inline bool ibt_device_may_match(const struct ibt_device_pattern *pattern,
					const struct ibt_name_start *name)
{
	return (name->words[0] & pattern->mask.words[0]) == pattern->bits.words[0] &&
	       (name->words[1] & pattern->mask.words[1]) == pattern->bits.words[1];
}

#endif
