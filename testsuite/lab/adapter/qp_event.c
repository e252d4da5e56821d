// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writing "DEVICE QPN NUMBER" to the debugfs file "qp-event" hands that ib_event_type to a queue
 * pair's user, as an adapter does. It may be any adapter's, since Soft-RoCE raises none itself.
 */
#include <linux/uaccess.h>
#include "softib.h"

static int raise_event(struct ib_device *device, u32 qpn, enum ib_event_type type)
{
	struct rdma_restrack_entry *entry = rdma_restrack_get_byid(device, RDMA_RESTRACK_QP, qpn);
	struct ib_event event = { .device = device, .event = type };
	struct ib_qp *qp;
	int error;

	if (IS_ERR(entry))
		return PTR_ERR(entry);
	qp = container_of(entry, struct ib_qp, res);
	event.element.qp = qp;
	error = qp->event_handler ? 0 : -EOPNOTSUPP;
	if (!error)
		qp->event_handler(&event, qp->qp_context);
	rdma_restrack_put(entry);
	return error;
}

static ssize_t write_event(struct file *file, const char __user *text, size_t length,
			   loff_t *position)
{
	char line[IB_DEVICE_NAME_MAX] = "", name[sizeof(line)];
	struct ib_device *device;
	unsigned int qpn, type;
	int error;

	if (length >= sizeof(line) || copy_from_user(line, text, length) ||
	    sscanf(line, "%63s %u %u", name, &qpn, &type) != 3)
		return -EINVAL;
	device = ib_device_get_by_name(name, RDMA_DRIVER_UNKNOWN);
	if (!device)
		return -ENODEV;
	error = raise_event(device, qpn, type);
	ib_device_put(device);
	return error ? error : (ssize_t)length;
}

static const struct file_operations event_operations = { .owner = THIS_MODULE,
							 .write = write_event };

void softib_qp_event_add_files(struct dentry *directory)
{
	debugfs_create_file("qp-event", 0200, directory, NULL, &event_operations);
}
