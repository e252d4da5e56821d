// SPDX-License-Identifier: GPL-2.0-or-later
#include "mad_tables.h"

#define IBT_REQ_PRIVATE_AT 164
#define IBT_REP_PRIVATE_AT 60
#define IBT_REJ_PRIVATE_AT 108
#define IBT_SIDR_REQ_PRIVATE_AT 40
/* After rdma_cm's header. */
#define IBT_CONSUMER_DATA_AT (IBT_REQ_PRIVATE_AT + 36)

#define IBT_NVME_REQUEST_USED 10
#define IBT_NFS_FORMAT 0xf6ab0e18

static const struct ibt_mad_part *ibt_mad_attribute(const struct ibt_mad_class *class, s64 id)
{
	size_t i;

	for (i = 0; class && i < class->count; i++)
		if (class->attributes[i].id == id)
			return &class->attributes[i].part;
	return NULL;
}

const char *ibt_mad_attribute_name(s64 class, s64 id)
{
	const struct ibt_mad_part *attribute = ibt_mad_attribute(ibt_mad_class_of(class), id);

	return attribute ? attribute->name : NULL;
}

s64 ibt_mad_attribute_id(s64 class_id, const char *name)
{
	const struct ibt_mad_class *class = ibt_mad_class_of(class_id);
	size_t i;

	for (i = 0; class && i < class->count; i++)
		if (ibt_mad_same_name(name, class->attributes[i].part.name))
			return class->attributes[i].id;
	return IBT_UNKNOWN;
}

static void ibt_mad_add(struct ibt_mad *mad, const struct ibt_mad_part *part, u8 offset)
{
	if (!part->count || mad->count == IBT_MAD_MAX_PARTS)
		return;
	mad->parts[mad->count] = part;
	mad->offsets[mad->count++] = offset;
}

/* Marks are in rising order of gravity, and the gravest stays. */
static void ibt_mad_mark(struct ibt_mad *mad, int mark)
{
	if (mark > mad->mark)
		mad->mark = mark;
}

static bool ibt_mad_is_segment(const struct ibt_mad *mad)
{
	u8 class = mad->bytes[IBT_MAD_MGMT_CLASS];
	bool is_vendors = class >= 0x30 && class <= 0x4f;

	return (class == IBT_MAD_CLASS_SUBN_ADM || class == IBT_MAD_CLASS_DEVICE_MGMT ||
		class == IBT_MAD_CLASS_DEVICE_ADM || class == IBT_MAD_CLASS_BIS || is_vendors) &&
	       mad->length > IBT_RMPP_FLAGS && mad->bytes[IBT_RMPP_FLAGS] & IBT_RMPP_ACTIVE;
}

/* Later segments may begin in the middle of a record, and a table may be empty. */
static bool ibt_mad_starts_with_record(const struct ibt_mad *mad)
{
	u32 length;

	if (mad->length < IBT_RMPP_END)
		return false;
	length = ibt_be32(mad->bytes + IBT_RMPP_LENGTH);
	return mad->bytes[IBT_RMPP_TYPE] == IBT_MAD_RMPP_TYPE_DATA &&
	       ibt_be32(mad->bytes + IBT_RMPP_SEGMENT) == 1 &&
	       (!length || length > IBT_SA_DATA - IBT_RMPP_END);
}

static bool ibt_mad_attr_is(const struct ibt_mad *mad, const char *attribute)
{
	return mad->attribute && !strcmp(mad->attribute->name, attribute);
}

static void ibt_mad_add_private(struct ibt_mad *mad, int protocol, enum ibt_mad_extra which,
				u8 offset)
{
	mad->protocol = protocol;
	ibt_mad_add(mad, ibt_mad_extra(which), offset);
}

static bool ibt_mad_has_nfs_at(const struct ibt_mad *mad, size_t offset)
{
	return mad->length >= offset + 4 && ibt_be32(mad->bytes + offset) == IBT_NFS_FORMAT;
}

/* Targets also listen on other ports. There, only the very form that Linux sends counts. */
static bool ibt_mad_looks_like_nvme(const struct ibt_mad *mad)
{
	const u8 *data = mad->bytes + IBT_CONSUMER_DATA_AT;
	size_t at;

	if (mad->length < IBT_MAD_SIZE || data[0] || data[1])
		return false;
	for (at = IBT_CONSUMER_DATA_AT + IBT_NVME_REQUEST_USED; at < IBT_MAD_SIZE; at++)
		if (mad->bytes[at])
			return false;
	return (data[6] || data[7]) && (data[4] | data[5] << 8) == (data[6] | data[7] << 8) + 1;
}

static void ibt_mad_add_consumer(struct ibt_mad *mad, s64 port)
{
	if (ibt_mad_has_nfs_at(mad, IBT_CONSUMER_DATA_AT))
		ibt_mad_add_private(mad, IBT_MAD_PROTOCOL_NFS, IBT_PART_NFS, IBT_CONSUMER_DATA_AT);
	else if (port == IBT_MAD_SERVICE_NVME || ibt_mad_looks_like_nvme(mad))
		ibt_mad_add_private(mad, IBT_MAD_PROTOCOL_NVME, IBT_PART_NVME_REQ,
				    IBT_CONSUMER_DATA_AT);
}

void ibt_mad_answers(struct ibt_mad *mad, s64 protocol)
{
	if (mad->protocol != IBT_UNKNOWN)
		return;
	if (protocol == IBT_MAD_PROTOCOL_IPOIB && ibt_mad_attr_is(mad, "REP"))
		ibt_mad_add_private(mad, protocol, IBT_PART_IPOIB_REP, IBT_REP_PRIVATE_AT);
	else if (protocol == IBT_MAD_PROTOCOL_NVME && ibt_mad_attr_is(mad, "REP"))
		ibt_mad_add_private(mad, protocol, IBT_PART_NVME_REP, IBT_REP_PRIVATE_AT);
	else if (protocol == IBT_MAD_PROTOCOL_NVME && ibt_mad_attr_is(mad, "REJ") &&
		 ibt_mad_number_of(mad, "Reason") == IBT_CM_REJ_REASON_CONSUMER_DEFINED &&
		 ibt_mad_number_of(mad, "MessageREJected") == IBT_MAD_REJECTED_REQ)
		ibt_mad_add_private(mad, protocol, IBT_PART_NVME_REJ, IBT_REJ_PRIVATE_AT);
}

/* Only a request has a service ID, which tells whose private data it carries. */
static void ibt_mad_add_service(struct ibt_mad *mad)
{
	bool is_req = ibt_mad_attr_is(mad, "REQ");
	u8 private_data = is_req ? IBT_REQ_PRIVATE_AT : IBT_SIDR_REQ_PRIVATE_AT;
	u64 prefix;
	s64 port;
	int version;

	if (ibt_mad_attr_is(mad, "REP") && ibt_mad_has_nfs_at(mad, IBT_REP_PRIVATE_AT))
		ibt_mad_add_private(mad, IBT_MAD_PROTOCOL_NFS, IBT_PART_NFS, IBT_REP_PRIVATE_AT);
	if (!is_req && !ibt_mad_attr_is(mad, "SIDR_REQ"))
		return;
	prefix = (u64)ibt_mad_number_of(mad, "ServiceID") >> 24;
	/* Linux's prefix for IPoIB, and the RFC's. */
	if (is_req && (prefix == 0x1000000000 || prefix == 0x0100000000))
		ibt_mad_add_private(mad, IBT_MAD_PROTOCOL_IPOIB, IBT_PART_IPOIB_REQ,
				    IBT_MAD_HEADER_SIZE);
	if (prefix != 1)
		return;
	ibt_mad_add(mad, ibt_mad_extra(IBT_PART_IP_SERVICE), IBT_MAD_HEADER_SIZE);
	port = ibt_mad_number_of(mad, "DestinationPort");
	if (ibt_enum_name(&ibt_enums[IBT_ENUM_mad_service], port))
		ibt_mad_add(mad, ibt_mad_extra(IBT_PART_KNOWN_PORT), IBT_MAD_HEADER_SIZE);
	version = mad->length > private_data + 1U ? ibt_be16(mad->bytes + private_data) >> 4 : 0;
	if (version == 4)
		ibt_mad_add(mad, ibt_mad_extra(IBT_PART_IPV4_HEADER), private_data);
	if (version == 6)
		ibt_mad_add(mad, ibt_mad_extra(IBT_PART_IPV6_HEADER), private_data);
	if (is_req && (version == 4 || version == 6))
		ibt_mad_add_consumer(mad, port);
}

static void ibt_mad_add_attribute(struct ibt_mad *mad, const struct ibt_mad_class *class,
				  bool is_segment)
{
	const struct ibt_mad_part *attribute =
		ibt_mad_attribute(class, ibt_be16(mad->bytes + IBT_MAD_ATTRIBUTE));

	ibt_mad_add(mad, &class->header, 0);
	if (!attribute || !attribute->count) {
		ibt_mad_mark(mad, IBT_MAD_MARK_UNKNOWN);
	} else if (!is_segment || ibt_mad_starts_with_record(mad)) {
		mad->attribute = attribute;
		ibt_mad_add(mad, attribute, class->data);
		ibt_mad_add_service(mad);
	}
	if (!mad->attribute || is_segment)
		ibt_mad_add(mad,
			    ibt_mad_extra(ibt_mad_is_smp(class->id) ? IBT_PART_SMP_DATA :
								      IBT_PART_DATA),
			    class->data);
}

void ibt_mad_open(struct ibt_mad *mad, const u8 *bytes, s64 length, bool has_keys)
{
	const struct ibt_mad_class *class;
	bool is_segment;

	memset(mad, 0, sizeof(*mad));
	mad->bytes = bytes;
	mad->length = ibt_mad_kept(length);
	mad->has_keys = has_keys;
	mad->protocol = IBT_UNKNOWN;
	ibt_mad_add(mad, ibt_mad_extra(IBT_PART_COMMON), 0);
	if (mad->length < IBT_MAD_HEADER_SIZE) {
		mad->mark = IBT_MAD_MARK_SHORT;
		ibt_mad_add(mad, ibt_mad_extra(IBT_PART_DATA), 0);
		return;
	}
	class = ibt_mad_class_of(bytes[IBT_MAD_MGMT_CLASS]);
	if (bytes[IBT_MAD_BASE_VERSION] == IBT_OPA_VERSION) {
		/* Omni-Path has layouts and lengths of its own. */
		class = NULL;
	} else if (bytes[IBT_MAD_BASE_VERSION] != 1 || length > IBT_MAD_SIZE ||
		   (class && bytes[IBT_MAD_CLASS_VERSION] != class->version)) {
		mad->mark = IBT_MAD_MARK_MALFORMED;
		class = NULL;
	} else if (length < IBT_MAD_SIZE) {
		mad->mark = IBT_MAD_MARK_SHORT;
	}
	is_segment = mad->mark != IBT_MAD_MARK_MALFORMED && ibt_mad_is_segment(mad);
	if (is_segment) {
		ibt_mad_mark(mad, IBT_MAD_MARK_SEGMENT);
		ibt_mad_add(mad, ibt_mad_extra(IBT_PART_RMPP), 0);
	}
	if (class) {
		ibt_mad_add_attribute(mad, class, is_segment);
		return;
	}
	ibt_mad_mark(mad, IBT_MAD_MARK_UNKNOWN);
	ibt_mad_add(mad, ibt_mad_extra(IBT_PART_DATA), IBT_MAD_HEADER_SIZE);
}

/* Of a run of bytes, any beginning will do. */
static bool ibt_mad_place(const struct ibt_mad *mad, struct ibt_mad_item *item)
{
	const struct ibt_mad_field *field = item->field;
	unsigned int span = field->coding == IBT_CODING_SCATTERED ? 72 : field->width;

	item->bit = mad->offsets[item->part] * 8 + field->bit;
	return item->bit + (field->show == IBT_SHOW_BYTES ? 8 : span) <= mad->length * 8;
}

bool ibt_mad_next(const struct ibt_mad *mad, struct ibt_mad_item *item)
{
	while (item->part < mad->count) {
		const struct ibt_mad_part *part = mad->parts[item->part];

		item->field = item->field ? item->field + 1 : part->fields;
		if (item->field == part->fields + part->count) {
			item->field = NULL;
			item->part++;
		} else if (ibt_mad_place(mad, item)) {
			return true;
		}
	}
	return false;
}

static int ibt_mad_letter(const char **name)
{
	char c;

	while (**name == '_' || **name == ' ' || **name == '-')
		++*name;
	c = **name;
	return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c;
}

/* Returns what follows @word at the start of @name, or NULL. */
static const char *ibt_mad_after(const char *name, const char *word)
{
	for (; ibt_mad_letter(&word); name++, word++)
		if (ibt_mad_letter(&name) != ibt_mad_letter(&word))
			return NULL;
	ibt_mad_letter(&name);
	return name;
}

bool ibt_mad_same_name(const char *a, const char *b)
{
	const char *rest = ibt_mad_after(a, b);

	return rest && !*rest;
}

bool ibt_mad_find(const struct ibt_mad *mad, const char *name, struct ibt_mad_item *item)
{
	for (item->part = mad->count; item->part--;) {
		const struct ibt_mad_part *part = mad->parts[item->part];
		const char *rest = ibt_mad_after(name, part->name);
		const char *wanted = rest && *rest == '.' ? rest + 1 : name;

		for (item->field = part->fields; item->field < part->fields + part->count;
		     item->field++)
			if (ibt_mad_same_name(wanted, item->field->name))
				return ibt_mad_place(mad, item);
	}
	return false;
}

static u64 ibt_mad_bits(const struct ibt_mad *mad, const struct ibt_mad_item *item)
{
	unsigned int end = item->bit + item->field->width, at;
	u64 value = 0;

	/* No field touches more than eight bytes. */
	for (at = item->bit / 8; at * 8 < end; at++)
		value = value << 8 | mad->bytes[at];
	return value >> (at * 8 - end) & ~0ULL >> (64 - item->field->width);
}

bool ibt_mad_known(const struct ibt_mad *mad, const struct ibt_mad_item *item)
{
	const struct ibt_mad_field *field = item->field;

	/* A query leaves a record's MTU and rate at 0, which is no code, unless it asks for one. */
	if (field->components && (field->show == IBT_SHOW_ENUM || field->show == IBT_SHOW_RATE))
		return ibt_mad_bits(mad, item);
	return field->show != IBT_SHOW_KEY || mad->has_keys;
}

s64 ibt_mad_number(const struct ibt_mad *mad, const struct ibt_mad_item *item)
{
	const u8 *bytes = mad->bytes + item->bit / 8;

	if (!ibt_mad_is_number(item->field) || !ibt_mad_known(mad, item))
		return IBT_UNKNOWN;
	switch (item->field->coding) {
	case IBT_CODING_LITTLE_ENDIAN:
		return bytes[0] | bytes[1] << 8;
	case IBT_CODING_SCATTERED:
		return bytes[0] << 16 | bytes[4] << 8 | bytes[8];
	case IBT_CODING_KIB_LESS_ONE:
		return (bytes[0] + 1LL) * 1024;
	default:
		return (s64)ibt_mad_bits(mad, item);
	}
}

s64 ibt_mad_number_of(const struct ibt_mad *mad, const char *name)
{
	struct ibt_mad_item item;

	return ibt_mad_find(mad, name, &item) ? ibt_mad_number(mad, &item) : IBT_UNKNOWN;
}

const u8 *ibt_mad_bytes(const struct ibt_mad *mad, const struct ibt_mad_item *item, size_t *count)
{
	size_t left = mad->length - item->bit / 8, size = item->field->width / 8;

	*count = size < left ? size : left;
	return mad->bytes + item->bit / 8;
}
