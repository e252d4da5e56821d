// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The performance management agent. Traffic does not move its counters: a test
 * sets them, by the names that perfquery prints, and knows what a query must say.
 */
#include <rdma/ib_pma.h>
#include "softib.h"

#define PORT_RCV_ERROR_DETAILS cpu_to_be16(0x0015)
#define PORT_XMIT_DISCARD_DETAILS cpu_to_be16(0x0016)
#define PORT_XMIT_DATA_SL cpu_to_be16(0x0036)
#define PORT_RCV_DATA_SL cpu_to_be16(0x0037)
#define CLASS_CAP_QP1_DROPPED cpu_to_be16(1 << 15)

/* Bytes of an attribute. */
#define PORT_SELECT 1
#define COUNTER_SELECT 2
#define SELECTS_END 4
#define COUNTER_SELECT_2 18 /* PortCounters only */

/* An attribute's fields are listed in the order of their CounterSelect bits. */
struct field {
	const char *name;
	u16 first_bit;
	u16 bits;
};

static const struct field port_counters[] = {
	{ "SymbolErrorCounter", 32, 16 },
	{ "LinkErrorRecoveryCounter", 48, 8 },
	{ "LinkDownedCounter", 56, 8 },
	{ "PortRcvErrors", 64, 16 },
	{ "PortRcvRemotePhysicalErrors", 80, 16 },
	{ "PortRcvSwitchRelayErrors", 96, 16 },
	{ "PortXmitDiscards", 112, 16 },
	{ "PortXmitConstraintErrors", 128, 8 },
	{ "PortRcvConstraintErrors", 136, 8 },
	{ "LocalLinkIntegrityErrors", 152, 4 },
	{ "ExcessiveBufferOverrunErrors", 156, 4 },
	{ "VL15Dropped", 176, 16 },
	{ "PortXmitData", 192, 32 },
	{ "PortRcvData", 224, 32 },
	{ "PortXmitPkts", 256, 32 },
	{ "PortRcvPkts", 288, 32 },
	{ "PortXmitWait", 320, 32 },
	{ "QP1Dropped", 160, 16 },
};

static const struct field receive_error_details[] = {
	{ "PortLocalPhysicalErrors", 32, 16 }, { "PortMalformedPktErrors", 48, 16 },
	{ "PortBufferOverrunErrors", 64, 16 }, { "PortDLIDMappingErrors", 80, 16 },
	{ "PortVLMappingErrors", 96, 16 },     { "PortLoopingErrors", 112, 16 },
};

static const struct field transmit_discard_details[] = {
	{ "PortInactiveDiscards", 32, 16 },
	{ "PortNeighborMTUDiscards", 48, 16 },
	{ "PortSwLifetimeLimitDiscards", 64, 16 },
	{ "PortSwHOQLifetimeLimitDiscards", 80, 16 },
};

static const struct field extended_counters[] = {
	{ "PortXmitData", 64, 64 },	      { "PortRcvData", 128, 64 },
	{ "PortXmitPkts", 192, 64 },	      { "PortRcvPkts", 256, 64 },
	{ "PortUnicastXmitPkts", 320, 64 },   { "PortUnicastRcvPkts", 384, 64 },
	{ "PortMulticastXmitPkts", 448, 64 }, { "PortMulticastRcvPkts", 512, 64 },
};

static const struct field transmit_data_by_sl[] = {
	{ "XmtDataSL0", 32, 32 },   { "XmtDataSL1", 64, 32 },	{ "XmtDataSL2", 96, 32 },
	{ "XmtDataSL3", 128, 32 },  { "XmtDataSL4", 160, 32 },	{ "XmtDataSL5", 192, 32 },
	{ "XmtDataSL6", 224, 32 },  { "XmtDataSL7", 256, 32 },	{ "XmtDataSL8", 288, 32 },
	{ "XmtDataSL9", 320, 32 },  { "XmtDataSL10", 352, 32 }, { "XmtDataSL11", 384, 32 },
	{ "XmtDataSL12", 416, 32 }, { "XmtDataSL13", 448, 32 }, { "XmtDataSL14", 480, 32 },
	{ "XmtDataSL15", 512, 32 },
};

static const struct field receive_data_by_sl[] = {
	{ "RcvDataSL0", 32, 32 },   { "RcvDataSL1", 64, 32 },	{ "RcvDataSL2", 96, 32 },
	{ "RcvDataSL3", 128, 32 },  { "RcvDataSL4", 160, 32 },	{ "RcvDataSL5", 192, 32 },
	{ "RcvDataSL6", 224, 32 },  { "RcvDataSL7", 256, 32 },	{ "RcvDataSL8", 288, 32 },
	{ "RcvDataSL9", 320, 32 },  { "RcvDataSL10", 352, 32 }, { "RcvDataSL11", 384, 32 },
	{ "RcvDataSL12", 416, 32 }, { "RcvDataSL13", 448, 32 }, { "RcvDataSL14", 480, 32 },
	{ "RcvDataSL15", 512, 32 },
};

static const struct pma_attribute {
	__be16 id;
	const struct field *fields;
	int field_count;
} attributes[] = {
	{ IB_PMA_PORT_COUNTERS, port_counters, ARRAY_SIZE(port_counters) },
	{ PORT_RCV_ERROR_DETAILS, receive_error_details, ARRAY_SIZE(receive_error_details) },
	{ PORT_XMIT_DISCARD_DETAILS, transmit_discard_details,
	  ARRAY_SIZE(transmit_discard_details) },
	{ IB_PMA_PORT_COUNTERS_EXT, extended_counters, ARRAY_SIZE(extended_counters) },
	{ PORT_XMIT_DATA_SL, transmit_data_by_sl, ARRAY_SIZE(transmit_data_by_sl) },
	{ PORT_RCV_DATA_SL, receive_data_by_sl, ARRAY_SIZE(receive_data_by_sl) },
};

/* Fields of one name share a counter: that of the first of them. */
static int counter_index(const char *name)
{
	int attribute, field, index = 0;

	for (attribute = 0; attribute < ARRAY_SIZE(attributes); attribute++)
		for (field = 0; field < attributes[attribute].field_count; field++, index++)
			if (!strcmp(attributes[attribute].fields[field].name, name))
				return index;
	return 0;
}

void softib_pma_add_files(struct softib_device *device, struct dentry *directory)
{
	int attribute, field, index = 0;

	directory = debugfs_create_dir(dev_name(&device->ib.dev), directory);
	for (attribute = 0; attribute < ARRAY_SIZE(attributes); attribute++) {
		for (field = 0; field < attributes[attribute].field_count; field++, index++) {
			const char *name = attributes[attribute].fields[field].name;

			if (counter_index(name) == index && !WARN_ON(index >= SOFTIB_COUNTERS))
				debugfs_create_u64(name, 0600, directory,
						   &device->port.counters[index]);
		}
	}
}

/* A counter stops at its field's largest value. */
static void put_field(u8 *data, const struct field *field, u64 value)
{
	int bit;

	value = min_t(u64, value, GENMASK_ULL(field->bits - 1, 0));
	for (bit = field->first_bit + field->bits - 1; value; bit--, value >>= 1)
		if (value & 1)
			data[bit / 8] |= 0x80 >> bit % 8;
}

static u16 answer_counters(struct softib_port *port, const struct pma_attribute *attribute,
			   struct ib_pma_mad *mad)
{
	u32 selected = mad->data[COUNTER_SELECT] << 8 | mad->data[COUNTER_SELECT + 1];
	int i;

	if (mad->data[PORT_SELECT] != SOFTIB_PORT)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	if (attribute->id == IB_PMA_PORT_COUNTERS)
		selected |= mad->data[COUNTER_SELECT_2] << 16;
	memset(mad->data + SELECTS_END, 0, sizeof(mad->data) - SELECTS_END);
	for (i = 0; i < attribute->field_count; i++) {
		u64 *counter = &port->counters[counter_index(attribute->fields[i].name)];

		if (mad->mad_hdr.method == IB_MGMT_METHOD_SET && selected & BIT(i))
			*counter = 0;
		put_field(mad->data, &attribute->fields[i], *counter);
	}
	return 0;
}

static u16 answer_class_port_info(struct ib_pma_mad *mad)
{
	struct ib_class_port_info info = {
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH | IB_PMA_CLASS_CAP_XMIT_WAIT |
				   CLASS_CAP_QP1_DROPPED,
	};

	if (mad->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	ib_set_cpi_resp_time(&info, 18); /* 4.096 us << 18 is about a second */
	memset(mad->data, 0, sizeof(mad->data));
	memcpy(mad->data, &info, sizeof(info));
	return 0;
}

/* Replaces a Get's or a Set's data with the reply's, and returns the reply's status. */
u16 softib_pma_answer(struct softib_port *port, struct ib_mad *mad)
{
	int i;

	if (mad->mad_hdr.class_version != 1)
		return IB_MGMT_MAD_STATUS_BAD_VERSION;
	if (mad->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO)
		return answer_class_port_info((struct ib_pma_mad *)mad);
	for (i = 0; i < ARRAY_SIZE(attributes); i++)
		if (attributes[i].id == mad->mad_hdr.attr_id)
			return answer_counters(port, &attributes[i], (struct ib_pma_mad *)mad);
	return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
}
