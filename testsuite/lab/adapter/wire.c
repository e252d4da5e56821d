// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The cable: finds a send's receivers and copies it to them. Unlike on a real
 * fabric, even a datagram waits for a receive buffer, so that counts are exact.
 */
#include "softib.h"

#define PKEY_FULL_MEMBER 0x8000
#define GRH_NEXT_HEADER_BTH 0x1b
#define GRH_VERSION 6
#define TRANSPORT_HEADER_BYTES 24 /* BTH, DETH and ICRC */

struct membership {
	struct list_head link;
	struct softib_qp *qp;
	union ib_gid gid;
	u16 lid;
	unsigned int attachments;
};

/* Guarded by softib_engine_mutex. */
static LIST_HEAD(memberships);

static struct softib_device *device_of(const struct softib_qp *qp)
{
	return to_softib_device(qp->ib.device);
}

static struct list_head *receives_of(struct softib_qp *qp)
{
	return qp->ib.srq ? &to_softib_srq(qp->ib.srq)->receives : &qp->receives;
}

static void *buffer_of(const struct ib_sge *sge)
{
	return (void *)(uintptr_t)sge->addr;
}

static void scatter(const struct softib_work *receive, u32 offset, const u8 *bytes, u32 length)
{
	const struct ib_sge *sge;

	for (sge = receive->sge; length; sge++) {
		u32 part;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		part = min(length, sge->length - offset);
		memcpy((u8 *)buffer_of(sge) + offset, bytes, part);
		bytes += part;
		length -= part;
		offset = 0;
	}
}

static void gather(const struct softib_work *send, u8 *bytes)
{
	int i;

	for (i = 0; i < send->num_sge; i++) {
		memcpy(bytes, buffer_of(&send->sge[i]), send->sge[i].length);
		bytes += send->sge[i].length;
	}
}

static bool pkeys_match(u16 one, u16 other)
{
	return one & ~PKEY_FULL_MEMBER && !((one ^ other) & ~PKEY_FULL_MEMBER) &&
	       (one | other) & PKEY_FULL_MEMBER;
}

/* The index of the P_Key under which TO takes the send, or -1. */
static int receiving_pkey_index(const struct softib_qp *from, const struct softib_work *send,
				const struct softib_qp *to)
{
	const u16 *pkeys = device_of(to)->port.pkeys;
	u16 pkey = device_of(from)->port.pkeys[send->to.pkey_index % SOFTIB_PKEYS];
	int i;

	if (to->ib.qp_type == IB_QPT_SMI)
		return 0;
	if (to->ib.qp_type != IB_QPT_GSI)
		return pkeys_match(pkey, pkeys[to->pkey_index]) ? to->pkey_index : -1;
	for (i = 0; i < SOFTIB_PKEYS; i++)
		if (pkeys_match(pkey, pkeys[i]))
			return i;
	return -1;
}

static bool link_carries(const struct softib_qp *from, const struct softib_qp *to)
{
	enum ib_port_state sender = device_of(from)->port.state;

	if (from->ib.qp_type == IB_QPT_SMI)
		return sender != IB_PORT_DOWN || device_of(from) == device_of(to);
	return sender == IB_PORT_ACTIVE && device_of(to)->port.state >= IB_PORT_ARMED;
}

static bool accepts(const struct softib_qp *from, const struct softib_work *send,
		    const struct softib_qp *to)
{
	if (!to || (to->state != IB_QPS_RTR && to->state != IB_QPS_RTS))
		return false;
	if (!link_carries(from, to) || receiving_pkey_index(from, send, to) < 0)
		return false;
	switch (from->ib.qp_type) {
	case IB_QPT_SMI:
		return to->ib.qp_type == IB_QPT_SMI;
	case IB_QPT_RC:
		return to->ib.qp_type == IB_QPT_RC && to->remote.qpn == from->ib.qp_num;
	default:
		return (to->ib.qp_type == IB_QPT_UD || to->ib.qp_type == IB_QPT_GSI) &&
		       to->qkey == send->to.qkey;
	}
}

static void write_grh(const struct softib_port *source, const struct softib_work *send,
		      struct softib_work *receive)
{
	struct ib_grh grh = {
		.version_tclass_flow = cpu_to_be32(GRH_VERSION << 28),
		.paylen = cpu_to_be16(ALIGN(send->length, 4) + TRANSPORT_HEADER_BYTES),
		.next_hdr = GRH_NEXT_HEADER_BTH,
		.sgid.global = { source->subnet_prefix, source->guid },
		.dgid = send->to.dgid,
	};

	scatter(receive, 0, (const u8 *)&grh, sizeof(grh));
	receive->wc.wc_flags |= IB_WC_GRH;
}

/* Fills TO's first buffer, from MAD if there is one. Returns whether that succeeded. */
static bool deliver(const struct softib_qp *from, const struct softib_work *send,
		    struct softib_qp *to, const struct ib_mad *mad)
{
	struct softib_work *receive = list_first_entry(receives_of(to), struct softib_work, link);
	const struct softib_port *source = &device_of(from)->port;
	u32 offset = to->ib.qp_type == IB_QPT_RC ? 0 : sizeof(struct ib_grh);
	bool fits = offset + send->length <= receive->length;
	int i;

	receive->wc.qp = &to->ib;
	receive->wc.status = fits ? softib_fault_receive_status(to) : IB_WC_LOC_LEN_ERR;
	receive->wc.byte_len = offset + send->length;
	receive->wc.src_qp = from->ib.qp_num;
	receive->wc.slid = send->to.dlid == SOFTIB_PERMISSIVE_LID ? send->to.dlid : source->lid;
	receive->wc.sl = send->to.sl;
	receive->wc.pkey_index = receiving_pkey_index(from, send, to);
	if (fits && offset && send->to.global)
		write_grh(source, send, receive);
	if (fits && mad) {
		scatter(receive, offset, (const u8 *)mad, send->length);
	} else if (fits) {
		for (i = 0; i < send->num_sge; offset += send->sge[i++].length)
			scatter(receive, offset, buffer_of(&send->sge[i]), send->sge[i].length);
	}
	softib_complete(to->ib.recv_cq, receive);
	return receive->wc.status == IB_WC_SUCCESS;
}

static struct softib_qp *unicast_receiver(const struct softib_qp *from,
					  const struct softib_work *send)
{
	struct softib_device *device = device_of(from);
	struct softib_qp *to;

	/* The MAD layer keeps local directed routes to itself, so a permissive LID means the peer. */
	if (send->to.dlid == device->peer->port.lid || send->to.dlid == SOFTIB_PERMISSIVE_LID)
		device = device->peer;
	else if (send->to.dlid != device->port.lid)
		return NULL;
	to = xa_load(&device->qps, send->to.qpn);
	return accepts(from, send, to) ? to : NULL;
}

static void transmit_reliable(const struct softib_qp *from, struct softib_work *send,
			      struct softib_qp *to)
{
	send->wc.status = to ? softib_fault_rc_status() : IB_WC_RETRY_EXC_ERR;
	if (send->wc.status == IB_WC_SUCCESS && !deliver(from, send, to, NULL)) {
		send->wc.status = IB_WC_REM_INV_REQ_ERR;
		softib_qp_fail(to);
	}
}

/* Through a copy, so that a fault does not damage what the sender will send again. */
static void transmit_mad(const struct softib_qp *from, const struct softib_work *send,
			 struct softib_qp *to)
{
	struct ib_mad mad = {};

	if (send->length > sizeof(mad))
		return;
	gather(send, (u8 *)&mad);
	if (softib_fault_mad_survives(&mad))
		deliver(from, send, to, &mad);
}

static bool hears(const struct softib_qp *from, const struct softib_work *send,
		  const struct membership *member)
{
	return member->qp != from && member->lid == send->to.dlid &&
	       !memcmp(&member->gid, &send->to.dgid, sizeof(member->gid)) &&
	       accepts(from, send, member->qp);
}

static bool transmit_multicast(const struct softib_qp *from, const struct softib_work *send)
{
	struct membership *member;

	list_for_each_entry(member, &memberships, link)
		if (hears(from, send, member) && list_empty(receives_of(member->qp)))
			return false;
	/* Members that share an SRQ may still run it dry among themselves. */
	list_for_each_entry(member, &memberships, link)
		if (hears(from, send, member) && !list_empty(receives_of(member->qp)))
			deliver(from, send, member->qp, NULL);
	return true;
}

/* Sets the send's status, or returns false if it must wait for a receive buffer. */
bool softib_transmit(struct softib_qp *qp, struct softib_work *send)
{
	struct softib_qp *to;

	if (qp->ib.qp_type == IB_QPT_UD && send->to.qpn == IB_MULTICAST_QPN)
		return transmit_multicast(qp, send);
	to = unicast_receiver(qp, send);
	if (to && list_empty(receives_of(to)))
		return false;
	if (qp->ib.qp_type == IB_QPT_RC)
		transmit_reliable(qp, send, to);
	else if (to && to->ib.qp_type == IB_QPT_UD)
		deliver(qp, send, to, NULL);
	else if (to)
		transmit_mad(qp, send, to);
	return true;
}

static struct membership *find_membership(const struct ib_qp *ibqp, const union ib_gid *gid)
{
	struct membership *member;

	list_for_each_entry(member, &memberships, link)
		if (&member->qp->ib == ibqp && !memcmp(&member->gid, gid, sizeof(*gid)))
			return member;
	return NULL;
}

static int softib_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	int error = softib_fault_attach_error();
	struct membership *member;

	if (error)
		return error;
	mutex_lock(&softib_engine_mutex);
	member = find_membership(ibqp, gid);
	if (!member) {
		member = kzalloc(sizeof(*member), GFP_KERNEL);
		if (member)
			list_add_tail(&member->link, &memberships);
	}
	if (member) {
		member->qp = to_softib_qp(ibqp);
		member->gid = *gid;
		member->lid = lid;
		member->attachments++;
	} else {
		error = -ENOMEM;
	}
	mutex_unlock(&softib_engine_mutex);
	return error;
}

static int softib_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct membership *member;
	int error = 0;

	mutex_lock(&softib_engine_mutex);
	member = find_membership(ibqp, gid);
	if (!member) {
		error = -EINVAL;
	} else if (!--member->attachments) {
		list_del(&member->link);
		kfree(member);
	}
	mutex_unlock(&softib_engine_mutex);
	return error;
}

const struct ib_device_ops softib_multicast_ops = {
	.attach_mcast = softib_attach_mcast,
	.detach_mcast = softib_detach_mcast,
};
