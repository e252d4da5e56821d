// SPDX-License-Identifier: GPL-2.0-or-later
/* A finding as text, and as JSON. */
#include <stdio.h>
#include <time.h>

#include "explain/finding.h"
#include "output/jsonl.h"
#include "util/units.h"

#define WIDTH 79
#define LABEL_WIDTH 12

/* Seconds since boot, as in a report and in the kernel's log. */
static void put_boot_time(struct ibt_text *text, const struct finding *finding, u64 wall_ns)
{
	u64 ns = wall_ns - finding->file->realtime_offset_ns;

	ibt_put_decimal(text, ns / NS_PER_S, 0);
	ibt_put_char(text, '.');
	ibt_put_decimal(text, ns % NS_PER_S / 1000, 6);
}

static void put_when(struct ibt_text *text, const struct finding *finding)
{
	time_t seconds = (time_t)(input_shown_ns(finding->file, finding->first_ns) / NS_PER_S);
	struct tm parts;
	char date[64];

	ibt_put(text, finding->rule->severity == HARMLESS ? "harmless, " : "harmful, ");
	if (finding->count == 1) {
		ibt_put(text, "once");
	} else {
		ibt_put_decimal(text, finding->count, 0);
		ibt_put(text, " times");
	}
	ibt_put(text, ", on ");
	ibt_put(text, finding->file->label);
	if (!finding->first_ns)
		return;
	ibt_put(text, finding->last_ns == finding->first_ns ? " at " : " from ");
	put_boot_time(text, finding, finding->first_ns);
	if (finding->file->realtime_offset_ns && gmtime_r(&seconds, &parts) &&
	    strftime(date, sizeof(date), " (%F %T UTC)", &parts))
		ibt_put(text, date);
	if (finding->last_ns != finding->first_ns) {
		ibt_put(text, " to ");
		put_boot_time(text, finding, finding->last_ns);
	}
}

static void put_evidence(struct ibt_text *text, const struct finding *finding)
{
	for (size_t i = 0; i < finding->fact_count; i++) {
		ibt_put(text, i ? " " : "");
		ibt_put(text, finding->facts[i].name);
		ibt_put_char(text, '=');
		ibt_put(text, finding->facts[i].text);
	}
}

typedef void part_fn(struct ibt_text *text, const struct finding *finding);

/* It lasts until the next call. */
static const char *text_of(part_fn *put, const struct finding *finding)
{
	static char buffer[SENTENCE_SIZE];
	struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));

	put(&text, finding);
	return ibt_text_finish(&text);
}

static void print_paragraph(const char *label, const char *words)
{
	while (*words) {
		struct ibt_text line = line_start();
		size_t length = strcspn(words, " "), more;

		while (words[length] && (more = length + 1 + strcspn(words + length + 1, " ")) <=
						WIDTH - LABEL_WIDTH)
			length = more;
		ibt_put(&line, label);
		while (line.next - line.start < LABEL_WIDTH)
			ibt_put_char(&line, ' ');
		while (length--)
			ibt_put_char(&line, *words++);
		line_print(&line);
		words += *words == ' ';
		label = "";
	}
}

/* A command has a line to itself, however long, so that it can be pasted. */
static void print_advice(const char *text, const char *command, void *context)
{
	const char **label = context;
	struct ibt_text line;

	print_paragraph(*label, text);
	*label = "";
	if (!command)
		return;
	line = line_start();
	while (line.next - line.start < LABEL_WIDTH + 2)
		ibt_put_char(&line, ' ');
	ibt_put(&line, command);
	line_print(&line);
}

/* The first line is never wrapped, for grep. */
void finding_print_text(const struct finding *finding)
{
	struct ibt_text line = line_start();
	const char *label = "  next:";

	ibt_put(&line, finding->rule->kind);
	ibt_put(&line, ": ");
	put_summary(&line, finding);
	line_print(&line);
	print_paragraph("  seen:", text_of(put_when, finding));
	print_paragraph("  evidence:", text_of(put_evidence, finding));
	finding_advise(finding, print_advice, &label);
}

static void append_advice(const char *text, const char *command, void *context)
{
	struct ibt_text *all = context;

	ibt_put(all, all->next == all->start ? "" : " ");
	ibt_put(all, text);
	if (!command)
		return;
	ibt_put(all, " `");
	ibt_put(all, command);
	ibt_put(all, "`.");
}

static void put_advice(struct ibt_text *text, const struct finding *finding)
{
	finding_advise(finding, append_advice, text);
}

static void jsonl_command(const char *text __attribute__((unused)), const char *command, void *line)
{
	if (command)
		jsonl_string(line, NULL, command);
}

static void jsonl_fact(struct ibt_text *line, const struct fact *fact)
{
	char key[sizeof(fact->name) + sizeof("_str")];

	if (fact->type == FACT_TEXT)
		jsonl_string(line, fact->name, fact->text);
	else
		jsonl_number(line, fact->name, fact->number);
	snprintf(key, sizeof(key), "%s_str", fact->name);
	if (fact->type == FACT_ENUM)
		jsonl_string(line, key, fact->text);
}

static s64 shown_time(const struct finding *finding, u64 wall_ns)
{
	return wall_ns ? (s64)input_shown_ns(finding->file, wall_ns) : IBT_UNKNOWN;
}

void finding_print_json(const struct finding *finding)
{
	struct ibt_text line = line_start();

	jsonl_open(&line, NULL, '{');
	jsonl_string(&line, "kind", finding->rule->kind);
	jsonl_bool(&line, "harmful", finding->rule->severity != HARMLESS);
	jsonl_number(&line, "count", (s64)finding->count);
	jsonl_string(&line, "summary", text_of(put_summary, finding));
	jsonl_string(&line, "advice", text_of(put_advice, finding));
	jsonl_open(&line, "commands", '[');
	finding_advise(finding, jsonl_command, &line);
	ibt_put_char(&line, ']');
	jsonl_string(&line, "host", finding->file->host);
	jsonl_known(&line, "first_ns", shown_time(finding, finding->first_ns));
	jsonl_known(&line, "last_ns", shown_time(finding, finding->last_ns));
	if (finding->overflow)
		jsonl_bool(&line, "overflow", true);
	for (size_t i = 0; i < finding->fact_count; i++)
		jsonl_fact(&line, &finding->facts[i]);
	ibt_put_char(&line, '}');
	line_print(&line);
}
