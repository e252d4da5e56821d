// SPDX-License-Identifier: GPL-2.0-or-later
/* Posting work requests. */
#include "softib.h"

static struct softib_work *new_work(u64 wr_id, const struct ib_sge *sge, int num_sge)
{
	struct softib_work *work;
	int i;

	if (num_sge < 0 || num_sge > SOFTIB_MAX_SGE)
		return ERR_PTR(-EINVAL);
	work = kzalloc(struct_size(work, sge, num_sge), GFP_ATOMIC);
	if (!work)
		return ERR_PTR(-ENOMEM);
	work->wc.wr_id = wr_id; /* shares its place with wr_cqe */
	work->wc.port_num = SOFTIB_PORT;
	work->num_sge = num_sge;
	for (i = 0; i < num_sge; i++) {
		work->sge[i] = sge[i];
		work->length += sge[i].length;
	}
	return work;
}

static void address_datagram(const struct softib_qp *qp, const struct ib_ud_wr *wr,
			     struct softib_address *to)
{
	softib_address_from_ah(to, &to_softib_ah(wr->ah)->attr);
	to->qpn = wr->remote_qpn;
	/* A Q_Key with its top bit set stands for the QP's own. */
	to->qkey = (wr->remote_qkey & BIT(31)) ? qp->qkey : wr->remote_qkey;
	to->pkey_index = qp->ib.qp_type == IB_QPT_GSI ? wr->pkey_index : qp->pkey_index;
}

static int check_send(const struct softib_qp *qp, const struct ib_send_wr *wr)
{
	/* A QP in error flushes anything: consumers drain with all sorts of requests. */
	if (qp->state == IB_QPS_ERR)
		return 0;
	if (qp->state != IB_QPS_RTS || wr->opcode != IB_WR_SEND || wr->send_flags & IB_SEND_INLINE)
		return -EINVAL;
	if (qp->ib.qp_type != IB_QPT_RC && !ud_wr(wr)->ah)
		return -EINVAL;
	return softib_fault_post_error(qp);
}

static int queue_send(struct softib_qp *qp, const struct ib_send_wr *wr)
{
	struct softib_work *send;
	int error = check_send(qp, wr);

	if (error)
		return error;
	send = new_work(wr->wr_id, wr->sg_list, wr->num_sge);
	if (IS_ERR(send))
		return PTR_ERR(send);
	send->wc.qp = &qp->ib;
	send->wc.opcode = IB_WC_SEND;
	send->signaled = qp->signal_all || wr->send_flags & IB_SEND_SIGNALED;
	if (qp->ib.qp_type == IB_QPT_RC) {
		send->to = qp->remote;
		send->to.pkey_index = qp->pkey_index;
	} else if (qp->state != IB_QPS_ERR) {
		address_datagram(qp, ud_wr(wr), &send->to);
	}
	list_add_tail(&send->link, &qp->sends);
	softib_engine_run_qp(qp);
	return 0;
}

static int softib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	unsigned long flags;
	int error = 0;

	softib_fault_spin(SOFTIB_DELAY_POST_SEND);
	spin_lock_irqsave(&softib_lock, flags);
	for (; wr; wr = wr->next) {
		error = queue_send(to_softib_qp(ibqp), wr);
		if (error) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&softib_lock, flags);
	return error;
}

static int queue_receives(struct list_head *receives, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	softib_engine_receive_posted();
	for (; wr; wr = wr->next) {
		struct softib_work *receive = new_work(wr->wr_id, wr->sg_list, wr->num_sge);

		if (IS_ERR(receive)) {
			*bad_wr = wr;
			return PTR_ERR(receive);
		}
		receive->wc.opcode = IB_WC_RECV;
		list_add_tail(&receive->link, receives);
	}
	return 0;
}

static int softib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr)
{
	struct softib_qp *qp = to_softib_qp(ibqp);
	unsigned long flags;
	int error = -EINVAL;

	softib_fault_spin(SOFTIB_DELAY_POST_RECV);
	spin_lock_irqsave(&softib_lock, flags);
	if (ibqp->srq || qp->state == IB_QPS_RESET)
		*bad_wr = wr;
	else
		error = queue_receives(&qp->receives, wr, bad_wr);
	if (qp->state == IB_QPS_ERR)
		softib_flush_receives(qp);
	spin_unlock_irqrestore(&softib_lock, flags);
	return error;
}

static int softib_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
				const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int error;

	softib_fault_spin(SOFTIB_DELAY_POST_RECV);
	spin_lock_irqsave(&softib_lock, flags);
	error = queue_receives(&to_softib_srq(ibsrq)->receives, wr, bad_wr);
	spin_unlock_irqrestore(&softib_lock, flags);
	return error;
}

const struct ib_device_ops softib_post_ops = {
	.post_send = softib_post_send,
	.post_recv = softib_post_recv,
	.post_srq_recv = softib_post_srq_recv,
};
