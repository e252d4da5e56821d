// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>

#include "device_pattern.h"
#include "unit.h"

/* Also holds the quick test to its promises, with rubbish after the name's NUL. */
static bool matches(const char *text, const char *name, int port)
{
	struct ibt_device_pattern pattern;
	struct ibt_name_start start;
	bool result;

	assert_true(ibt_device_pattern_parse(&pattern, text));
	memset(&start, 'x', sizeof(start));
	memcpy(&start, name, strnlen(name, sizeof(start) - 1) + 1);
	result = ibt_device_matches(&pattern, name, port);
	if (result || pattern.start_decides)
		assert_int_equal(ibt_device_may_match(&pattern, &start), result);
	return result;
}

static void device_names_globs_and_ports(void **state)
{
	assert_true(matches("IB0", "ib0", 1));
	assert_false(matches("ib0", "ib0.8001", 1));
	assert_true(matches("ib*", "ib0.8001", 1));
	assert_false(matches("ib*", "softib0", 1));
	assert_true(matches("ib[0,2-4]", "ib3", 1));
	assert_false(matches("ib[0,2-4]", "ib1", 1));
	assert_true(matches("mlx5_?:2", "mlx5_0", 2));
	assert_false(matches("mlx5_0:2", "mlx5_0", 1));
	assert_false(matches("mlx5_1:1", "mlx5_10", 1));
	assert_true(matches("mlx5_0:2", "mlx5_0", IBT_UNKNOWN));
	assert_false(matches("mlx5_0:257", "mlx5_0", 1));
	assert_false(matches("a_name_of_more_than_16_a", "a_name_of_more_than_16_b", 1));
}

static void an_odd_device_name_matches_itself(void **state)
{
	static const char *const names[] = { "a[0]", "a:1", "a\\\x1b[2J\xff", "[", "a[!" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_true(matches(names[i], names[i], 2));
}

static void a_device_pattern_has_a_limit(void **state)
{
	struct ibt_device_pattern pattern;
	char text[IBT_DEVICE_NAME_SIZE + 1] = "";

	assert_false(ibt_device_pattern_parse(&pattern, text));
	memset(text, 'a', IBT_DEVICE_NAME_SIZE);
	assert_false(ibt_device_pattern_parse(&pattern, text));
	assert_true(matches(text + 1, text + 1, 1));
}

static void any_device_glob_agrees_with_fnmatch(void **state)
{
	static const char *const parts[] = { "i", "B",	  "0",	  "1",	   "*",	    "*",
					     "?", "[01]", "[!0]", "[A-c]", "[]i-]", "[^b]" };
	unsigned int hits = 0;
	u64 seed = 1;

	for (int i = 0; i < 50000; i++) {
		char glob[64] = "", name[24] = "", *end = glob;
		bool expected;

		for (int n = next_random(&seed) % 6; n >= 0; n--)
			end = stpcpy(end, parts[next_random(&seed) % ARRAY_SIZE(parts)]);
		for (int n = next_random(&seed) % (i & 1 ? 4 : 20); n >= 0; n--)
			name[n] = "iIbB01-]"[next_random(&seed) % 8];
		expected = !fnmatch(glob, name, FNM_CASEFOLD);
		assert_int_equal(matches(glob, name, 1), expected);
		hits += expected;
	}
	assert_in_range(hits, 2000, 48000);
}

int test_device_pattern(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(device_names_globs_and_ports),
		cmocka_unit_test(an_odd_device_name_matches_itself),
		cmocka_unit_test(a_device_pattern_has_a_limit),
		cmocka_unit_test(any_device_glob_agrees_with_fnmatch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
