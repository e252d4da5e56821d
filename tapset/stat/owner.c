// SPDX-License-Identifier: GPL-2.0-or-later
/* Which IPoIB interface an object belongs to, and whether that one is counted. */

#ifdef IBTAP_SET
static struct ibt_filter *ibt_counted;

static __always_inline bool ibt_is_counted(unsigned long dev)
{
	return ibt_filter_keeps_interface(ibt_counted, dev);
}

/* While nothing counts. */
static int ibt_count_only(const char *names)
{
	char name[IBT_DEVICE_NAME_SIZE];
	int used, error = 0;

	ibt_counted = NULL;
	for (; !error && sscanf(names, "%63s%n", name, &used) == 1; names += used)
		error = ibt_filter_add(&ibt_counted, name);
	return error;
}

#define ibt_counts_only_some() (ibt_counted != NULL)
#else
#define ibt_counts_only_some() false
#define ibt_is_counted(dev) true
#endif

/* Another driver's context may point anywhere, also at a device's registers. */
static unsigned long ibt_foreign_pointer(unsigned long address)
{
	unsigned long pointer;

	return ibt_copy_memory(&pointer, address, sizeof(pointer)) == sizeof(pointer) ? pointer : 0;
}

/* Returns @dev if it is an IPoIB interface, whose private data points back at it; else 0. */
static unsigned long ibt_if_ipoib(unsigned long dev)
{
	unsigned long priv = ibt_foreign_pointer((unsigned long)netdev_priv((void *)dev) +
						 IBT_AT(rdma_netdev, clnt_priv));

	return priv && ibt_foreign_pointer(IBT_PRIV(priv, dev)) == dev ? dev : 0;
}

static unsigned long ibt_tx_owner(unsigned long context)
{
	return ibt_if_ipoib(ibt_foreign_pointer(context + IBT_AT(ipoib_cm_tx, dev)));
}

static unsigned long ibt_rx_owner(unsigned long context)
{
	return ibt_if_ipoib(ibt_foreign_pointer(context + IBT_AT(ipoib_cm_rx, dev)));
}

static unsigned long ibt_cm_context(unsigned long cm_id)
{
	return ibt_pointer(IBT_CM_ID(cm_id, id_context));
}
