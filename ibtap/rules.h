/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of rules share. */
#ifndef IBTAP_RULES_H
#define IBTAP_RULES_H

#include <sys/queue.h>

#include "judge.h"

#define GID_TEXT_SIZE 46
#define FOREVER (~0ULL)

typedef void rule_fn(struct judge *judge, const struct input_event *event);

struct trigger {
	const char *alias;
	rule_fn *run;
};

/* Each ends with one of zeros. */
extern const struct trigger cm_triggers[], mad_triggers[], ipoib_triggers[], port_triggers[];

/* Each topic has its own room, so that a flood of one fault costs no other its context. */
enum topic {
	TOPIC_CONNECTION,
	TOPIC_REJECT,
	TOPIC_RETRY,
	TOPIC_QUERY,
	TOPIC_SM,
	TOPIC_CAUSE,
	TOPIC_DROP,
	TOPIC_INTERFACE,
	TOPIC_PORT,
	TOPIC_COUNT
};

enum memo_use {
	MEMO_CONTEXT, /* facts for a later finding */
	MEMO_PENDING, /* a finding that later events may add to; reported when the memo ends */
	MEMO_REPORTED, /* what judge_report() has returned */
};

/* What a rule remembers. The oldest of a topic ends when there is no room. */
struct memo {
	const char *id; /* first, as the key */
	enum topic topic;
	enum memo_use use;
	struct finding *finding;
	u64 time_ns;
	u64 doubt_ns; /* for so long, a pending finding may yet prove to be none */
	u64 open_until_ns; /* until then, its outcome is still to come */
	TAILQ_ENTRY(memo) queue;
};

/* The event's host, and then the text. It lasts until the next call. */
const char *local_id(const struct input_event *event, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
struct memo *memo_find(const struct judge *judge, enum topic topic, const char *id);
/* Ends any other memo of that ID. */
struct memo *memo_add(struct judge *judge, enum topic topic, const char *id, enum memo_use use,
		      struct finding *finding);
/* These two accept NULL. The second reports nothing. */
void memo_end(struct judge *judge, struct memo *memo);
void memo_cancel(struct judge *judge, struct memo *memo);

/* rules_ipoib.c: what a dropped packet was waiting for. */
enum need {
	NEED_NOTHING,
	NEED_ROUTE,
	NEED_CONNECTION
};

/* Counts the packets dropped for @gid around this time as the reported @finding's. */
void blame_drops(struct judge *judge, const struct input_event *event, enum need need,
		 const char *gid, struct finding *finding);
void stop_blaming(struct judge *judge, const struct input_event *event, enum need need,
		  const char *gid);

/* rules_port.c: @port has the facts ibdev and port, and the event's interface lies on it. */
void learn_interface(struct judge *judge, const struct input_event *event,
		     const struct finding *port);

static inline bool is(const char *word, const char *other)
{
	return !strcmp(word, other);
}

#endif
