/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decodes management datagrams. What it knows of them is in mad_tables.c. */
#ifndef IBT_MAD_H
#define IBT_MAD_H

#include "field.h"

#define IBT_MAD_SIZE 256
#define IBT_MAD_MAX_PARTS 6

/* Offsets in bytes. */
enum {
	IBT_MAD_BASE_VERSION = 0,
	IBT_MAD_MGMT_CLASS = 1,
	IBT_MAD_CLASS_VERSION = 2,
	IBT_MAD_METHOD = 3,
	IBT_MAD_STATUS = 4,
	IBT_MAD_HOP_POINTER = 6,
	IBT_MAD_HOP_COUNT = 7,
	IBT_MAD_TID = 8,
	IBT_MAD_ATTRIBUTE = 16,
	IBT_MAD_MODIFIER = 20,
	IBT_MAD_HEADER_SIZE = 24,
	IBT_RMPP_TYPE = 25,
	IBT_RMPP_FLAGS = 26,
	IBT_RMPP_SEGMENT = 28,
	IBT_RMPP_LENGTH = 32,
	IBT_RMPP_END = 36,
	IBT_SA_STRIDE = 44,
	IBT_SA_MASK = 48,
	IBT_SA_DATA = 56,
	IBT_SMP_DR_SLID = 32,
	IBT_SMP_DR_DLID = 34,
	IBT_SMP_DATA = 64,
};

#define IBT_OPA_VERSION 0x80
#define IBT_RMPP_ACTIVE 1
#define IBT_SMP_RETURNING 0x8000 /* the D bit, in a directed SMP's status */

enum ibt_mad_show {
	IBT_SHOW_DECIMAL,
	IBT_SHOW_HEX,
	IBT_SHOW_KEY, /* hex, and unknown when blanked */
	IBT_SHOW_ENUM,
	IBT_SHOW_RATE, /* a code, in Gb/s */
	IBT_SHOW_MASK, /* an SA component mask, by the names of the record's fields */
	/* These are not numbers. */
	IBT_SHOW_GID,
	IBT_SHOW_IPV4,
	IBT_SHOW_TEXT,
	IBT_SHOW_ROUTE, /* a directed route's ports, as far as the hop count */
	IBT_SHOW_BYTES, /* hex, less the zeros at the end */
};

/* How a number is written. */
enum ibt_mad_coding {
	IBT_CODING_BIG_ENDIAN,
	IBT_CODING_LITTLE_ENDIAN, /* of 16 bits */
	IBT_CODING_SCATTERED, /* three bytes, each the last of a word */
	IBT_CODING_KIB_LESS_ONE,
};

struct ibt_mad_field {
	const char *name;
	u16 bit; /* counted from the top bit of the part's first byte */
	u16 width;
	u8 show;
	u8 names; /* for IBT_SHOW_ENUM: an index of ibt_enums */
	u32 components; /* its bits in an SA component mask */
	u8 coding;
};

/* A header, an attribute, or what an attribute holds for one kind of user. */
struct ibt_mad_part {
	const char *name;
	const struct ibt_mad_field *fields;
	size_t count;
};

struct ibt_mad {
	const u8 *bytes;
	size_t length; /* how many of them may be read */
	bool has_keys;
	int mark; /* IBT_MAD_MARK_... */
	int protocol; /* IBT_MAD_PROTOCOL_... of the private data, or IBT_UNKNOWN */
	const struct ibt_mad_part *attribute; /* NULL if it is not decoded */
	unsigned int count;
	const struct ibt_mad_part *parts[IBT_MAD_MAX_PARTS];
	u8 offsets[IBT_MAD_MAX_PARTS];
};

/* One field of one MAD. */
struct ibt_mad_item {
	const struct ibt_mad_field *field;
	unsigned int part; /* 0 is the header that all classes share */
	unsigned int bit; /* in the MAD */
};

/* @length is the MAD's own. Nothing past it, or past IBT_MAD_SIZE, is ever read. */
IBT_API void ibt_mad_open(struct ibt_mad *mad, const u8 *bytes, s64 length, bool has_keys);
/* A REP or a REJ does not say whose private data it has. This takes that from its REQ. */
IBT_API void ibt_mad_answers(struct ibt_mad *mad, s64 protocol);
/* Steps through the fields that the MAD is long enough for, from an item of zeros on. */
IBT_API bool ibt_mad_next(const struct ibt_mad *mad, struct ibt_mad_item *item);
/*
 * Finds "Field" or "Part.Field", whatever the case, blanks and underscores.
 * An attribute's field hides a header's of the same name.
 */
IBT_API bool ibt_mad_find(const struct ibt_mad *mad, const char *name, struct ibt_mad_item *item);
IBT_API bool ibt_mad_known(const struct ibt_mad *mad, const struct ibt_mad_item *item);
/* IBT_UNKNOWN for a blanked key, a record's unset MTU or rate, and for what is no number. */
IBT_API s64 ibt_mad_number(const struct ibt_mad *mad, const struct ibt_mad_item *item);
IBT_API s64 ibt_mad_number_of(const struct ibt_mad *mad, const char *name);
IBT_API const u8 *ibt_mad_bytes(const struct ibt_mad *mad, const struct ibt_mad_item *item,
				size_t *count);
/* An attribute's name, or NULL. */
IBT_API const char *ibt_mad_attribute_name(s64 class, s64 id);
IBT_API s64 ibt_mad_attribute_id(s64 class, const char *name);
IBT_API bool ibt_mad_same_name(const char *a, const char *b);

/* mad_keys.c: zeroes every M_Key and SM_Key. */
IBT_API void ibt_mad_blank_keys(u8 *bytes, s64 length);

/* mad_text.c. A hidden field's name is put as "Part.Field". */
IBT_API void ibt_put_mad_name(struct ibt_text *text, const struct ibt_mad *mad,
			      const struct ibt_mad_item *item);
IBT_API void ibt_put_mad_value(struct ibt_text *text, const struct ibt_mad *mad,
			       const struct ibt_mad_item *item);
/* " Field=value" for each field after the shared header. */
IBT_API void ibt_put_mad(struct ibt_text *text, const struct ibt_mad *mad);
/* All of it, a field a line. Each line is built in @text. */
IBT_API void ibt_mad_dump(const struct ibt_mad *mad, struct ibt_text *text,
			  void (*print)(const char *line));
IBT_API void ibt_put_mad_attribute(struct ibt_text *text, s64 class, s64 id);
IBT_API void ibt_put_mad_status(struct ibt_text *text, s64 class, s64 status);
IBT_API s64 ibt_mad_status_value(const char *name);
/* Opens the record's MAD. False if its class has none. */
IBT_API bool ibt_record_mad(struct ibt_mad *mad, const struct ibt_class *class, const void *record);
IBT_API void ibt_put_record_mad(struct ibt_text *text, const struct ibt_class *class,
				const void *record);

static inline bool ibt_mad_is_number(const struct ibt_mad_field *field)
{
	return field->show < IBT_SHOW_GID;
}

static inline bool ibt_mad_is_smp(s64 class)
{
	return class == 0x01 || class == 0x81; /* routed by LID, or directed */
}

static inline size_t ibt_mad_kept(s64 length)
{
	return length < 0 ? 0 : length < IBT_MAD_SIZE ? (size_t)length : IBT_MAD_SIZE;
}

#endif
