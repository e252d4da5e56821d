/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What mad_tables.c gives the decoder. */
#ifndef IBT_MAD_TABLES_H
#define IBT_MAD_TABLES_H

#include "enums.h"
#include "mad.h"

struct ibt_mad_attribute {
	u16 id;
	struct ibt_mad_part part; /* with no fields, only its name is known */
};

struct ibt_mad_class {
	u8 id;
	u8 version;
	u8 data; /* the attribute's offset */
	struct ibt_mad_part header;
	const struct ibt_mad_attribute *attributes;
	size_t count;
};

enum ibt_mad_extra {
	IBT_PART_COMMON,
	IBT_PART_RMPP,
	IBT_PART_DATA,
	IBT_PART_SMP_DATA,
	IBT_PART_IP_SERVICE,
	IBT_PART_IPV4_HEADER,
	IBT_PART_IPV6_HEADER,
	IBT_PART_IPOIB_REQ,
	IBT_PART_IPOIB_REP,
	IBT_PART_KNOWN_PORT,
	IBT_PART_NVME_REQ,
	IBT_PART_NVME_REP,
	IBT_PART_NVME_REJ,
	IBT_PART_NFS,
	IBT_PART_COUNT
};

/* NULL for a class with no table. */
IBT_API const struct ibt_mad_class *ibt_mad_class_of(s64 id);
IBT_API const struct ibt_mad_part *ibt_mad_extra(enum ibt_mad_extra which);

#endif
