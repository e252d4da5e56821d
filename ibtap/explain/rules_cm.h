/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the connection manager's rules share. */
#ifndef IBTAP_RULES_CM_H
#define IBTAP_RULES_CM_H

#include "explain/rules.h"

#define ID_SIZE 48
#define CONNECTION "connection[ from {saddr|sgid}][ to {daddr|dgid}][ port {dport}][ ({service})]"

/* Gives the finding the addresses as the other end sees them. */
struct finding *new_reversed(const struct rule *rule, const struct input_event *event);
/* The request that @event's end has received is dealt with; @finding gets its addresses. */
void take_arrival(struct judge *judge, const struct input_event *event, struct finding *finding);
/* Whether this REJ only says that the end which asked has stopped waiting. */
bool is_giving_up(const struct input_event *event);

#endif
