// SPDX-License-Identifier: GPL-2.0-or-later
/* Readers for GIDs, IP addresses and hardware addresses. */
#include <linux/if_infiniband.h>
#include <linux/in.h>
#include <linux/in6.h>

static void ibt_read_gid(u8 *gid, unsigned long address)
{
	ibt_copy_or_clear(gid, address, IBT_GID_SIZE);
}

static __always_inline void ibt_set_ip(struct ibt_ip *ip, int version, unsigned long address)
{
	memset(ip, 0, sizeof(*ip));
	if (version == 4 && ibt_copy(ip->v4, address, sizeof(ip->v4)))
		ip->family = IBT_AF_INET;
	else if (version == 6 && ibt_copy(ip->v6, address, sizeof(ip->v6)))
		ip->family = IBT_AF_INET6;
}

/* Returns the port. */
static s32 ibt_read_sockaddr(struct ibt_ip *ip, unsigned long address)
{
	switch (ibt_u16(address)) {
	case AF_INET:
		ibt_set_ip(ip, 4, address + offsetof(struct sockaddr_in, sin_addr));
		break;
	case AF_INET6:
		ibt_set_ip(ip, 6, address + offsetof(struct sockaddr_in6, sin6_addr));
		break;
	default:
		return IBT_UNKNOWN;
	}
	return ibt_net16(address + offsetof(struct sockaddr_in, sin_port));
}

/* A GID, or else @size bytes with colons between them. */
static void ibt_address_string(char *buffer, size_t room, unsigned long address, size_t size)
{
	struct ibt_text text = ibt_text_in(buffer, room);
	u8 bytes[INFINIBAND_ALEN];

	if (size > sizeof(bytes) || ibt_copy_memory(bytes, address, size) != size)
		ibt_put(&text, address ? "<unreadable>" : "<NULL>");
	else if (size == IBT_GID_SIZE)
		ibt_put_ipv6(&text, bytes);
	else
		ibt_put_bytes(&text, bytes, size, ':');
	ibt_text_finish(&text);
}
