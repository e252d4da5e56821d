// SPDX-License-Identifier: GPL-2.0-or-later
#include "device_pattern.h"

#define IBT_LOWER_CASE 0x20

static bool ibt_is_letter(u8 c)
{
	return (c | IBT_LOWER_CASE) >= 'a' && (c | IBT_LOWER_CASE) <= 'z';
}

static u8 ibt_folded(u8 c)
{
	return ibt_is_letter(c) ? c | IBT_LOWER_CASE : c;
}

/* Returns what follows the [...] at @at, or NULL if it is not closed. */
static const char *ibt_glob_class(const char *at, const char *end, u8 c, bool *matches)
{
	bool negated = ++at < end && (*at == '!' || *at == '^'), found = false;
	const char *first = at + negated;

	for (at = first; at < end && (*at != ']' || at == first); at++) {
		u8 low = ibt_folded(*at);

		if (end - at > 2 && at[1] == '-' && at[2] != ']')
			at += 2;
		found |= c >= low && c <= ibt_folded(*at);
	}
	*matches = found != negated;
	return at < end ? at + 1 : NULL;
}

/* Returns what follows the element at @at if that matches @c, or else NULL. */
static const char *ibt_glob_step(const char *at, const char *end, u8 c)
{
	bool matches = false;
	const char *next = *at == '[' ? ibt_glob_class(at, end, c, &matches) : NULL;

	if (next)
		return matches ? next : NULL;
	return *at == '?' || ibt_folded(*at) == c ? at + 1 : NULL;
}

/* Only the latest "*" is ever tried again, so the time is at most the lengths' product. */
static bool ibt_glob_matches(const char *at, const char *end, const char *name)
{
	const char *after_star = NULL, *swallowed = NULL;

	while (*name) {
		if (at < end && *at == '*') {
			after_star = ++at;
			swallowed = name;
			continue;
		}
		at = at < end ? ibt_glob_step(at, end, ibt_folded(*name++)) : NULL;
		if (at)
			continue;
		if (!after_star)
			return false;
		at = after_star;
		name = ++swallowed;
	}
	while (at < end && *at == '*')
		at++;
	return at == end;
}

/* 0 unless @digits is a port's number. */
static u8 ibt_port_number(const char *digits)
{
	unsigned int port = 0;

	for (; *digits >= '0' && *digits <= '9' && port <= 255; digits++)
		port = port * 10 + *digits - '0';
	return *digits || port > 255 ? 0 : port;
}

static void ibt_fix_start(struct ibt_device_pattern *pattern)
{
	/* With a port, the glob's end may also be the middle of a name that has a colon. */
	size_t i, fixed = pattern->glob_length + !pattern->port;
	u8 mask[sizeof(pattern->mask)] = { 0 }, bits[sizeof(mask)] = { 0 };

	for (i = 0; i < fixed && i < sizeof(mask); i++) {
		u8 c = pattern->text[i];

		if (c == '*' || c == '?' || c == '[')
			break;
		mask[i] = ibt_is_letter(c) ? 0xff ^ IBT_LOWER_CASE : 0xff;
		bits[i] = c & mask[i];
	}
	memcpy(&pattern->mask, mask, sizeof(mask));
	memcpy(&pattern->bits, bits, sizeof(bits));
	pattern->start_decides = i == fixed && !pattern->port;
}

IBT_API bool ibt_device_pattern_parse(struct ibt_device_pattern *pattern, const char *text)
{
	const char *colon = strrchr(text, ':');
	size_t length = strlen(text);

	if (!length || length >= sizeof(pattern->text))
		return false;
	memcpy(pattern->text, text, length + 1);
	pattern->port = colon ? ibt_port_number(colon + 1) : 0;
	pattern->glob_length = pattern->port ? (size_t)(colon - text) : length;
	ibt_fix_start(pattern);
	return true;
}

IBT_API bool ibt_device_matches(const struct ibt_device_pattern *pattern, const char *name,
				int port)
{
	if ((!pattern->port || port <= 0 || port == pattern->port) &&
	    ibt_glob_matches(pattern->text, pattern->text + pattern->glob_length, name))
		return true;
	return !strcmp(pattern->text, name);
}
