// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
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

/* 0 if the letters at @text are not a unit. Moves @text past them. */
static u64 take_factor(const char **text, const struct unit *units)
{
	const char *word = skip_blanks(*text);
	size_t length = 0;

	while (isalpha((u8)word[length]))
		length++;
	*text = skip_blanks(word + length);
	for (; units->factor; units++)
		for (const char *const *name = units->spellings; *name; name++)
			if (strlen(*name) == length && !strncasecmp(word, *name, length))
				return units->factor;
	return 0;
}

/* A number and its unit. Moves @rest past them. */
static bool take_quantity(const char **rest, const struct unit *units, u64 *result)
{
	u64 whole = 0, fraction = 0, scale = 1, factor;
	const char *text = skip_blanks(*rest);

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
	*rest = text;
	factor = take_factor(rest, units);
	if (!factor || (factor == 1 && fraction))
		return false;
	/* In two parts, neither of which can overflow. */
	fraction = factor / scale * fraction + factor % scale * fraction / scale;
	return !__builtin_mul_overflow(whole, factor, &whole) &&
	       !__builtin_add_overflow(whole, fraction, result);
}

bool parse_size(const char *text, u64 *bytes)
{
	return take_quantity(&text, size_units, bytes) && !*text;
}

static bool has_letter(const char *from, const char *to)
{
	while (from < to && !isalpha((u8)*from))
		from++;
	return from < to;
}

bool parse_time(const char *text, u64 *ns)
{
	const char *start = text;

	*ns = 0;
	do {
		const char *part = text;
		u64 part_ns;

		if (!take_quantity(&text, time_units, &part_ns) ||
		    __builtin_add_overflow(*ns, part_ns, ns))
			return false;
		/* Among several parts each needs its unit: 1h30 could be minutes or seconds. */
		if ((part != start || *text) && !has_letter(part, text))
			return false;
	} while (*text);
	return true;
}

bool parse_number(const char *text, u64 max, u64 *number)
{
	bool is_hex = !strncasecmp(text, "0x", 2);
	const char *digits = is_hex ? text + 2 : text;

	if (!*digits || digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789")])
		return false;
	errno = 0;
	*number = strtoull(digits, NULL, is_hex ? 16 : 10);
	return !errno && *number <= max;
}
