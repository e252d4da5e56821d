// SPDX-License-Identifier: GPL-2.0-or-later
#include "field.h"

s64 ibt_field_number(const struct ibt_field *field, const void *record)
{
	const u8 *at = (const u8 *)record + field->offset;
	s32 narrow;
	s64 wide;

	switch (field->size) {
	case sizeof(s8):
		return (s8)*at;
	case sizeof(narrow):
		memcpy(&narrow, at, sizeof(narrow));
		return narrow;
	case sizeof(wide):
		memcpy(&wide, at, sizeof(wide));
		return wide;
	}
	return IBT_UNKNOWN;
}

const u8 *ibt_field_bytes(const struct ibt_field *field, const void *record, size_t *count)
{
	u32 location;

	if (field->type != IBT_TYPE_bytes) {
		*count = field->size;
		return (const u8 *)record + field->offset;
	}
	location = ibt_field_number(field, record);
	*count = location >> 16;
	return (const u8 *)record + (location & 0xffff);
}

bool ibt_field_known(const struct ibt_field *field, const void *record)
{
	const u8 *at = (const u8 *)record + field->offset;
	const struct ibt_ip *ip = (const void *)at;
	u64 halves[2];

	switch (field->type) {
	case IBT_TYPE_errno:
	case IBT_TYPE_retval:
	case IBT_TYPE_data:
	case IBT_TYPE_mad:
		return true;
	case IBT_TYPE_name:
		return *at;
	case IBT_TYPE_gid:
		memcpy(halves, at, sizeof(halves));
		return halves[0] | halves[1];
	case IBT_TYPE_ip:
		return ip->family == IBT_AF_INET || ip->family == IBT_AF_INET6;
	case IBT_TYPE_bytes:
		return (u32)ibt_field_number(field, record) >> 16;
	default:
		return ibt_field_number(field, record) != IBT_UNKNOWN;
	}
}

void ibt_put_field(struct ibt_text *text, const struct ibt_field *field, const void *record)
{
	size_t count;
	const u8 *bytes = ibt_field_bytes(field, record, &count);
	const struct ibt_ip *ip = (const void *)bytes;

	if (!ibt_field_known(field, record)) {
		ibt_put_char(text, '?');
		return;
	}
	switch (field->type) {
	case IBT_TYPE_hex:
	case IBT_TYPE_id32:
	case IBT_TYPE_id64:
		ibt_put_hex(text, ibt_field_number(field, record));
		break;
	case IBT_TYPE_enum:
	case IBT_TYPE_word:
		ibt_put_enum(text, field->names, ibt_field_number(field, record));
		break;
	case IBT_TYPE_name:
		ibt_put_name(text, (const char *)bytes, count);
		break;
	case IBT_TYPE_gid:
		ibt_put_ipv6(text, bytes);
		break;
	case IBT_TYPE_ip:
		if (ip->family == IBT_AF_INET)
			ibt_put_ipv4(text, ip->v4);
		else
			ibt_put_ipv6(text, ip->v6);
		break;
	case IBT_TYPE_data:
		while (count > 1 && !bytes[count - 1])
			count--;
		ibt_put_bytes(text, bytes, count, 0);
		break;
	case IBT_TYPE_bytes:
	case IBT_TYPE_mad:
		ibt_put_bytes(text, bytes, count, 0);
		break;
	default:
		ibt_put_signed(text, ibt_field_number(field, record));
	}
}

void ibt_put_fields(struct ibt_text *text, const struct ibt_class *class, const void *record)
{
	const struct ibt_field *field;

	for_each_field(field, class) {
		if (field->type == IBT_TYPE_mad)
			continue;
		/* Bytes that nobody asked for are absent, not unknown. */
		if (field->type == IBT_TYPE_bytes && !ibt_field_known(field, record))
			continue;
		if (field != class->fields)
			ibt_put_char(text, ' ');
		ibt_put(text, field->name);
		ibt_put_char(text, '=');
		ibt_put_field(text, field, record);
	}
	if (class->put_rest)
		class->put_rest(text, class, record);
}

void ibt_put_line(struct ibt_text *text, const struct ibt_stamp *stamp,
		  const struct ibt_event *event, const void *record)
{
	ibt_put_decimal(text, stamp->time_ns / 1000000000, 0);
	ibt_put_char(text, '.');
	ibt_put_decimal(text, stamp->time_ns % 1000000000 / 1000, 6);
	ibt_put(text, " [");
	ibt_put_decimal(text, stamp->cpu, 3);
	ibt_put(text, "] ");
	ibt_put_name(text, stamp->comm, IBT_COMM_SIZE);
	ibt_put_char(text, '/');
	ibt_put_signed(text, stamp->pid);
	ibt_put_char(text, ' ');
	ibt_put(text, event->alias);
	ibt_put(text, ": ");
	ibt_put_fields(text, event->class, record);
}
