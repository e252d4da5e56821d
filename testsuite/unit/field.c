// SPDX-License-Identifier: GPL-2.0-or-later
#include "events.h"
#include "format.h"
#include "unit.h"

static void a_line_has_time_task_alias_and_fields(void **state)
{
	const struct ibt_stamp stamp = { 12000345999, 1, 138, "a ping" };
	const struct ibt_datagram_record record = {
		.interface = { "ib0", IBT_MODE_DATAGRAM },
		.packet = { .length = 88,
			    .protocol = 0x1234,
			    .pkt_type = IBT_UNKNOWN,
			    .saddr = { .family = IBT_AF_INET, .v4 = { 192, 0, 2, 1 } },
			    .dqpn = 0x48,
			    .dgid = { 0xfe, 0x80, [15] = 1 },
			    .skb = 0xffff888000000000 },
	};

	assert_text(
		ibt_put_line(&text, &stamp, &ibt_events[IBT_EVENT_ib_ipoib_UD_ipoib_send], &record),
		"12.000345 [001] a\\x20ping/138 ib_ipoib.UD.ipoib_send: dev_name=ib0 mode=datagram "
		"length=88 protocol=UNKNOWN(4660) pkt_type=? saddr=192.0.2.1 daddr=? dqpn=0x48 "
		"dgid=fe80::1 skb=0xffff888000000000");
}

static void minus_one_is_a_value_where_it_can_be_one(void **state)
{
	const struct ibt_int_record record = { .result = { -1, "-1(EPERM)" } };

	assert_text(ibt_put_fields(&text, &ibt_classes[IBT_CLASS_int], &record),
		    "retval=-1 retstr=-1(EPERM)");
}

static void any_record_makes_one_word_a_field(void **state)
{
	u64 seed = 5;

	for (int i = 0; i < 200 * IBT_CLASS_COUNT; i++) {
		const struct ibt_class *class = &ibt_classes[i % IBT_CLASS_COUNT];
		const struct ibt_field *field;
		u8 *record = malloc(class->size);

		for (size_t b = 0; b < class->size; b++)
			record[b] = next_random(&seed);
		for_each_field(field, class) {
			const char *value;

			if (field->type == IBT_TYPE_bytes)
				continue;
			value = TEXT_OF(1024, ibt_put_field(&text, field, record));
			assert_true(*value && !strpbrk(value, " \n\"=") && !strstr(value, "..."));
		}
		free(record);
	}
}

static void fields_are_packed_and_named_once(void **state)
{
	for (const struct ibt_class *class = ibt_classes; class < ibt_classes + IBT_CLASS_COUNT;
	     class ++) {
		size_t offset = sizeof(struct ibt_header);
		const struct ibt_field *field;

		for_each_field(field, class) {
			assert_int_equal(field->offset, offset);
			offset += field->size;
			for (const struct ibt_field *other = class->fields; other < field; other++)
				assert_string_not_equal(other->name, field->name);
		}
		assert_int_equal(class->size, offset);
	}
	for (const struct ibt_event *event = ibt_events; event < ibt_events + IBT_EVENT_COUNT;
	     event++)
		assert_null(strstr(TEXT_OF(IBT_PRINT_FMT_SIZE,
					   ibt_put_print_fmt(&text, event->alias, event->class)),
				   "..."));
}

int test_field(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_has_time_task_alias_and_fields),
		cmocka_unit_test(minus_one_is_a_value_where_it_can_be_one),
		cmocka_unit_test(any_record_makes_one_word_a_field),
		cmocka_unit_test(fields_are_packed_and_named_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
