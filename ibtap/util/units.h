/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sizes and times as people write them. */
#ifndef IBTAP_UNITS_H
#define IBTAP_UNITS_H

#include "base.h"

#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* "512", "64K", "4MiB", "1.5 gb". Every multiple is one of 1024. */
bool parse_size(const char *text, u64 *bytes);
/* "10", "500ms", "1m30s", "1.5 hours". A bare number is seconds. */
bool parse_time(const char *text, u64 *ns);
/* In decimal, whatever zeros it starts with, or in hex after "0x". */
bool parse_number(const char *text, u64 max, u64 *number);

#endif
