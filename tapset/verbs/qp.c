// SPDX-License-Identifier: GPL-2.0-or-later
/* Queue pairs, and changes of their state. */

#define IBT_HAS_GRH 1 /* of the kernel's enum ib_ah_flags */
#define IBT_QP_ATTR_BITS 26

/* Only its driver knows a queue pair's state. This is what it has shown ib_modify_qp_is_ok. */
union ibt_transition {
	s64 note;
	struct {
		u64 old_state : 3, forbidden : 1, has_masks : 1;
		u64 missing : IBT_QP_ATTR_BITS, extra : IBT_QP_ATTR_BITS;
	};
};

/* The last three are addresses in the kernel's table of transitions, or 0. */
static __maybe_unused void ibt_note_transition(u64 old_state, u64 new_state, u64 type, u32 mask,
					       unsigned long valid, unsigned long required,
					       unsigned long optional)
{
	union ibt_transition transition = { 0 };
	s64 needs = ibt_u32(required), takes = ibt_u32(optional);

	if (old_state > IBT_QP_STATE_ERR)
		return;
	transition.old_state = old_state;
	if (new_state > IBT_QP_STATE_ERR || !ibt_u32(valid)) {
		transition.forbidden = true;
	} else if (type < IBT_QP_TYPE_MAX && needs != IBT_UNKNOWN && takes != IBT_UNKNOWN) {
		transition.has_masks = true;
		transition.missing = needs & ~mask;
		transition.extra = mask & ~(needs | takes | IBT_QP_ATTR_STATE);
	}
	ibt_note(ibt_task_key(IBT_NOTE_TRANSITION), transition.note);
}

static __maybe_unused s64 ibt_begin_modification(void)
{
	return ibt_note(ibt_task_key(IBT_NOTE_TRANSITION), IBT_UNKNOWN);
}

static void ibt_recall_transition(struct ibt_verb *verb)
{
	union ibt_transition transition = { ibt_recall(ibt_task_key(IBT_NOTE_TRANSITION)) };

	if (transition.note == IBT_UNKNOWN)
		return;
	verb->modification.old_state = transition.old_state;
	if (!(verb->modification.attr_mask & IBT_QP_ATTR_STATE))
		verb->modification.new_state = transition.old_state;
	if (transition.forbidden)
		verb->check.transition = IBT_QP_TRANSITION_FORBIDDEN;
	else if (transition.has_masks)
		verb->check = (struct ibt_qp_check_fields){ IBT_QP_TRANSITION_ALLOWED,
							    transition.missing, transition.extra };
}

static void ibt_set_qp(struct ibt_verb *verb, unsigned long qp)
{
	verb->qp = qp;
	verb->qp_type = ibt_u32(qp + IBT_AT(ib_qp, qp_type));
	verb->port = ibt_qp_port(qp);
	verb->resource = ibt_qp_resource(qp);
}

static __maybe_unused struct ibt_verb *ibt_qp_changed(unsigned long qp, int action)
{
	struct ibt_verb *verb =
		ibt_new_verb(IBT_UNKNOWN, 0, ibt_pointer(qp + IBT_AT(ib_qp, device)));
	unsigned long source = ibt_pointer(qp + IBT_AT(ib_qp, av_sgid_attr));

	ibt_set_qp(verb, qp);
	verb->action.action = action;
	verb->sgid_index = ibt_u16(source + IBT_AT(ib_gid_attr, index));
	if (action == IBT_QP_ACTION_CREATED)
		verb->modification.new_state = IBT_QP_STATE_RESET;
	return verb;
}

static void ibt_ask_for_state(struct ibt_verb *verb, s64 mask, s64 state, s64 port)
{
	if (mask == IBT_UNKNOWN)
		return;
	/* One that has never had a port has not left its first state. */
	if (verb->qp && verb->port == IBT_UNKNOWN && verb->failure.error)
		verb->modification.old_state = IBT_QP_STATE_RESET;
	verb->modification.attr_mask = mask;
	if (mask & IBT_QP_ATTR_STATE)
		verb->modification.new_state = state;
	if (mask & IBT_QP_ATTR_PORT)
		verb->port = port;
}

static void ibt_ask_for_address(struct ibt_verb *verb, unsigned long address)
{
	s64 flags = ibt_u8(address + IBT_AT(rdma_ah_attr, ah_flags));

	verb->port = ibt_u8(address + IBT_AT(rdma_ah_attr, port_num));
	verb->destination.dlid = ibt_address_dlid(address);
	verb->sgid_index = IBT_UNKNOWN;
	if (!(flags & IBT_HAS_GRH)) {
		verb->lacks_grh = ibt_u32(address + IBT_AT(rdma_ah_attr, type)) == IBT_AH_ROCE;
		return;
	}
	verb->sgid_index = ibt_u8(address + IBT_AT(rdma_ah_attr, grh_sgid_index));
	verb->destination.traffic_class = ibt_u8(address + IBT_AT(rdma_ah_attr, grh_traffic_class));
	ibt_read_gid(verb->destination.dgid, address + IBT_AT(rdma_ah_attr, grh_dgid));
}

static void ibt_ask_for_attributes(struct ibt_verb *verb, unsigned long attr, s64 mask)
{
	if (mask == IBT_UNKNOWN)
		return;
	ibt_ask_for_state(verb, mask, ibt_u32(attr + IBT_AT(ib_qp_attr, qp_state)),
			  ibt_u8(attr + IBT_AT(ib_qp_attr, port_num)));
	ibt_recall_transition(verb);
	if (mask & IBT_QP_ATTR_AV)
		ibt_ask_for_address(verb, attr + IBT_AT(ib_qp_attr, ah_attr));
	if (mask & IBT_QP_ATTR_DEST_QPN)
		verb->destination.remote_qpn = ibt_u32(attr + IBT_AT(ib_qp_attr, dest_qp_num));
	if (mask & IBT_QP_ATTR_PATH_MTU)
		verb->destination.path_mtu =
			ibt_mtu_bytes(ibt_u32(attr + IBT_AT(ib_qp_attr, path_mtu)));
}

static __maybe_unused void ibt_qp_modified(unsigned long qp, unsigned long attr, s64 mask)
{
	ibt_ask_for_attributes(ibt_qp_changed(qp, IBT_QP_ACTION_MODIFIED), attr, mask);
}

static __maybe_unused void ibt_modify_failed(unsigned long qp, unsigned long attr, s64 mask,
					     long error)
{
	struct ibt_verb *verb =
		ibt_new_verb(IBT_VERB_MODIFY_QP, error, ibt_pointer(qp + IBT_AT(ib_qp, device)));

	ibt_tell_callers(IBT_NOTE_VERB_REPORTED);
	ibt_set_qp(verb, qp);
	ibt_ask_for_attributes(verb, attr, mask);
	if (error != -EINVAL || mask == IBT_UNKNOWN)
		return;
	if (mask & IBT_QP_ATTR_MAX_DEST_RD_ATOMIC)
		ibt_check_limit(verb, IBT_VERB_LIMIT_MAX_QP_RD_ATOM,
				ibt_u8(attr + IBT_AT(ib_qp_attr, max_dest_rd_atomic)),
				IBT_ADAPTER_LIMIT(verb, max_qp_rd_atom));
	if (mask & IBT_QP_ATTR_MAX_QP_RD_ATOMIC)
		ibt_check_limit(verb, IBT_VERB_LIMIT_MAX_QP_INIT_RD_ATOM,
				ibt_u8(attr + IBT_AT(ib_qp_attr, max_rd_atomic)),
				IBT_ADAPTER_LIMIT(verb, max_qp_init_rd_atom));
}
