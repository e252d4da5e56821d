// SPDX-License-Identifier: GPL-2.0-or-later
/* What IPoIB has taken and not given back: what the probes of ofed_refs.stp call. */

#define IBT_HELD_BITS 17

/* The name outlives the interface. A renamed interface starts another row. */
struct ibt_holder {
	unsigned long dev;
	bool named;
	char name[IFNAMSIZ];
	atomic64_t older[IBT_KIND_COUNT];
};

static bool ibt_holding = true;
static struct ibt_holder ibt_holders[IBT_MAX_INTERFACES];
static atomic64_t ibt_untracked;
static u64 ibt_held_keys[IBT_LEDGER_SLOTS(IBT_HELD_BITS)];
static struct ibt_entry ibt_held_entries[IBT_LEDGER_SLOTS(IBT_HELD_BITS)];
static const struct ibt_ledger ibt_held = { ibt_held_keys, ibt_held_entries, IBT_HELD_BITS };

static struct ibt_holder *ibt_holder_of(unsigned long dev)
{
	struct ibt_holder *holder;
	char name[IFNAMSIZ];

	if (!ibt_copy(name, IBT_NETDEV(dev, name), IFNAMSIZ))
		return NULL;
	for (holder = ibt_holders; holder < ibt_holders + IBT_MAX_INTERFACES; holder++) {
		if (!READ_ONCE(holder->dev) && !cmpxchg(&holder->dev, 0, dev)) {
			memcpy(holder->name, name, IFNAMSIZ);
			smp_store_release(&holder->named, true);
		}
		if (READ_ONCE(holder->dev) != dev)
			continue;
		/* Until it is registered, an interface's name is a pattern such as "ib%d". */
		if (smp_load_acquire(&holder->named) && strnchr(holder->name, IFNAMSIZ, '%'))
			memcpy(holder->name, name, IFNAMSIZ);
		if (!smp_load_acquire(&holder->named) || !strncmp(holder->name, name, IFNAMSIZ))
			return holder;
	}
	return NULL;
}

/* @key is 0 or -1 if it could not be read. */
static void ibt_hold(unsigned int taker, unsigned long dev, u64 key)
{
	struct ibt_holder *holder;
	struct ibt_entry *entry;

	if (!READ_ONCE(ibt_holding) || !ibt_is_counted(dev))
		return;
	holder = ibt_holder_of(dev);
	entry = holder && key && ~key ? ibt_ledger_open(&ibt_held, key) : NULL;
	if (!entry) {
		atomic64_inc(&ibt_untracked);
		return;
	}
	entry->what = taker;
	entry->owner = holder - ibt_holders;
	smp_store_release(&entry->since_ns, ktime_get_mono_fast_ns());
}

/* @dev is 0 if the object is not IPoIB's. */
static void ibt_give_back(unsigned int kind, unsigned long dev, u64 key)
{
	struct ibt_holder *holder;
	struct ibt_entry entry;

	if (!READ_ONCE(ibt_holding) || ibt_ledger_close(&ibt_held, key, &entry))
		return;
	if (key && ~key && (!dev || !ibt_is_counted(dev)))
		return;
	holder = key && ~key ? ibt_holder_of(dev) : NULL;
	atomic64_inc(holder ? &holder->older[kind] : &ibt_untracked);
}

/* The ring that @taker posts from. */
static unsigned long ibt_receive_ring(unsigned int taker, unsigned long dev, unsigned long rx)
{
	if (taker == IBT_TAKER_receive_ipoib_ib_post_receive)
		return ibt_pointer(IBT_PRIV(ibt_ipoib_priv(dev), rx_ring));
	if (taker == IBT_STANDING_TAKER)
		return ibt_pointer(IBT_PRIV(ibt_ipoib_priv(dev), cm_srq_ring));
	return ibt_pointer(rx + IBT_AT(ipoib_cm_rx, rx_ring));
}

static u64 ibt_receive_key(unsigned long ring, u64 slot)
{
	return ring && slot < IBT_MAX_RING ? ring * IBT_MAX_RING + slot : 0;
}

static void ibt_receive_completes(bool connected, unsigned long dev, unsigned long wc)
{
	u64 slot = ibt_u64(wc + IBT_AT(ib_wc, wr_id)) & IBT_RING_SLOT;
	unsigned int taker = IBT_TAKER_receive_ipoib_ib_post_receive;

	/* The request that drains a connection comes this way too. */
	if (slot >= IBT_MAX_RING)
		return;
	if (connected)
		taker = ibt_pointer(IBT_PRIV(ibt_ipoib_priv(dev), cm_srq)) ?
				IBT_STANDING_TAKER :
				IBT_TAKER_receive_ipoib_cm_post_receive_nonsrq;
	ibt_give_back(IBT_KIND_receive, dev,
		      ibt_receive_key(ibt_receive_ring(taker, dev, ibt_wc_context(wc)), slot));
}

static void ibt_ring_is_freed(unsigned long ring)
{
	struct ibt_entry entry;
	unsigned int slot;

	for (slot = 0; slot < IBT_MAX_RING; slot++)
		ibt_ledger_close(&ibt_held, ibt_receive_key(ring, slot), &entry);
}

/* A connection is known by its queue pair, whose end no error path passes by. */
static void ibt_cm_id_is_created(unsigned long cm_id)
{
	unsigned long context = ibt_cm_context(cm_id), dev = ibt_tx_owner(context);

	if (dev) {
		ibt_hold(IBT_TAKER_cm_id_ipoib_cm_tx_init, dev, cm_id);
		ibt_hold(IBT_TAKER_tx_connection_ipoib_cm_tx_init, dev,
			 ibt_pointer(context + IBT_AT(ipoib_cm_tx, qp)));
	} else if (ibt_if_ipoib(context)) {
		ibt_hold(IBT_TAKER_cm_id_ipoib_cm_dev_open, context, cm_id);
	}
}

static void ibt_rx_qp_is_created(unsigned long qp)
{
	unsigned long rx = ibt_pointer(qp + IBT_AT(ib_qp, qp_context)), dev = ibt_rx_owner(rx);

	if (!dev)
		return;
	ibt_hold(IBT_TAKER_rx_connection_ipoib_cm_req_handler, dev, qp);
	ibt_hold(IBT_TAKER_cm_id_ipoib_cm_req_handler, dev,
		 ibt_pointer(rx + IBT_AT(ipoib_cm_rx, id)));
}

static void ibt_cm_id_is_destroyed(unsigned long cm_id)
{
	unsigned long context = ibt_cm_context(cm_id);

	ibt_give_back(IBT_KIND_cm_id,
		      ibt_tx_owner(context)	    ?:
			      ibt_rx_owner(context) ?:
						      ibt_if_ipoib(context),
		      cm_id);
}

static void ibt_qp_is_destroyed(unsigned long qp)
{
	unsigned long context = ibt_pointer(qp + IBT_AT(ib_qp, qp_context));
	unsigned long dev = ibt_tx_owner(context);

	if (dev)
		ibt_give_back(IBT_KIND_tx_connection, dev, qp);
	else
		ibt_give_back(IBT_KIND_rx_connection, ibt_rx_owner(context), qp);
}

static unsigned int ibt_holder_count(void)
{
	unsigned int count = 0;

	while (count < IBT_MAX_INTERFACES && READ_ONCE(ibt_holders[count].dev))
		count++;
	return count;
}

static void ibt_sum_holdings(unsigned int holder, struct ibt_holdings *sum)
{
	u64 now = ktime_get_mono_fast_ns();
	unsigned int i;

	memset(sum, 0, sizeof(*sum));
	memcpy(sum->name, ibt_holders[holder].name, IFNAMSIZ);
	for (i = 0; i < IBT_KIND_COUNT; i++)
		sum->older[i] = atomic64_read(&ibt_holders[holder].older[i]);
	for (i = 0; i < ARRAY_SIZE(ibt_held_entries); i++) {
		u64 since = smp_load_acquire(&ibt_held_entries[i].since_ns);
		u32 taker = READ_ONCE(ibt_held_entries[i].what);

		if (!since || ibt_held_entries[i].owner != holder)
			continue;
		sum->count[taker]++;
		sum->oldest_ns[taker] = max(sum->oldest_ns[taker], ibt_net_time(since, now, 0));
	}
}

static void ibt_report_holdings(void)
{
	struct ibt_holdings sum;
	unsigned int holder;

	ibt_print_holdings_head(_stp_print);
	for (holder = 0; holder < ibt_holder_count(); holder++) {
		ibt_sum_holdings(holder, &sum);
		ibt_print_holdings(&sum, _stp_print);
	}
	if (atomic64_read(&ibt_untracked))
		_stp_printf("%lld objects could not be tracked, so these counts are not exact.\n",
			    (long long)atomic64_read(&ibt_untracked));
}
