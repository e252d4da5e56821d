// SPDX-License-Identifier: GPL-2.0-or-later
/* Events of ports and adapters, and how long IPoIB took to get over them. */
#include "rules.h"
#include "units.h"

/* A subnet manager announces itself to a new port too, and then makes it active. */
#define ACTIVATION_NS (10 * NS_PER_S)

RULE(port_down) = {
	.kind = "port-down",
	.severity = OUTAGE,
	.key = "ibdev port",
	.evidence = "event",
	.summary =
		"{ibdev} port {port} went down[ for {down_ns}][; {dev_name} had carrier again after {carrier_ns}]",
	.advice =
		"Check the cable and the switch port: 'iblinkinfo', and LinkDownedCounter in 'perfquery'. "
		"Without down_ns in the evidence, the trace does not show the port coming back.",
};

RULE(sm_changed) = {
	.kind = "sm-changed",
	.severity = DELAY,
	.key = "ibdev port",
	.evidence = "event",
	.summary = "{ibdev} port {port}: a subnet manager has started or taken over ({event})"
		   "[; {dev_name} had joined again after {carrier_ns}]",
	.advice =
		"IPoIB joins its groups and asks for its paths again. If this was not planned, see "
		"'sminfo' and the subnet managers' logs.",
};

RULE(reconfigured) = {
	.kind = "port-changed",
	.severity = HARMLESS,
	.key = "ibdev port event",
	.evidence = "",
	.summary = "{ibdev} port {port} was reconfigured ({event})",
	.advice = "If this was not planned, see the subnet manager's log.",
};

RULE(adapter_error) = {
	.kind = "adapter-error",
	.severity = OUTAGE,
	.key = "ibdev port event",
	.evidence = "",
	.summary = "{ibdev}[ port {port}] reported {event}",
	.advice = "See the messages of the adapter's driver in the kernel's log.",
};

static const struct rule interface = { .key = "dev_name", .evidence = "" };

static const char *port_id(const struct input_event *event, const struct finding *port)
{
	return local_id(event, "%s %s", fact_text(port, "ibdev"), fact_text(port, "port"));
}

void learn_interface(struct judge *judge, const struct input_event *event,
		     const struct finding *port)
{
	struct finding *known = finding_new(&interface, event);

	fact_set_text(known, "ibdev", fact_text(port, "ibdev"));
	fact_set_text(known, "port", fact_text(port, "port"));
	memo_add(judge, TOPIC_INTERFACE, local_id(event, "%s", fact_text(known, "dev_name")),
		 MEMO_CONTEXT, known);
}

static bool is_down(const struct memo *trouble)
{
	return trouble && trouble->finding->rule == &port_down &&
	       !fact_named(trouble->finding, "down_ns");
}

static const struct rule *event_rule(const char *name)
{
	if (is(name, "PORT_ERR") || is(name, "PORT_ACTIVE"))
		return &port_down;
	if (is(name, "SM_CHANGE") || is(name, "CLIENT_REREGISTER"))
		return &sm_changed;
	if (is(name, "LID_CHANGE") || is(name, "PKEY_CHANGE"))
		return &reconfigured;
	/* On RoCE, every change of an IP address is one. */
	return is(name, "GID_CHANGE") ? NULL : &adapter_error;
}

static void on_active(struct judge *judge, const struct input_event *event, struct memo *trouble)
{
	if (is_down(trouble)) {
		fact_set_number(trouble->finding, "down_ns",
				(s64)(event->wall_ns - trouble->finding->first_ns));
		trouble->time_ns = event->wall_ns;
		trouble->open_until_ns = event->wall_ns + ACTIVATION_NS;
	} else if (trouble && event->wall_ns - trouble->time_ns < trouble->doubt_ns) {
		memo_cancel(judge, trouble);
	}
}

/* One outage brings several events. It stays pending until there is carrier. */
static void on_event(struct judge *judge, const struct input_event *event)
{
	const char *name = event_word(event, "event");
	const struct rule *rule = event_rule(name);
	struct finding *finding;
	struct memo *trouble;
	bool ongoing;

	if (!rule)
		return;
	finding = finding_new(rule, event);
	trouble = memo_find(judge, TOPIC_PORT, port_id(event, finding));
	ongoing = is_down(trouble) || (trouble && rule != &port_down &&
				       event->wall_ns - trouble->time_ns < ACTIVATION_NS);
	if (rule == &adapter_error) {
		judge_report(judge, finding);
	} else if (is(name, "PORT_ACTIVE")) {
		on_active(judge, event, trouble);
		finding_free(finding);
	} else if (!ongoing) {
		trouble =
			memo_add(judge, TOPIC_PORT, port_id(event, finding), MEMO_PENDING, finding);
		trouble->doubt_ns = rule == &port_down ? 0 : ACTIVATION_NS;
		trouble->open_until_ns = rule == &port_down ? FOREVER : 0;
	} else {
		if (rule == &sm_changed && trouble->finding->rule == &reconfigured) {
			trouble->finding->rule = rule;
			fact_from_field(trouble->finding, "event", event, "event");
		}
		finding_free(finding);
	}
}

static void on_carrier(struct judge *judge, const struct input_event *event)
{
	const struct memo *known;
	struct memo *trouble;
	char name[80] = "";

	event_text(event, "dev_name", name, sizeof(name));
	known = memo_find(judge, TOPIC_INTERFACE, local_id(event, "%s", name));
	trouble = known ? memo_find(judge, TOPIC_PORT, port_id(event, known->finding)) : NULL;
	/* The driver keeps the carrier off until the port is active. */
	if (!trouble || is_down(trouble))
		return;
	fact_set_text(trouble->finding, "dev_name", name);
	fact_set_number(trouble->finding, "carrier_ns",
			(s64)(event->wall_ns - trouble->finding->first_ns));
	memo_end(judge, trouble);
}

const struct trigger port_triggers[] = {
	{ "ib_core.event", on_event },
	{ "ib_ipoib.UD.ipoib_mcast_carrier_on_task", on_carrier },
	{ 0 },
};
