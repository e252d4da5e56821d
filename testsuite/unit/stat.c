// SPDX-License-Identifier: GPL-2.0-or-later
#include "ledger.h"
#include "stat/stat.h"
#include "unit.h"

#define SAMPLES 1000
#define BITS 6

static int compare(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static void buckets_cover_every_value(void **state)
{
	for (unsigned int i = 1; i < IBT_BUCKETS; i++) {
		assert_int_equal(ibt_bucket_of(ibt_bucket_start(i)), i);
		assert_int_equal(ibt_bucket_of(ibt_bucket_start(i) - 1), i - 1);
	}
	assert_int_equal(ibt_bucket_of(~0ULL), IBT_BUCKETS - 1);
}

static void merged_percentiles_are_near_those_of_sorted_samples(void **state)
{
	u64 seed = 5;

	for (unsigned int count = 1; count <= SAMPLES; count += 37) {
		struct ibt_histogram parts[3] = { 0 }, sum = { 0 };
		u64 samples[SAMPLES] = { 0 }, total = 0;

		for (unsigned int i = 0; i < count; i++) {
			unsigned int shift = 20 + next_random(&seed) % 44;

			samples[i] = next_random(&seed) >> shift;
			total += samples[i];
			ibt_histogram_add(&parts[i % 3], samples[i]);
		}
		for (unsigned int i = 0; i < 3; i++)
			ibt_histogram_merge(&sum, &parts[i]);
		qsort(samples, count, sizeof(*samples), compare);
		assert_int_equal(sum.count, count);
		assert_int_equal(sum.total, total);
		assert_int_equal(sum.min, samples[0]);
		assert_int_equal(sum.max, samples[count - 1]);
		for (unsigned int percent = 1; percent <= 100; percent++) {
			u64 exact = samples[(count * percent - 1) / 100];

			assert_in_range(ibt_percentile(&sum, percent), exact - exact / 16,
					exact + exact / 16);
		}
	}
}

static void an_interval_has_only_its_own_samples(void **state)
{
	struct ibt_histogram earlier = { 0 }, later;

	ibt_histogram_add(&earlier, 3);
	ibt_histogram_add(&earlier, 5000);
	later = earlier;
	ibt_histogram_add(&later, 100);
	ibt_histogram_add(&later, 9001);
	ibt_histogram_subtract(&later, &earlier);
	assert_int_equal(later.count, 2);
	assert_int_equal(later.total, 9101);
	assert_int_equal(later.min, 96);
	assert_int_equal(later.max, 9001);
}

/* Plays a random tree of calls, and returns the time that it takes without probes. */
static u64 play(struct ibt_calls *calls, u64 *now, u64 *seed, unsigned int depth)
{
	const struct ibt_cost cost = { 70, 200 };
	u64 sp = 4096 - 64 * depth, work = next_random(seed) % 500;
	unsigned int function = next_random(seed) % 3;

	*now += 90;
	assert_int_equal(ibt_live_calls(calls, function, sp), depth);
	ibt_push_call(calls, function, sp)->start_ns = *now;
	*now += work + cost.inside_ns;
	while (depth < 6 && next_random(seed) % 2)
		work += play(calls, now, seed, depth + 1);
	assert_int_equal(ibt_find_call(calls, function, sp + 8), depth);
	assert_int_equal(ibt_pop_call(calls, *now, &cost), work);
	*now += 40;
	return work;
}

static void nested_calls_lose_exactly_the_probes_cost(void **state)
{
	struct ibt_calls calls = { 0 };
	u64 now = 0, seed = 7;

	for (int i = 0; i < 500; i++)
		play(&calls, &now, &seed, 0);
}

static void missed_returns_do_not_pile_up(void **state)
{
	struct ibt_calls calls = { 0 };

	ibt_push_call(&calls, 1, 4000);
	ibt_push_call(&calls, 2, 3900);
	assert_int_equal(ibt_live_calls(&calls, 2, 3900), 1);
	assert_int_equal(ibt_find_call(&calls, 1, 4008), 0);
	assert_int_equal(ibt_find_call(&calls, 1, 3000), -1);
	while (calls.depth < IBT_MAX_DEPTH)
		ibt_push_call(&calls, 3, 100);
	assert_int_equal(ibt_live_calls(&calls, 4, 50), 0);
}

static void a_crowded_ledger_agrees_with_a_plain_model(void **state)
{
	u64 keys[IBT_LEDGER_SLOTS(BITS)] = { 0 }, model[200] = { 0 }, seed = 11, refused = 0;
	struct ibt_entry entries[IBT_LEDGER_SLOTS(BITS)] = { 0 }, closed, *entry;
	const struct ibt_ledger ledger = { keys, entries, BITS };

	for (u64 now = 1; now < 20000; now++) {
		u64 id = next_random(&seed) % ARRAY_SIZE(model), key = 64 * id + 64;

		if (next_random(&seed) % 2) {
			assert_int_equal(ibt_ledger_close(&ledger, key, &closed), model[id] != 0);
			if (model[id])
				assert_int_equal(closed.since_ns, model[id]);
			model[id] = 0;
			continue;
		}
		entry = ibt_ledger_open(&ledger, key);
		assert_int_equal(entry ? entry->since_ns : 0, model[id]);
		if (entry)
			entry->since_ns = model[id] = now;
		refused += !entry;
	}
	assert_true(refused > 0);
}

int test_stat(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(buckets_cover_every_value),
		cmocka_unit_test(merged_percentiles_are_near_those_of_sorted_samples),
		cmocka_unit_test(an_interval_has_only_its_own_samples),
		cmocka_unit_test(nested_calls_lose_exactly_the_probes_cost),
		cmocka_unit_test(missed_returns_do_not_pile_up),
		cmocka_unit_test(a_crowded_ledger_agrees_with_a_plain_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
