// SPDX-License-Identifier: GPL-2.0-or-later
#include "dump.h"
#include "unit.h"

static char printed[16384];

/* Byte N is N. The address says how many bytes are readable. */
static size_t copy_counting(const struct ibt_source *source, size_t offset, u8 *to, size_t count)
{
	size_t i;

	assert_true((s64)(offset + count) <= source->length);
	for (i = 0; i < count && offset + i < source->address; i++)
		to[i] = offset + i;
	return i;
}

#define SOURCE(readable, length) (&(struct ibt_source){ copy_counting, readable, length })

static void print(const char *line)
{
	strcat(printed, line);
}

static const char *lines_of(const struct ibt_source *source)
{
	printed[0] = '\0';
	ibt_dump_lines(source, print);
	return printed;
}

static void lines_have_offsets(void **state)
{
	assert_string_equal(lines_of(SOURCE(99, 0)), "");
	assert_string_equal(lines_of(SOURCE(99, 18)),
			    "0000: 00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f\n0010: 10 11\n");
}

static void long_dumps_say_what_is_left_out(void **state)
{
	assert_null(strstr(lines_of(SOURCE(9999, 2048)), "left out"));
	assert_non_null(strstr(lines_of(SOURCE(9999, 2049)), "fe ff\n... 1 more bytes left out\n"));
	assert_non_null(strstr(lines_of(SOURCE(9999, INT64_MAX)), " 9223372036854773759 more"));
	assert_in_range(strlen(printed), 0, 8000);
}

static void bad_arguments_are_marked(void **state)
{
	assert_string_equal(lines_of(SOURCE(0, 4)), "<NULL>\n");
	assert_string_equal(lines_of(SOURCE(9, -5)), "<bad length -5>\n");
	assert_string_equal(lines_of(SOURCE(2, 99)), "0000: 00 01 <unreadable>\n");
	assert_text(ibt_put_dump(&text, SOURCE(0, 4)), "<NULL>");
	assert_text(ibt_put_dump(&text, SOURCE(9, INT64_MIN)), "<bad length -9223372036854775808>");
	assert_text(ibt_put_dump(&text, SOURCE(2, 99)), "00 01 <unreadable>");
}

static void a_string_holds_whole_bytes_and_marks_a_cut(void **state)
{
	for (size_t size = 8; size < 140; size++) {
		for (size_t length = 0; length < 60; length++) {
			char *buffer = malloc(size), expected[200] = "", *end = expected;
			struct ibt_text text = ibt_text_in(buffer, size);
			bool fits = 3 * length <= size;

			for (size_t i = 0; fits ? i < length : 3 * i + 6 < size; i++)
				end += sprintf(end, "%s%02zx", i ? " " : "", i);
			strcpy(end, fits ? "" : " ...");
			ibt_put_dump(&text, SOURCE(999, length));
			assert_string_equal(ibt_text_finish(&text), expected);
			free(buffer);
		}
	}
}

int test_dump(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_have_offsets),
		cmocka_unit_test(long_dumps_say_what_is_left_out),
		cmocka_unit_test(bad_arguments_are_marked),
		cmocka_unit_test(a_string_holds_whole_bytes_and_marks_a_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
