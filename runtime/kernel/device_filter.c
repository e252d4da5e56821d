// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A run's --dev. An interface's event is kept if the interface or its adapter matches. An event
 * without an interface is kept if its adapter matches, or has an interface that does.
 */
#include <linux/if_arp.h>
#include <linux/moduleparam.h>
#include <net/net_namespace.h>

#define IBT_MAX_FILTERS 64
#define IBT_MAX_BROUGHT 16

/* Only an interface's driver knows these. */
static __always_inline unsigned long ibt_adapter_name_at(unsigned long dev);
static __always_inline int ibt_interface_port(unsigned long dev);

struct ibt_filter {
	unsigned int count;
	atomic_t matched; /* a bit for each pattern that has met its device */
	struct ibt_device_pattern patterns[IBT_MAX_DEVICES];
	/* The adapters that interfaces have brought in. Past the last place, all count as such. */
	atomic_t brought_count;
	char brought[IBT_MAX_BROUGHT][IBT_DEVICE_NAME_SIZE];
	atomic_t listeners;
	pid_t owner;
	u64 owner_start_ns;
};

/* They are reused in turn, so one outlasts its listeners and its owner can ask what matched. */
static struct ibt_filter ibt_filters[IBT_MAX_FILTERS];

/* From a parameter's setter, as the kernel serialises those. */
static struct ibt_filter *ibt_new_filter(void)
{
	static unsigned int turn;
	unsigned int i;

	for (i = 0; i < IBT_MAX_FILTERS; i++) {
		struct ibt_filter *filter = &ibt_filters[turn++ % IBT_MAX_FILTERS];

		if (atomic_read(&filter->listeners))
			continue;
		memset(filter, 0, sizeof(*filter));
		filter->owner = current->tgid;
		filter->owner_start_ns = current->group_leader->start_time;
		return filter;
	}
	return NULL;
}

/* A NULL filter keeps everything; the first pattern makes one. */
static int ibt_filter_add(struct ibt_filter **place, const char *text)
{
	struct ibt_filter *filter = *place ?: ibt_new_filter();

	if (!filter)
		return -EUSERS;
	*place = filter;
	if (filter->count == IBT_MAX_DEVICES)
		return -E2BIG;
	if (!ibt_device_pattern_parse(&filter->patterns[filter->count], text))
		return -EINVAL;
	filter->count++;
	return 0;
}

static void ibt_filter_count_listener(struct ibt_filter *filter, int change)
{
	if (filter)
		atomic_add(change, &filter->listeners);
}

static bool ibt_filter_match(struct ibt_filter *filter, const char *name, int port)
{
	bool matches = false;
	unsigned int i;

	for (i = 0; i < filter->count; i++) {
		if (!ibt_device_matches(&filter->patterns[i], name, port))
			continue;
		matches = true;
		if (!(atomic_read(&filter->matched) & BIT(i)) &&
		    (port > 0 || !filter->patterns[i].port))
			atomic_or(BIT(i), &filter->matched);
	}
	return matches;
}

static bool ibt_is_brought(const struct ibt_filter *filter, const char *adapter)
{
	int i, count = atomic_read(&filter->brought_count);

	for (i = 0; i < count; i++)
		if (i == IBT_MAX_BROUGHT || !strcmp(filter->brought[i], adapter))
			return true;
	return false;
}

/* Without a lock: at worst, two CPUs take a place each for one adapter. */
static void ibt_bring(struct ibt_filter *filter, const char *adapter)
{
	int place;

	if (ibt_is_brought(filter, adapter))
		return;
	place = atomic_fetch_inc(&filter->brought_count);
	if (place < IBT_MAX_BROUGHT)
		strscpy(filter->brought[place], adapter, IBT_DEVICE_NAME_SIZE);
}

static noinline bool ibt_filter_match_interface(struct ibt_filter *filter, unsigned long dev)
{
	char name[IFNAMSIZ + 1] = "", adapter[IBT_DEVICE_NAME_SIZE] = "";
	int port = ibt_interface_port(dev);
	bool by_name;

	if (!ibt_copy(name, IBT_NETDEV(dev, name), IFNAMSIZ) ||
	    !ibt_copy(adapter, ibt_adapter_name_at(dev), sizeof(adapter) - 1))
		return true;
	by_name = ibt_filter_match(filter, name, port);
	if (by_name)
		ibt_bring(filter, adapter);
	return ibt_filter_match(filter, adapter, port) || by_name;
}

/* What cannot be read may well be the wanted device, so it is kept. */
static __always_inline bool ibt_filter_keeps_interface(struct ibt_filter *filter, unsigned long dev)
{
	struct ibt_name_start name, adapter;
	unsigned int i;

	if (!filter || !ibt_copy(&name, IBT_NETDEV(dev, name), sizeof(name)) ||
	    !ibt_copy(&adapter, ibt_adapter_name_at(dev), sizeof(adapter)))
		return true;
	for (i = 0; i < filter->count; i++) {
		const struct ibt_device_pattern *pattern = &filter->patterns[i];

		if (ibt_device_may_match(pattern, &name) || ibt_device_may_match(pattern, &adapter))
			return (pattern->start_decides && atomic_read(&filter->matched) & BIT(i)) ||
			       ibt_filter_match_interface(filter, dev);
	}
	return false;
}

static int ibt_record_port(const struct ibt_class *class, const void *record)
{
	const struct ibt_field *field;

	for_each_field(field, class)
		if (*field->name == 'p' && !strcmp(field->name, "port"))
			return ibt_field_number(field, record);
	return IBT_UNKNOWN;
}

/* A class that starts with an interface's name has that interface as its first @argument. */
static bool ibt_filter_keeps_record(struct ibt_filter *filter, const struct ibt_class *class,
				    const void *record, unsigned long argument)
{
	const char *name = (const char *)record + class->device;

	if (!class->device || !*name)
		return true;
	if (class->fields[0].size == IFNAMSIZ)
		return ibt_filter_keeps_interface(filter, argument);
	return ibt_filter_match(filter, name, ibt_record_port(class, record)) ||
	       ibt_is_brought(filter, name);
}

/* Not under the RTNL, which the very driver that is being traced may hold for ever. */
static void ibt_survey_interfaces(struct ibt_filter *filter)
{
	struct net_device *dev;
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net)
	{
		for_each_netdev_rcu(net, dev)
		{
			if (dev->type == ARPHRD_INFINIBAND)
				ibt_filter_match_interface(filter, (unsigned long)dev);
		}
	}
	rcu_read_unlock();
}

static bool ibt_is_callers(const struct ibt_filter *filter)
{
	return filter->owner == current->tgid &&
	       filter->owner_start_ns == current->group_leader->start_time;
}

static int ibt_get_devices(char *buffer, const struct kernel_param *parameter)
{
	unsigned int i, matched = 0;

	for (i = 0; i < IBT_MAX_FILTERS; i++) {
		if (!ibt_is_callers(&ibt_filters[i]))
			continue;
		ibt_survey_interfaces(&ibt_filters[i]);
		matched |= atomic_read(&ibt_filters[i].matched);
	}
	return sprintf(buffer, "%u\n", matched);
}

static int ibt_set_devices(const char *adapter, const struct kernel_param *parameter)
{
	unsigned int i;

	if (strlen(adapter) >= IBT_DEVICE_NAME_SIZE)
		return -ENAMETOOLONG;
	for (i = 0; i < IBT_MAX_FILTERS; i++)
		if (ibt_is_callers(&ibt_filters[i]))
			ibt_bring(&ibt_filters[i], adapter);
	return 0;
}

static const struct kernel_param_ops ibt_devices_ops = { .set = ibt_set_devices,
							 .get = ibt_get_devices };
module_param_cb(devices, &ibt_devices_ops, NULL, 0600);
MODULE_PARM_DESC(devices,
		 "a bit for each of the reader's dev= that has matched; write an adapter to keep");
