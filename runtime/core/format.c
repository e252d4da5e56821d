// SPDX-License-Identifier: GPL-2.0-or-later
#include "format.h"

const struct ibt_declaration *ibt_declaration_of(enum ibt_type type)
{
	static const struct ibt_declaration declarations[IBT_TYPE_COUNT] = {
		[IBT_TYPE_int] = { "int", "%d", true, false },
		[IBT_TYPE_hex] = { "ibt_hex", "0x%x", true, false },
		[IBT_TYPE_errno] = { "ibt_errno", "%d", true, false },
		[IBT_TYPE_long] = { "s64", "%lld", true, false },
		[IBT_TYPE_retval] = { "ibt_retval", "%lld", true, false },
		[IBT_TYPE_id32] = { "ibt_id32", "0x%llx", true, false },
		[IBT_TYPE_id64] = { "ibt_id64", "0x%llx", false, false },
		[IBT_TYPE_enum] = { "ibt_enum", "%s", true, false },
		[IBT_TYPE_word] = { "ibt_word", "%s", true, false },
		[IBT_TYPE_name] = { "char", "%s", false, true },
		[IBT_TYPE_gid] = { "ibt_gid", "%pI6c", false, true },
		[IBT_TYPE_ip] = { "ibt_ip", "%pISc", false, true },
		[IBT_TYPE_bytes] = { "__data_loc u8[]", NULL, false, false },
		[IBT_TYPE_data] = { "u8", NULL, false, true },
		[IBT_TYPE_mad] = { "ibt_mad", NULL, false, true },
	};

	return &declarations[type];
}

static void ibt_put_symbols(struct ibt_text *text, const struct ibt_field *field)
{
	size_t i;

	for (i = 0; i < field->names->count; i++) {
		ibt_put(text, ", { ");
		ibt_put_signed(text, field->names->values[i].value);
		ibt_put(text, ", \"");
		ibt_put(text, field->names->values[i].name);
		ibt_put(text, "\" }");
	}
	/* libtraceevent does not extend the sign of IBT_UNKNOWN. */
	ibt_put(text, field->size == 1 ? ", { 0xff, \"?\" })" : ", { 0xffffffff, \"?\" })");
}

void ibt_put_print_fmt(struct ibt_text *text, const char *alias, const struct ibt_class *class)
{
	const struct ibt_field *field;

	ibt_put_char(text, '"');
	for_each_field(field, class) {
		const char *conversion = ibt_declaration_of(field->type)->conversion;

		if (!conversion)
			continue;
		if (field != class->fields)
			ibt_put_char(text, ' ');
		ibt_put(text, field->name);
		ibt_put_char(text, '=');
		ibt_put(text, conversion);
	}
	ibt_put_char(text, '"');
	for_each_field(field, class) {
		if (!ibt_declaration_of(field->type)->conversion)
			continue;
		ibt_put(text, field->names ? ", __print_symbolic(REC->" : ", REC->");
		ibt_put(text, field->name);
		if (field->names)
			ibt_put_symbols(text, field);
	}
	ibt_put(text, ", \"");
	ibt_put(text, alias);
	ibt_put_char(text, '"');
}

void ibt_put_event_name(struct ibt_text *text, const char *alias)
{
	for (; *alias; alias++)
		ibt_put_char(text, (char)(*alias == '.' ? '_' : *alias));
}
