// SPDX-License-Identifier: GPL-2.0-or-later
/* Blanks management keys, also in what is not decoded. Where in doubt, it blanks more. */
#include "mad_tables.h"

#define IBT_KEY_SIZE 8
#define IBT_SMP_KEY 24
#define IBT_SA_KEY 36
#define IBT_SA_DATA_SIZE (IBT_MAD_SIZE - IBT_SA_DATA)
#define IBT_NOTICE 0x02
#define IBT_NOTICE_TRAP 4
#define IBT_TRAP_BAD_M_KEY 256

struct ibt_key_place {
	bool in_sa;
	u16 attribute;
	u8 offset;
};

static const struct ibt_key_place ibt_key_places[] = {
	{ false, 0x15, 0 }, /* PortInfo */
	{ false, 0x20, 8 }, /* SMInfo */
	{ false, IBT_NOTICE, 24 }, /* the key that was tried */
	{ true, 0x12, 4 }, /* PortInfoRecord */
	{ true, 0x18, 12 }, /* SMInfoRecord */
	{ true, IBT_NOTICE, 24 },
};

static void ibt_blank(u8 *bytes, size_t length, size_t at, size_t count)
{
	if (at < length)
		memset(bytes + at, 0, count < length - at ? count : length - at);
}

/* A table's records run on from segment to segment, and a key may straddle two. */
static void ibt_blank_table(u8 *bytes, size_t length, u32 key)
{
	u32 stride = ibt_be16(bytes + IBT_SA_STRIDE) * 8;
	u32 segment = ibt_be32(bytes + IBT_RMPP_SEGMENT), first, i;

	if (stride < key + IBT_KEY_SIZE || !segment ||
	    bytes[IBT_RMPP_TYPE] != IBT_MAD_RMPP_TYPE_DATA) {
		ibt_blank(bytes, length, IBT_SA_DATA, IBT_SA_DATA_SIZE);
		return;
	}
	first = (segment - 1) % stride * IBT_SA_DATA_SIZE;
	for (i = 0; IBT_SA_DATA + i < length; i++)
		if ((first + i) % stride - key < IBT_KEY_SIZE)
			bytes[IBT_SA_DATA + i] = 0;
}

static void ibt_blank_attribute(u8 *bytes, size_t length, const struct ibt_key_place *place)
{
	size_t data = place->in_sa ? IBT_SA_DATA : IBT_SMP_DATA;
	size_t stride = place->in_sa ? ibt_be16(bytes + IBT_SA_STRIDE) * 8 : 0, at;

	if (place->in_sa && bytes[IBT_RMPP_FLAGS] & IBT_RMPP_ACTIVE) {
		ibt_blank_table(bytes, length, place->offset);
		return;
	}
	if (place->attribute == IBT_NOTICE &&
	    (length < data + place->offset ||
	     ibt_be16(bytes + data + IBT_NOTICE_TRAP) != IBT_TRAP_BAD_M_KEY))
		return;
	/* An SA without RMPP still sends as many records as fit. */
	for (at = data + place->offset; at < length; at += stride ? stride : IBT_MAD_SIZE)
		ibt_blank(bytes, length, at, IBT_KEY_SIZE);
}

void ibt_mad_blank_keys(u8 *bytes, s64 true_length)
{
	size_t length = ibt_mad_kept(true_length), i;
	bool is_sa;

	if (length <= IBT_MAD_HEADER_SIZE)
		return;
	is_sa = bytes[IBT_MAD_MGMT_CLASS] == IBT_MAD_CLASS_SUBN_ADM;
	if (!is_sa && !ibt_mad_is_smp(bytes[IBT_MAD_MGMT_CLASS]))
		return;
	if (bytes[IBT_MAD_BASE_VERSION] != 1 ||
	    bytes[IBT_MAD_CLASS_VERSION] != ibt_mad_class_of(bytes[IBT_MAD_MGMT_CLASS])->version) {
		ibt_blank(bytes, length, IBT_MAD_HEADER_SIZE, IBT_MAD_SIZE);
		return;
	}
	ibt_blank(bytes, length, is_sa ? IBT_SA_KEY : IBT_SMP_KEY, IBT_KEY_SIZE);
	for (i = 0; length > IBT_SA_DATA && i < ARRAY_SIZE(ibt_key_places); i++)
		if (ibt_key_places[i].in_sa == is_sa &&
		    ibt_key_places[i].attribute == ibt_be16(bytes + IBT_MAD_ATTRIBUTE))
			ibt_blank_attribute(bytes, length, &ibt_key_places[i]);
}
