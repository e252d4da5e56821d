// SPDX-License-Identifier: GPL-2.0-or-later
/* The port as the kernel sees it, and the MADs that the adapter answers by itself. */
#include <rdma/ib_smi.h>
#include "softib.h"

#define DEFAULT_SUBNET_PREFIX 0xfe80000000000000ULL
#define MAX_MESSAGE_BYTES (1U << 30)

void softib_port_init(struct softib_port *port, __be64 guid)
{
	port->state = IB_PORT_INIT;
	port->mtu = IB_MTU_4096;
	port->guid = guid;
	port->subnet_prefix = cpu_to_be64(DEFAULT_SUBNET_PREFIX);
	port->capabilities = IB_PORT_SYS_IMAGE_GUID_SUP | IB_PORT_CLIENT_REG_SUP;
	port->pkeys[0] = IB_DEFAULT_PKEY_FULL;
}

u8 softib_port_physical_state(const struct softib_port *port)
{
	return port->state == IB_PORT_DOWN ? IB_PORT_PHYS_STATE_POLLING :
					     IB_PORT_PHYS_STATE_LINK_UP;
}

/* The core hands the event to a worker of its own, so our lock may be held. */
void softib_port_event(struct softib_device *device, enum ib_event_type type)
{
	struct ib_event event = {
		.device = &device->ib,
		.element.port_num = SOFTIB_PORT,
		.event = type,
	};

	ib_dispatch_event(&event);
}

void softib_set_link(bool up)
{
	int i;

	for (i = 0; i < SOFTIB_DEVICES; i++) {
		struct softib_device *device = softib_devices[i];

		if (up == (device->port.state != IB_PORT_DOWN))
			continue;
		device->port.state = up ? IB_PORT_INIT : IB_PORT_DOWN;
		if (!up)
			softib_port_event(device, IB_EVENT_PORT_ERR);
	}
	softib_engine_wake();
}

static int softib_query_port(struct ib_device *ibdev, softib_port_number number,
			     struct ib_port_attr *attr)
{
	const struct softib_port *port = &to_softib_device(ibdev)->port;
	unsigned long flags;

	spin_lock_irqsave(&softib_lock, flags);
	*attr = (struct ib_port_attr){
		.subnet_prefix = be64_to_cpu(port->subnet_prefix),
		.state = port->state,
		.max_mtu = IB_MTU_4096,
		.active_mtu = port->mtu,
		.gid_tbl_len = 1,
		.port_cap_flags = port->capabilities,
		.max_msg_sz = MAX_MESSAGE_BYTES,
		.pkey_tbl_len = SOFTIB_PKEYS,
		.sm_lid = port->sm_lid,
		.lid = port->lid,
		.max_vl_num = 1,
		.sm_sl = port->sm_sl,
		.subnet_timeout = port->subnet_timeout,
		.active_width = IB_WIDTH_4X,
		.active_speed = IB_SPEED_SDR,
		.phys_state = softib_port_physical_state(port),
	};
	spin_unlock_irqrestore(&softib_lock, flags);
	return 0;
}

static int softib_modify_port(struct ib_device *ibdev, softib_port_number number, int mask,
			      struct ib_port_modify *change)
{
	struct softib_port *port = &to_softib_device(ibdev)->port;
	unsigned long flags;

	if (mask)
		return -EOPNOTSUPP;
	spin_lock_irqsave(&softib_lock, flags);
	port->capabilities |= change->set_port_cap_mask;
	port->capabilities &= ~change->clr_port_cap_mask;
	spin_unlock_irqrestore(&softib_lock, flags);
	return 0;
}

static int softib_get_port_immutable(struct ib_device *ibdev, softib_port_number number,
				     struct ib_port_immutable *immutable)
{
	immutable->pkey_tbl_len = SOFTIB_PKEYS;
	immutable->gid_tbl_len = 1;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int softib_query_gid(struct ib_device *ibdev, softib_port_number number, int index,
			    union ib_gid *gid)
{
	const struct softib_port *port = &to_softib_device(ibdev)->port;

	if (index)
		return -EINVAL;
	gid->global.subnet_prefix = READ_ONCE(port->subnet_prefix);
	gid->global.interface_id = port->guid;
	return 0;
}

static int softib_query_pkey(struct ib_device *ibdev, softib_port_number number, u16 index,
			     u16 *pkey)
{
	if (index >= SOFTIB_PKEYS)
		return -EINVAL;
	*pkey = READ_ONCE(to_softib_device(ibdev)->port.pkeys[index]);
	return 0;
}

/* Turns a request into its reply, or returns false if it is for some other agent. */
static bool answer(struct softib_device *device, struct ib_mad *mad)
{
	struct ib_mad_hdr *header = &mad->mad_hdr;
	u16 status;

	switch (header->mgmt_class) {
	case IB_MGMT_CLASS_SUBN_LID_ROUTED:
	case IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE:
		if (header->attr_id == IB_SMP_ATTR_SM_INFO)
			return false;
		status = softib_sma_answer(device, mad);
		break;
	case IB_MGMT_CLASS_PERF_MGMT:
		status = softib_pma_answer(&device->port, mad);
		break;
	case IB_MGMT_CLASS_SUBN_ADM:
		status = softib_fault_sa_status(mad);
		if (!status)
			return false;
		break;
	default:
		return false;
	}
	header->method = IB_MGMT_METHOD_GET_RESP;
	header->status = cpu_to_be16(status);
	if (header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		header->status |= IB_SMP_DIRECTION;
	return true;
}

static int softib_process_mad(struct ib_device *ibdev, int mad_flags, softib_port_number number,
			      const struct ib_wc *wc, const struct ib_grh *grh,
			      const struct ib_mad *request, struct ib_mad *reply,
			      size_t *reply_size, u16 *reply_pkey_index)
{
	u8 method = request->mad_hdr.method;
	unsigned long flags;
	bool answered;

	if (method != IB_MGMT_METHOD_GET && method != IB_MGMT_METHOD_SET)
		return IB_MAD_RESULT_SUCCESS;
	*reply = *request;
	spin_lock_irqsave(&softib_lock, flags);
	answered = answer(to_softib_device(ibdev), reply);
	spin_unlock_irqrestore(&softib_lock, flags);
	return IB_MAD_RESULT_SUCCESS | (answered ? IB_MAD_RESULT_REPLY : 0);
}

const struct ib_device_ops softib_port_ops = {
	.query_port = softib_query_port,
	.modify_port = softib_modify_port,
	.get_port_immutable = softib_get_port_immutable,
	.query_gid = softib_query_gid,
	.query_pkey = softib_query_pkey,
	.process_mad = softib_process_mad,
};
