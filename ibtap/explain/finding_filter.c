// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>

#include "explain/finding_filter.h"
#include "util/cli.h"

/* No batch straddles the span of time, so none seems to lie in it that does not. */
enum batch {
	MATCHING,
	EARLIER,
	LATER,
	UNRELATED, /* so far: a rule can add facts afterwards */
};

static unsigned int met_by_fact(const struct trace_filter *filter, const struct fact *fact)
{
	enum meaning meaning = meaning_of(fact->name);
	struct address address;

	if (meaning == MEANS_OWNER)
		return filter_owner(filter, fact->text);
	if (meaning != MEANS_ADDRESS)
		return filter_meaning(filter, meaning, strtoll(fact->text, NULL, 0));
	if (!parse_address(fact->text, &address))
		return 0;
	return filter_address(filter, address.bytes, sizeof(address.bytes));
}

static unsigned int met_by_finding(const struct trace_filter *filter, const struct finding *finding)
{
	s64 outage_ns = MAX(fact_number(finding, "down_ns"), fact_number(finding, "carrier_ns"));
	unsigned int met = filter_span(filter, finding->file, finding->first_ns,
				       finding->last_ns + MAX(outage_ns, 0));

	for (size_t i = 0; i < finding->fact_count; i++)
		met |= met_by_fact(filter, &finding->facts[i]);
	/* A counter names no queue pair, so nobody is ruled out until one candidate is left. */
	if (fact_named(finding, "counter"))
		met |= (fact_named(finding, "owner_pid") ? 0 : BY_OWNER) |
		       (fact_named(finding, "dgid") ? 0 : BY_PEER);
	if (filter->asked & BY_DEV)
		met |= filter_devices(filter, finding->file, fact_text(finding, "dev_name"),
				      fact_text(finding, "ibdev"),
				      strtoll(fact_text(finding, "port"), NULL, 0));
	return met;
}

static int batch_of(const struct finding *finding, const void *context)
{
	const struct trace_filter *filter = context;
	unsigned int unmet = filter->asked & ~met_by_finding(filter, finding);

	return unmet & BY_SINCE ? EARLIER : unmet & BY_UNTIL ? LATER : unmet ? UNRELATED : MATCHING;
}

void judge_set_filter(struct judge *judge, const struct trace_filter *filter)
{
	if (filter->asked)
		judge_set_batches(judge, batch_of, filter);
}

static bool is_shown(const struct trace_filter *filter, const struct finding *finding)
{
	if (!filter->asked || !strcmp(finding->rule->kind, "incomplete-trace"))
		return true;
	/* Its last repeat and its longest outage need not be the same one. */
	return filter_accepts(filter, met_by_finding(filter, finding) &
					      ~(finding->batch == EARLIER ? BY_SINCE : 0));
}

size_t judge_apply_filter(struct judge *judge, const struct trace_filter *filter)
{
	char kinds[SENTENCE_SIZE] = "";
	struct ibt_text left_out = ibt_text_in(kinds, sizeof(kinds));
	size_t count, hidden = 0;
	struct finding *const *findings = judge_findings(judge, &count);

	for (size_t i = 0; i < count; i++) {
		findings[i]->hidden = !is_shown(filter, findings[i]);
		hidden += findings[i]->hidden;
	}
	if (!hidden)
		return 0;
	for (const char *const *kind = judge_kinds(); *kind; kind++) {
		for (size_t i = 0; i < count; i++) {
			if (findings[i]->hidden && !strcmp(findings[i]->rule->kind, *kind)) {
				ibt_put(&left_out, *kinds ? ", " : "");
				ibt_put(&left_out, *kind);
				break;
			}
		}
	}
	filter_conclude(filter, "finding");
	warnx("the filters left out findings of these kinds: %s", ibt_text_finish(&left_out));
	judge_drop_hidden(judge);
	return hidden;
}
