// SPDX-License-Identifier: GPL-2.0-or-later
/* What the events show in passing about a host's ports, which advice needs. */
#include "enums.h"
#include "explain/rules.h"

static const struct rule interface = { .key = "dev_name", .evidence = "" };
static const struct rule link = { .key = "ibdev port", .evidence = "" };

const char *port_id(const struct finding *port)
{
	return local_id(port->file, "%s %s", fact_text(port, "ibdev"), fact_text(port, "port"));
}

void learn_interface(struct judge *judge, const struct input_event *event,
		     const struct finding *port)
{
	struct finding *known = finding_new(&interface, event);

	fact_set_text(known, "ibdev", fact_text(port, "ibdev"));
	fact_set_text(known, "port", fact_text(port, "port"));
	memo_add(judge, TOPIC_INTERFACE, local_id(event->file, "%s", fact_text(known, "dev_name")),
		 MEMO_CONTEXT, known);
}

/* Only InfiniBand has LIDs and a subnet manager. NULL if the event does not tell. */
static const char *link_layer_of(const struct input_event *event)
{
	const char *name = event_word(event, "event");
	s64 dlid = event_number(event, "dlid");

	if (dlid > 0 || event_number(event, "sm_lid") > 0 || is(name, "LID_CHANGE") ||
	    is(name, "SM_CHANGE") || is(name, "CLIENT_REREGISTER"))
		return "InfiniBand";
	/* A program can address other MADs to LID 0 on any link. */
	if (!dlid && (event_field(event->event, "cm_state") ||
		      event_number(event, "mgmt_class") == IBT_MAD_CLASS_CM))
		return "Ethernet";
	return NULL;
}

void learn_link_layer(struct judge *judge, const struct input_event *event)
{
	const char *link_layer = event_number(event, "port") > 0 ? link_layer_of(event) : NULL;
	struct finding *port;
	const struct memo *known;

	if (!link_layer)
		return;
	port = finding_new(&link, event);
	known = memo_find(judge, TOPIC_LINK, port_id(port));
	if (known && is(fact_text(known->finding, "link_layer"), link_layer)) {
		finding_free(port);
		return;
	}
	fact_set_text(port, "link_layer", link_layer);
	memo_add(judge, TOPIC_LINK, port_id(port), MEMO_CONTEXT, port);
}

void add_port_facts(const struct judge *judge, struct finding *finding)
{
	const struct memo *known =
		memo_find(judge, TOPIC_INTERFACE,
			  local_id(finding->file, "%s", fact_text(finding, "dev_name")));

	if (known && fact_named(finding, "dev_name"))
		facts_inherit(finding, known->finding);
	known = memo_find(judge, TOPIC_LINK, port_id(finding));
	if (known)
		facts_inherit(finding, known->finding);
}
