// SPDX-License-Identifier: GPL-2.0-or-later
#include <arpa/inet.h>
#include <errno.h>

#include "explain/rules_address.h"

#define ASKED "ibdev port owner_pid call verb dport error"

RULE(neighbour_unanswered) = {
	.kind = "neighbour-unanswered",
	.severity = FAILURE,
	.key = "daddr dev_name owner",
	.evidence = ASKED,
	.summary = OWNER "nobody answered for[ {daddr}][ on {dev_name}][, asked from {saddr}]",
	.advice =
		"The kernel asked for the neighbour's hardware address, and got no reply. Nothing "
		"has been sent over RDMA yet.",
	.steps =
		STEPS({ ALWAYS,
			"Check that the other host is up, has this address, and is on this link "
			"and VLAN or partition:",
			"ping -c 3[ -I {dev_name}] {daddr}" },
		      { ALWAYS,
			"Check that this is the right interface. If the route has a gateway, it is "
			"the gateway that did not answer:",
			SHOW_ROUTE }),
};

RULE(no_route) = {
	.kind = "no-route",
	.severity = FAILURE,
	.key = "daddr dev_name owner",
	.evidence = ASKED,
	.summary = OWNER "there is no route to[ {daddr}][ from {saddr}][ through {dev_name}]",
	.advice = "Check the address. RDMA uses the IP routes of its owner's network namespace, "
		  "and one must lead there through an interface that has an adapter.",
	.steps = STEPS({ "ip_version=6", "List the routes:", "ip -6 route show table all" },
		       { "else", "List the routes:", "ip -4 route show table all" }),
};

void fact_from_address(struct finding *finding, const char *name, const struct input_event *event,
		       const char *field_name)
{
	char text[GID_TEXT_SIZE];
	struct in6_addr address;

	if (!event_text(event, field_name, text, sizeof(text)))
		return;
	if (inet_pton(AF_INET6, text, &address) == 1 && IN6_IS_ADDR_V4MAPPED(&address))
		inet_ntop(AF_INET, &address.s6_addr[12], text, sizeof(text));
	if (!is(text, "0.0.0.0") && !is(text, "::"))
		fact_set_text(finding, name, text);
}

struct finding *new_unreachable(const struct input_event *event)
{
	s64 error = event_number(event, "error");
	struct finding *finding;

	if (!event_field(event->event, "error") ||
	    (error != -ETIMEDOUT && error != -ENETUNREACH && error != -EHOSTUNREACH))
		return NULL;
	finding = finding_new(error == -ETIMEDOUT ? &neighbour_unanswered : &no_route, event);
	if (!fact_named(finding, "daddr"))
		fact_from_address(finding, "daddr", event, "dgid");
	fact_from_address(finding, "saddr", event, "sgid");
	fact_from_address(finding, "saddr", event, "saddr");
	fact_set_number(finding, "ip_version", strchr(fact_text(finding, "daddr"), ':') ? 6 : 4);
	return finding;
}
