/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An IP address that cannot be reached, whether rdma_cm or a verb has asked for it. */
#ifndef IBTAP_RULES_ADDRESS_H
#define IBTAP_RULES_ADDRESS_H

#include "explain/rules.h"

#define OWNER "[{owner}: ]"
#define SHOW_ROUTE "ip route get {daddr}[ from {saddr}]"

/*
 * For a failure to resolve the event's daddr, or else its dgid. Returns a neighbour-unanswered or
 * a no-route for the caller to report, or NULL if the event's error means neither. The finding has
 * the event's saddr or sgid, dev_name, ibdev, port, owner, owner_pid, and call or verb.
 */
struct finding *new_unreachable(const struct input_event *event);
/* Sets the fact from a field with an address or a GID, unless that is the wildcard address. */
void fact_from_address(struct finding *finding, const char *name, const struct input_event *event,
		       const char *field_name);

#endif
