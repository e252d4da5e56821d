// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <strings.h>

#include "format.h"
#include "util/cli.h"
#include "util/sets.h"

#define MEMBER(id) [IBT_EVENT_##id] = true,
#define DEFINE_SET(name) { #name, "ofed_" #name, { IBT_SET_##name(MEMBER) } },

const struct set sets[SET_COUNT] = { IBT_SETS(DEFINE_SET) };

const struct set *set_named(const char *name)
{
	for_each_set(set)
		if (!strcasecmp(name, set->name) || !strcasecmp(name, set->module))
			return set;
	return NULL;
}

bool alias_matches(const char *glob, unsigned int event)
{
	return !fnmatch(glob, ibt_events[event].alias, FNM_CASEFOLD);
}

const char *event_name(unsigned int event)
{
	static char name[128];
	struct ibt_text text = ibt_text_in(name, sizeof(name));

	ibt_put_event_name(&text, ibt_events[event].alias);
	return ibt_text_finish(&text);
}

/* An alias that several sets have comes from the first that is named. */
static void offer_aliases(struct selection *offered, const char *name)
{
	const struct set *set = set_named(name);

	if (!set)
		usage_error("unknown probe set '%s'; the sets are:" SET_NAMES, name);
	if (set == &sets[SET_stat])
		usage_error("the set stat counts, and has no events; 'ibtap stat' runs it");
	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++)
		if (set->has[event] && !offered->source[event])
			offered->source[event] = set;
}

static void take_matches(struct selection *selection, const struct selection *offered,
			 const char *glob)
{
	bool wants_returns = !fnmatch("*return", glob, FNM_CASEFOLD), matched = false;

	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++) {
		if (!offered->source[event] || !alias_matches(glob, event) ||
		    (ibt_events[event].is_return && !wants_returns))
			continue;
		selection->source[event] = offered->source[event];
		matched = true;
	}
	if (!matched)
		usage_error("'%s' matches no alias of the chosen sets; 'ibtap list' shows them",
			    glob);
}

void select_aliases(struct selection *selection, char *const *set_names, char *const *globs)
{
	struct selection offered = { 0 };

	if (!*set_names)
		usage_error("a probe set is needed; the sets are:" SET_NAMES);
	for (; *set_names; set_names++)
		for_each_item(name, "a probe set's name", *set_names)
			offer_aliases(&offered, name);
	if (!*globs)
		take_matches(selection, &offered, "*");
	for (; *globs; globs++)
		for_each_item(glob, "--probe", *globs)
			take_matches(selection, &offered, glob);
}

bool selection_uses(const struct selection *selection, const struct set *set)
{
	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++)
		if (selection->source[event] == set)
			return true;
	return false;
}
