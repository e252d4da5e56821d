// SPDX-License-Identifier: GPL-2.0-or-later
/* The addresses and times of the readers' filters. The C library writes what they are to read. */
#include <arpa/inet.h>

#include "unit.h"
#include "util/address.h"
#include "util/moment.h"
#include "util/units.h"

#define NOON 1798286400ULL /* 2026-12-26 12:00 UTC */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"

static bool covers(const char *text, const char *other)
{
	bool is_ipv6 = strchr(other, ':');
	struct address address;
	u8 bytes[16];

	if (!parse_address(text, &address))
		fail_msg("'%s' was refused", text);
	assert_int_equal(inet_pton(is_ipv6 ? AF_INET6 : AF_INET, other, bytes), 1);
	return address_covers(&address, bytes, is_ipv6 ? 16 : 4);
}

static void addresses_as_the_tools_print_them(void **state)
{
	static const char *const gids[] = {
		"fe80::2:c903:a:b1",
		" [FE80::2:C903:A:B1%ib0] ",
		"fe80::2:c903:a:b1/64",
		"fe80:0000:0000:0000:0002:c903:000a:00b1",
		"0xfe800000000000000002c903000a00b1",
		"0xfe80000000000000:0x0002c903000a00b1",
		"0x0002c903000a00b1",
		"0002:c903:000a:00b1",
		"00:02:c9:03:00:0a:00:b1",
		"80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:0a:00:b1",
		"254:128:00:00:00:00:00:00:00:02:201:03:00:10:00:177",
	};
	static const char *const ips[] = {
		"192.0.2.10",
		"192.000.002.010",
		"::ffff:192.0.2.10",
		"192.0.2.10/24",
		"0000:0000:0000:0000:0000:ffff:c000:020a",
		"00:00:00:00:00:00:00:00:00:00:255:255:192:00:02:10",
	};
	static const char *const lids[] = { "12", "0x000c", "LID 12", "lid=012" };
	struct address address;

	for (size_t i = 0; i < ARRAY_SIZE(gids); i++)
		assert_true(covers(gids[i], "fe80::2:c903:a:b1") &&
			    !covers(gids[i], "fe80::2:c903:a:b2"));
	for (size_t i = 0; i < ARRAY_SIZE(ips); i++)
		assert_true(covers(ips[i], "192.0.2.10") && covers(ips[i], "::ffff:192.0.2.10") &&
			    !covers(ips[i], "192.0.2.8"));
	for (size_t i = 0; i < ARRAY_SIZE(lids); i++)
		assert_true(parse_address(lids[i], &address) && address.lid == 12 &&
			    !covers(lids[i], "0.0.0.12"));
}

static void what_is_no_address_is_refused(void **state)
{
	static const char *const texts[] = {
		"",	      "0",	  "65536",     "-1",	    "[]",	    "/",
		"node1",      "1.2.3",	  "1.2.3.256", "1.2.3.4.5", "1.2.3.4:7000", "[::1]:7000",
		"1.2.3.0/33", "1.2.3.0/", "fe80:::1",  "lid"
	};
	struct address address;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (parse_address(texts[i], &address))
			fail_msg("'%s' was taken", texts[i]);
}

static void any_subnet_covers_just_its_addresses(void **state)
{
	u64 seed = 3;

	for (int round = 0; round < 20000; round++) {
		int family = round & 1 ? AF_INET : AF_INET6, bits = round & 1 ? 32 : 128;
		int prefix = next_random(&seed) % (bits + 1), flipped = next_random(&seed) % bits;
		char subnet[64], other[64];
		u8 bytes[16] = { 0 };

		for (int bit = 0; bit < prefix; bit++)
			bytes[bit / 8] |= (next_random(&seed) % 3 == 0) << (7 - bit % 8);
		inet_ntop(family, bytes, subnet, sizeof(subnet));
		sprintf(subnet + strlen(subnet), "/%d", prefix);
		bytes[flipped / 8] ^= 0x80 >> flipped % 8;
		inet_ntop(family, bytes, other, sizeof(other));
		assert_int_equal(covers(subnet, other), flipped >= prefix);
	}
}

/* For a trace of one minute from @start. */
static u64 time_of(const char *text, int kind, u64 start)
{
	struct moment moment;

	if (!parse_moment(text, &moment))
		fail_msg("'%s' was refused", text);
	moment_settle(&moment, start * NS_PER_S, (start + 60) * NS_PER_S);
	assert_int_equal(moment.kind, kind);
	return moment.ns;
}

static void times_as_the_logs_print_them(void **state)
{
	static const char *const noon[] = {
		"1798286400",
		"@1798286400",
		"1798286400.000000",
		"1798286400000",
		"1798286400000000000",
		"13:00",
		"12:00Z",
		"13:00:00 cet",
		"2026-12-26 13:00",
		"2026-12-26t12:00:00z",
		"2026-12-26T17:30:00,000+05:30",
		"2026/12/26 7:00 -0500",
		"Dec 26 13:00:00",
		"[Sat Dec 26 13:00:00 2026]",
		"Sat Dec 26 12:00:00 UTC 2026",
		"Sat 2026-12-26 13:00:00 CET",
	};

	setenv("TZ", BERLIN, 1);
	for (size_t i = 0; i < ARRAY_SIZE(noon); i++)
		assert_int_equal(time_of(noon[i], MOMENT_WALL, NOON), NOON * NS_PER_S);
	assert_int_equal(time_of("[   38.498973]", MOMENT_BOOT, NOON), 38498973000);
	assert_int_equal(time_of("38", MOMENT_BOOT, NOON), 38 * NS_PER_S);
	assert_int_equal(time_of("+10", MOMENT_AFTER_START, NOON), 10 * NS_PER_S);
	assert_int_equal(time_of("10s", MOMENT_AFTER_START, NOON), 10 * NS_PER_S);
	assert_int_equal(time_of("-1m30s", MOMENT_BEFORE_END, NOON), 90 * NS_PER_S);
	assert_in_range(time_of("1h ago", MOMENT_WALL, NOON) / NS_PER_S, time(NULL) - 3660,
			time(NULL) - 3599);
}

static void what_is_no_time_is_refused(void **state)
{
	static const char *const texts[] = {
		"",	      "@",	    "-",	   "soon",	   "ago",	"25:00",
		"12:60",      "1.2.3",	    "2026-02-30",  "Feb 30 12:00", "12:00 PST", "12:00 pm",
		"1969-01-01", "9999-01-01", "17982864000", "+1m30"
	};
	struct moment moment;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (parse_moment(texts[i], &moment))
			fail_msg("'%s' was taken", texts[i]);
}

/* Across midnight, the new year and the changes of summer time. */
static void any_printed_time_reads_back(void **state)
{
	static const char *const zones[] = { "UTC0", BERLIN, "NZST-12NZDT,M9.5.0,M4.1.0/3",
					     "HST10" };
	static const char *const formats[] = { "%s",	"%FT%T%z",     "%F %T %Z",	   "%T %z",
					       "%T %Z", "%b %e %T %Z", "%a %b %e %T %Z %Y" };
	u64 seed = 4;

	for (int round = 0; round < 5000; round++) {
		time_t second = NOON + next_random(&seed) % (round & 1 ? 3 * 365 : 8) * 86400 +
				next_random(&seed) % 86400;
		u64 start = second - 36000 + next_random(&seed) % 72000;
		char text[64];

		setenv("TZ", zones[next_random(&seed) % ARRAY_SIZE(zones)], 1);
		strftime(text, sizeof(text), formats[round % ARRAY_SIZE(formats)],
			 localtime(&second));
		assert_int_equal(time_of(text, MOMENT_WALL, start), second * NS_PER_S);
	}
}

/* The sanitizers are the judges. */
static void any_text_is_taken_or_refused(void **state)
{
	static const char *const pieces[] = { "0",    "1",  "12",  "255", "2026", "99999999999",
					      "fe80", "0x", ":",   "::",  ".",	  "-",
					      "+",    "/",  "%",   "[",	  "]",	  " ",
					      "@",    "T",  "Z",   "Dec", "ago",  "now",
					      "lid",  "m",  "\xff" };
	u64 seed = 5, taken = 0;

	for (int round = 0; round < 30000; round++) {
		char text[256] = "", *exact;
		struct address address;
		struct moment moment;

		for (u64 left = next_random(&seed) % (round % 8 ? 6 : 22); left; left--)
			strcat(text, pieces[next_random(&seed) % ARRAY_SIZE(pieces)]);
		exact = strdup(text);
		taken += parse_address(exact, &address) + parse_moment(exact, &moment);
		free(exact);
	}
	assert_in_range(taken, 100, 30000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_as_the_tools_print_them),
		cmocka_unit_test(what_is_no_address_is_refused),
		cmocka_unit_test(any_subnet_covers_just_its_addresses),
		cmocka_unit_test(times_as_the_logs_print_them),
		cmocka_unit_test(what_is_no_time_is_refused),
		cmocka_unit_test(any_printed_time_reads_back),
		cmocka_unit_test(any_text_is_taken_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
