/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readers' filters. Something matches if it meets one value of each criterion that is given. */
#ifndef IBTAP_FILTER_H
#define IBTAP_FILTER_H

#include "device_pattern.h"
#include "read/connections.h"
#include "util/address.h"
#include "util/cli.h"
#include "util/moment.h"

/* Masks of these say what is asked for, and what something meets. */
enum criterion {
	BY_SINCE = 1 << 0,
	BY_UNTIL = 1 << 1,
	BY_PEER = 1 << 2,
	BY_PORT = 1 << 3,
	BY_DEV = 1 << 4,
	BY_OWNER = 1 << 5,
	BY_PROBE = 1 << 6,
	BY_CONNECTION = 1 << 7,
};

#define CRITERION_COUNT 8
#define BY_TIME (BY_SINCE | BY_UNTIL)

/* One value of a criterion. */
struct term {
	enum criterion criterion;
	union {
		struct address peer;
		struct {
			u32 low, high; /* ports, or one communication ID */
		};
		struct ibt_device_pattern device;
		char glob[ITEM_SIZE];
	};
};

/* Starts as zeros. */
struct trace_filter {
	unsigned int asked;
	char *typed[CRITERION_COUNT]; /* for messages */
	struct moment since, until;
	struct term *terms;
	size_t term_count;
	struct filter_state *state;
};

/* filter_terms.c: each of these returns the criteria that a value meets. */
void filter_add(struct trace_filter *filter, const struct term *term);
unsigned int filter_number(const struct trace_filter *filter, enum criterion criterion, s64 number);
unsigned int filter_address(const struct trace_filter *filter, const u8 *bytes, size_t size);
unsigned int filter_device(const struct trace_filter *filter, const char *name, s64 port);
unsigned int filter_owner(const struct trace_filter *filter, const char *name);
unsigned int filter_probe(const struct trace_filter *filter, const char *alias);

/* What a field or a fact means to a filter, by its name. */
enum meaning {
	MEANS_NOTHING,
	MEANS_ADDRESS,
	MEANS_LID,
	MEANS_IP_PORT,
	MEANS_SERVICE,
	MEANS_OWNER,
	MEANS_OWNER_PID,
};

enum meaning meaning_of(const char *name);
enum meaning meaning_of_field(const struct ibt_field *field);
unsigned int filter_meaning(const struct trace_filter *filter, enum meaning meaning, s64 number);

/* filter.c. Reads @input as often as the criteria need, and leaves it at its start. */
void filter_prepare(struct trace_filter *filter, struct input *input);
void filter_free(struct trace_filter *filter);

/* Of something that lasted from @first_ns to @last_ns, which are an event's wall_ns. */
unsigned int filter_span(const struct trace_filter *filter, const struct input_file *file,
			 u64 first_ns, u64 last_ns);
/* Either name may be "". An interface and its adapter stand for each other, where that is known. */
unsigned int filter_devices(const struct trace_filter *filter, const struct input_file *file,
			    const char *dev_name, const char *ibdev, s64 port);
/* Whether @met is all that was asked for. It is remembered for filter_conclude(). */
bool filter_accepts(const struct trace_filter *filter, unsigned int met);

bool filter_keeps(const struct trace_filter *filter, const struct input_event *event);
/* connections_follow(), with @done only for those that match. Returns how many do. */
u64 filter_connections(const struct trace_filter *filter, struct input *input, connection_fn *done,
		       void *context);
/* Says so, and returns false, if there are criteria and no @thing has met them. */
bool filter_conclude(const struct trace_filter *filter, const char *thing);

/* input_next(), for the events that match. */
static inline const struct input_event *filter_next(const struct trace_filter *filter,
						    struct input *input)
{
	const struct input_event *event;

	do
		event = input_next(input);
	while (event && !filter_keeps(filter, event));
	return event;
}

#endif
