/* SPDX-License-Identifier: GPL-2.0-or-later */
/* IP addresses, GIDs and LIDs as people and their tools write them. */
#ifndef IBTAP_ADDRESS_H
#define IBTAP_ADDRESS_H

#include "base.h"

#define ADDRESS_BYTES 16

/* An IPv4 address is kept as ::ffff:a.b.c.d, which is also its RoCE GID. */
struct address {
	u16 lid; /* 0 unless it is a LID */
	u8 bytes[ADDRESS_BYTES];
	u8 mask[ADDRESS_BYTES]; /* less than all for a subnet, and for a port's GUID */
};

/* ibtap-report(8) lists the spellings. */
bool parse_address(const char *text, struct address *address);
/* @size is 4 or 16. */
bool address_covers(const struct address *address, const u8 *bytes, size_t size);

#endif
