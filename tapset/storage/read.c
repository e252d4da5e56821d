// SPDX-License-Identifier: GPL-2.0-or-later
/* Readers for a storage driver's connection. An @id is its struct rdma_cm_id. */

/* From the NVMe over Fabrics specification. */
#define IBT_NVME_TRANSPORT_RDMA 1

static const struct {
	const char *driver;
	s8 role;
} ibt_storage_ends[] = {
	[IBT_STORAGE_END_NVME_HOST] = { "nvme_rdma", IBT_STORAGE_ROLE_CLIENT },
	[IBT_STORAGE_END_NVME_TARGET] = { "nvmet_rdma", IBT_STORAGE_ROLE_SERVER },
	[IBT_STORAGE_END_NFS_CLIENT] = { "rpcrdma", IBT_STORAGE_ROLE_CLIENT },
	[IBT_STORAGE_END_NFS_SERVER] = { "rpcrdma", IBT_STORAGE_ROLE_SERVER },
};

static unsigned long ibt_storage_qp(unsigned long id)
{
	return ibt_pointer(id + IBT_AT(rdma_cm_id, qp));
}

static void ibt_read_storage_port(struct ibt_port_fields *out, unsigned long id)
{
	ibt_set_port(out, ibt_pointer(id + IBT_AT(rdma_cm_id, device)),
		     ibt_u8(id + IBT_AT(rdma_cm_id, port_num)));
}

/* The core's own record of a queue pair names rdma_cm, which made it for the driver. */
static void ibt_read_storage_owner(struct ibt_owner_fields *out, s64 end)
{
	*out = ibt_unknown_owner;
	strscpy(out->owner, IBT_ELEMENT(ibt_storage_ends, end)->driver, sizeof(out->owner));
}

static void ibt_read_storage_connection(struct ibt_storage_connection_fields *out, s64 end,
					unsigned long id)
{
	*out = ibt_unknown_storage_connection;
	out->role = IBT_ELEMENT(ibt_storage_ends, end)->role;
	out->qpn = ibt_u32(ibt_storage_qp(id) + IBT_AT(ib_qp, qp_num));
	out->sport = ibt_read_sockaddr(&out->saddr, id + IBT_AT(rdma_cm_id, route_addr_src_addr));
	out->dport = ibt_read_sockaddr(&out->daddr, id + IBT_AT(rdma_cm_id, route_addr_dst_addr));
}

static void ibt_read_work_error(struct ibt_work_error_fields *out, unsigned long wc)
{
	out->wc_status = ibt_u32(wc + IBT_AT(ib_wc, status));
	out->vendor_err = ibt_u32(wc + IBT_AT(ib_wc, vendor_err));
}

/* A driver's own data follows the block layer's request. */
static __maybe_unused unsigned long ibt_nvme_request_id(unsigned long request)
{
	unsigned long queue =
		ibt_pointer(request + IBT_SIZE(request) + IBT_AT(nvme_rdma_request, queue));

	return ibt_pointer(queue + IBT_AT(nvme_rdma_queue, cm_id));
}

/* The admin queue's, if this @work ends a controller of the RDMA transport; else 0. */
static __maybe_unused unsigned long ibt_expired_controller_id(unsigned long work)
{
	unsigned long controller = work - IBT_AT(nvmet_ctrl, ka_work_work);
	unsigned long transport = ibt_pointer(controller + IBT_AT(nvmet_ctrl, ops));
	unsigned long admin = ibt_pointer(ibt_pointer(controller + IBT_AT(nvmet_ctrl, sqs)));

	/* Any command since the last time counts as a keep-alive. */
	if (ibt_u8(controller + IBT_AT(nvmet_ctrl, reset_tbkas)) ||
	    ibt_u32(transport + IBT_AT(nvmet_fabrics_ops, type)) != IBT_NVME_TRANSPORT_RDMA)
		return 0;
	return ibt_pointer(admin - IBT_AT(nvmet_rdma_queue, nvme_sq) +
			   IBT_AT(nvmet_rdma_queue, cm_id));
}

/* 0 for a server's other transports, such as TCP. */
static __maybe_unused unsigned long ibt_nfs_server_id(unsigned long transport)
{
	unsigned long own = transport - IBT_AT(svcxprt_rdma, sc_xprt);
	unsigned long class = ibt_pointer(own + IBT_AT(svcxprt_rdma, sc_xprt_xpt_class));
	char name[sizeof("rdma")];

	ibt_copy_or_clear(name, ibt_pointer(class + IBT_AT(svc_xprt_class, xcl_name)),
			  sizeof(name));
	return memcmp(name, "rdma", sizeof(name)) ?
		       0 :
		       ibt_pointer(own + IBT_AT(svcxprt_rdma, sc_cm_id));
}
