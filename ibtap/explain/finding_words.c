// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills a finding's facts into its rule's sentences, and picks the advice that applies. */
#include <ctype.h>
#include <stdio.h>

#include "explain/finding.h"
#include "read/connections.h"

typedef void value_fn(struct ibt_text *text, const char *value);

/* @value is in the \xNN form, which $'...' turns back into the name itself. */
static void put_shell_word(struct ibt_text *text, const char *value)
{
	const char *at = value;

	while (isalnum((u8)*at) || (*at && strchr("_.,:/@%+-", *at)))
		at++;
	if (!*at) {
		ibt_put(text, value);
		return;
	}
	ibt_put(text, "$'");
	for (at = value; *at; at++)
		if (at[0] == '\\' && at[1] == 'x')
			ibt_put_char(text, *at);
		else
			ibt_put_name(text, at, 1);
	ibt_put_char(text, '\'');
}

/* It lasts until the next call. NULL if it is not known. */
static const char *value_of(const struct finding *finding, const char *name)
{
	static char buffer[SENTENCE_SIZE];
	struct ibt_text text = ibt_text_in(buffer, sizeof(buffer));
	const struct fact *fact = fact_named(finding, name);
	const char *suffix = strrchr(name, '_');

	if (fact && suffix && !strcmp(suffix, "_ns"))
		put_duration(&text, fact->number);
	else if (fact)
		return fact->text;
	else if (!strcmp(name, "trace") && finding->file->argument)
		ibt_put_name(&text, finding->file->argument, SIZE_MAX);
	else
		return NULL;
	return ibt_text_finish(&text);
}

/* @at is at the "{" of "{a|b}", and is left at its "}". */
static const char *first_known(const struct finding *finding, const char **at)
{
	const char *value = NULL;

	while (**at != '}' && **at != '?') {
		size_t length = strcspn(++*at, "|?}");
		char name[sizeof(finding->facts->name)];

		snprintf(name, sizeof(name), "%.*s", (int)length, *at);
		value = value ?: value_of(finding, name);
		*at += length;
	}
	if (**at == '}')
		return value;
	++*at;
	return value ? "" : NULL;
}

/* Returns whether all facts outside brackets were known. */
static bool fill_in(struct ibt_text *text, const struct finding *finding, const char *at,
		    value_fn *put_value)
{
	struct ibt_text before_option = *text;
	bool complete = true, was_complete = true, is_optional = false;

	for (; *at; at++) {
		if (*at == '[') {
			before_option = *text;
			was_complete = complete;
			complete = is_optional = true;
		} else if (*at == ']') {
			*text = complete ? *text : before_option;
			complete = was_complete;
			is_optional = false;
		} else if (*at == '{') {
			const char *again = at, *value = first_known(finding, &at);

			if (!value && !is_optional && finding->varied)
				value = first_known(finding->varied, &again);
			complete &= value != NULL;
			put_value(text, value ?: "?");
		} else {
			ibt_put_char(text, *at);
		}
	}
	return complete;
}

void put_summary(struct ibt_text *text, const struct finding *finding)
{
	if (finding->overflow)
		ibt_put(text, "too many different ones to list; the first of the rest: ");
	fill_in(text, finding, finding->rule->summary, ibt_put);
}

bool put_command(struct ibt_text *text, const struct finding *finding, const char *command)
{
	return fill_in(text, finding, command, put_shell_word);
}

/* One word of a step's condition. It is cut up. */
static bool word_holds(const struct finding *finding, char *word)
{
	char *values = strchr(word, '=');
	bool negated;

	if (strchr(word, '~')) {
		const char *name = strsep(&word, "~");

		return fact_item(finding, name, word);
	}
	if (!values)
		return *word == '!' ? !fact_named(finding, word + 1) : !!fact_named(finding, word);
	negated = values[-1] == '!';
	*(values - negated) = '\0';
	values++;
	while (values)
		if (!strcmp(strsep(&values, "|"), fact_text(finding, word)))
			return !negated;
	return negated;
}

static bool holds(const struct finding *finding, const char *when, bool has_chosen)
{
	char buffer[SENTENCE_SIZE], *words = *when ? buffer : NULL;

	snprintf(buffer, sizeof(buffer), "%s", when);
	while (words) {
		char *word = strsep(&words, " ");

		if (!strcmp(word, "else") ? has_chosen : !word_holds(finding, word))
			return false;
	}
	return true;
}

static bool give_step(const struct finding *finding, const struct next_step *step, advice_fn *give,
		      void *context)
{
	char text_buffer[SENTENCE_SIZE], command_buffer[SENTENCE_SIZE];
	struct ibt_text text = ibt_text_in(text_buffer, sizeof(text_buffer));
	struct ibt_text command = ibt_text_in(command_buffer, sizeof(command_buffer));

	if (step->command && !put_command(&command, finding, step->command))
		return false;
	fill_in(&text, finding, step->text, ibt_put);
	give(ibt_text_finish(&text), step->command ? ibt_text_finish(&command) : NULL, context);
	return true;
}

void finding_advise(const struct finding *finding, advice_fn *give, void *context)
{
	const struct next_step general = { ALWAYS, finding->rule->advice, NULL };
	bool has_chosen = false;

	if (general.text)
		give_step(finding, &general, give, context);
	for (const struct next_step *step = finding->rule->steps; step && step->when; step++)
		if (holds(finding, step->when, has_chosen) &&
		    give_step(finding, step, give, context))
			has_chosen |= *step->when && strncmp(step->when, "else", 4) != 0;
}
