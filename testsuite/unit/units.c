// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"
#include "util/units.h"

#define assert_parses(parse, text, expected)        \
	do {                                        \
		u64 value_;                         \
		assert_true(parse(text, &value_));  \
		assert_int_equal(value_, expected); \
	} while (0)

static void sizes_in_usual_spellings(void **state)
{
	assert_parses(parse_size, "0", 0);
	assert_parses(parse_size, "0100", 100);
	assert_parses(parse_size, "64K", 65536);
	assert_parses(parse_size, "4MiB", 4194304);
	assert_parses(parse_size, " 1 mb ", 1048576);
	assert_parses(parse_size, "1.5G", 1610612736);
	assert_parses(parse_size, ".5k", 512);
	assert_parses(parse_size, "18446744073709551615 bytes", UINT64_MAX);
}

static void times_in_usual_spellings(void **state)
{
	assert_parses(parse_time, "10", 10000000000);
	assert_parses(parse_time, "0.25", 250000000);
	assert_parses(parse_time, "500ms", 500000000);
	assert_parses(parse_time, "2m", 120000000000);
	assert_parses(parse_time, "1m30s", 90000000000);
	assert_parses(parse_time, " 1 hour 2 Min 0.5s ", 3720500000000);
	assert_parses(parse_time, "1.5 Hours", 5400000000000);
	assert_parses(parse_time, "0.999999999999999999999999d", 86399999913600);
}

static void nonsense_and_overflow_are_refused(void **state)
{
	static const char *const texts[] = {
		"",	 " ",	      ".",	   "k",
		"-1",	 "+1",	      "1e3",	   "0x10",
		"1,5m",	 "1.2.3",     "1m m",	   "1m30",
		"1.5b",	 "16777216t", "213504d",   "18446744073709551616",
		"1 30s", "1m-30s",    "213503d 1d"
	};
	u64 value;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		assert_false(parse_size(texts[i], &value));
		assert_false(parse_time(texts[i], &value));
	}
}

static void any_quantity_agrees_with_wide_arithmetic(void **state)
{
	u64 seed = 1;

	for (int i = 0; i < 20000; i++) {
		u64 whole = next_random(&seed) >> next_random(&seed) % 64, value;
		unsigned int thousandths = next_random(&seed) % 1000, unit = next_random(&seed) % 4;
		unsigned __int128 expected =
			(((unsigned __int128)whole * 1000 + thousandths) << 10 * (unit + 1)) / 1000;
		char text[64];

		snprintf(text, sizeof(text), "%llu.%03u%s%c%s", whole, thousandths,
			 i & 1 ? " " : "", (i & 2 ? "kmgt" : "KMGT")[unit], i & 4 ? "iB" : "");
		assert_int_equal(parse_size(text, &value), expected <= UINT64_MAX);
		if (expected <= UINT64_MAX)
			assert_int_equal(value, (u64)expected);
	}
}

static void any_parts_of_a_time_add_up(void **state)
{
	static const char *const units[] = { "d", "h", "m", "s", "ms", "us", "ns" };
	static const u64 steps[] = { 1, 24, 60, 60, 1000, 1000, 1000 };
	u64 seed = 2;

	for (int round = 0; round < 5000; round++) {
		u64 expected = 0, present = 1 + next_random(&seed) % 127;
		char text[128] = "";

		for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
			u64 count = present >> i & 1 ? next_random(&seed) % 2000 : 0;

			expected = expected * steps[i] + count;
			if (present >> i & 1)
				sprintf(text + strlen(text), "%llu%s%s", count, units[i],
					round & 1 ? " " : "");
		}
		assert_parses(parse_time, text, expected);
	}
}

static void numbers_are_decimal_or_hex(void **state)
{
	static const char *const wrong[] = { "", "0x", "-1", "+1", " 1", "1k", "65536", "0x0x1" };
	u64 value;

	assert_true(parse_number("010", 65535, &value) && value == 10);
	assert_true(parse_number("0XfFfF", 65535, &value) && value == 65535);
	assert_false(parse_number("18446744073709551616", UINT64_MAX, &value));
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_false(parse_number(wrong[i], 65535, &value));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_in_usual_spellings),
		cmocka_unit_test(times_in_usual_spellings),
		cmocka_unit_test(nonsense_and_overflow_are_refused),
		cmocka_unit_test(any_parts_of_a_time_add_up),
		cmocka_unit_test(numbers_are_decimal_or_hex),
		cmocka_unit_test(any_quantity_agrees_with_wide_arithmetic),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
