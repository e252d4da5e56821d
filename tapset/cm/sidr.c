// SPDX-License-Identifier: GPL-2.0-or-later
/* ib_cm.sidr_reject: a SIDR_REP whose status is not SUCCESS. */

/* From the InfiniBand specification. */
enum {
	IBT_SIDR_REP_STATUS = 28,
	IBT_SIDR_REP_SERVICE_ID = 36,
	IBT_SIDR_REP_PRIVATE_DATA = 120,
};

#define IBT_SIDR_PARAM(param, member) ((param) + IBT_AT(ib_cm_sidr_rep_param, member))

static unsigned long ibt_work_mad(unsigned long work)
{
	return ibt_received_mad(ibt_pointer(work + IBT_AT(cm_work, mad_recv_wc)));
}

static __maybe_unused void ibt_note_sidr_request(unsigned long work)
{
	ibt_note(ibt_task_key(IBT_NOTE_SIDR_REQUEST),
		 ibt_pointer(work + IBT_AT(cm_work, mad_recv_wc)));
}

/* Is this reply a refusal, and one that ib_cm will agree to send? */
static __maybe_unused bool ibt_sends_sidr_reject(unsigned long cm_id, unsigned long param)
{
	return ibt_u32(IBT_SIDR_PARAM(param, status)) > 0 &&
	       ibt_u32(IBT_CM_ID(cm_id, id_state)) == IBT_CM_STATE_SIDR_REQ_RCVD &&
	       ibt_u8(IBT_SIDR_PARAM(param, private_data_len)) <=
		       IBT_MAD_SIZE - IBT_SIDR_REP_PRIVATE_DATA;
}

static __maybe_unused bool ibt_receives_sidr_reject(unsigned long work)
{
	return ibt_u8(ibt_work_mad(work) + IBT_SIDR_REP_STATUS) > 0;
}

static void ibt_read_sidr_rejected(struct ibt_connection_fields *out, unsigned long cm_id,
				   unsigned long param, unsigned long work)
{
	unsigned long request = ibt_recall(ibt_task_key(IBT_NOTE_SIDR_REQUEST));

	if (work) {
		ibt_read_work(out, work);
		out->service_id = ibt_net64(ibt_work_mad(work) + IBT_SIDR_REP_SERVICE_ID);
		return;
	}
	ibt_read_connection(out, cm_id);
	/* The request has been freed by the time of any other refusal. */
	if (ibt_u32(IBT_SIDR_PARAM(param, status)) == IBT_CM_SIDR_STATUS_UNSUPPORTED &&
	    ibt_net32(ibt_received_mad(request) + IBT_CM_SENDER_ID) == out->remote_id)
		ibt_add_received_request(out, request);
	else if (ibt_is_ip_service(out->service_id))
		out->sport = out->service_id & 0xffff;
}

static void ibt_read_sidr_rejected_user(struct ibt_cm_user_fields *out, unsigned long cm_id,
					unsigned long work)
{
	ibt_read_user(out, work ? ibt_work_connection(work) : cm_id);
}

static void ibt_read_sidr_reject(struct ibt_sidr_reject_fields *out, unsigned long cm_id,
				 unsigned long param, unsigned long work)
{
	unsigned long data = ibt_work_mad(work) + IBT_SIDR_REP_PRIVATE_DATA;
	size_t length = sizeof(out->private_data);

	*out = ibt_unknown_sidr_reject;
	if (work) {
		out->direction = IBT_DIRECTION_RECEIVED;
		out->origin = IBT_ORIGIN_PEER;
		out->sidr_status = ibt_u8(ibt_work_mad(work) + IBT_SIDR_REP_STATUS);
	} else {
		out->direction = IBT_DIRECTION_SENT;
		out->origin = ibt_is_applications_choice(cm_id) ? IBT_ORIGIN_APPLICATION :
								  IBT_ORIGIN_KERNEL;
		out->sidr_status = ibt_u32(IBT_SIDR_PARAM(param, status));
		data = ibt_pointer(IBT_SIDR_PARAM(param, private_data));
		length = min_t(size_t, length, ibt_u8(IBT_SIDR_PARAM(param, private_data_len)));
	}
	ibt_copy_or_clear(out->private_data, data, length);
}
