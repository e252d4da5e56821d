/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For rules whose fault also shows in other layers, so that it stays one finding. */
#ifndef IBTAP_RULES_TRANSPORT_H
#define IBTAP_RULES_TRANSPORT_H

#include "explain/rules.h"

/*
 * The rises of the counters of @event's port, up to @until_ns, are the reported @finding's, unless
 * another program has a queue pair connected there. FOREVER holds while its owner has one.
 */
void blame_later_counters(struct judge *judge, const struct input_event *event,
			  struct finding *finding, u64 until_ns);
/* And so are those that have led up to it. */
void blame_counters(struct judge *judge, const struct input_event *event, struct finding *finding,
		    u64 until_ns);
/* rules_storage.c: the reported finding of which @finding is only a consequence, or NULL. */
struct finding *loss_behind(const struct judge *judge, const struct finding *finding);

#endif
