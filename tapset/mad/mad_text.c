// SPDX-License-Identifier: GPL-2.0-or-later
#include "enums.h"
#include "mad.h"

#define IBT_STATUS_CODE 0x001c
#define IBT_STATUS_OF_CLASS 0x7f00
#define IBT_MAD_NAME_COLUMN 40

static void ibt_put_separator(struct ibt_text *text, const char *start, char separator)
{
	if (text->next != start)
		ibt_put_char(text, separator);
}

static void ibt_put_components(struct ibt_text *text, const struct ibt_mad_part *record, u64 mask)
{
	const char *start = text->next;
	size_t i;

	for (i = 0; record && i < record->count; i++) {
		u64 bits = record->fields[i].components;

		if (!bits || (mask & bits) != bits)
			continue;
		ibt_put_separator(text, start, '|');
		ibt_put(text, record->fields[i].name);
		mask &= ~bits;
	}
	if (mask || text->next == start) {
		ibt_put_separator(text, start, '|');
		ibt_put_hex(text, mask);
	}
}

static void ibt_put_route(struct ibt_text *text, const u8 *ports, size_t count, size_t hops)
{
	size_t i;

	for (i = 0; i < count && i <= hops; i++) {
		if (i)
			ibt_put_char(text, ',');
		ibt_put_decimal(text, ports[i], 0);
	}
}

static void ibt_put_rate(struct ibt_text *text, s64 code)
{
	/* In tenths of a Gb/s, by code. */
	static const u16 rates[] = { 0,	   0,	 25,  100,  300,  50,	200,   400,  600,
				     800,  1200, 140, 560,  1120, 1680, 250,   1000, 2000,
				     3000, 280,	 500, 4000, 6000, 8000, 12000, 16000 };
	unsigned int rate = (u64)code < ARRAY_SIZE(rates) ? rates[code] : 0;

	if (!rate) {
		ibt_put_decimal(text, code, 0);
		return;
	}
	ibt_put_decimal(text, rate / 10, 0);
	ibt_put(text, rate % 10 ? ".5Gb/s" : "Gb/s");
}

void ibt_put_mad_value(struct ibt_text *text, const struct ibt_mad *mad,
		       const struct ibt_mad_item *item)
{
	s64 number = ibt_mad_number(mad, item);
	size_t count;
	const u8 *bytes = ibt_mad_bytes(mad, item, &count);

	if (!ibt_mad_known(mad, item)) {
		ibt_put_char(text, '?');
		return;
	}
	switch (item->field->show) {
	case IBT_SHOW_DECIMAL:
		ibt_put_decimal(text, number, 0);
		break;
	case IBT_SHOW_ENUM:
		ibt_put_enum(text, &ibt_enums[item->field->names], number);
		break;
	case IBT_SHOW_RATE:
		ibt_put_rate(text, number);
		break;
	case IBT_SHOW_MASK:
		ibt_put_components(text, mad->attribute, number);
		break;
	case IBT_SHOW_GID:
		ibt_put_ipv6(text, bytes);
		break;
	case IBT_SHOW_IPV4:
		ibt_put_ipv4(text, bytes);
		break;
	case IBT_SHOW_TEXT:
		ibt_put_name(text, (const char *)bytes, count);
		break;
	case IBT_SHOW_ROUTE:
		ibt_put_route(text, bytes, count, mad->bytes[IBT_MAD_HOP_COUNT]);
		break;
	case IBT_SHOW_BYTES:
		while (count > 1 && !bytes[count - 1])
			count--;
		ibt_put_bytes(text, bytes, count, 0);
		break;
	default:
		ibt_put_hex(text, number);
	}
}

void ibt_put_mad_name(struct ibt_text *text, const struct ibt_mad *mad,
		      const struct ibt_mad_item *item)
{
	struct ibt_mad_item found;

	/* Nothing hides an attribute's field, which spares most fields the search. */
	if (mad->parts[item->part] != mad->attribute &&
	    (!ibt_mad_find(mad, item->field->name, &found) || found.part != item->part)) {
		ibt_put(text, mad->parts[item->part]->name);
		ibt_put_char(text, '.');
	}
	ibt_put(text, item->field->name);
}

void ibt_put_mad(struct ibt_text *text, const struct ibt_mad *mad)
{
	struct ibt_mad_item item = { .part = 1 };

	while (ibt_mad_next(mad, &item)) {
		ibt_put_char(text, ' ');
		ibt_put_mad_name(text, mad, &item);
		ibt_put_char(text, '=');
		ibt_put_mad_value(text, mad, &item);
	}
}

static void ibt_mad_end_line(struct ibt_text *text, void (*print)(const char *line))
{
	ibt_put_char(text, '\n');
	print(ibt_text_finish(text));
	text->next = text->start;
}

static void ibt_put_mad_title(struct ibt_text *text, const struct ibt_mad *mad)
{
	s64 class = ibt_mad_number_of(mad, "MAD.MgmtClass");

	if (mad->length >= IBT_MAD_HEADER_SIZE) {
		ibt_put_enum(text, &ibt_enums[IBT_ENUM_ib_mad_method], mad->bytes[IBT_MAD_METHOD]);
		ibt_put_char(text, ' ');
		ibt_put_mad_attribute(text, class, ibt_be16(mad->bytes + IBT_MAD_ATTRIBUTE));
		ibt_put(text, ", status ");
		ibt_put_mad_status(text, class, ibt_be16(mad->bytes + IBT_MAD_STATUS));
		ibt_put(text, ", ");
	}
	ibt_put_decimal(text, mad->length, 0);
	ibt_put(text, " bytes");
	if (mad->mark != IBT_MAD_MARK_NONE) {
		ibt_put(text, " <");
		ibt_put_enum(text, &ibt_enums[IBT_ENUM_mad_mark], mad->mark);
		ibt_put_char(text, '>');
	}
}

void ibt_mad_dump(const struct ibt_mad *mad, struct ibt_text *text, void (*print)(const char *line))
{
	struct ibt_mad_item item = { 0 };

	ibt_put_mad_title(text, mad);
	ibt_mad_end_line(text, print);
	while (ibt_mad_next(mad, &item)) {
		ibt_put(text, "  ");
		ibt_put_mad_name(text, mad, &item);
		do {
			ibt_put_char(text, ' ');
		} while (text->next - text->start < IBT_MAD_NAME_COLUMN && !text->cut);
		ibt_put_mad_value(text, mad, &item);
		ibt_mad_end_line(text, print);
	}
}

void ibt_put_mad_attribute(struct ibt_text *text, s64 class, s64 id)
{
	static const struct ibt_enum no_names;
	const char *name = ibt_mad_attribute_name(class, id);

	if (name)
		ibt_put(text, name);
	else
		ibt_put_enum(text, &no_names, id);
}

void ibt_put_mad_status(struct ibt_text *text, s64 class, s64 status)
{
	/* Two flags, a code that all classes share, and the class's own. */
	static const u16 masks[] = { 1, 2, IBT_STATUS_CODE, IBT_STATUS_OF_CLASS };
	const char *start = text->next;
	size_t i;

	if (status < 0 || status > 0xffff) {
		ibt_put_enum(text, &ibt_enums[IBT_ENUM_mad_status], status);
		return;
	}
	if (class == IBT_MAD_CLASS_SUBN_DIRECTED_ROUTE)
		status &= ~IBT_SMP_RETURNING;
	if (!status)
		ibt_put(text, "OK");
	for (i = 0; i < ARRAY_SIZE(masks); i++) {
		const char *name =
			ibt_enum_name(&ibt_enums[IBT_ENUM_mad_status], status & masks[i]);

		if (!name || !(status & masks[i]) ||
		    (masks[i] == IBT_STATUS_OF_CLASS && class != IBT_MAD_CLASS_SUBN_ADM))
			continue;
		ibt_put_separator(text, start, '|');
		ibt_put(text, name);
		status &= ~(s64)masks[i];
	}
	if (status) {
		ibt_put_separator(text, start, '|');
		ibt_put_hex(text, status);
	}
}

s64 ibt_mad_status_value(const char *name)
{
	const struct ibt_enum *names = &ibt_enums[IBT_ENUM_mad_status];
	size_t i;

	for (i = 0; i < names->count; i++)
		if (ibt_mad_same_name(name, names->values[i].name))
			return names->values[i].value;
	return IBT_UNKNOWN;
}

bool ibt_record_mad(struct ibt_mad *mad, const struct ibt_class *class, const void *record)
{
	const struct ibt_field *field, *bytes = NULL;
	s64 length = 0, has_keys = 0, protocol = IBT_UNKNOWN;

	/* By name, since a recording's classes are its own. */
	for_each_field(field, class) {
		if (field->type == IBT_TYPE_mad && field->size >= IBT_MAD_SIZE)
			bytes = field;
		else if (!strcmp(field->name, "mad_length"))
			length = ibt_field_number(field, record);
		else if (!strcmp(field->name, "has_keys"))
			has_keys = ibt_field_number(field, record);
		else if (!strcmp(field->name, "mad_protocol"))
			protocol = ibt_field_number(field, record);
	}
	if (!bytes)
		return false;
	ibt_mad_open(mad, (const u8 *)record + bytes->offset, length, has_keys == 1);
	ibt_mad_answers(mad, protocol);
	return true;
}

void ibt_put_record_mad(struct ibt_text *text, const struct ibt_class *class, const void *record)
{
	struct ibt_mad mad;

	if (ibt_record_mad(&mad, class, record))
		ibt_put_mad(text, &mad);
}
