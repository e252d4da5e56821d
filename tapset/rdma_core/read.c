// SPDX-License-Identifier: GPL-2.0-or-later
/* Readers for ib_core's objects. */
#include <linux/xarray.h>

static s32 ibt_mtu_bytes(s64 code)
{
	return code >= 1 && code <= 5 ? 128 << code : IBT_UNKNOWN;
}

/* The kernel keeps a LID in a union, and these say which of its members counts. */
enum {
	IBT_AH_IB = 1,
	IBT_AH_ROCE = 2
};
enum {
	IBT_PATH_IB,
	IBT_PATH_ROCE_V1,
	IBT_PATH_ROCE_V2
};

static s32 ibt_address_dlid(unsigned long attr)
{
	switch (ibt_u32(attr + IBT_AT(rdma_ah_attr, type))) {
	case IBT_AH_IB:
		return ibt_u16(attr + IBT_AT(rdma_ah_attr, ib_dlid));
	case IBT_AH_ROCE:
		return 0;
	}
	return IBT_UNKNOWN;
}

static s32 ibt_path_dlid(unsigned long record)
{
	switch (ibt_u32(record + IBT_AT(sa_path_rec, rec_type))) {
	case IBT_PATH_IB:
		return ibt_net16(record + IBT_AT(sa_path_rec, ib_dlid));
	case IBT_PATH_ROCE_V1:
	case IBT_PATH_ROCE_V2:
		return 0;
	}
	return IBT_UNKNOWN;
}

static void ibt_read_address(struct ibt_address_fields *out, unsigned long attr)
{
	out->dlid = ibt_address_dlid(attr);
	out->sl = ibt_u8(attr + IBT_AT(rdma_ah_attr, sl));
}

static void ibt_read_path(struct ibt_path_fields *out, unsigned long record)
{
	ibt_read_gid(out->dgid, record + IBT_AT(sa_path_rec, dgid));
	out->dlid = ibt_path_dlid(record);
	out->pkey = ibt_net16(record + IBT_AT(sa_path_rec, pkey));
	out->mtu = ibt_mtu_bytes(ibt_u8(record + IBT_AT(sa_path_rec, mtu)));
	out->sl = ibt_u8(record + IBT_AT(sa_path_rec, sl));
	out->error = 0;
}

static void ibt_read_port_gid(u8 *gid, unsigned long device, s32 port)
{
	unsigned long data =
		ibt_pointer(device + IBT_AT(ib_device, port_data)) + port * IBT_SIZE(ib_port_data);
	unsigned long table = ibt_pointer(data + IBT_AT(ib_port_data, cache_gid));
	unsigned long first = ibt_pointer(ibt_pointer(table + IBT_AT(ib_gid_table, data_vec)));

	ibt_read_gid(gid, first + IBT_AT(ib_gid_table_entry, attr_gid));
}

static unsigned long ibt_wc_qp(unsigned long wc)
{
	return ibt_pointer(wc + IBT_AT(ib_wc, qp));
}

static void ibt_read_completion(struct ibt_completion_fields *out, unsigned long wc)
{
	out->wc_status = ibt_u32(wc + IBT_AT(ib_wc, status));
	out->wr_id = ibt_u64(wc + IBT_AT(ib_wc, wr_id));
	out->vendor_err = ibt_u32(wc + IBT_AT(ib_wc, vendor_err));
	out->byte_len = ibt_u32(wc + IBT_AT(ib_wc, byte_len));
	out->qpn = ibt_u32(ibt_wc_qp(wc) + IBT_AT(ib_qp, qp_num));
	out->wc = wc;
}

static void ibt_read_event(struct ibt_event_fields *out, unsigned long record)
{
	out->event = ibt_u32(record + IBT_AT(ib_event, event));
}

static void ibt_read_qp_state(struct ibt_qp_state_fields *out, unsigned long attr)
{
	out->qp_state = ibt_u32(attr + IBT_AT(ib_qp_attr, qp_state));
}

static void ibt_set_port(struct ibt_port_fields *out, unsigned long device, s64 port)
{
	ibt_copy_or_clear(out->ibdev, device + IBT_AT(ib_device, name), sizeof(out->ibdev));
	out->port = port;
}

static void ibt_read_event_port(struct ibt_port_fields *out, unsigned long event)
{
	s64 port = IBT_UNKNOWN;

	switch (ibt_u32(event + IBT_AT(ib_event, event))) {
	case IBT_EVENT_PORT_ACTIVE ... IBT_EVENT_SM_CHANGE:
	case IBT_EVENT_CLIENT_REREGISTER:
	case IBT_EVENT_GID_CHANGE:
		port = ibt_u8(event + IBT_AT(ib_event, element_port_num));
	}
	ibt_set_port(out, ibt_pointer(event + IBT_AT(ib_event, device)), port);
}

static void ibt_read_task(struct ibt_owner_fields *out, unsigned long task)
{
	unsigned long leader = ibt_pointer(task + offsetof(struct task_struct, group_leader));

	*out = ibt_unknown_owner;
	ibt_copy_or_clear(out->owner, leader + offsetof(struct task_struct, comm), IBT_COMM_SIZE);
	out->owner_pid = ibt_u32(task + offsetof(struct task_struct, tgid));
}

/* @entry is the struct rdma_restrack_entry that is in each of the core's objects. */
static __maybe_unused void ibt_read_owner(struct ibt_owner_fields *out, unsigned long entry)
{
	unsigned long name = ibt_pointer(entry + IBT_AT(rdma_restrack_entry, kern_name));

	if (ibt_u8(entry + IBT_AT(rdma_restrack_entry, user)) == true) {
		ibt_read_task(out, ibt_pointer(entry + IBT_AT(rdma_restrack_entry, task)));
		return;
	}
	*out = ibt_unknown_owner;
	ibt_copy_memory(out->owner, name, sizeof(out->owner) - 1);
	memset(out->owner + strlen(out->owner), 0, sizeof(out->owner) - strlen(out->owner));
}

/* xa_load(), but safe on a table that is not where we think it is. */
static __maybe_unused unsigned long ibt_xa_load(unsigned long table, u32 index)
{
	unsigned long entry = ibt_pointer(table + offsetof(struct xarray, xa_head));
	int depth;

	for (depth = 0; depth < 32 / XA_CHUNK_SHIFT + 1 && xa_is_node((void *)entry); depth++) {
		unsigned long node = (unsigned long)xa_to_node((void *)entry);
		u64 slot = (u64)index >> (ibt_u8(node + offsetof(struct xa_node, shift)) & 63);

		entry = ibt_pointer(node + offsetof(struct xa_node, slots) +
				    (slot & XA_CHUNK_MASK) * sizeof(void *));
	}
	return entry;
}
