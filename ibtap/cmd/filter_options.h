/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options with which report, export and explain choose what they show. */
#ifndef IBTAP_FILTER_OPTIONS_H
#define IBTAP_FILTER_OPTIONS_H

#include <getopt.h>

#include "read/filter.h"

/* An option's value is this and its criterion. */
#define FILTER_OPTION 0x1000

/* clang-format off */
#define FILTER_OPTIONS							\
	{ "since", required_argument, NULL, FILTER_OPTION | BY_SINCE },	\
	{ "until", required_argument, NULL, FILTER_OPTION | BY_UNTIL },	\
	{ "peer", required_argument, NULL, FILTER_OPTION | BY_PEER },	\
	{ "port", required_argument, NULL, FILTER_OPTION | BY_PORT },	\
	{ "dev", required_argument, NULL, FILTER_OPTION | BY_DEV },	\
	{ "owner", required_argument, NULL, FILTER_OPTION | BY_OWNER }

#define EVENT_FILTER_OPTIONS						\
	FILTER_OPTIONS,							\
	{ "probe", required_argument, NULL, FILTER_OPTION | BY_PROBE },	\
	{ "connection", required_argument, NULL, FILTER_OPTION | BY_CONNECTION }
/* clang-format on */

#define FILTER_USAGE                                                                         \
	"\nFilters, of which all must match. All but the times take lists with commas.\n"    \
	"  --since TIME        from a time as printed, 14:05:30 or '2026-12-26 14:05';\n"    \
	"                      +10s counts from the first event, and -1m30s from the last\n" \
	"  --until TIME        up to such a time\n"                                          \
	"  --peer ADDRESS      an IP address, subnet, GID or LID, at either end\n"           \
	"  --port N            an IP port of a connection, at either end\n"                  \
	"  --dev NAME          interfaces or adapters: ib0,ib1 mlx5_0:1 'ib*'\n"             \
	"  --owner NAME        a program, its PID or a kernel driver: rping, 'nvme*'\n"

#define EVENT_FILTER_USAGE                                  \
	FILTER_USAGE                                        \
	"  --probe GLOB        aliases: '*.state_change'\n" \
	"  --connection ID     the local_id of either end\n"

/* Takes optarg, if @option is one of these. A wrong value is a usage error. */
bool take_filter_option(struct trace_filter *filter, int option);

#endif
