// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "enums.h"
#include "unit.h"

static const struct ibt_enum *states = &ibt_enums[IBT_ENUM_ib_cm_state];

static void every_name_converts_back_in_any_case(void **state)
{
	u64 seed = 4;
	char name[100];

	for (const struct ibt_enum *names = ibt_enums; names < ibt_enums + IBT_ENUM_COUNT;
	     names++) {
		for (size_t i = 0; i < names->count; i++) {
			s32 value = names->values[i].value;

			assert_int_equal(ibt_enum_value(names, ibt_enum_name(names, value)), value);
			sprintf(name, " %s%s\r\n", names->prefix, names->values[i].name);
			for (char *c = name; *c; c++)
				*c = next_random(&seed) & 1 ? tolower(*c) : toupper(*c);
			assert_int_equal(ibt_enum_value(names, name), value);
		}
	}
}

static void the_unknown_is_marked(void **state)
{
	static const char *const names[] = { "", "IB_CM_", "IDL", "IDLE_", "IB_WC_IDLE", "0" };

	assert_text(ibt_put_enum(&text, states, 2), "REQ_SENT");
	assert_text(ibt_put_enum(&text, states, 42), "UNKNOWN(42)");
	assert_text(ibt_put_enum(&text, states, 1LL << 32), "UNKNOWN(4294967296)");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_int_equal(ibt_enum_value(states, names[i]), -1);
}

static void flags_go_from_the_lowest_bit(void **state)
{
	const struct ibt_enum *flags = &ibt_enums[IBT_ENUM_ib_send_flags];

	assert_text(ibt_put_flags(&text, flags, 0), "0");
	assert_text(ibt_put_flags(&text, flags, 10), "SIGNALED|INLINE");
	assert_text(ibt_put_flags(&text, flags, 0x4000101), "FENCE|0x4000100");
	assert_text(ibt_put_flags(&text, flags, 0x20), "0x20");
}

int test_enum(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_name_converts_back_in_any_case),
		cmocka_unit_test(the_unknown_is_marked),
		cmocka_unit_test(flags_go_from_the_lowest_bit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
