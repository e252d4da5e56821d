/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Objects and since when they are open, without a lock. Any CPUs may work at
 * once on different keys; the driver's ownership of an object orders the work on one.
 */
#ifndef IBT_LEDGER_H
#define IBT_LEDGER_H

#include "base.h"

/* A key lies among this many slots in a row. */
#define IBT_LEDGER_WINDOW 32
#define IBT_LEDGER_SLOTS(bits) ((1 << (bits)) + IBT_LEDGER_WINDOW)

struct ibt_entry {
	u64 since_ns; /* 0 while the entry is being filled in */
	u32 what;
	u32 owner;
};

/* Both arrays have IBT_LEDGER_SLOTS(bits) elements, and start as zeros. No key is 0. */
struct ibt_ledger {
	u64 *keys;
	struct ibt_entry *entries;
	unsigned int bits;
};

/* The key's entry, old or new, for the caller to fill in. NULL if there is no room. */
IBT_API struct ibt_entry *ibt_ledger_open(const struct ibt_ledger *ledger, u64 key);
/* Removes the key, and copies its entry out. False if it was not there. */
IBT_API bool ibt_ledger_close(const struct ibt_ledger *ledger, u64 key, struct ibt_entry *entry);
/* Only while nobody else uses it. */
IBT_API void ibt_ledger_clear(const struct ibt_ledger *ledger);

#endif
