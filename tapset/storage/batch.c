// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds a failed completion for a driver that does not hand it to its error path. It is still
 * in the array into which the core has polled it, and out of which the core is now serving it.
 */

/* IB_POLL_BATCH, which no debug info has. */
#define IBT_POLL_BATCH 16

/* What the first probe of this hit has found, for the others. */
static DEFINE_PER_CPU(unsigned long, ibt_found_completion);

static bool ibt_has_failed(unsigned long wc)
{
	s64 status = ibt_u32(wc + IBT_AT(ib_wc, status));

	return status > 0 && status != IBT_WC_STATUS_WR_FLUSH_ERR;
}

/*
 * NFS's error path runs again for each flush that follows. An entry can even outlast its queue
 * pair, whose address the next one may get; but every poll overwrites the first entry.
 */
static bool ibt_is_new_failure(unsigned long wc, unsigned long qp, bool is_first)
{
	s64 qpn = ibt_u32(qp + IBT_AT(ib_qp, qp_num));
	u64 request = ibt_u64(wc + IBT_AT(ib_wc, wr_id));
	s64 earlier = ibt_note(ibt_note_key(IBT_NOTE_FAILED_COMPLETION, wc, request), qpn);

	return earlier == IBT_UNKNOWN || (is_first && earlier != qpn);
}

static unsigned long ibt_failure_in_batch(unsigned long cq, unsigned long qp, bool has_flushes)
{
	unsigned long wc = ibt_pointer(cq + IBT_AT(ib_cq, wc));
	int i;

	for (i = 0; i < IBT_POLL_BATCH; i++, wc += IBT_SIZE(ib_wc))
		if (ibt_wc_qp(wc) == qp && ibt_has_failed(wc) &&
		    (!has_flushes || ibt_is_new_failure(wc, qp, !i)))
			return wc;
	return 0;
}

/* The struct ib_wc, or 0 if there is none that has not been reported. */
static __maybe_unused unsigned long ibt_find_failure(const struct ibt_site *site, s64 end,
						     unsigned long id)
{
	bool has_flushes = end != IBT_STORAGE_END_NVME_TARGET;
	unsigned long qp = ibt_storage_qp(id), wc;

	if (!qp)
		return 0;
	if (!ibt_first_in_hit(&ibt_this_cpu()->observed, site, 0))
		return raw_cpu_read(ibt_found_completion);
	wc = ibt_failure_in_batch(ibt_pointer(qp + IBT_AT(ib_qp, send_cq)), qp, has_flushes) ?:
		     ibt_failure_in_batch(ibt_pointer(qp + IBT_AT(ib_qp, recv_cq)), qp,
					  has_flushes);
	raw_cpu_write(ibt_found_completion, wc);
	return wc;
}
