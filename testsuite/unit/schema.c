// SPDX-License-Identifier: GPL-2.0-or-later
/* An alias's name on its way through a format file, which libtraceevent reads. */
#include "events.h"
#include "format.h"
#include "read/schema.h"
#include "unit.h"

static const struct ibt_class no_fields;

/* libtraceevent crashes on a print format whose fields are not declared. */
static void declare_fields(struct ibt_text *text, const struct ibt_class *class)
{
	const struct ibt_field *field;

	for_each_field(field, class) {
		ibt_put(text, "\tfield:int ");
		ibt_put(text, field->name);
		ibt_put(text, ";\toffset:24;\tsize:4;\tsigned:1;\n");
	}
}

static void assert_named(const char *name, const struct ibt_class *class, const char *print_fmt,
			 const char *alias, bool is_return)
{
	struct tep_handle *tep = tep_alloc();
	struct schema *schema;
	char *format;
	int size = asprintf(
		&format,
		"name: %s\nID: 1\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n%s\nprint fmt: %s\n",
		name, TEXT_OF(8192, declare_fields(&text, class)), print_fmt);

	assert_int_equal(tep_parse_event(tep, format, size, "ofed_any"), 0);
	schema = schema_from_tep(tep);
	assert_int_equal(schema_count(schema), 1);
	assert_string_equal(schema_at(schema, 0)->alias, alias);
	assert_int_equal(schema_at(schema, 0)->is_return, is_return);
	schema_free(schema);
	tep_free(tep);
	free(format);
}

static void assert_comes_back(const char *alias, const struct ibt_class *class, bool is_return)
{
	const char *print_fmt =
		TEXT_OF(2 * IBT_PRINT_FMT_SIZE, ibt_put_print_fmt(&text, alias, class));

	assert_in_range(strlen(print_fmt), 1, IBT_PRINT_FMT_SIZE - 1);
	assert_named(TEXT_OF(128, ibt_put_event_name(&text, alias)), class, print_fmt, alias,
		     is_return);
}

static void every_alias_comes_back(void **state)
{
	for (size_t i = 0; i < IBT_EVENT_COUNT; i++)
		assert_comes_back(ibt_events[i].alias, ibt_events[i].class,
				  ibt_events[i].is_return);
}

static void so_does_one_of_a_later_version(void **state)
{
	assert_comes_back("demo.open_v1", &no_fields, false);
	assert_comes_back("a.b_c.d.return", &no_fields, true);
	assert_comes_back("a.no_return", &no_fields, false);
}

static void the_first_release_declared_no_alias(void **state)
{
	assert_named("ib_cm_state_change", &no_fields, "\"\"", "ib_cm.state_change", false);
	assert_named("ib_ipoib_UD_ipoib_send_return", &no_fields, "\"%s\", REC->comm",
		     "ib_ipoib.UD.ipoib_send.return", true);
}

static void other_text_is_no_alias(void **state)
{
	assert_named("ib_cm_reject", &no_fields, "\"\", \"ib_mad.retry\"", "ib_cm.reject", false);
	assert_named("ib_cm_reject", &no_fields, "\"\", \"ib_cm\033reject\"", "ib_cm.reject",
		     false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_alias_comes_back),
		cmocka_unit_test(so_does_one_of_a_later_version),
		cmocka_unit_test(the_first_release_declared_no_alias),
		cmocka_unit_test(other_text_is_no_alias),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
