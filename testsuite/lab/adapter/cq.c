// SPDX-License-Identifier: GPL-2.0-or-later
/* Completion queues. They are lists, so they never overflow. */
#include "softib.h"

void softib_complete(struct ib_cq *ibcq, struct softib_work *work)
{
	struct softib_cq *cq = to_softib_cq(ibcq);

	list_move_tail(&work->link, &cq->completions);
	if (cq->armed)
		softib_engine_notify(cq);
}

void softib_purge_completions(struct ib_cq *ibcq, const struct ib_qp *ibqp)
{
	struct softib_work *work, *next;

	list_for_each_entry_safe(work, next, &to_softib_cq(ibcq)->completions, link) {
		if (work->wc.qp == ibqp) {
			list_del(&work->link);
			kfree(work);
		}
	}
}

static int softib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			    softib_cq_user_data *user_data)
{
	struct softib_cq *cq = to_softib_cq(ibcq);

	if (attr->flags)
		return -EOPNOTSUPP;
	ibcq->cqe = attr->cqe;
	INIT_LIST_HEAD(&cq->completions);
	INIT_LIST_HEAD(&cq->notify_link);
	return 0;
}

/* The CQ is empty: its QPs are gone, and each took its completions along. */
static int softib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	mutex_lock(&softib_engine_mutex);
	spin_lock_irq(&softib_lock);
	list_del(&to_softib_cq(ibcq)->notify_link);
	spin_unlock_irq(&softib_lock);
	mutex_unlock(&softib_engine_mutex);
	return 0;
}

static int softib_poll_cq(struct ib_cq *ibcq, int wanted, struct ib_wc *wc)
{
	struct softib_work *work, *next;
	unsigned long flags;
	int polled = 0;

	softib_fault_spin(SOFTIB_DELAY_POLL_CQ);
	spin_lock_irqsave(&softib_lock, flags);
	list_for_each_entry_safe(work, next, &to_softib_cq(ibcq)->completions, link) {
		if (polled >= wanted)
			break;
		wc[polled++] = work->wc;
		list_del(&work->link);
		kfree(work);
	}
	spin_unlock_irqrestore(&softib_lock, flags);
	return polled;
}

static int softib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct softib_cq *cq = to_softib_cq(ibcq);
	unsigned long flags;
	int missed = 0;

	spin_lock_irqsave(&softib_lock, flags);
	cq->armed = true;
	if (!list_empty(&cq->completions)) {
		if (how & IB_CQ_REPORT_MISSED_EVENTS)
			missed = 1;
		else
			softib_engine_notify(cq);
	}
	spin_unlock_irqrestore(&softib_lock, flags);
	return missed;
}

const struct ib_device_ops softib_cq_ops = {
	.create_cq = softib_create_cq,
	.destroy_cq = softib_destroy_cq,
	.poll_cq = softib_poll_cq,
	.req_notify_cq = softib_req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, softib_cq, ib),
};
