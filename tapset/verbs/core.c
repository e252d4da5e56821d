// SPDX-License-Identifier: GPL-2.0-or-later
/* Objects that ib_core has failed to make, for a kernel driver or for a program. */

static __maybe_unused struct ibt_verb *ibt_driver_failed(int name, long error, unsigned long device,
							 unsigned long caller)
{
	struct ibt_verb *verb = ibt_new_verb(name, error, device);

	verb->driver = caller;
	return verb;
}

static __maybe_unused struct ibt_verb *ibt_failed_in_pd(int name, long error, unsigned long pd,
							s64 turn)
{
	unsigned long device = ibt_pointer(pd + IBT_AT(ib_pd, device));
	unsigned long resource = pd + IBT_AT(ib_pd, res);
	struct ibt_verb *verb;

	ibt_tell_callers(IBT_NOTE_VERB_REPORTED);
	if (ibt_u8(resource + IBT_AT(rdma_restrack_entry, user)) == true)
		return ibt_program_failed(name, error, device, turn);
	verb = ibt_new_verb(name, error, device);
	verb->resource = resource;
	return verb;
}

static void ibt_ask_for_qp(struct ibt_verb *verb, unsigned long attr)
{
	s64 send_sge = ibt_u32(attr + IBT_AT(ib_qp_init_attr, cap_max_send_sge));
	s64 recv_sge = ibt_u32(attr + IBT_AT(ib_qp_init_attr, cap_max_recv_sge));
	s64 sends = ibt_u32(attr + IBT_AT(ib_qp_init_attr, cap_max_send_wr));
	s64 receives = ibt_u32(attr + IBT_AT(ib_qp_init_attr, cap_max_recv_wr));

	verb->qp_type = ibt_u32(attr + IBT_AT(ib_qp_init_attr, qp_type));
	verb->size.max_send_wr = sends;
	verb->size.max_recv_wr = receives;
	verb->size.max_sge = max(send_sge, recv_sge);
	verb->size.max_inline_data = ibt_u32(attr + IBT_AT(ib_qp_init_attr, cap_max_inline_data));
	ibt_check_limit(verb, IBT_VERB_LIMIT_MAX_QP_WR, max(sends, receives),
			IBT_ADAPTER_LIMIT(verb, max_qp_wr));
	ibt_check_limit(verb, IBT_VERB_LIMIT_MAX_SGE, send_sge,
			IBT_ADAPTER_LIMIT(verb, max_send_sge));
	ibt_check_limit(verb, IBT_VERB_LIMIT_MAX_SGE, recv_sge,
			IBT_ADAPTER_LIMIT(verb, max_recv_sge));
}

/* A program's comes with its @device, since it may have no protection domain. */
static __maybe_unused bool ibt_create_qp_failed(long error, unsigned long pd, unsigned long device,
						unsigned long attr, s64 turn)
{
	if (device) {
		ibt_ask_for_qp(ibt_program_failed(IBT_VERB_CREATE_QP, error, device, turn), attr);
		ibt_tell_callers(IBT_NOTE_VERB_REPORTED);
		return true;
	}
	/* A driver's gets regions, and their failure has been reported. */
	if (ibt_was_told(IBT_NOTE_REGION_REPORTED, turn))
		return false;
	ibt_ask_for_qp(ibt_failed_in_pd(IBT_VERB_CREATE_QP, error, pd, turn), attr);
	return true;
}

static __maybe_unused void ibt_ask_for_srq(struct ibt_verb *verb, unsigned long attr)
{
	verb->size.max_recv_wr = ibt_u32(attr + IBT_AT(ib_srq_init_attr, attr_max_wr));
	verb->size.max_sge = ibt_u32(attr + IBT_AT(ib_srq_init_attr, attr_max_sge));
	ibt_check_limit(verb, IBT_VERB_LIMIT_MAX_SRQ_WR, verb->size.max_recv_wr,
			IBT_ADAPTER_LIMIT(verb, max_srq_wr));
	ibt_check_limit(verb, IBT_VERB_LIMIT_MAX_SRQ_SGE, verb->size.max_sge,
			IBT_ADAPTER_LIMIT(verb, max_srq_sge));
}
