/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ports' error counters, and the event that stands for a rise of one. */
#ifndef IBTAP_PORT_COUNTERS_H
#define IBTAP_PORT_COUNTERS_H

#include "field.h"

/* The gravest first. */
enum counter_effect {
	EFFECT_FAILURE, /* a work request has failed */
	EFFECT_STALL,
	EFFECT_LOSS, /* of packets, which a reliable connection makes up for */
	EFFECT_CONTEXT, /* healthy traffic moves it too, or another event tells more */
};

struct port_counter {
	enum counter_effect effect;
	const char *folder;
	const char *name;
};

enum {
#define COUNTER(effect, folder, name, meaning) COUNTER_##name,
#include "read/port_counters.def"
#undef COUNTER
	COUNTER_COUNT
};

extern const struct port_counter port_counters[COUNTER_COUNT];

struct counter_record {
	struct ibt_header header;
	char ibdev[64];
	s32 port;
	char counter[44];
	s64 value;
	s64 rise;
	s64 interval_ns; /* since the reading before */
};

/* No probe has it. A run writes it as a marker, and the readers turn that into an event. */
extern const struct ibt_event counter_event;

#endif
