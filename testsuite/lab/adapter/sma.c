// SPDX-License-Identifier: GPL-2.0-or-later
/* The subnet management agent: what a subnet manager reads and sets. */
#include <rdma/ib_smi.h>
#include "softib.h"

#define LINK_WIDTHS_1X_AND_4X 3
#define LINK_SPEED_SDR 1
#define ONE_DATA_VL 1
#define CLIENT_REREGISTER 0x80
#define SUBNET_TIMEOUT_MASK 0x1f
#define RESPONSE_TIME_EXPONENT 16 /* 4.096 us << 16 is 0.27 s */

static void get_node_info(const struct softib_device *device, struct ib_node_info *info)
{
	*info = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = RDMA_NODE_IB_CA,
		.num_ports = 1,
		.sys_guid = device->ib.node_guid,
		.node_guid = device->ib.node_guid,
		.port_guid = device->port.guid,
		.partition_cap = cpu_to_be16(SOFTIB_PKEYS),
		.device_id = cpu_to_be16(SOFTIB_DEVICE_ID),
		.local_port_num = SOFTIB_PORT,
		.vendor_id = { SOFTIB_VENDOR_ID >> 16 },
	};
}

static void get_port_info(const struct softib_port *port, struct ib_port_info *info)
{
	*info = (struct ib_port_info){
		.gid_prefix = port->subnet_prefix,
		.lid = cpu_to_be16(port->lid),
		.sm_lid = cpu_to_be16(port->sm_lid),
		.cap_mask = cpu_to_be32(port->capabilities),
		.local_port_num = SOFTIB_PORT,
		.link_width_enabled = LINK_WIDTHS_1X_AND_4X,
		.link_width_supported = LINK_WIDTHS_1X_AND_4X,
		.link_width_active = IB_WIDTH_4X,
		.linkspeed_portstate = LINK_SPEED_SDR << 4 | port->state,
		.portphysstate_linkdown =
			softib_port_physical_state(port) << 4 | IB_PORT_PHYS_STATE_POLLING,
		.linkspeedactive_enabled = LINK_SPEED_SDR << 4 | LINK_SPEED_SDR,
		.neighbormtu_mastersmsl = port->mtu << 4 | port->sm_sl,
		.vlcap_inittype = ONE_DATA_VL << 4,
		.inittypereply_mtucap = IB_MTU_4096,
		.operationalvl_pei_peo_fpi_fpo = ONE_DATA_VL << 4,
		.guid_cap = 1,
		.clientrereg_resv_subnetto = port->subnet_timeout,
		.resv_resptimevalue = RESPONSE_TIME_EXPONENT,
	};
}

static u16 set_port_state(struct softib_device *device, enum ib_port_state state)
{
	if (state == IB_PORT_NOP || state == device->port.state)
		return 0;
	if (state == IB_PORT_DOWN) {
		/* The cable is still in, so the link trains again at once. */
		softib_set_link(false);
		softib_set_link(true);
		return 0;
	}
	if ((state != IB_PORT_ARMED && state != IB_PORT_ACTIVE) || state != device->port.state + 1)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	device->port.state = state;
	if (state == IB_PORT_ACTIVE)
		softib_port_event(device, IB_EVENT_PORT_ACTIVE);
	return 0;
}

static u16 set_port_info(struct softib_device *device, const struct ib_port_info *info)
{
	struct softib_port *port = &device->port;
	u16 lid = be16_to_cpu(info->lid), sm_lid = be16_to_cpu(info->sm_lid);
	u8 mtu = info->neighbormtu_mastersmsl >> 4, sm_sl = info->neighbormtu_mastersmsl & 0xf;

	if (lid >= be16_to_cpu(IB_MULTICAST_LID_BASE) || mtu < IB_MTU_256 || mtu > IB_MTU_4096)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	port->mtu = mtu;
	port->subnet_timeout = info->clientrereg_resv_subnetto & SUBNET_TIMEOUT_MASK;
	if (port->subnet_prefix != info->gid_prefix) {
		port->subnet_prefix = info->gid_prefix;
		softib_port_event(device, IB_EVENT_GID_CHANGE);
	}
	if (port->lid != lid) {
		port->lid = lid;
		softib_port_event(device, IB_EVENT_LID_CHANGE);
	}
	if (port->sm_lid != sm_lid || port->sm_sl != sm_sl) {
		port->sm_lid = sm_lid;
		port->sm_sl = sm_sl;
		softib_port_event(device, IB_EVENT_SM_CHANGE);
	}
	if (info->clientrereg_resv_subnetto & CLIENT_REREGISTER)
		softib_port_event(device, IB_EVENT_CLIENT_REREGISTER);
	return set_port_state(device, info->linkspeed_portstate & 0xf);
}

static u16 answer_port_info(struct softib_device *device, struct ib_smp *smp)
{
	struct ib_port_info info;
	u16 status = 0;

	/* The modifier's top bits announce extensions that we do not have. */
	if ((u8)be32_to_cpu(smp->attr_mod) > SOFTIB_PORT)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	memcpy(&info, smp->data, sizeof(info));
	if (smp->method == IB_MGMT_METHOD_SET)
		status = set_port_info(device, &info);
	get_port_info(&device->port, &info);
	memcpy(smp->data, &info, sizeof(info));
	return status;
}

static u16 answer_pkey_table(struct softib_device *device, struct ib_smp *smp)
{
	__be16 *block = (__be16 *)smp->data;
	u16 *pkeys = device->port.pkeys;
	bool changed = false;
	int i;

	if ((u16)be32_to_cpu(smp->attr_mod))
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	for (i = 0; i < SOFTIB_PKEYS; i++) {
		if (smp->method == IB_MGMT_METHOD_SET && pkeys[i] != be16_to_cpu(block[i])) {
			pkeys[i] = be16_to_cpu(block[i]);
			changed = true;
		}
		block[i] = cpu_to_be16(pkeys[i]);
	}
	if (changed)
		softib_port_event(device, IB_EVENT_PKEY_CHANGE);
	return 0;
}

static u16 answer_read_only(const struct softib_device *device, struct ib_smp *smp)
{
	if (smp->method != IB_MGMT_METHOD_GET)
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	memset(smp->data, 0, sizeof(smp->data));
	switch (smp->attr_id) {
	case IB_SMP_ATTR_NODE_DESC:
		memcpy(smp->data, device->ib.node_desc, sizeof(smp->data));
		return 0;
	case IB_SMP_ATTR_NODE_INFO:
		get_node_info(device, (struct ib_node_info *)smp->data);
		return 0;
	case IB_SMP_ATTR_GUID_INFO:
		if (smp->attr_mod)
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		memcpy(smp->data, &device->port.guid, sizeof(device->port.guid));
		return 0;
	default:
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	}
}

/* Replaces a Get's or a Set's data with the reply's, and returns the reply's status. */
u16 softib_sma_answer(struct softib_device *device, struct ib_mad *mad)
{
	struct ib_smp *smp = (struct ib_smp *)mad;

	if (smp->class_version != 1)
		return IB_MGMT_MAD_STATUS_BAD_VERSION;
	switch (smp->attr_id) {
	case IB_SMP_ATTR_PORT_INFO:
		return answer_port_info(device, smp);
	case IB_SMP_ATTR_PKEY_TABLE:
		return answer_pkey_table(device, smp);
	default:
		return answer_read_only(device, smp);
	}
}
