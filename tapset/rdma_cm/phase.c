// SPDX-License-Identifier: GPL-2.0-or-later
/* The time from a call to the event that answers it. A note holds the call and when it was made. */

#define IBT_CALL_BITS 4

static __maybe_unused void ibt_note_phase(unsigned long id, u8 call)
{
	ibt_note(ibt_note_key(IBT_NOTE_RDMA_PHASE, id, 0),
		 ktime_get_mono_fast_ns() << IBT_CALL_BITS | call);
}

static bool ibt_answers(s64 event, int call)
{
	switch (event) {
	case IBT_RDMA_CM_EVENT_TYPE_ADDR_RESOLVED:
	case IBT_RDMA_CM_EVENT_TYPE_ADDR_ERROR:
		return call == IBT_RDMA_CALL_RDMA_RESOLVE_ADDR;
	case IBT_RDMA_CM_EVENT_TYPE_ROUTE_RESOLVED:
	case IBT_RDMA_CM_EVENT_TYPE_ROUTE_ERROR:
		return call == IBT_RDMA_CALL_RDMA_RESOLVE_ROUTE;
	case IBT_RDMA_CM_EVENT_TYPE_CONNECT_RESPONSE ... IBT_RDMA_CM_EVENT_TYPE_ESTABLISHED:
		return call == IBT_RDMA_CALL_RDMA_CONNECT_LOCKED ||
		       call == IBT_RDMA_CALL_RDMA_ACCEPT;
	case IBT_RDMA_CM_EVENT_TYPE_DISCONNECTED:
		return call == IBT_RDMA_CALL_RDMA_DISCONNECT;
	case IBT_RDMA_CM_EVENT_TYPE_MULTICAST_JOIN:
	case IBT_RDMA_CM_EVENT_TYPE_MULTICAST_ERROR:
		return call == IBT_RDMA_CALL_RDMA_JOIN_MULTICAST;
	}
	return false;
}

static void ibt_read_rdma_phase(struct ibt_rdma_phase_fields *out, unsigned long id,
				unsigned long event)
{
	u64 note = ibt_recall(ibt_note_key(IBT_NOTE_RDMA_PHASE, id, 0));

	out->phase_ns = IBT_UNKNOWN;
	if (ibt_answers(ibt_event_type(event), note & (BIT(IBT_CALL_BITS) - 1)))
		out->phase_ns = ktime_get_mono_fast_ns() - (note >> IBT_CALL_BITS);
}

/* While the points are disarmed, an ID may make other calls, or give its address to a new one. */
static void ibt_rdma_cm_is_armed(unsigned int event)
{
	if (event == IBT_EVENT_rdma_cm_event && !ibt_is_in_use(event))
		ibt_forget_notes();
}

static void ibt_start_rdma_cm(void)
{
	static struct ibt_hooks hooks = { .is_armed = ibt_rdma_cm_is_armed };

	ibt_add_hooks(&hooks);
}
