// SPDX-License-Identifier: GPL-2.0-or-later
#include "stat.h"

#define IBT_ROW_SIZE 224
#define IBT_BAR_WIDTH 40

#define IBT_STAGE_ROW(mode, name, needs) { "ib_ipoib." #mode "." #name, #name " " needs },
#define IBT_KIND_ROW(name) #name,
#define IBT_TAKER_ROW(kind, function) { IBT_KIND_##kind, #function },

IBT_DATA const struct ibt_stage ibt_stages[IBT_STAGE_COUNT] = { IBT_STAGES(IBT_STAGE_ROW) };
IBT_DATA const char *const ibt_kinds[IBT_KIND_COUNT] = { IBT_KINDS(IBT_KIND_ROW) };
IBT_DATA const struct ibt_taker ibt_takers[IBT_TAKER_COUNT] = { IBT_TAKERS(IBT_TAKER_ROW) };

static void ibt_pad_to(struct ibt_text *text, long column)
{
	while (text->next - text->start < column && !text->cut)
		ibt_put_char(text, ' ');
}

/* A space, and a number that ends at @column if there is room. */
static void ibt_put_cell(struct ibt_text *text, u64 value, long column)
{
	u64 rest = value;

	do
		column--;
	while (rest /= 10);
	ibt_put_char(text, ' ');
	ibt_pad_to(text, column);
	ibt_put_decimal(text, value, 0);
}

static void ibt_end_row(struct ibt_text *text, ibt_printer *print)
{
	ibt_put_char(text, '\n');
	print(ibt_text_finish(text));
	text->next = text->start;
}

void ibt_print_timing_head(const struct ibt_cost *cost, ibt_printer *print)
{
	char row[IBT_ROW_SIZE];
	struct ibt_text text = ibt_text_in(row, sizeof(row));

	ibt_put(&text, "Probe cost, taken off: ");
	ibt_put_decimal(&text, cost->inside_ns, 0);
	ibt_put(&text, " ns from each call, ");
	ibt_put_decimal(&text, cost->whole_ns, 0);
	ibt_put(&text, " ns for each timed call inside it");
	ibt_end_row(&text, print);
	print("stage                                        count      total_ns    min_ns    avg_ns"
	      "    max_ns    p50_ns    p99_ns missed\n");
}

void ibt_print_timing(unsigned int stage, const struct ibt_histogram *times, ibt_printer *print)
{
	char row[IBT_ROW_SIZE];
	struct ibt_text text = ibt_text_in(row, sizeof(row));

	ibt_put(&text, ibt_stages[stage].name);
	ibt_put_cell(&text, times->count, 50);
	ibt_put_cell(&text, times->total, 64);
	ibt_put_cell(&text, times->min, 74);
	ibt_put_cell(&text, times->count ? times->total / times->count : 0, 84);
	ibt_put_cell(&text, times->max, 94);
	ibt_put_cell(&text, ibt_percentile(times, 50), 104);
	ibt_put_cell(&text, ibt_percentile(times, 99), 114);
	ibt_put_cell(&text, times->missed, 121);
	ibt_end_row(&text, print);
}

static u64 ibt_octave_count(const struct ibt_histogram *times, unsigned int octave)
{
	unsigned int i;
	u64 count = 0;

	for (i = 0; i < 8; i++)
		count += times->buckets[octave * 8 + i];
	return count;
}

void ibt_print_distribution(const struct ibt_histogram *times, ibt_printer *print)
{
	unsigned int octave, last = ibt_bucket_of(times->max) / 8;
	char row[IBT_ROW_SIZE];
	struct ibt_text text = ibt_text_in(row, sizeof(row));

	for (octave = ibt_bucket_of(times->min) / 8; times->count && octave <= last; octave++) {
		u64 count = ibt_octave_count(times, octave);
		u64 bar = (count * IBT_BAR_WIDTH + times->count - 1) / times->count;

		ibt_put(&text, "    from");
		ibt_put_cell(&text, ibt_bucket_start(octave * 8), 21);
		ibt_put(&text, " ns");
		ibt_put_cell(&text, count, 50);
		ibt_put(&text, " |");
		while (bar--)
			ibt_put_char(&text, '#');
		ibt_end_row(&text, print);
	}
}

void ibt_print_holdings_head(ibt_printer *print)
{
	print("interface        kind             taken by                           count   oldest_ms\n");
}

static void ibt_put_holding(struct ibt_text *text, const struct ibt_holdings *holdings,
			    unsigned int kind, const char *function, u64 count)
{
	ibt_put_name(text, holdings->name, sizeof(holdings->name));
	ibt_put_char(text, ' ');
	ibt_pad_to(text, 17);
	ibt_put(text, ibt_kinds[kind]);
	ibt_put_char(text, ' ');
	ibt_pad_to(text, 34);
	ibt_put(text, function);
	ibt_put_cell(text, count, 74);
}

void ibt_print_holdings(const struct ibt_holdings *holdings, ibt_printer *print)
{
	char row[IBT_ROW_SIZE];
	struct ibt_text text = ibt_text_in(row, sizeof(row));
	unsigned int i;

	for (i = 0; i < IBT_TAKER_COUNT; i++) {
		if (!holdings->count[i])
			continue;
		ibt_put_holding(&text, holdings, ibt_takers[i].kind, ibt_takers[i].function,
				holdings->count[i]);
		ibt_put_cell(&text, holdings->oldest_ns[i] / 1000000, 86);
		ibt_put(&text, i == IBT_STANDING_TAKER ? " standing" : "");
		ibt_end_row(&text, print);
	}
	for (i = 0; i < IBT_KIND_COUNT; i++) {
		if (!holdings->older[i])
			continue;
		ibt_put_holding(&text, holdings, i, "-", holdings->older[i]);
		ibt_put(&text, "           - released, older than the trace");
		ibt_end_row(&text, print);
	}
}
