// SPDX-License-Identifier: GPL-2.0-or-later
/* The ports' GID tables. */
#include <linux/xarray.h>
#include <net/ipv6.h>

#define IBT_MAX_GIDS 1024
#define IBT_MAX_SEARCHED_QPS 4096

/* Of the kernel's enums gid_table_entry_state and rdma_restrack_type. */
enum {
	IBT_GID_IS_VALID = 2,
	IBT_RESOURCE_QP = 2
};

static unsigned long ibt_gid_table(unsigned long device, s32 port)
{
	unsigned long data = ibt_pointer(device + IBT_AT(ib_device, port_data));

	if (port < 1 || port > ibt_u8(device + IBT_AT(ib_device, phys_port_cnt)))
		return 0;
	return ibt_pointer(data + port * IBT_SIZE(ib_port_data) + IBT_AT(ib_port_data, cache_gid));
}

static s32 ibt_gid_count(unsigned long table)
{
	return ibt_u32(table + IBT_AT(ib_gid_table, sz));
}

/* The struct ib_gid_attr, or 0 if the table has none there. */
static unsigned long ibt_gid_at(unsigned long table, s32 index)
{
	unsigned long entries = ibt_pointer(table + IBT_AT(ib_gid_table, data_vec)), entry;

	if (index < 0 || index >= ibt_gid_count(table))
		return 0;
	entry = ibt_pointer(entries + index * sizeof(long));
	if (ibt_u32(entry + IBT_AT(ib_gid_table_entry, state)) != IBT_GID_IS_VALID)
		return 0;
	return entry + IBT_AT(ib_gid_table_entry, attr);
}

static struct in6_addr ibt_gid_of(unsigned long attr)
{
	struct in6_addr gid;

	ibt_read_gid(gid.s6_addr, attr + IBT_AT(ib_gid_attr, gid));
	return gid;
}

static bool ibt_is_link_local(const struct in6_addr *gid)
{
	return (ibt_be16(gid->s6_addr) & 0xffc0) == 0xfe80;
}

/* Containers that share an adapter share its table. */
static bool ibt_is_own_interface(unsigned long dev)
{
	unsigned long namespaces =
		ibt_pointer((unsigned long)current + offsetof(struct task_struct, nsproxy));

	return !IS_ENABLED(CONFIG_NET_NS) ||
	       ibt_pointer(IBT_NETDEV(dev, nd_net)) ==
		       ibt_pointer(namespaces + offsetof(struct nsproxy, net_ns));
}

/* Higher is better, and 0 is of no use. RoCE v2 counts most, and then the nearest address. */
static int ibt_gid_fitness(unsigned long attr, const struct in6_addr *peer)
{
	s32 type = ibt_u32(attr + IBT_AT(ib_gid_attr, gid_type));
	int fitness = type == IBT_GID_TYPE_ROCE_UDP_ENCAP ? 256 : 1;
	struct in6_addr gid = ibt_gid_of(attr);

	if (type == IBT_GID_TYPE_IB)
		return 1;
	if (!ibt_is_own_interface(ibt_pointer(attr + IBT_AT(ib_gid_attr, ndev))))
		return 0;
	if (ipv6_addr_any(peer))
		return fitness + ipv6_addr_v4mapped(&gid) + !ibt_is_link_local(&gid);
	if (ipv6_addr_v4mapped(&gid) != ipv6_addr_v4mapped(peer) ||
	    ibt_is_link_local(&gid) != ibt_is_link_local(peer))
		return 0;
	return fitness + ipv6_addr_diff(&gid, peer);
}

static s32 ibt_usable_gid(unsigned long table, const u8 *dgid)
{
	s32 index, best = IBT_UNKNOWN, count = min(ibt_gid_count(table), IBT_MAX_GIDS);
	struct in6_addr peer;
	int most = 0;

	memcpy(&peer, dgid, sizeof(peer));
	for (index = 0; index < count; index++) {
		unsigned long attr = ibt_gid_at(table, index);
		int fitness = attr ? ibt_gid_fitness(attr, &peer) : 0;

		if (fitness > most) {
			most = fitness;
			best = index;
		}
	}
	return best;
}

static bool ibt_is_roce_table(unsigned long table)
{
	static const u8 anyone[IBT_GID_SIZE];

	return ibt_pointer(ibt_gid_at(table, ibt_usable_gid(table, anyone)) +
			   IBT_AT(ib_gid_attr, ndev));
}

/*
 * An InfiniBand port's table is written anew, empty places too, whenever anything changes. Each
 * old GID is then removed on the way, even if the same one takes its place.
 */
static __maybe_unused bool ibt_gid_is_new(unsigned long table, unsigned long attr)
{
	unsigned long old = ibt_gid_at(table, ibt_u16(attr + IBT_AT(ib_gid_attr, index)));
	struct in6_addr gid = ibt_gid_of(attr), before = ibt_gid_of(old);
	bool is_same = ipv6_addr_equal(&gid, &before);

	ibt_note(ibt_task_key(IBT_NOTE_SAME_GID), is_same ? old : 0);
	return !is_same && !ipv6_addr_any(&gid);
}

static __maybe_unused void ibt_gid_written(void)
{
	ibt_note(ibt_task_key(IBT_NOTE_SAME_GID), 0);
	ibt_new_verb(IBT_UNKNOWN, 0, 0);
}

/* The adapter's own list also has the queue pairs that are older than the trace. */
static void ibt_find_gid_users(struct ibt_verb *verb, unsigned long attr)
{
	unsigned long roots = ibt_pointer(verb->device + IBT_AT(ib_device, res));
	unsigned long list = roots + IBT_RESOURCE_QP * IBT_SIZE(rdma_restrack_root) +
			     IBT_AT(rdma_restrack_root, xa);
	unsigned long number;
	int seen = 0, found = 0;
	void *entry;

	if (IBT_SIZE(rdma_restrack_root) == IBT_NO_MEMBER || ibt_u8(list) == IBT_UNKNOWN)
		return;
	xa_for_each((struct xarray *)list, number, entry) {
		unsigned long qp = (unsigned long)entry - IBT_AT(ib_qp, res);

		if (seen++ == IBT_MAX_SEARCHED_QPS)
			return;
		if (ibt_pointer(qp + IBT_AT(ib_qp, av_sgid_attr)) != attr || found++)
			continue;
		verb->resource = ibt_qp_resource(qp);
		verb->users.qpn = ibt_u32(qp + IBT_AT(ib_qp, qp_num));
	}
	verb->users.qps = found;
}

/* Returns the struct ib_gid_attr, or 0 if the GID stays. */
static __maybe_unused unsigned long ibt_gid_removed(unsigned long table, s32 index)
{
	unsigned long attr = ibt_gid_at(table, index);
	unsigned long entry = attr - IBT_AT(ib_gid_table_entry, attr);
	s32 references = ibt_u32(entry + IBT_AT(ib_gid_table_entry, kref));
	struct ibt_verb *verb =
		ibt_new_verb(IBT_UNKNOWN, 0, ibt_pointer(attr + IBT_AT(ib_gid_attr, device)));

	if (ibt_recall(ibt_task_key(IBT_NOTE_SAME_GID)) == attr)
		return 0;
	verb->users.with_adapter = !ibt_u32(verb->device + IBT_AT(ib_device, refcount));
	/* One is the table's. */
	verb->users.users = references > 0 ? references - 1 : IBT_UNKNOWN;
	if (verb->users.users)
		ibt_find_gid_users(verb, attr);
	else
		verb->users.qps = 0;
	return attr;
}
