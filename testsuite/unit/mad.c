// SPDX-License-Identifier: GPL-2.0-or-later
#include "events.h"
#include "mad/mad_tables.h"
#include "unit.h"

#define KEY 0xa5

static u8 bytes[IBT_MAD_SIZE];
static struct ibt_mad mad;

static void start(u8 class, u8 version, u8 attribute, u8 filler)
{
	memset(bytes, filler, sizeof(bytes));
	memset(bytes, 0, IBT_RMPP_END);
	memcpy(bytes, (u8[]){ 1, class, version, 0x81 }, 4);
	bytes[17] = attribute;
}

static const char *decoded(s64 length)
{
	ibt_mad_open(&mad, bytes, length, false);
	return TEXT_OF(4096, ibt_put_mad(&text, &mad));
}

static void error_details_are_six_counters_from_bit_32(void **state)
{
	start(4, 1, 0x15, 0);
	memcpy(bytes + 64, "\0\1\0\x3f\0\1\0\2\1\0\0\4\0\5\xff\xff", 16);
	assert_string_equal(
		decoded(256),
		" PortSelect=1 CounterSelect=0x3f PortLocalPhysicalErrors=1 "
		"PortMalformedPktErrors=2 PortBufferOverrunErrors=256 "
		"PortDLIDMappingErrors=4 PortVLMappingErrors=5 PortLoopingErrors=65535");
	assert_int_equal(mad.mark, IBT_MAD_MARK_NONE);
	assert_int_equal(ibt_mad_number_of(&mad, " port_looping errors"), 65535);
	assert_int_equal(ibt_mad_number_of(&mad, "PortLooping"), -1);

	assert_string_equal(decoded(71),
			    " PortSelect=1 CounterSelect=0x3f PortLocalPhysicalErrors=1");
	assert_int_equal(mad.mark, IBT_MAD_MARK_SHORT);
	assert_int_equal(ibt_mad_number_of(&mad, "PortMalformedPktErrors"), -1);
}

static void what_is_not_decoded_is_marked_and_in_hex(void **state)
{
	start(9, 1, 0x15, 0);
	bytes[25] = 0xab;
	assert_string_equal(decoded(256), " Data=00ab");
	assert_int_equal(mad.mark, IBT_MAD_MARK_UNKNOWN);
	assert_string_equal(decoded(3), " Data=010901");
	assert_string_equal(decoded(-1), "");
	start(4, 7, 0x15, 0);
	assert_string_equal(decoded(256), " Data=00");
	assert_int_equal(mad.mark, IBT_MAD_MARK_MALFORMED);
}

static void only_a_first_segment_starts_with_a_record(void **state)
{
	start(3, 2, 0x35, 0);
	memcpy(bytes + 24, "\1\1\3\0\0\0\0\1\0\0\1\0", 12);
	bytes[55] = 0x8f;
	assert_non_null(strstr(decoded(256), " ComponentMask=ServiceID|DGID|SGID|0x80 ServiceID="));
	assert_int_equal(mad.mark, IBT_MAD_MARK_SEGMENT);
	bytes[31] = 2;
	assert_null(strstr(decoded(256), "DGID"));
	memcpy(bytes + 28, "\0\0\0\1\0\0\0\x14", 8); /* an empty table */
	assert_null(strstr(decoded(256), "DGID"));
}

static void a_service_id_tells_whose_private_data_it_is(void **state)
{
	start(7, 2, 0x17, 0);
	memcpy(bytes + 32, "\0\0\0\0\1\x11\x1b\x58\0\x60\0\x07\xfe\x80", 14);
	assert_non_null(strstr(decoded(256),
			       " PortSpace=UDP DestinationPort=7000 MajorVersion=0 "
			       "MinorVersion=0 IPVersion=6 SourcePort=7 SourceIP=fe80:: "));
	start(7, 2, 0x10, 0);
	memcpy(bytes + 32, "\x10\0\0\0\0\0\0\x48", 8);
	memcpy(bytes + 164, "\0\0\0\x49\0\0\xff\xf4", 8);
	assert_non_null(strstr(decoded(256), " ServiceQPN=0x48 DatagramQPN=0x49 ReceiveMTU=65524"));
}

static const char *answer_to(s64 protocol)
{
	static char line[4096];
	struct ibt_text text = ibt_text_in(line, sizeof(line));

	ibt_mad_open(&mad, bytes, 256, false);
	ibt_mad_answers(&mad, protocol);
	ibt_put_mad(&text, &mad);
	return ibt_text_finish(&text);
}

static void nvme_is_known_by_its_port_or_its_form(void **state)
{
	start(7, 2, 0x10, 0);
	memcpy(bytes + 32, "\0\0\0\0\1\x06\x11\x44", 8);
	bytes[165] = 0x40;
	memcpy(bytes + 200, "\0\0\3\0\0\1\xff\0\2\1", 10);
	assert_non_null(strstr(decoded(256), " DestinationPort=4420 Service=nvme "));
	assert_non_null(strstr(decoded(256), " QID=3 HRQSIZE=256 HSQSIZE=255 CNTLID=258"));
	bytes[39]++;
	assert_null(strstr(decoded(256), " Service="));
	assert_non_null(strstr(decoded(256), " QID=3 "));
	bytes[255] = 1;
	assert_null(strstr(decoded(256), "QID"));
}

static void an_answer_is_decoded_by_its_request(void **state)
{
	start(7, 2, 0x12, 0);
	bytes[35] = 28;
	bytes[110] = 2;
	assert_null(strstr(answer_to(IBT_UNKNOWN), "STS"));
	assert_non_null(strstr(answer_to(IBT_MAD_PROTOCOL_NVME), " RECFMT=0 STS=INVALID_RECFMT"));
	bytes[35] = 8;
	assert_null(strstr(answer_to(IBT_MAD_PROTOCOL_NVME), "STS"));
	start(7, 2, 0x13, 0);
	memcpy(bytes + 60, "\0\0\x20\0\0\0\xff\xf4", 8);
	assert_non_null(strstr(answer_to(IBT_MAD_PROTOCOL_NVME), " CRQSIZE=32"));
	assert_non_null(
		strstr(answer_to(IBT_MAD_PROTOCOL_IPOIB), " DatagramQPN=0x2000 ReceiveMTU=65524"));
	memcpy(bytes + 60, "\xf6\xab\x0e\x18\1\1\3\xff", 8);
	assert_non_null(strstr(answer_to(IBT_UNKNOWN),
			       " RemoteInvalidation=1 SendSize=4096 ReceiveSize=262144"));
}

static void a_reply_has_its_vendor_in_three_words(void **state)
{
	start(7, 2, 0x13, 0);
	memcpy(bytes + 36, "\0\0\1\xaa\0\0\2\xbb\0\0\3\xcc", 12);
	assert_non_null(strstr(decoded(256), " LocalQPN=0x1 VendorID=0xaabbcc LocalEECN=0x2 "));
	assert_null(strstr(decoded(47), "VendorID"));
}

static void rates_have_a_unit_and_what_is_unset_is_unknown(void **state)
{
	start(3, 2, 0x35, 0);
	assert_non_null(strstr(decoded(256), " MTU=? RateSelector=0 Rate=? "));
	memcpy(bytes + 110, "\4\2", 2);
	assert_non_null(strstr(decoded(256), " MTU=2048 RateSelector=0 Rate=2.5Gb/s "));
	bytes[111] = 16;
	assert_non_null(strstr(decoded(256), " Rate=100Gb/s "));
	bytes[111] = 63;
	assert_non_null(strstr(decoded(256), " Rate=63 "));
}

static void a_hidden_header_field_has_a_longer_name(void **state)
{
	start(1, 1, 0x15, 0);
	bytes[31] = 1;
	bytes[71] = 2;
	assert_non_null(strstr(decoded(256), " SMP.M_Key=? M_Key=? "));
	ibt_mad_open(&mad, bytes, 256, true);
	assert_int_equal(ibt_mad_number_of(&mad, "smp.mkey"), 1);
	assert_int_equal(ibt_mad_number_of(&mad, "M_Key"), 2);
}

/* The runs of zeros that blanking leaves in a MAD's filler, as "offset+length". */
static const char *blanked(s64 length)
{
	static char runs[256];
	u8 before[IBT_MAD_SIZE];
	char *next = runs;

	memcpy(before, bytes, sizeof(before));
	ibt_mad_blank_keys(bytes, length);
	*next = '\0';
	for (int at = 0, run = 0; at <= IBT_MAD_SIZE; at++) {
		bool changed = at < IBT_MAD_SIZE && bytes[at] != before[at];

		if (!changed && run)
			next += sprintf(next, " %d+%d", at - run, run);
		run = changed ? run + 1 : 0;
	}
	return runs;
}

static void start_smp(u8 class, u8 version, u8 attribute)
{
	start(class, version, attribute, KEY);
	memset(bytes + 24, KEY, 12);
}

static void keys_are_blanked_in_smps(void **state)
{
	start_smp(0x81, 1, 0x15);
	assert_string_equal(blanked(256), " 24+8 64+8");
	start_smp(1, 1, 0x20);
	assert_string_equal(blanked(75), " 24+8 72+3");
	start_smp(1, 1, 0x99);
	assert_string_equal(blanked(27), " 24+3");
	start_smp(1, 0x80, 0x15);
	assert_string_equal(blanked(2048), " 24+232");
	start_smp(1, 1, 0x02);
	memcpy(bytes + 68, "\1\0", 2); /* trap 256, a bad M_Key */
	assert_string_equal(blanked(256), " 24+8 88+8");
	start_smp(4, 1, 0x15);
	assert_string_equal(blanked(256), "");
}

static void start_table(u8 attribute, u8 segment, u8 words)
{
	start(3, 2, attribute, KEY);
	memcpy(bytes + 24, (u8[]){ 1, 1, 1, 0, 0, 0, 0, segment }, 8);
	memcpy(bytes + 44, (u8[]){ 0, words }, 2);
}

static void keys_are_blanked_in_every_record_of_a_table(void **state)
{
	start_table(0x12, 1, 9); /* PortInfoRecords of 72 bytes */
	assert_string_equal(blanked(256), " 36+8 60+8 132+8 204+8");
	start_table(0x12, 2, 9);
	assert_string_equal(blanked(256), " 36+8 76+8 148+8 220+8");
	start_table(0x18, 3, 4); /* SMInfoRecords of 32: a key straddles the segment's start */
	assert_string_equal(blanked(256), " 36+8 56+4 84+8 116+8 148+8 180+8 212+8 244+8");
	start_table(0x12, 2, 0);
	assert_string_equal(blanked(256), " 36+8 56+200");
}

static void statuses_have_names(void **state)
{
	assert_text(ibt_put_mad_status(&text, 0x81, 0x8000), "OK");
	assert_text(ibt_put_mad_status(&text, 3, 0x000c), "UNSUPPORTED_METHOD_ATTRIB");
	assert_text(ibt_put_mad_status(&text, 3, 0x0321), "BUSY|ERR_NO_RECORDS|0x20");
	assert_text(ibt_put_mad_status(&text, 4, 0x0300), "0x300");
	assert_text(ibt_put_mad_attribute(&text, 9, 42), "UNKNOWN(42)");
}

static void check_layout(const struct ibt_mad_part *part, unsigned int offset)
{
	unsigned int end = 0;

	for (const struct ibt_mad_field *f = part->fields; f < part->fields + part->count; f++) {
		assert_true(f->bit >= end);
		end = f->bit + (f->coding == IBT_CODING_SCATTERED ? 8 : f->width);
		assert_true(offset * 8 + end <= IBT_MAD_SIZE * 8);
		assert_true(ibt_mad_is_number(f) ? f->bit % 8 + f->width <= 64 :
						   (f->bit | f->width) % 8 == 0);
	}
}

static void fields_do_not_overlap_and_lines_fit(void **state)
{
	for (int id = 0; id < 256; id++) {
		const struct ibt_mad_class *class = ibt_mad_class_of(id);

		for (size_t i = 0; class && i < class->count; i++) {
			check_layout(&class->attributes[i].part, class->data);
			start(id, class->version, class->attributes[i].id, 0xff);
			/* What a line of dprint leaves after the event's own fields. */
			assert_in_range(strlen(decoded(256)), 1, 1800);
		}
	}
}

int test_mad(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(error_details_are_six_counters_from_bit_32),
		cmocka_unit_test(what_is_not_decoded_is_marked_and_in_hex),
		cmocka_unit_test(only_a_first_segment_starts_with_a_record),
		cmocka_unit_test(a_service_id_tells_whose_private_data_it_is),
		cmocka_unit_test(nvme_is_known_by_its_port_or_its_form),
		cmocka_unit_test(an_answer_is_decoded_by_its_request),
		cmocka_unit_test(a_reply_has_its_vendor_in_three_words),
		cmocka_unit_test(rates_have_a_unit_and_what_is_unset_is_unknown),
		cmocka_unit_test(a_hidden_header_field_has_a_longer_name),
		cmocka_unit_test(keys_are_blanked_in_smps),
		cmocka_unit_test(keys_are_blanked_in_every_record_of_a_table),
		cmocka_unit_test(statuses_have_names),
		cmocka_unit_test(fields_do_not_overlap_and_lines_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
