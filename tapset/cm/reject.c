// SPDX-License-Identifier: GPL-2.0-or-later
/* ib_cm.reject. A REJ is reported as it is posted; earlier points note whose it is. */

/* From the InfiniBand specification. */
enum {
	IBT_ATTR_REJ = 0x12,
	IBT_REJ_MESSAGE = 32,
	IBT_REJ_REASON = 34,
	IBT_REJ_PRIVATE_DATA = 108,
};

/* This task is about to reject on a connection, or else in answer to a message. */
static __maybe_unused void ibt_note_reject(unsigned long cm_id, unsigned long port,
					   unsigned long recv_wc)
{
	ibt_note(ibt_task_key(IBT_NOTE_REJ_CONNECTION), cm_id);
	ibt_note(ibt_task_key(IBT_NOTE_REJ_STATE), ibt_u32(IBT_CM_ID(cm_id, id_state)));
	ibt_note(ibt_task_key(IBT_NOTE_REJ_PORT), port);
	ibt_note(ibt_task_key(IBT_NOTE_REJ_MESSAGE), recv_wc);
}

static u64 ibt_destroy_key(unsigned long cm_id)
{
	return ibt_note_key(IBT_NOTE_DESTROY_ERROR, cm_id, ibt_u32(IBT_CM_ID(cm_id, id_local_id)));
}

static __maybe_unused void ibt_note_destroy(unsigned long cm_id, s32 error)
{
	/* Unsigned, since -EPERM is not "unknown". */
	if (error)
		ibt_note(ibt_destroy_key(cm_id), (u32)error);
}

/* The MAD in @buffer if it is the REJ that was noted, or 0. A program can post its own. */
static __maybe_unused unsigned long ibt_posted_reject(unsigned long buffer)
{
	unsigned long mad = ibt_pointer(buffer + IBT_AT(ib_mad_send_buf, mad)), cm_id, answered;

	if (ibt_u8(mad + IBT_MAD_MGMT_CLASS) != IBT_MAD_CLASS_CM ||
	    ibt_net16(mad + IBT_CM_ATTRIBUTE) != IBT_ATTR_REJ)
		return 0;
	cm_id = ibt_recall(ibt_task_key(IBT_NOTE_REJ_CONNECTION));
	answered = ibt_received_mad(ibt_recall(ibt_task_key(IBT_NOTE_REJ_MESSAGE)));
	return ibt_u32(mad + IBT_CM_RECEIVER_ID) == ibt_u32(cm_id ? IBT_CM_ID(cm_id, id_remote_id) :
								    answered + IBT_CM_SENDER_ID) ?
		       mad :
		       0;
}

static void ibt_read_rejecting(struct ibt_connection_fields *out, unsigned long mad)
{
	unsigned long cm_id = ibt_recall(ibt_task_key(IBT_NOTE_REJ_CONNECTION));

	if (!cm_id) {
		ibt_read_message(out, ibt_recall(ibt_task_key(IBT_NOTE_REJ_PORT)),
				 ibt_recall(ibt_task_key(IBT_NOTE_REJ_MESSAGE)));
		return;
	}
	ibt_read_connection(out, cm_id);
	out->cm_state = ibt_recall(ibt_task_key(IBT_NOTE_REJ_STATE));
	/* A request that rdma_cm refuses never gets its addresses. */
	if (ibt_u8(mad + IBT_REJ_MESSAGE) >> 6 == IBT_MAD_REJECTED_REQ &&
	    ibt_is_ip_service(out->service_id))
		out->sport = out->service_id & 0xffff;
}

static void ibt_read_rejected(struct ibt_connection_fields *out, unsigned long mad,
			      unsigned long work)
{
	if (work)
		ibt_read_work(out, work);
	else
		ibt_read_rejecting(out, mad);
}

static noinline void ibt_read_requested_user(struct ibt_cm_user_fields *out, unsigned long recv_wc)
{
	struct ibt_identity identity;

	ibt_identify_passive(&identity, recv_wc);
	ibt_set_user(out, &identity);
}

static void ibt_read_rejected_user(struct ibt_cm_user_fields *out, unsigned long work)
{
	unsigned long cm_id = work ? ibt_work_connection(work) :
				     ibt_recall(ibt_task_key(IBT_NOTE_REJ_CONNECTION));
	unsigned long recv_wc = work ? 0 : ibt_recall(ibt_task_key(IBT_NOTE_REJ_MESSAGE));
	unsigned long answered = ibt_received_mad(recv_wc);

	if (!recv_wc)
		ibt_read_user(out, cm_id);
	else if (ibt_net16(answered + IBT_CM_ATTRIBUTE) == IBT_ATTR_REQ)
		ibt_read_requested_user(out, recv_wc);
	else
		ibt_read_user(out, ibt_find_connection(ibt_recall(ibt_task_key(IBT_NOTE_REJ_PORT)),
						       ibt_net32(answered + IBT_CM_RECEIVER_ID)));
}

/* Is this a program's own call, on a connection that a program owns? */
static bool ibt_is_applications_choice(unsigned long cm_id)
{
	return !(current->flags & PF_KTHREAD) && !ibt_in_interrupt() &&
	       ibt_u8(ibt_rdma_id(cm_id) + IBT_AT(rdma_id_private, res_user)) == true;
}

static void ibt_read_reject(struct ibt_reject_fields *out, unsigned long mad, unsigned long work)
{
	unsigned long cm_id = work ? 0 : ibt_recall(ibt_task_key(IBT_NOTE_REJ_CONNECTION));
	s64 error = cm_id ? ibt_recall(ibt_destroy_key(cm_id)) : IBT_UNKNOWN;

	if (work) {
		mad = ibt_received_mad(ibt_pointer(work + IBT_AT(cm_work, mad_recv_wc)));
		out->direction = IBT_DIRECTION_RECEIVED;
		out->origin = IBT_ORIGIN_PEER;
	} else {
		out->direction = IBT_DIRECTION_SENT;
		out->origin = ibt_is_applications_choice(cm_id) ? IBT_ORIGIN_APPLICATION :
								  IBT_ORIGIN_KERNEL;
	}
	out->rej_reason = ibt_net16(mad + IBT_REJ_REASON);
	out->error = error == IBT_UNKNOWN ? 0 : (s32)error;
	ibt_copy_or_clear(out->private_data, mad + IBT_REJ_PRIVATE_DATA, sizeof(out->private_data));
}
