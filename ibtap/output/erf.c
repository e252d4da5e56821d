// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>

#include "output/erf.h"
#include "util/cli.h"

enum {
	ERF_SIZE = 24, /* with one extension header */
	ERF_INFINIBAND = 21,
	ERF_HAS_EXTENSION = 0x80,
	ERF_VARYING_LENGTH = 0x04,
	ERF_HOST_ID = 17,
	LRH_SIZE = 8,
	LRH_LOCAL = 2, /* a BTH comes next */
	LRH_MAX_WORDS = 0x7ff,
	BTH_SIZE = 12,
	BTH_RC_SEND_ONLY = 0x04,
	BTH_UD_SEND_ONLY = 0x64,
	DETH_SIZE = 8,
	ICRC_SIZE = 4,
	VCRC_SIZE = 2,
	MAX_RECORD = UINT16_MAX,
};

#define NS_PER_SECOND 1000000000

static u8 *put(u8 *at, u64 value, size_t size)
{
	while (size--)
		*at++ = value >> (8 * size);
	return at;
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

pcap_dumper_t *erf_open(FILE *out)
{
	pcap_t *link = checked(pcap_open_dead_with_tstamp_precision(DLT_ERF, MAX_RECORD,
								    PCAP_TSTAMP_PRECISION_NANO));
	pcap_dumper_t *file = pcap_dump_fopen(link, out);

	if (!file)
		errx(EXIT_FAILURE, "cannot start the pcap file: %s", pcap_geterr(link));
	pcap_close(link);
	return file;
}

static void put_erf(u8 *at, const struct erf_packet *packet, size_t captured, size_t wire)
{
	u64 fraction =
		((packet->time_ns % NS_PER_SECOND << 32) + NS_PER_SECOND / 2) / NS_PER_SECOND;
	u64 time = htole64(packet->time_ns / NS_PER_SECOND << 32 | fraction);

	at = mempcpy(at, &time, sizeof(time));
	at = put(at, ERF_INFINIBAND | ERF_HAS_EXTENSION, 1);
	at = put(at, ERF_VARYING_LENGTH | packet->sent, 1);
	at = put(at, ERF_SIZE + captured, 2);
	at = put(at, 0, 2);
	at = put(at, wire, 2);
	at = put(at, ERF_HOST_ID, 1);
	at = put(at, packet->interface, 1);
	put(at, packet->host, 6);
}

static void put_transport(u8 *at, const struct erf_packet *packet, size_t captured)
{
	at = put(at, packet->vl << 4, 1);
	at = put(at, LRH_LOCAL, 1);
	at = put(at, packet->dlid, 2);
	/* Wireshark goes no further if this is more than was captured. ERF has the true length. */
	at = put(at, smaller((captured - VCRC_SIZE) / 4, LRH_MAX_WORDS), 2);
	at = put(at, packet->slid, 2);

	at = put(at, packet->connected ? BTH_RC_SEND_ONLY : BTH_UD_SEND_ONLY, 1);
	at = put(at, 0, 1);
	at = put(at, packet->pkey, 2);
	at = put(at, packet->dest_qpn & 0xffffff, 4);
	at = put(at, 0, 4);
	if (packet->connected)
		return;
	at = put(at, packet->qkey, 4);
	put(at, packet->source_qpn & 0xffffff, 4);
}

void erf_write(pcap_dumper_t *file, const struct erf_packet *packet)
{
	static u8 record[MAX_RECORD];
	const size_t headers = LRH_SIZE + BTH_SIZE + (packet->connected ? 0 : DETH_SIZE);
	const size_t crcs = ICRC_SIZE + VCRC_SIZE;
	size_t bytes = smaller(packet->captured, MAX_RECORD - ERF_SIZE - headers - crcs);
	bool whole = bytes >= packet->length;
	size_t captured = headers + bytes + (whole ? crcs : 0);
	size_t wire = whole ? captured : smaller(headers + packet->length + crcs, UINT16_MAX);
	const struct pcap_pkthdr header = {
		.ts = { (time_t)(packet->time_ns / NS_PER_SECOND),
			(suseconds_t)(packet->time_ns % NS_PER_SECOND) },
		.caplen = ERF_SIZE + captured,
		.len = ERF_SIZE + wire,
	};

	put_erf(record, packet, captured, wire);
	put_transport(record + ERF_SIZE, packet, captured);
	memset(mempcpy(record + ERF_SIZE + headers, packet->bytes, bytes), 0, crcs);
	pcap_dump((u_char *)file, &header, record);
}
