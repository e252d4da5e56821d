/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A point in time as people write it, and as ibtap and the logs print it. */
#ifndef IBTAP_MOMENT_H
#define IBTAP_MOMENT_H

#include <time.h>

#include "base.h"

struct moment {
	enum {
		MOMENT_BOOT, /* @ns since boot */
		MOMENT_WALL, /* @ns since 1970 */
		MOMENT_AFTER_START,
		MOMENT_BEFORE_END,
		/* These two are @ns after @parts, once moment_settle() has completed them. */
		MOMENT_ANY_DAY,
		MOMENT_ANY_YEAR,
	} kind;
	u64 ns;
	u64 slack_ns; /* a time that is later by this much is printed the same */
	struct tm parts;
	bool has_zone;
	long zone_s; /* east of UTC */
};

/* ibtap-report(8) lists the spellings. */
bool parse_moment(const char *text, struct moment *moment);
/* Makes a MOMENT_WALL of one without a day or a year: the nearest to this span of the wall clock. */
void moment_settle(struct moment *moment, u64 first_ns, u64 last_ns);

#endif
