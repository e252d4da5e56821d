// SPDX-License-Identifier: GPL-2.0-or-later

static void ibt_read_opened(struct ibt_opened_fields *out, unsigned long device)
{
	ibt_copy_or_clear(out->ibdev, device + IBT_AT(rxe_dev, ib_dev_name), sizeof(out->ibdev));
	out->vectors = ibt_u32(device + IBT_AT(rxe_dev, ib_dev_num_comp_vectors));
}
