// SPDX-License-Identifier: GPL-2.0-or-later
#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "util/address.h"
#include "util/units.h"

#define IPV4_BYTES 4
#define GUID_BYTES 8
#define HWADDR_BYTES 20 /* IPoIB's: a QPN, and then the GID */
#define HEX_DIGITS "0123456789abcdefABCDEF"

static const u8 ipv4_prefix[ADDRESS_BYTES - IPV4_BYTES] = { [10] = 0xff, 0xff };

/* Returns how many there are, or 0. Zeros in front never mean octal. */
static size_t parse_bytes(const char *text, char separator, int base, u8 bytes[HWADDR_BYTES])
{
	for (size_t count = 0; count < HWADDR_BYTES; text++) {
		size_t digits = strspn(text, base == 10 ? "0123456789" : HEX_DIGITS);
		unsigned long value = strtoul(text, NULL, base);

		if (!digits || digits > (base == 10 ? 3 : 2) || value > UINT8_MAX)
			return 0;
		bytes[count++] = value;
		text += digits;
		if (*text != separator)
			return *text ? 0 : count;
	}
	return 0;
}

/* Groups of @width hex digits with colons, or one run of them. Returns the bytes, or 0. */
static size_t parse_hex(const char *text, size_t width, u8 bytes[HWADDR_BYTES])
{
	size_t count = 0;

	do {
		text += strncasecmp(text, "0x", 2) ? 0 : 2;
		if (strspn(text, HEX_DIGITS) != width || count + width / 2 > HWADDR_BYTES)
			return 0;
		for (size_t i = 0; i < width / 2; i++, text += 2)
			bytes[count++] = strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	} while (*text == ':' && *++text);
	return *text || text[-1] == ':' ? 0 : count;
}

/* Returns how many bytes @text gives, or 0. */
static size_t parse_any(const char *text, u8 bytes[HWADDR_BYTES])
{
	static const size_t widths[] = { 2, 4, 16, 32 };
	size_t count;

	if (parse_bytes(text, '.', 10, bytes) == IPV4_BYTES)
		return IPV4_BYTES;
	/* Before IPv6, which would take a GUID's eight bytes for its eight groups. */
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		count = parse_hex(text, widths[i], bytes);
		if (count == GUID_BYTES || count == ADDRESS_BYTES || count == HWADDR_BYTES)
			return count;
	}
	if (inet_pton(AF_INET6, text, bytes) == 1)
		return ADDRESS_BYTES;
	/* perftest's GID is in decimal. Its 254 or 255 keeps it from being hex. */
	return parse_bytes(text, ':', 10, bytes) == ADDRESS_BYTES ? ADDRESS_BYTES : 0;
}

/* With host bits, as ip(8) shows an interface's address, it is that one address. */
static void apply_prefix(struct address *address, size_t length)
{
	u8 mask[ADDRESS_BYTES] = { 0 };

	for (size_t bit = 0; bit < length; bit++)
		mask[bit / 8] |= 0x80 >> bit % 8;
	for (size_t i = 0; i < ADDRESS_BYTES; i++)
		if (address->bytes[i] & ~mask[i])
			return;
	memcpy(address->mask, mask, sizeof(mask));
}

static bool parse_ip_or_gid(char *text, struct address *address)
{
	char *prefix = strchr(text, '/');
	u8 bytes[HWADDR_BYTES];
	size_t count, kept;
	u64 length;

	if (prefix)
		*prefix++ = '\0';
	if (*text == '[' && text[strlen(text) - 1] == ']') {
		text[strlen(text) - 1] = '\0';
		text++;
	}
	text[strcspn(text, "%")] = '\0';
	count = parse_any(text, bytes);
	if (!count)
		return false;
	kept = count < ADDRESS_BYTES ? count : ADDRESS_BYTES;
	memset(address->mask, 0xff, ADDRESS_BYTES);
	if (count == IPV4_BYTES)
		memcpy(address->bytes, ipv4_prefix, sizeof(ipv4_prefix));
	if (count == GUID_BYTES)
		memset(address->mask, 0, ADDRESS_BYTES - GUID_BYTES);
	memcpy(address->bytes + ADDRESS_BYTES - kept, bytes + count - kept, kept);
	if (!prefix)
		return true;
	if (count == GUID_BYTES || !parse_number(prefix, kept * 8, &length))
		return false;
	apply_prefix(address, (ADDRESS_BYTES - kept) * 8 + length);
	return true;
}

bool parse_address(const char *text, struct address *address)
{
	char word[128] = "";
	size_t length = 0;
	const char *number = word;
	u64 lid;

	*address = (struct address){ 0 };
	for (text += strspn(text, " \t"); *text; text++) {
		if (length == sizeof(word) - 1)
			return false;
		word[length++] = *text;
	}
	while (length && isspace((u8)word[length - 1]))
		length--;
	word[length] = '\0';
	if (!strncasecmp(word, "lid", 3))
		number += 3 + strspn(word + 3, " :=");
	if (!parse_number(number, UINT16_MAX, &lid))
		return parse_ip_or_gid(word, address);
	address->lid = lid;
	return lid;
}

bool address_covers(const struct address *address, const u8 *bytes, size_t size)
{
	u8 whole[ADDRESS_BYTES] = { 0 };

	memcpy(whole, ipv4_prefix, sizeof(ipv4_prefix));
	memcpy(whole + ADDRESS_BYTES - size, bytes, size);
	for (size_t i = 0; i < ADDRESS_BYTES; i++)
		if ((whole[i] ^ address->bytes[i]) & address->mask[i])
			return false;
	return !address->lid;
}
