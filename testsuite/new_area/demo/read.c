// SPDX-License-Identifier: GPL-2.0-or-later

static void ibt_read_opened(struct ibt_opened_fields *out, unsigned long device)
{
	unsigned long adapter = ibt_pointer(device + IBT_AT(ib_uverbs_device, ib_dev));

	ibt_copy_or_clear(out->ibdev, adapter + IBT_AT(ib_device, name), sizeof(out->ibdev));
	out->vectors = ibt_u32(device + IBT_AT(ib_uverbs_device, num_comp_vectors));
}
