// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <strings.h>

#include "util/units.h"

#define MAX_SPELLINGS 5
#define MAX_FRACTION_SCALE 1000000000

struct unit {
	u64 factor;
	const char *spellings[MAX_SPELLINGS + 1];
};

static const struct unit size_units[] = {
	{ 1, { "", "b", "byte", "bytes" } },	   { KIB, { "k", "kb", "ki", "kib" } },
	{ MIB, { "m", "mb", "mi", "mib" } },	   { MIB << 10, { "g", "gb", "gi", "gib" } },
	{ MIB << 20, { "t", "tb", "ti", "tib" } }, { 0 },
};

static const struct unit time_units[] = {
	{ 1, { "ns", "nsec" } },
	{ 1000, { "us", "usec" } },
	{ NS_PER_MS, { "ms", "msec" } },
	{ NS_PER_S, { "", "s", "sec", "second", "seconds" } },
	{ 60 * NS_PER_S, { "m", "min", "mins", "minute", "minutes" } },
	{ 3600 * NS_PER_S, { "h", "hr", "hrs", "hour", "hours" } },
	{ 86400 * NS_PER_S, { "d", "day", "days" } },
	{ 0 },
};

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

/* 0 if @word is not a unit. */
static u64 factor_of(const char *word, const struct unit *units)
{
	size_t length = strcspn(word, " \t");

	if (*skip_blanks(word + length))
		return 0;
	for (; units->factor; units++)
		for (const char *const *name = units->spellings; *name; name++)
			if (strlen(*name) == length && !strncasecmp(word, *name, length))
				return units->factor;
	return 0;
}

static bool parse_quantity(const char *text, const struct unit *units, u64 *result)
{
	u64 whole = 0, fraction = 0, scale = 1, factor;

	text = skip_blanks(text);
	if (!isdigit((u8)text[*text == '.']))
		return false;
	for (; isdigit((u8)*text); text++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, *text - '0', &whole))
			return false;
	for (text += *text == '.'; isdigit((u8)*text); text++) {
		if (scale == MAX_FRACTION_SCALE)
			continue;
		fraction = fraction * 10 + (*text - '0');
		scale *= 10;
	}
	factor = factor_of(skip_blanks(text), units);
	if (!factor || (factor == 1 && fraction))
		return false;
	/* In two parts, neither of which can overflow. */
	fraction = factor / scale * fraction + factor % scale * fraction / scale;
	return !__builtin_mul_overflow(whole, factor, &whole) &&
	       !__builtin_add_overflow(whole, fraction, result);
}

bool parse_size(const char *text, u64 *bytes)
{
	return parse_quantity(text, size_units, bytes);
}

bool parse_time(const char *text, u64 *ns)
{
	return parse_quantity(text, time_units, ns);
}
