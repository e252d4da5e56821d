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
	assert_parses(parse_time, "1.5 Hours", 5400000000000);
	assert_parses(parse_time, "0.999999999999999999999999d", 86399999913600);
}

static void nonsense_and_overflow_are_refused(void **state)
{
	static const char *const texts[] = {
		"",	" ",	     ".",	"k",
		"-1",	"+1",	     "1e3",	"0x10",
		"1,5m", "1.2.3",     "1m m",	"1m30s",
		"1.5b", "16777216t", "213504d", "18446744073709551616"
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_in_usual_spellings),
		cmocka_unit_test(times_in_usual_spellings),
		cmocka_unit_test(nonsense_and_overflow_are_refused),
		cmocka_unit_test(any_quantity_agrees_with_wide_arithmetic),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
