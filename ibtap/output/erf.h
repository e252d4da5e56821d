/* SPDX-License-Identifier: GPL-2.0-or-later */
/* InfiniBand packets in a pcap file, as ERF records, which is how Wireshark dissects them. */
#ifndef IBTAP_ERF_H
#define IBTAP_ERF_H

#include <pcap/pcap.h>
#include <stdio.h>

#include "base.h"

/* A SEND. Probes see no transport headers, so those are made from this; the rest is zeros. */
struct erf_packet {
	u64 time_ns;
	bool sent;
	u32 host; /* numbers that tell where it was seen */
	u8 interface;
	bool connected; /* RC, otherwise UD */
	u8 vl;
	u16 slid, dlid;
	u16 pkey;
	u32 source_qpn, dest_qpn; /* Wireshark takes QP 0 and QP 1 for MADs */
	u32 qkey;
	const u8 *bytes; /* what follows the transport headers */
	size_t captured;
	size_t length; /* before it was cut */
};

/* pcap_dump_close() ends the file, and closes @out. */
pcap_dumper_t *erf_open(FILE *out);
void erf_write(pcap_dumper_t *file, const struct erf_packet *packet);

#endif
