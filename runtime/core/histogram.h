/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A distribution of times: eight buckets to each power of two. */
#ifndef IBT_HISTOGRAM_H
#define IBT_HISTOGRAM_H

#include "base.h"

#define IBT_BUCKETS 496

/* Starts as zeros. */
struct ibt_histogram {
	u64 count;
	u64 total;
	u64 min;
	u64 max;
	u64 missed; /* began, but could not be timed */
	u64 buckets[IBT_BUCKETS];
};

static inline unsigned int ibt_bucket_of(u64 value)
{
	unsigned int shift = 60 - __builtin_clzll(value | 8);

	return shift * 8 + (value >> shift);
}

/* The least value in @bucket. */
static inline u64 ibt_bucket_start(unsigned int bucket)
{
	return bucket < 8 ? bucket : (8ULL + bucket % 8) << (bucket / 8 - 1);
}

static inline void ibt_histogram_add(struct ibt_histogram *histogram, u64 value)
{
	if (!histogram->count++ || value < histogram->min)
		histogram->min = value;
	if (value > histogram->max)
		histogram->max = value;
	histogram->total += value;
	histogram->buckets[ibt_bucket_of(value)]++;
}

/* Another CPU may be adding to @part; the sum's count still equals that of its buckets. */
IBT_API void ibt_histogram_merge(struct ibt_histogram *sum, const struct ibt_histogram *part);
/* Leaves what came after @earlier. An extreme that is not a new one widens to its bucket. */
IBT_API void ibt_histogram_subtract(struct ibt_histogram *later,
				    const struct ibt_histogram *earlier);
/* By nearest rank, and within a sixteenth. */
IBT_API u64 ibt_percentile(const struct ibt_histogram *histogram, unsigned int percent);

#endif
