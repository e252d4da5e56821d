// SPDX-License-Identifier: GPL-2.0-or-later
/* Readers for management datagrams and SA queries. */

#define IBT_MAD_GRH_SIZE 40
#define IBT_MAX_SEGMENT_STEPS 64

/* Whether the script has asked for keys. A probe set's listeners each ask for themselves. */
static bool ibt_script_has_keys;

static unsigned long ibt_received_mad(unsigned long recv_wc)
{
	return ibt_pointer(recv_wc + IBT_AT(ib_mad_recv_wc, recv_buf_mad));
}

static unsigned long ibt_agent_device(unsigned long agent)
{
	return ibt_pointer(agent + IBT_AT(ib_mad_agent, device));
}

static s64 ibt_agent_port(unsigned long agent)
{
	return ibt_u8(agent + IBT_AT(ib_mad_agent, port_num));
}

static void ibt_read_sending_port(struct ibt_port_fields *out, unsigned long wr)
{
	unsigned long agent = ibt_pointer(IBT_SEND_BUF(wr, mad_agent));

	ibt_set_port(out, ibt_agent_device(agent), ibt_agent_port(agent));
}

/* The struct ib_mad_private that a receive completion is about. */
static unsigned long ibt_wc_buffer(unsigned long wc)
{
	return ibt_pointer(wc + IBT_AT(ib_wc, wr_id)) - IBT_AT(ib_mad_private, header_mad_list_cqe);
}

static unsigned long ibt_receiving_device(unsigned long wc, unsigned long agent, s64 *port)
{
	unsigned long at = ibt_wc_buffer(wc) + IBT_AT(ib_mad_private, header_mad_list_mad_queue);

	if (agent) {
		*port = ibt_agent_port(agent);
		return ibt_agent_device(agent);
	}
	at = ibt_pointer(ibt_pointer(at) + IBT_AT(ib_mad_queue, qp_info));
	at = ibt_pointer(at + IBT_AT(ib_mad_qp_info, port_priv));
	*port = ibt_u8(at + IBT_AT(ib_mad_port_private, port_num));
	return ibt_pointer(at + IBT_AT(ib_mad_port_private, device));
}

static void ibt_read_receiving_port(struct ibt_port_fields *out, unsigned long wc,
				    unsigned long agent)
{
	s64 port;
	unsigned long device = ibt_receiving_device(wc, agent, &port);

	ibt_set_port(out, device, port);
}

static s32 ibt_wire_status(s64 class, s64 status)
{
	return class == IBT_MAD_CLASS_SUBN_DIRECTED_ROUTE && status > 0 ?
		       status & ~IBT_SMP_RETURNING :
		       status;
}

/* @put is ibt_put_mad_attribute or ibt_put_mad_status. */
static void ibt_set_mad_name(char *name, size_t size, void (*put)(struct ibt_text *, s64, s64),
			     s64 class, s64 value)
{
	struct ibt_text text = ibt_text_in(name, size);

	if (value != IBT_UNKNOWN)
		put(&text, class, value);
	ibt_text_finish(&text);
}

static void ibt_fill_mad(struct ibt_mad_fields *out, const u8 *bytes, bool has_keys)
{
	size_t kept = ibt_mad_kept(out->mad_length);

	memcpy(out->mad, bytes, kept);
	memset(out->mad + kept, 0, IBT_MAD_SIZE - kept);
	out->has_keys = has_keys;
	if (!has_keys)
		ibt_mad_blank_keys(out->mad, out->mad_length);
}

/* Gives a listener's @copy of this CPU's MAD its keys back. */
static void ibt_reveal_keys(u8 *copy)
{
	BUILD_BUG_ON(IBT_MAD_SIZE > IBT_RAW_SIZE);
	ibt_fill_mad((void *)(copy - offsetof(struct ibt_mad_fields, mad)), ibt_this_cpu()->raw,
		     true);
}

/* An answer has its REQ's transaction ID, and as its second word the REQ's first. */
static u64 ibt_protocol_key(const struct ibt_mad *mad)
{
	const u8 *ids = mad->bytes + IBT_MAD_HEADER_SIZE;

	return ibt_note_key(IBT_NOTE_PROTOCOL, ibt_be64(mad->bytes + IBT_MAD_TID),
			    ibt_be32(ibt_mad_attr_is(mad, "REQ") ? ids : ids + 4));
}

static void ibt_recall_protocol(struct ibt_mad *mad)
{
	if (mad->length == IBT_MAD_SIZE &&
	    (ibt_mad_attr_is(mad, "REP") || ibt_mad_attr_is(mad, "REJ")))
		ibt_mad_answers(mad, ibt_recall(ibt_protocol_key(mad)));
}

/* Fills @out in from this CPU's copy of the MAD. */
static void ibt_set_mad(struct ibt_mad_fields *out, s64 length)
{
	const u8 *bytes = ibt_this_cpu()->raw;
	struct ibt_mad mad;

	ibt_mad_open(&mad, bytes, length, false);
	if (mad.protocol != IBT_UNKNOWN && ibt_mad_attr_is(&mad, "REQ"))
		ibt_note(ibt_protocol_key(&mad), mad.protocol);
	ibt_recall_protocol(&mad);
	*out = ibt_unknown_mad;
	out->mad_protocol = mad.protocol;
	out->mad_mark = mad.mark;
	out->mad_length = length;
	ibt_fill_mad(out, bytes, READ_ONCE(ibt_script_has_keys));
	if (length < IBT_MAD_HEADER_SIZE)
		return;
	out->mgmt_class = bytes[IBT_MAD_MGMT_CLASS];
	out->method = bytes[IBT_MAD_METHOD];
	out->attr = ibt_be16(bytes + IBT_MAD_ATTRIBUTE);
	out->attr_mod = ibt_be32(bytes + IBT_MAD_MODIFIER);
	out->tid = ibt_be64(bytes + IBT_MAD_TID);
	out->mad_status = ibt_wire_status(out->mgmt_class, ibt_be16(bytes + IBT_MAD_STATUS));
	ibt_set_mad_name(out->attr_str, sizeof(out->attr_str), ibt_put_mad_attribute,
			 out->mgmt_class, out->attr);
	ibt_set_mad_name(out->mad_status_str, sizeof(out->mad_status_str), ibt_put_mad_status,
			 out->mgmt_class, out->mad_status);
}

/* The MAD layer moves on to the segment that it sends only after our probe. */
static unsigned long ibt_segment_data(unsigned long wr)
{
	unsigned long segment = ibt_pointer(IBT_WR(wr, cur_seg));
	s64 wanted = ibt_u32(IBT_WR(wr, seg_num));
	int i;

	for (i = 0; i < IBT_MAX_SEGMENT_STEPS; i++) {
		s64 number = ibt_u32(segment + IBT_AT(ib_rmpp_segment, num));

		if (number == wanted)
			return segment + IBT_AT(ib_rmpp_segment, data);
		segment += IBT_AT(ib_rmpp_segment, list);
		segment = ibt_pointer(segment + (number < wanted ?
							 offsetof(struct list_head, next) :
							 offsetof(struct list_head, prev))) -
			  IBT_AT(ib_rmpp_segment, list);
	}
	return 0;
}

/* Gathers header and payload as the adapter will. Returns the length, or as much as was read. */
static s64 ibt_copy_sent_mad(u8 *to, unsigned long wr)
{
	unsigned long mad = ibt_pointer(IBT_SEND_BUF(wr, mad));
	unsigned long lengths = IBT_WR(wr, sg_list) + IBT_AT(ib_sge, length);
	s64 header = ibt_u32(lengths), length = header + ibt_u32(lengths + IBT_SIZE(ib_sge));
	size_t first = ibt_mad_kept(header), all = ibt_mad_kept(length);

	if (header < 0 || length < header || !ibt_copy(to, mad, first))
		return IBT_UNKNOWN;
	if (!ibt_copy(to + first,
		      ibt_u32(IBT_SEND_BUF(wr, seg_count)) ? ibt_segment_data(wr) : mad + first,
		      all - first))
		return first;
	return length;
}

static s32 ibt_own_lid(unsigned long device, s64 port, s32 other_lid, s64 path_bits)
{
	s64 base = ibt_recall(ibt_port_key(device, port));

	/* Both ends of a directed route are permissive, and RoCE has no LIDs. */
	if (other_lid == IBT_PERMISSIVE_LID)
		return other_lid;
	if (base == IBT_UNKNOWN)
		return other_lid ? IBT_UNKNOWN : 0;
	return base && path_bits > 0 ? base | (path_bits & 0x7f) : base;
}

static s64 ibt_sent_address(unsigned long wr)
{
	return ibt_recall(ibt_address_key(ibt_pointer(IBT_SEND_BUF(wr, ah))));
}

static s32 ibt_lid_in(s64 address)
{
	return address < 0 ? IBT_UNKNOWN : address & 0xffff;
}

static void ibt_read_sent_mad(struct ibt_mad_fields *out, unsigned long wr)
{
	unsigned long agent = ibt_pointer(IBT_SEND_BUF(wr, mad_agent));
	s64 address = ibt_sent_address(wr);

	ibt_set_mad(out, ibt_copy_sent_mad(ibt_this_cpu()->raw, wr));
	out->dlid = ibt_lid_in(address);
	out->slid = ibt_own_lid(ibt_agent_device(agent), ibt_agent_port(agent), out->dlid,
				address >> 16);
	out->remote_qpn = ibt_u32(IBT_WR(wr, send_wr_remote_qpn));
}

/* From a queue pair there is only @wc; from this very port, only @agent and @recv_wc. */
static void ibt_read_received_mad(struct ibt_mad_fields *out, unsigned long wc, unsigned long agent,
				  unsigned long recv_wc)
{
	s64 port, length = ibt_u32(wc + IBT_AT(ib_wc, byte_len));
	unsigned long device = ibt_receiving_device(wc, agent, &port);
	unsigned long mad = ibt_wc_buffer(wc) + IBT_AT(ib_mad_private, grh) + IBT_MAD_GRH_SIZE;

	if (length != IBT_UNKNOWN)
		length = max_t(s64, length - IBT_MAD_GRH_SIZE, 0);
	if (recv_wc) {
		wc = ibt_pointer(recv_wc + IBT_AT(ib_mad_recv_wc, wc));
		mad = ibt_received_mad(recv_wc);
		length = ibt_u32(recv_wc + IBT_AT(ib_mad_recv_wc, mad_len));
	}
	ibt_set_mad(out, ibt_copy(ibt_this_cpu()->raw, mad, ibt_mad_kept(length)) ? length :
										    IBT_UNKNOWN);
	out->slid = ibt_u32(wc + IBT_AT(ib_wc, slid));
	out->dlid =
		ibt_own_lid(device, port, out->slid, ibt_u8(wc + IBT_AT(ib_wc, dlid_path_bits)));
	out->remote_qpn = ibt_u32(wc + IBT_AT(ib_wc, src_qp));
}

static s32 ibt_tries(unsigned long wr)
{
	s64 retries = ibt_u32(IBT_SEND_BUF(wr, retries));

	return retries == IBT_UNKNOWN ? IBT_UNKNOWN : retries + 1;
}

static void ibt_read_attempts(struct ibt_attempts_fields *out, unsigned long wr)
{
	out->tries = ibt_tries(wr);
	out->timeout_ms = ibt_u32(IBT_SEND_BUF(wr, timeout_ms));
	out->waited_ns = ibt_waited_ns(wr);
}

/* A query's field means something only if its component mask says so. */
static bool ibt_find_component(const struct ibt_mad *mad, const char *name,
			       struct ibt_mad_item *item)
{
	return ibt_mad_find(mad, name, item) &&
	       ibt_be64(mad->bytes + IBT_SA_MASK) & item->field->components;
}

static void ibt_add_sa_request(struct ibt_sa_query_fields *out, unsigned long wr)
{
	u8 *bytes = ibt_this_cpu()->scratch;
	struct ibt_mad_item item;
	struct ibt_mad mad;

	ibt_mad_open(&mad, bytes, ibt_copy_sent_mad(bytes, wr), false);
	out->method = ibt_mad_number_of(&mad, "MAD.Method");
	out->attr = ibt_mad_number_of(&mad, "MAD.AttributeID");
	out->tid = ibt_mad_number_of(&mad, "MAD.TransactionID");
	if (ibt_find_component(&mad, "MGID", &item))
		memcpy(out->mgid, bytes + item.bit / 8, IBT_GID_SIZE);
	if (ibt_find_component(&mad, "DGID", &item))
		memcpy(out->dgid, bytes + item.bit / 8, IBT_GID_SIZE);
	if (ibt_find_component(&mad, "P_Key", &item))
		out->pkey = ibt_mad_number(&mad, &item);
	if (ibt_find_component(&mad, "JoinState", &item))
		out->join_state = ibt_mad_number(&mad, &item);
}

/* As ib_sa tells its caller. */
static s32 ibt_sa_error(unsigned long send_wc)
{
	switch (ibt_u32(send_wc + IBT_AT(ib_mad_send_wc, status))) {
	case IBT_WC_STATUS_RESP_TIMEOUT_ERR:
		return -ETIMEDOUT;
	case IBT_WC_STATUS_WR_FLUSH_ERR:
		return -EINTR;
	}
	return -EIO;
}

static void ibt_read_sa_query(struct ibt_sa_query_fields *out, unsigned long wr,
			      unsigned long recv_wc, unsigned long send_wc)
{
	*out = ibt_unknown_sa_query;
	ibt_add_sa_request(out, wr);
	out->latency_ns = ibt_waited_ns(wr);
	out->tries = ibt_tries(wr);
	if (recv_wc) {
		out->mad_status = ibt_net16(ibt_received_mad(recv_wc) + IBT_MAD_STATUS);
		out->error = out->mad_status ? -EINVAL : 0;
		out->sm_lid = ibt_u32(ibt_pointer(recv_wc + IBT_AT(ib_mad_recv_wc, wc)) +
				      IBT_AT(ib_wc, slid));
	} else {
		out->error = ibt_sa_error(send_wc);
		out->sm_lid = ibt_lid_in(ibt_sent_address(wr));
	}
	ibt_set_mad_name(out->attr_str, sizeof(out->attr_str), ibt_put_mad_attribute,
			 IBT_MAD_CLASS_SUBN_ADM, out->attr);
	ibt_set_mad_name(out->mad_status_str, sizeof(out->mad_status_str), ibt_put_mad_status,
			 IBT_MAD_CLASS_SUBN_ADM, out->mad_status);
}

/* Opens a script's "mad": an alias's variable, or any other kernel address. */
static __maybe_unused void ibt_open_script_mad(struct ibt_mad *mad, unsigned long address)
{
	struct ibt_cpu *cpu = ibt_this_cpu();
	const struct ibt_mad_fields *own = &((struct ibt_mad_sent_record *)cpu->record)->mad;
	bool has_keys = READ_ONCE(ibt_script_has_keys);
	s64 length = own->mad_length;

	BUILD_BUG_ON(offsetof(struct ibt_mad_sent_record, mad) !=
			     offsetof(struct ibt_mad_received_record, mad) ||
		     offsetof(struct ibt_mad_sent_record, mad) !=
			     offsetof(struct ibt_mad_unanswered_record, mad));
	if (address == (unsigned long)own->mad)
		memcpy(cpu->scratch, cpu->raw, IBT_MAD_SIZE);
	else
		length = ibt_copy_memory(cpu->scratch, address, IBT_MAD_SIZE);
	if (!has_keys)
		ibt_mad_blank_keys(cpu->scratch, length);
	ibt_mad_open(mad, cpu->scratch, length, has_keys);
	ibt_recall_protocol(mad);
}

static void ibt_mad_is_armed(unsigned int event)
{
	/* The notes of addresses and times go stale while the points that write them are disarmed. */
	if (!ibt_is_in_use(IBT_EVENT_ib_mad_send) && !ibt_is_in_use(IBT_EVENT_ib_mad_retry) &&
	    !ibt_is_in_use(IBT_EVENT_ib_mad_timeout))
		ibt_forget_notes();
}

static void ibt_start_mad(void)
{
	static struct ibt_hooks hooks = { .is_armed = ibt_mad_is_armed };

	ibt_add_hooks(&hooks);
	ibt_key_revealer = ibt_reveal_keys;
}
