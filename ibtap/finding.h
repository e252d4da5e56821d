/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A finding: what a rule has made of one fault, or of its repeats. */
#ifndef IBTAP_FINDING_H
#define IBTAP_FINDING_H

#include "input.h"

#define MAX_FACTS 24

/* The worst first. */
enum severity {
	OUTAGE, /* a port or an interface cannot work */
	FAILURE, /* a connection, a peer or some packets were hit */
	DELAY,
	HARMLESS,
};

struct hint {
	const char *value;
	const char *advice;
};

/*
 * Lists are names with blanks between them. In a sentence, {a|b} is the first of
 * these facts that is known, and [...] is left out unless all its facts are.
 */
struct rule {
	const char *kind;
	enum severity severity;
	const char *key; /* the facts that repeats have in common, besides the host */
	const char *evidence; /* further facts */
	const char *summary;
	const char *advice;
	const char *hint_fact; /* its value may choose better advice among the hints */
	const struct hint *hints; /* up to one of zeros */
};

/* Defines a rule, and makes its kind one of judge_kinds(). */
#define RULE(name)                                                     \
	static const struct rule name;                                 \
	static const struct rule *const listed_##name                  \
		__attribute__((used, section("ibtap_rules"))) = &name; \
	static const struct rule name

struct fact {
	char name[24];
	char *text;
	enum {
		FACT_TEXT,
		FACT_NUMBER,
		FACT_ENUM
	} type;
	s64 number;
};

struct finding {
	const struct rule *rule;
	const struct input_file *file;
	u64 count;
	u64 first_ns, last_ns; /* on the wall clock */
	bool overflow; /* it stands for all of its rule for which there was no room */
	size_t fact_count;
	struct fact facts[MAX_FACTS];
};

/* With those of the rule's facts that @event has. */
struct finding *finding_new(const struct rule *rule, const struct input_event *event);
void finding_free(struct finding *finding);
bool finding_is_repeat(const struct finding *finding, const struct finding *other);
/* Counts @repeat in, and frees it. */
void finding_merge(struct finding *finding, struct finding *repeat);

/* NULL, "" and IBT_UNKNOWN for a fact that is not known. */
const struct fact *fact_named(const struct finding *finding, const char *name);
const char *fact_text(const struct finding *finding, const char *name);
s64 fact_number(const struct finding *finding, const char *name);

/* A value that is not known changes nothing. */
void fact_set_text(struct finding *finding, const char *name, const char *text);
void fact_set_number(struct finding *finding, const char *name, s64 number);
void fact_add(struct finding *finding, const char *name, s64 number);
void fact_from_field(struct finding *finding, const char *name, const struct input_event *event,
		     const char *field_name);
void fact_from_mad(struct finding *finding, const char *name, const struct input_event *event,
		   const char *field_name);
/* Takes over the facts that @finding lacks. */
void facts_inherit(struct finding *finding, const struct finding *other);

/* finding_print.c */
void put_summary(struct ibt_text *text, const struct finding *finding);
void finding_print_text(const struct finding *finding);
void finding_print_json(const struct finding *finding);

#endif
