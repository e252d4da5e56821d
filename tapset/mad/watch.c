// SPDX-License-Identifier: GPL-2.0-or-later
/* What datagrams.stp's points learn on the side, and which of their hits are events. */

#define IBT_WR(wr, member) ((wr) + IBT_AT(ib_mad_send_wr_private, member))
#define IBT_SEND_BUF(wr, member) (IBT_WR(wr, send_buf) + IBT_AT(ib_mad_send_buf, member))
#define IBT_PERMISSIVE_LID 0xffff

/* An adapter's LIDs are its driver's secret, but they pass through these calls. */
enum {
	IBT_CALL_CREATE_AH,
	IBT_CALL_QUERY_AH,
	IBT_CALL_QUERY_PORT,
};

enum {
	IBT_WHEN_LOCAL,
	IBT_WHEN_FIRST,
	IBT_WHEN_RETRY,
	IBT_WHEN_LAST,
	IBT_WHEN_RECEIVED,
	IBT_WHEN_DELIVERED,
	IBT_WHEN_FAILED,
};

static u64 ibt_argument_key(int call, int index)
{
	return ibt_task_key(IBT_NOTE_ARGUMENT) + (call << 1 | index) * GOLDEN_RATIO_64;
}

static u64 ibt_port_key(unsigned long device, s64 port)
{
	return ibt_note_key(IBT_NOTE_PORT_LID, device, (u8)port);
}

static u64 ibt_address_key(unsigned long ah)
{
	return ibt_note_key(IBT_NOTE_ADDRESS, ah, 0);
}

static __maybe_unused void ibt_enter_call(int call, unsigned long object, s64 port,
					  unsigned long attr)
{
	ibt_note(ibt_argument_key(call, 0), call == IBT_CALL_QUERY_PORT ?
						    ibt_port_key(object, port) :
						    ibt_address_key(object));
	ibt_note(ibt_argument_key(call, 1), attr);
}

static s64 ibt_address_note(unsigned long attr)
{
	s64 dlid = ibt_address_dlid(attr);

	return dlid > 0 ? ibt_u8(attr + IBT_AT(rdma_ah_attr, ib_src_path_bits)) << 16 | dlid : dlid;
}

static __maybe_unused void ibt_leave_call(int call, s64 result)
{
	s64 key = ibt_recall(ibt_argument_key(call, 0));
	unsigned long attr = ibt_recall(ibt_argument_key(call, 1));

	/* A new handle may lie where an old one did, so even "unknown" is noted. */
	if (call == IBT_CALL_CREATE_AH)
		ibt_note(ibt_address_key(result), ibt_address_note(attr));
	else if (!result && key != IBT_UNKNOWN)
		ibt_note(key, call == IBT_CALL_QUERY_AH ?
				      ibt_address_note(attr) :
				      ibt_u32(attr + IBT_AT(ib_port_attr, lid)));
}

static u64 ibt_sent_key(unsigned long wr)
{
	return ibt_note_key(IBT_NOTE_SENT_NS, wr,
			    ibt_u64(ibt_pointer(IBT_SEND_BUF(wr, mad)) + IBT_MAD_TID));
}

static __maybe_unused void ibt_note_post(unsigned long wr)
{
	ibt_note(ibt_sent_key(wr), ktime_get_mono_fast_ns());
}

static s64 ibt_waited_ns(unsigned long wr)
{
	s64 sent = ibt_recall(ibt_sent_key(wr));

	return sent == IBT_UNKNOWN ? IBT_UNKNOWN : ktime_get_mono_fast_ns() - sent;
}

/* A directed SMP whose route ends here never reaches a queue pair (C14-9, C14-13). */
static bool ibt_is_local_smp(unsigned long smp)
{
	s64 pointer = ibt_u8(smp + IBT_MAD_HOP_POINTER), count = ibt_u8(smp + IBT_MAD_HOP_COUNT);
	bool returning = ibt_net16(smp + IBT_MAD_STATUS) & IBT_SMP_RETURNING;
	/* Omni-Path's LIDs are twice as wide. */
	int dlid_at =
		IBT_SMP_DR_DLID + (ibt_u8(smp + IBT_MAD_CLASS_VERSION) == IBT_OPA_VERSION) * 2;
	bool steps = ibt_net16(smp + (returning ? dlid_at : IBT_SMP_DR_SLID)) == IBT_PERMISSIVE_LID;

	if (ibt_u8(smp + IBT_MAD_MGMT_CLASS) != IBT_MAD_CLASS_SUBN_DIRECTED_ROUTE)
		return false;
	if (returning)
		return pointer == 0 || (steps && pointer == 1);
	return pointer == count + 1 || (steps && pointer == count);
}

/* Unlike the buffer's count of retries, this starts anew when an RMPP transfer moves on. */
static bool ibt_is_retry(unsigned long wr)
{
	return ibt_u32(IBT_WR(wr, retries_left)) != ibt_u32(IBT_WR(wr, max_retries));
}

static __maybe_unused bool ibt_mad_is(int when, unsigned long object)
{
	if (!ibt_is_kernel(object))
		return false;
	switch (when) {
	case IBT_WHEN_LOCAL:
		return ibt_is_local_smp(ibt_pointer(IBT_SEND_BUF(object, mad)));
	case IBT_WHEN_FIRST:
		return !ibt_is_retry(object);
	case IBT_WHEN_RETRY:
		return ibt_is_retry(object);
	case IBT_WHEN_LAST:
		return ibt_u32(IBT_WR(object, retries_left)) == 0;
	case IBT_WHEN_RECEIVED:
		return ibt_u32(object + IBT_AT(ib_wc, status)) == IBT_WC_STATUS_SUCCESS;
	case IBT_WHEN_DELIVERED:
		/* What came through a queue pair has room for a GRH. */
		return ibt_u64(object + IBT_AT(ib_mad_recv_wc, recv_buf_grh)) == 0;
	case IBT_WHEN_FAILED:
		return ibt_u32(object + IBT_AT(ib_mad_send_wc, status)) != IBT_WC_STATUS_SUCCESS;
	}
	return false;
}
