// SPDX-License-Identifier: GPL-2.0-or-later
#include "histogram.h"

void ibt_histogram_merge(struct ibt_histogram *sum, const struct ibt_histogram *part)
{
	unsigned int i, last = ibt_bucket_of(part->max);
	u64 count = 0;

	sum->missed += part->missed;
	for (i = ibt_bucket_of(part->min); i <= last; i++) {
		u64 in_bucket = __atomic_load_n(&part->buckets[i], __ATOMIC_RELAXED);

		sum->buckets[i] += in_bucket;
		count += in_bucket;
	}
	if (!count)
		return;
	if (!sum->count || part->min < sum->min)
		sum->min = part->min;
	if (part->max > sum->max)
		sum->max = part->max;
	sum->count += count;
	sum->total += part->total;
}

static u64 ibt_bucket_end(unsigned int bucket)
{
	return bucket + 1 < IBT_BUCKETS ? ibt_bucket_start(bucket + 1) - 1 : ~0ULL;
}

void ibt_histogram_subtract(struct ibt_histogram *later, const struct ibt_histogram *earlier)
{
	unsigned int i, lowest = IBT_BUCKETS, highest = 0;

	later->count -= earlier->count;
	later->total -= earlier->total;
	later->missed -= earlier->missed;
	for (i = 0; i < IBT_BUCKETS; i++) {
		later->buckets[i] -= earlier->buckets[i];
		if (!later->buckets[i])
			continue;
		if (lowest == IBT_BUCKETS)
			lowest = i;
		highest = i;
	}
	if (!later->count) {
		later->min = later->max = later->total = 0;
		return;
	}
	if (later->min < ibt_bucket_start(lowest))
		later->min = ibt_bucket_start(lowest);
	if (later->max > ibt_bucket_end(highest))
		later->max = ibt_bucket_end(highest);
}

u64 ibt_percentile(const struct ibt_histogram *histogram, unsigned int percent)
{
	u64 rank = (histogram->count * percent + 99) / 100, seen = 0, middle;
	unsigned int i;

	if (rank == histogram->count)
		return histogram->max;
	for (i = 0; i < IBT_BUCKETS - 1; i++) {
		seen += histogram->buckets[i];
		if (seen >= rank)
			break;
	}
	middle = ibt_bucket_start(i) + (ibt_bucket_end(i) - ibt_bucket_start(i) + 1) / 2;
	if (middle < histogram->min)
		return histogram->min;
	return middle > histogram->max ? histogram->max : middle;
}
