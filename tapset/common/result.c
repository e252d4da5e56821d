// SPDX-License-Identifier: GPL-2.0-or-later
/* Readers for return values. */

static void ibt_read_no_result(struct ibt_result_fields *out)
{
	*out = (struct ibt_result_fields){ .retstr = "void" };
}

static void ibt_read_int_result(struct ibt_result_fields *out, long value)
{
	struct ibt_text text = ibt_text_in(out->retstr, sizeof(out->retstr));
	const char *name = ibt_enum_name(&ibt_enums[IBT_ENUM_errno], -value);

	*out = (struct ibt_result_fields){ .retval = value };
	ibt_put_signed(&text, value);
	if (name) {
		ibt_put_char(&text, '(');
		ibt_put(&text, name);
		ibt_put_char(&text, ')');
	}
}

static void ibt_read_pointer_result(struct ibt_result_fields *out, long value)
{
	struct ibt_text text = ibt_text_in(out->retstr, sizeof(out->retstr));

	if (IS_ERR_VALUE(value)) {
		ibt_read_int_result(out, value);
		return;
	}
	*out = (struct ibt_result_fields){ .retval = value };
	ibt_put_hex(&text, value);
}
