// SPDX-License-Identifier: GPL-2.0-or-later
#include <arpa/inet.h>
#include <ctype.h>

#include "events.h"
#include "mad/mad.h"
#include "read/port_counters.h"
#include "scene.h"

#define MAX_RULES 1024
#define MAX_SCENES 4096

static bool found[MAX_RULES];
static const struct scene *played[MAX_SCENES];
static size_t played_count;

static void set_number(const struct ibt_field *field, u8 *at, s64 number)
{
	s32 narrow = (s32)number;

	if (field->size == sizeof(s8))
		*at = (u8)number;
	else
		memcpy(at, field->size == sizeof(narrow) ? (void *)&narrow : &number, field->size);
}

static s64 number_of(const struct ibt_field *field, const char *value)
{
	char *end;
	s64 number = *value == '?' ? IBT_UNKNOWN : strtoll(value, &end, 0);

	if (*value == '?' || !*end)
		return number;
	number = field->names ? ibt_enum_value(field->names, value) : IBT_UNKNOWN;
	if (number == IBT_UNKNOWN)
		fail_msg("%s cannot be %s", field->name, value);
	return number;
}

/* "?" makes it unknown. */
static void set_field(const struct ibt_field *field, u8 *record, const char *value)
{
	u8 *at = record + field->offset;
	struct ibt_ip ip = { .family = IBT_AF_INET };

	memset(at, 0, field->size);
	switch (field->type) {
	case IBT_TYPE_name:
	case IBT_TYPE_data:
		for (int used; *value && *value != '?'; value += used, at++)
			if (sscanf(value, "\\x%2hhx%n", at, &used) != 1)
				*at = *value, used = 1;
		break;
	case IBT_TYPE_gid:
		assert_int_equal(inet_pton(AF_INET6, value, at), *value != '?');
		break;
	case IBT_TYPE_ip:
		if (inet_pton(AF_INET, value, ip.v4))
			memcpy(at, &ip, sizeof(ip));
		ip.family = IBT_AF_INET6;
		if (inet_pton(AF_INET6, value, ip.v6))
			memcpy(at, &ip, sizeof(ip));
		break;
	case IBT_TYPE_errno:
		set_number(field, at, strtoll(value, NULL, 0));
		break;
	case IBT_TYPE_bytes:
	case IBT_TYPE_mad:
		break;
	default:
		set_number(field, at, number_of(field, value));
	}
}

static void set_mad_field(const struct input_event *event, u8 *record, const char *name, u64 value)
{
	u8 *bytes = record + event_field(event->event, "mad")->offset;
	struct ibt_mad_item item;
	struct ibt_mad mad;

	/* The base version, class, class version and method, and the attribute. */
	bytes[0] = 1;
	bytes[1] = event_number(event, "mgmt_class");
	bytes[2] = 2;
	bytes[3] = event_number(event, "method");
	bytes[17] = event_number(event, "attr");
	set_number(event_field(event->event, "mad_length"),
		   record + event_field(event->event, "mad_length")->offset, IBT_MAD_SIZE);
	ibt_mad_open(&mad, bytes, IBT_MAD_SIZE, false);
	assert_true(ibt_mad_find(&mad, name, &item));
	for (unsigned int byte = item.field->width / 8; byte--; value >>= 8)
		bytes[item.bit / 8 + byte] = (u8)value;
}

static const struct ibt_event *event_named(const char *alias)
{
	if (!strcmp(alias, counter_event.alias))
		return &counter_event;
	for (size_t i = 0; i < IBT_EVENT_COUNT; i++)
		if (!strcmp(ibt_events[i].alias, alias))
			return &ibt_events[i];
	fail_msg("there is no alias %s", alias);
	return NULL;
}

const struct input_event *event_from(const char *line)
{
	static const struct input_file hosts[] = {
		{ .path = "a.dat", .argument = "a.dat", .host = "a", .label = "a" },
		{ .path = "the second", .argument = "b's.dat", .host = "b", .label = "b" }
	};
	static struct input_event event;
	static u8 record[4096];
	const struct ibt_field *field;
	char words[2048], *word;

	snprintf(words, sizeof(words), "%s", line + (*line == 'b'));
	event = (struct input_event){ .file = &hosts[*line == 'b'], .record = record };
	event.wall_ns = (u64)(strtod(strtok(words, " "), NULL) * 1000 + 0.5) * NS_PER_MS;
	event.event = event_named(strtok(NULL, " "));
	for_each_field(field, event.event->class)
		set_field(field, record, "?");
	while ((word = strtok(NULL, " "))) {
		const char *name = strsep(&word, "=");

		if (isupper(*name))
			set_mad_field(&event, record, name, strtoull(word, NULL, 0));
		else if ((field = event_field(event.event, name)))
			set_field(field, record, word);
		else
			fail_msg("%s has no %s", event.event->alias, name);
	}
	return &event;
}

struct judge *judge_of(const char *const *events)
{
	struct judge *judge = judge_new();

	while (*events)
		judge_event(judge, event_from(*events++));
	return judge;
}

char *printed(void (*print)(const struct finding *), const struct finding *finding)
{
	static char buffer[16384];
	FILE *real = stdout;

	stdout = fmemopen(buffer, sizeof(buffer), "w");
	print(finding);
	fclose(stdout);
	stdout = real;
	return buffer;
}

static void check_finding(const struct finding *finding, const char *expected)
{
	char *json = printed(finding_print_json, finding), *to = json;
	char copy[2048], *parts = copy;

	for (const char *from = json; *from; from++)
		if (*from != '"')
			*to++ = *from;
	*to = '\0';
	snprintf(copy, sizeof(copy), "%s", expected);
	assert_string_equal(finding->rule->kind, strsep(&parts, ";"));
	while (parts) {
		const char *part = strsep(&parts, ";") + 1;

		if (*part == '!' ? !!strstr(json, part + 1) : !strstr(json, part))
			fail_msg("\"%s\" is not so in %s", part, json);
	}
	if (strchr(json, '?') || strstr(json, "advice:,"))
		fail_msg("a fact or the advice is missing in %s", json);
	for (size_t i = 0; rule_at(i); i++)
		found[i] |= rule_at(i) == finding->rule;
}

void check_findings(struct judge *judge, const char *const *expected)
{
	size_t count;
	struct finding *const *findings = judge_findings(judge, &count);

	for (size_t i = 0; i < count; i++) {
		if (!expected[i])
			fail_msg("one too many: %s", printed(finding_print_json, findings[i]));
		check_finding(findings[i], expected[i]);
	}
	if (expected[count])
		fail_msg("not found: %s", expected[count]);
	judge_free(judge);
}

static void play_scene(void **state)
{
	const struct scene *scene = *state;

	played[played_count++] = scene;
	check_findings(judge_of(scene->events), scene->findings);
}

int play_scenes(const char *group, const struct scene *scenes, size_t count)
{
	struct CMUnitTest tests[count];

	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){ .name = scenes[i].name,
						.test_func = play_scene,
						.initial_state = (void *)&scenes[i] };
	return _cmocka_run_group_tests(group, tests, count, NULL, NULL);
}

bool has_been_found(size_t rule)
{
	return found[rule];
}

const char *any_event(u64 *seed)
{
	const char *const *events = played[next_random(seed) % played_count]->events;
	size_t count = 0;

	while (events[count])
		count++;
	return events[next_random(seed) % count];
}
