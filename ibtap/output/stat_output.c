// SPDX-License-Identifier: GPL-2.0-or-later
#include <jansson.h>
#include <stdio.h>

#include "output/stat_output.h"
#include "util/cli.h"

static void print_line(const char *line)
{
	fputs(line, stdout);
}

static void print_object(json_t *object, u64 elapsed_ns)
{
	json_object_set_new(checked(object), "elapsed_ns", json_integer(elapsed_ns));
	json_dumpf(object, stdout, JSON_COMPACT);
	putchar('\n');
	json_decref(object);
}

static json_t *buckets_json(const struct ibt_histogram *times)
{
	json_t *buckets = json_array();

	for (unsigned int i = 0; i < IBT_BUCKETS; i++)
		if (times->buckets[i])
			json_array_append_new(buckets,
					      json_pack("{sIsI}", "from_ns", ibt_bucket_start(i),
							"count", times->buckets[i]));
	return buckets;
}

static json_t *timing_json(const struct stat_view *view, unsigned int stage,
			   const struct ibt_histogram *times)
{
	return json_pack("{sssIsIsIsIsIsIsIsIso*}", "stage", ibt_stages[stage].name, "count",
			 times->count, "total_ns", times->total, "min_ns", times->min, "avg_ns",
			 times->count ? times->total / times->count : 0, "max_ns", times->max,
			 "p50_ns", ibt_percentile(times, 50), "p99_ns", ibt_percentile(times, 99),
			 "missed", times->missed, "histogram",
			 view->histogram ? buckets_json(times) : NULL);
}

static void print_holdings_json(const struct ibt_holdings *holdings, u64 elapsed_ns)
{
	char name[4 * sizeof(holdings->name) + 1];
	struct ibt_text text = ibt_text_in(name, sizeof(name));

	ibt_put_name(&text, holdings->name, sizeof(holdings->name));
	ibt_text_finish(&text);
	for (unsigned int i = 0; i < IBT_TAKER_COUNT; i++)
		if (holdings->count[i])
			print_object(json_pack("{sssssssIsIsb}", "dev_name", name, "kind",
					       ibt_kinds[ibt_takers[i].kind], "taken_by",
					       ibt_takers[i].function, "held",
					       (u64)holdings->count[i], "oldest_ns",
					       holdings->oldest_ns[i], "standing",
					       i == IBT_STANDING_TAKER),
				     elapsed_ns);
	for (unsigned int i = 0; i < IBT_KIND_COUNT; i++)
		if (holdings->older[i])
			print_object(json_pack("{sssssI}", "dev_name", name, "kind", ibt_kinds[i],
					       "released_older", holdings->older[i]),
				     elapsed_ns);
}

static void print_timings(const struct stat_view *view, const struct counters *counters,
			  u64 elapsed_ns)
{
	if (!view->json)
		ibt_print_timing_head(&counters->summary.cost, print_line);
	for (unsigned int stage = 0; stage < IBT_STAGE_COUNT; stage++) {
		const struct ibt_histogram *times = &counters->stages[stage];

		if (!(view->stages & 1U << stage) || times->count + times->missed < view->min_count)
			continue;
		if (view->json) {
			print_object(timing_json(view, stage, times), elapsed_ns);
			continue;
		}
		ibt_print_timing(stage, times, print_line);
		if (view->histogram)
			ibt_print_distribution(times, print_line);
	}
}

void print_counters(const struct stat_view *view, const struct counters *counters, u64 elapsed_ns)
{
	print_timings(view, counters, elapsed_ns);
	if (view->refs && !view->json) {
		puts(IBT_ROUGH_TIMINGS "\n");
		ibt_print_holdings_head(print_line);
	}
	for (unsigned int i = 0; i < counters->summary.interfaces; i++) {
		if (view->json)
			print_holdings_json(&counters->holdings[i], elapsed_ns);
		else
			ibt_print_holdings(&counters->holdings[i], print_line);
	}
}
