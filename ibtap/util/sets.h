/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The probe sets, and which of their aliases a run arms. */
#ifndef IBTAP_SETS_H
#define IBTAP_SETS_H

#include "events.h"

#define SET_NUMBER(name) SET_##name,
enum {
	IBT_SETS(SET_NUMBER) SET_COUNT
};
#undef SET_NUMBER

#define LIST_SET(name) " " #name
#define SET_NAMES IBT_SETS(LIST_SET)

struct set {
	const char *name;
	const char *module; /* also the system of its trace events */
	bool has[IBT_EVENT_COUNT];
};

struct selection {
	/* The set that reports each alias, or NULL. */
	const struct set *source[IBT_EVENT_COUNT];
};

extern const struct set sets[SET_COUNT];

#define for_each_set(set) for (const struct set *set = sets; set < sets + SET_COUNT; set++)

/* In any letter case; NULL if there is none. */
const struct set *set_named(const char *name);
bool alias_matches(const char *glob, unsigned int event);
/* The trace event's name. It lasts until the next call. */
const char *event_name(unsigned int event);

/* Both lists end with NULL. An unknown set, or a glob without a match, is a usage error. */
void select_aliases(struct selection *selection, char *const *set_names, char *const *globs);
bool selection_uses(const struct selection *selection, const struct set *set);

#endif
