// SPDX-License-Identifier: GPL-2.0-or-later
/* Whose a connection is and where it leads, which the kernel knows only for a part of its life. */
#include <linux/if_arp.h>
#include <net/net_namespace.h>

/* Linux's IPoIB listens for this, plus the QPN in its interface's address. */
#define IBT_IPOIB_SERVICE 0x1000000000000000ULL
#define IBT_QPN_MASK 0xffffff
/* Namespaces and interfaces together. */
#define IBT_MAX_SEARCHED 4096

static bool ibt_is_ipoib_service(u64 service_id)
{
	return (service_id & ~(u64)IBT_QPN_MASK) == IBT_IPOIB_SERVICE;
}

static void ibt_identify_ipoib(struct ibt_identity *identity)
{
	strscpy(identity->owner, "ib_ipoib", sizeof(identity->owner));
}

/* Takes @dev if its hardware address has @qpn, and @gid unless that is NULL. */
static bool ibt_identify_interface(struct ibt_identity *identity, unsigned long dev, u32 qpn,
				   const u8 *gid)
{
	u8 address[INFINIBAND_ALEN];

	/* A bond has the address of its active interface. */
	if (ibt_u16(IBT_NETDEV(dev, type)) != ARPHRD_INFINIBAND ||
	    ibt_u32(IBT_NETDEV(dev, flags)) & IFF_MASTER ||
	    !ibt_copy(address, ibt_pointer(IBT_NETDEV(dev, dev_addr)), sizeof(address)) ||
	    ibt_be24(address + 1) != (qpn & IBT_QPN_MASK) ||
	    (gid && memcmp(address + 4, gid, IBT_GID_SIZE) != 0))
		return false;
	ibt_copy_or_clear(identity->dev_name, IBT_NETDEV(dev, name), sizeof(identity->dev_name));
	ibt_identify_ipoib(identity);
	return true;
}

/* Under RCU. */
static void ibt_search_interfaces(struct ibt_identity *identity, u32 qpn, const u8 *gid)
{
	unsigned int searched = 0;
	struct net_device *dev;
	struct net *net;

	for_each_net_rcu(net)
	{
		if (++searched > IBT_MAX_SEARCHED)
			return;
		for_each_netdev_rcu(net, dev)
		{
			if (++searched > IBT_MAX_SEARCHED ||
			    ibt_identify_interface(identity, (unsigned long)dev, qpn, gid))
				return;
		}
	}
}

static void ibt_pack_ip(u8 *packed, const struct ibt_ip *ip)
{
	if (ip->family == IBT_AF_INET)
		memcpy(packed, ip->v4, sizeof(ip->v4));
	else
		memcpy(packed, ip->v6, sizeof(ip->v6));
}

static void ibt_unpack_ip(struct ibt_ip *ip, u8 family, const u8 *packed)
{
	ip->family = family;
	if (family == IBT_AF_INET)
		memcpy(ip->v4, packed, sizeof(ip->v4));
	else
		memcpy(ip->v6, packed, sizeof(ip->v6));
}

static void ibt_identify_addresses(struct ibt_identity *identity,
				   const struct ibt_connection_fields *connection)
{
	*identity = (struct ibt_identity){ .sport = connection->sport > 0 ? connection->sport : 0,
					   .dport = connection->dport > 0 ? connection->dport : 0 };
	memcpy(identity->dgid, connection->dgid, sizeof(identity->dgid));
	if (connection->saddr.family != connection->daddr.family)
		return;
	identity->family = connection->saddr.family;
	ibt_pack_ip(identity->saddr, &connection->saddr);
	ibt_pack_ip(identity->daddr, &connection->daddr);
}

/* From the values of a request. Under IPoIB, @qpn is the one in this end's hardware address. */
static void ibt_identify_by_request(struct ibt_identity *identity,
				    const struct ibt_connection_fields *request, u32 qpn)
{
	ibt_identify_addresses(identity, request);
	if (!ibt_is_ipoib_service(request->service_id))
		return;
	rcu_read_lock();
	ibt_search_interfaces(identity, qpn, request->sgid);
	rcu_read_unlock();
}

static noinline void ibt_identify_active(struct ibt_identity *identity, unsigned long cm_id,
					 unsigned long param)
{
	struct ibt_connection_fields request;

	ibt_read_request(&request, cm_id, param);
	ibt_identify_by_request(
		identity, &request,
		ibt_net32(ibt_pointer(param + IBT_AT(ib_cm_req_param, private_data))));
}

static noinline void ibt_identify_passive(struct ibt_identity *identity, unsigned long recv_wc)
{
	struct ibt_connection_fields request = ibt_unknown_connection;

	ibt_add_received_request(&request, recv_wc);
	ibt_identify_by_request(identity, &request, request.service_id);
}

/* From what the connection's user holds at this moment. */
static noinline void ibt_identify(struct ibt_identity *identity, unsigned long cm_id)
{
	unsigned long context = ibt_pointer(IBT_CM_ID(cm_id, id_context));
	struct ibt_connection_fields now = ibt_unknown_connection;
	struct ibt_owner_fields owner;

	now.cm_state = ibt_u32(IBT_CM_ID(cm_id, id_state));
	ibt_set_service(&now, ibt_net64(IBT_CM_ID(cm_id, id_service_id)));
	ibt_add_rdma_cm(&now, cm_id);
	ibt_identify_addresses(identity, &now);
	if (ibt_rdma_id(cm_id)) {
		ibt_read_owner(&owner, context + IBT_AT(rdma_id_private, res));
		memcpy(identity->owner, owner.owner, sizeof(identity->owner));
		identity->owner_pid = owner.owner_pid > 0 ? owner.owner_pid : 0;
	} else if (context && ibt_is_ipoib_service(now.service_id)) {
		ibt_identify_ipoib(identity);
		/* A listener's context is its interface. */
		if (now.cm_state == IBT_CM_STATE_LISTEN)
			ibt_identify_interface(identity, context, now.service_id, NULL);
	}
}

/* Fills in the addresses that the kernel no longer has. */
static void ibt_add_identity(struct ibt_connection_fields *out, const struct ibt_identity *identity)
{
	if (!out->saddr.family && !out->daddr.family) {
		ibt_unpack_ip(&out->saddr, identity->family, identity->saddr);
		ibt_unpack_ip(&out->daddr, identity->family, identity->daddr);
	}
	if (out->sport == IBT_UNKNOWN && identity->sport)
		out->sport = identity->sport;
	if (out->dport == IBT_UNKNOWN && identity->dport)
		out->dport = identity->dport;
	if (!memchr_inv(out->dgid, 0, sizeof(out->dgid)))
		memcpy(out->dgid, identity->dgid, sizeof(out->dgid));
}

static void ibt_set_user(struct ibt_cm_user_fields *out, const struct ibt_identity *identity)
{
	memcpy(out->dev_name, identity->dev_name, sizeof(out->dev_name));
	memcpy(out->owner, identity->owner, sizeof(out->owner));
	out->owner_pid = identity->owner_pid ?: IBT_UNKNOWN;
}
