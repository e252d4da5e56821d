// SPDX-License-Identifier: GPL-2.0-or-later
/* The groups' readers. */

#define IBT_VERB_READER(group, member)                                 \
	static void ibt_read_##group(struct ibt_##group##_fields *out) \
	{                                                              \
		*out = ibt_this_verb()->member;                        \
	}

IBT_VERB_READER(failed_verb, failure)
IBT_VERB_READER(verb_memory, memory)
IBT_VERB_READER(queue_size, size)
IBT_VERB_READER(verb_limit, limit)
IBT_VERB_READER(qp_action, action)
IBT_VERB_READER(qp_modification, modification)
IBT_VERB_READER(qp_check, check)
IBT_VERB_READER(verb_destination, destination)
IBT_VERB_READER(gid_users, users)

/* Leaves zeros after the string, and not what follows it in memory. */
static void ibt_copy_name(char *name, size_t size, unsigned long address)
{
	size_t length = strnlen(name, ibt_copy_memory(name, address, size - 1));

	memset(name + length, 0, size - length);
}

static void ibt_read_verb_port(struct ibt_port_fields *out)
{
	ibt_set_port(out, ibt_this_verb()->device, ibt_this_verb()->port);
}

static void ibt_read_verb_owner(struct ibt_owner_fields *out)
{
	const struct ibt_verb *verb = ibt_this_verb();

	*out = ibt_unknown_owner;
	if (verb->task)
		ibt_read_task(out, verb->task);
	else if (verb->resource)
		ibt_read_owner(out, verb->resource);
	else
		ibt_copy_name(out->owner, sizeof(out->owner), verb->driver);
}

static void ibt_read_verb_cgroup(struct ibt_verb_cgroup_fields *out)
{
	ibt_copy_name(out->cgroup, sizeof(out->cgroup), ibt_cgroup_name(ibt_this_verb()->cgroup));
}

static void ibt_read_verb_qp(struct ibt_queue_pair_fields *out)
{
	out->qpn = ibt_u32(ibt_this_verb()->qp + IBT_AT(ib_qp, qp_num));
	out->qp_type = ibt_this_verb()->qp_type;
}

static void ibt_read_qp_queues(struct ibt_qp_queues_fields *out)
{
	out->send_cq = ibt_u64(ibt_this_verb()->qp + IBT_AT(ib_qp, send_cq));
	out->recv_cq = ibt_u64(ibt_this_verb()->qp + IBT_AT(ib_qp, recv_cq));
}

static void ibt_read_verb_source(struct ibt_verb_source_fields *out)
{
	const struct ibt_verb *verb = ibt_this_verb();
	unsigned long attr, interface;

	/* A queue pair keeps its GID after the table has lost it. */
	if (verb->failure.error)
		attr = ibt_gid_at(ibt_gid_table(verb->device, verb->port), verb->sgid_index);
	else
		attr = ibt_pointer(verb->qp + IBT_AT(ib_qp, av_sgid_attr));
	interface = ibt_pointer(attr + IBT_AT(ib_gid_attr, ndev));
	out->sgid_index = verb->sgid_index;
	ibt_read_gid(out->sgid, attr + IBT_AT(ib_gid_attr, gid));
	out->gid_type = ibt_u32(attr + IBT_AT(ib_gid_attr, gid_type));
	ibt_copy_or_clear(out->dev_name, IBT_NETDEV(interface, name), sizeof(out->dev_name));
	out->link_mtu = ibt_u32(IBT_NETDEV(interface, mtu));
}

static void ibt_read_gid_choice(struct ibt_gid_choice_fields *out)
{
	const struct ibt_verb *verb = ibt_this_verb();
	unsigned long table = ibt_gid_table(verb->device, verb->port);

	*out = ibt_unknown_gid_choice;
	if (ibt_gid_count(table) < 0 || (verb->sgid_index == IBT_UNKNOWN && !verb->lacks_grh))
		return;
	if (verb->lacks_grh)
		out->gid_entry = IBT_GID_ENTRY_NO_GRH;
	else if (verb->sgid_index >= ibt_gid_count(table))
		out->gid_entry = IBT_GID_ENTRY_BEYOND_TABLE;
	else if (ibt_gid_at(table, verb->sgid_index))
		out->gid_entry = IBT_GID_ENTRY_VALID;
	else
		out->gid_entry = IBT_GID_ENTRY_EMPTY;
	out->usable_gid_index = ibt_usable_gid(table, verb->destination.dgid);
}

static void ibt_read_registration(struct ibt_registration_fields *out, s64 latency_ns, s64 error)
{
	*out = (struct ibt_registration_fields){ latency_ns, error };
}

static void ibt_read_gid_port(struct ibt_port_fields *out, unsigned long attr)
{
	ibt_set_port(out, ibt_pointer(attr + IBT_AT(ib_gid_attr, device)),
		     ibt_u8(attr + IBT_AT(ib_gid_attr, port_num)));
}

static void ibt_read_table_gid(struct ibt_table_gid_fields *out, unsigned long attr)
{
	unsigned long interface = ibt_pointer(attr + IBT_AT(ib_gid_attr, ndev));

	out->gid_index = ibt_u16(attr + IBT_AT(ib_gid_attr, index));
	ibt_read_gid(out->gid, attr + IBT_AT(ib_gid_attr, gid));
	out->gid_type = ibt_u32(attr + IBT_AT(ib_gid_attr, gid_type));
	ibt_copy_or_clear(out->dev_name, IBT_NETDEV(interface, name), sizeof(out->dev_name));
}

struct ibt_element {
	unsigned long qp, cq, srq;
};

/* An event's object is in a union, and only the event's type tells what it is. */
static struct ibt_element ibt_event_element(unsigned long event)
{
	unsigned long object = ibt_pointer(event + IBT_AT(ib_event, element_qp));

	switch (ibt_u32(event + IBT_AT(ib_event, event))) {
	case IBT_EVENT_CQ_ERR:
		return (struct ibt_element){ .cq = object };
	case IBT_EVENT_SRQ_ERR:
	case IBT_EVENT_SRQ_LIMIT_REACHED:
		return (struct ibt_element){ .srq = object };
	}
	return (struct ibt_element){ .qp = object };
}

static void ibt_read_async_port(struct ibt_port_fields *out, unsigned long event)
{
	ibt_set_port(out, ibt_pointer(event + IBT_AT(ib_event, device)),
		     ibt_qp_port(ibt_event_element(event).qp));
}

static void ibt_read_async_owner(struct ibt_owner_fields *out, unsigned long event)
{
	struct ibt_element element = ibt_event_element(event);

	if (element.cq)
		ibt_read_owner(out, element.cq + IBT_AT(ib_cq, res));
	else if (element.srq)
		ibt_read_owner(out,
			       ibt_pointer(element.srq + IBT_AT(ib_srq, pd)) + IBT_AT(ib_pd, res));
	else
		ibt_read_owner(out, ibt_qp_resource(element.qp));
}

static void ibt_read_async_qp(struct ibt_queue_pair_fields *out, unsigned long event)
{
	unsigned long qp = ibt_event_element(event).qp;

	out->qpn = ibt_u32(qp + IBT_AT(ib_qp, qp_num));
	out->qp_type = ibt_u32(qp + IBT_AT(ib_qp, qp_type));
}

static void ibt_read_event_queue(struct ibt_event_queue_fields *out, unsigned long event)
{
	out->cq = ibt_event_element(event).cq ?: IBT_UNKNOWN;
}
