// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "util/moment.h"
#include "util/units.h"

#define DIGITS "0123456789"
#define NS_PER_US 1000ULL
#define LAST_SECOND (INT64_MAX / (s64)NS_PER_S - 1)
/* No host has been up for 31 years, and no trace is from before 2001. */
#define EPOCH_DIGITS 10

/* Returns what follows it. */
static const char *take_fraction(const char *text, struct moment *moment)
{
	u64 scale = NS_PER_S;

	if ((*text != '.' && *text != ',') || !isdigit((u8)text[1]))
		return text;
	for (text++; isdigit((u8)*text); text++) {
		scale /= 10;
		moment->ns += (*text - '0') * scale;
	}
	moment->slack_ns = scale >= NS_PER_US ? NS_PER_US - 1 : scale ? scale - 1 : 0;
	return text;
}

/* Seconds since boot or since 1970; or the latter's thousandths, millionths or billionths. */
static bool parse_stamp(const char *text, struct moment *moment)
{
	bool is_wall = *text == '@';
	u64 whole, unit = NS_PER_S;
	size_t digits;

	text += is_wall;
	while (*text == '0' && isdigit((u8)text[1]))
		text++;
	digits = strspn(text, DIGITS);
	if (!digits || (digits > EPOCH_DIGITS && (digits % 3 != 1 || digits > 19 || text[digits])))
		return false;
	for (size_t i = EPOCH_DIGITS; i < digits; i++)
		unit /= 10;
	whole = strtoull(text, NULL, 10);
	if (whole > LAST_SECOND * (NS_PER_S / unit))
		return false;
	*moment = (struct moment){ .kind = is_wall || digits >= EPOCH_DIGITS ? MOMENT_WALL :
									       MOMENT_BOOT,
				   .ns = whole * unit,
				   .slack_ns = unit > 1 ? NS_PER_US - 1 : 0 };
	return !*take_fraction(text + digits, moment);
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && !strncasecmp(text, word, length);
}

/* Of the zones' names, only UTC's and the local one's have one meaning. NULL for any other. */
static const char *take_zone(const char *text, struct moment *moment)
{
	struct tm zone = { 0 };
	size_t length = 0;

	text += strspn(text, " ");
	while (isalpha((u8)text[length]))
		length++;
	tzset();
	moment->has_zone = is_word(text, length, "UTC") || is_word(text, length, "GMT") ||
			   is_word(text, length, "Z");
	if (length && !moment->has_zone) {
		moment->parts.tm_isdst = !is_word(text, length, tzname[0]);
		return moment->parts.tm_isdst && !is_word(text, length, tzname[1]) ? NULL :
										     text + length;
	}
	text += length;
	if (*text != '+' && *text != '-')
		return text;
	text = strptime(text, "%z", &zone);
	moment->has_zone = true;
	moment->zone_s = zone.tm_gmtoff;
	return text;
}

static s64 seconds_of(const struct moment *moment, struct tm parts)
{
	return moment->has_zone ? timegm(&parts) - moment->zone_s : mktime(&parts);
}

static bool is_in_calendar(struct tm parts)
{
	int day = parts.tm_mday;

	parts.tm_sec = 0;
	timegm(&parts);
	return parts.tm_mday == day;
}

static bool complete(struct moment *moment)
{
	s64 seconds = seconds_of(moment, moment->parts);

	if (seconds < 0 || seconds > LAST_SECOND)
		return false;
	moment->kind = MOMENT_WALL;
	moment->ns += seconds * NS_PER_S;
	return is_in_calendar(moment->parts);
}

static bool parse_clock(const char *text, const char *format, struct moment *moment)
{
	*moment = (struct moment){ .parts = { .tm_year = 100, .tm_isdst = -1 } };
	text = strptime(text, format, &moment->parts);
	if (text && strstr(format, "%M") && *text == ':') {
		text = strptime(text, ":%S", &moment->parts);
		moment->slack_ns = NS_PER_S - 1;
		text = text ? take_fraction(text, moment) : NULL;
	}
	text = text ? take_zone(text, moment) : NULL;
	if (!text)
		return false;
	if (strstr(format, "%Y"))
		return !*text && complete(moment);
	if (!strstr(format, "%b")) {
		moment->kind = MOMENT_ANY_DAY;
		return !*text;
	}
	moment->kind = MOMENT_ANY_YEAR;
	if (!*text)
		return is_in_calendar(moment->parts);
	text = strptime(text, " %Y", &moment->parts);
	return text && !*text && complete(moment);
}

/* @text may lose its end. */
static bool parse_offset(char *text, struct moment *moment)
{
	size_t length = strlen(text);
	bool is_past = length > 3 && !strcasecmp(text + length - 3, "ago");
	struct timespec now;
	u64 ns = 0;

	*moment = (struct moment){ .kind = *text == '-' ? MOMENT_BEFORE_END : MOMENT_AFTER_START };
	if (!is_past && strcasecmp(text, "now") != 0)
		return parse_time(text + (*text == '+' || *text == '-'), &moment->ns) &&
		       moment->ns <= INT64_MAX;
	text[length - 3] = '\0';
	if (is_past && !parse_time(text, &ns))
		return false;
	clock_gettime(CLOCK_REALTIME, &now);
	moment->kind = MOMENT_WALL;
	return !__builtin_sub_overflow(now.tv_sec * NS_PER_S + now.tv_nsec, ns, &moment->ns);
}

bool parse_moment(const char *text, struct moment *moment)
{
	static const char *const formats[] = {
		"%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y/%m/%d %H:%M", "%Y-%m-%d",
		"%a %b %d %H:%M", "%b %d %H:%M",    "%H:%M",	      "%a %Y-%m-%d %H:%M",
	};
	char bare[128] = "";
	size_t length;

	/* dmesg has brackets around its times, and a finding parentheses. */
	text += strspn(text, " \t[(");
	length = strlen(text);
	while (length && strchr(" \t\r\n])", text[length - 1]))
		length--;
	if (length >= sizeof(bare))
		return false;
	for (size_t i = 0; i < length; i++)
		bare[i] = (char)toupper((u8)text[i]);
	bare[length] = '\0';
	if (!bare[strspn(bare, DIGITS ".@")] && *bare != '.')
		return parse_stamp(bare, moment);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (parse_clock(bare, formats[i], moment))
			return true;
	return parse_offset(bare, moment);
}

static s64 distance(s64 second, s64 first, s64 last)
{
	return second < first ? first - second : second > last ? second - last : 0;
}

void moment_settle(struct moment *moment, u64 first_ns, u64 last_ns)
{
	const time_t first = (time_t)(first_ns / NS_PER_S), last = (time_t)(last_ns / NS_PER_S);
	struct tm start;
	s64 best = 0;

	if (moment->kind != MOMENT_ANY_DAY && moment->kind != MOMENT_ANY_YEAR)
		return;
	gmtime_r(&first, &start);
	/* The moment's zone can be a day off UTC's, either way. */
	for (int step = -2; step <= 2; step++) {
		struct tm parts = moment->parts;
		s64 second;

		parts.tm_year = start.tm_year + (moment->kind == MOMENT_ANY_YEAR ? step : 0);
		if (moment->kind == MOMENT_ANY_DAY) {
			parts.tm_mon = start.tm_mon;
			parts.tm_mday = start.tm_mday + step;
		}
		second = seconds_of(moment, parts);
		if (step == -2 || distance(second, first, last) < distance(best, first, last))
			best = second;
	}
	moment->kind = MOMENT_WALL;
	moment->ns += best > 0 ? best * NS_PER_S : 0;
}
