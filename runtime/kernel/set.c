// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A probe set's module: its parameters, and arming only the aliases in use.
 * It reaches into SystemTap's table of probes.
 */
#include <linux/kprobes.h>
#include <linux/moduleparam.h>

#define STP_NEED_PROBE_NAME 1

struct ibt_point {
	const char *alias;
	const char *place;
	const char *binary; /* a module's name, or "kernel" */
	const char *symbol; /* MODULE:FUNCTION that it lies in, or NULL */
	bool attached;
	bool as_asked; /* the kernel has armed it, or not, as we have asked */
	unsigned long missed;
};

struct ibt_session {
	bool running;
	int errors;
	int skipped;
};

static struct ibt_session ibt_get_session(void);
/* Returns false past the last point. */
static bool ibt_get_point(size_t index, struct ibt_point *point);
static void ibt_arm_point(size_t index, bool armed);

/* SystemTap emits its tables after all embedded C; only this macro's use comes later. */
#undef MODULE_DESCRIPTION
#define MODULE_DESCRIPTION(ignored)                                                                \
	static struct ibt_session ibt_get_session(void)                                            \
	{                                                                                          \
		return (struct ibt_session){ atomic_read(session_state()) == STAP_SESSION_RUNNING, \
					     atomic_read(error_count()),                           \
					     atomic_read(skipped_count()) };                       \
	}                                                                                          \
	static bool ibt_get_point(size_t index, struct ibt_point *point)                           \
	{                                                                                          \
		const struct stap_kprobe_probe *probe = stap_kprobe_probes + index;                \
		struct kprobe *kp;                                                                 \
                                                                                                   \
		if (index >= ARRAY_SIZE(stap_kprobe_probes))                                       \
			return false;                                                              \
		point->alias = probe->probe->pn;                                                   \
		point->place = probe->probe->pp;                                                   \
		point->binary = probe->module ?: "";                                               \
		point->symbol = probe->symbol_name;                                                \
		point->attached = probe->registered_p;                                             \
		kp = probe->return_p ? &probe->kprobe->u.krp.kp : &probe->kprobe->u.kp;            \
		point->as_asked = !probe->registered_p || kprobe_gone(kp) ||                       \
				  !probe->probe->cond_enabled == !!kprobe_disabled(kp);            \
		point->missed =                                                                    \
			kp->nmissed + (probe->return_p ? probe->kprobe->u.krp.nmissed : 0);        \
		return true;                                                                       \
	}                                                                                          \
	static void ibt_arm_point(size_t index, bool armed)                                        \
	{                                                                                          \
		stap_probes[stap_kprobe_probes[index].probe->index].cond_enabled = armed;          \
	}                                                                                          \
	MODULE_INFO(description, "ibtap probe set " __stringify(IBTAP_SET))

static bool ibt_quiet;
module_param_named(quiet, ibt_quiet, bool, 0400);
MODULE_PARM_DESC(quiet, "print nothing, and arm an alias only while its trace event is enabled");

static bool ibt_is_printed(unsigned int event)
{
	return !ibt_quiet && !ibt_events[event].is_return;
}

static bool ibt_is_resolved(unsigned int event)
{
	struct ibt_point point;
	size_t i;

	for (i = 0; ibt_get_point(i, &point); i++)
		if (!strcmp(point.alias, ibt_events[event].alias))
			return true;
	return false;
}

/* In a set with both, completion_error's probe of a datagram's receive serves drop too. */
static bool ibt_shares_receive(void)
{
	return ibt_calls[IBT_EVENT_ib_ipoib_drop] && ibt_calls[IBT_EVENT_ib_ipoib_completion_error];
}

static bool ibt_is_shared(const struct ibt_point *point)
{
	return ibt_shares_receive() && strstr(point->place, "(\"ipoib_ib_handle_rx_wc@");
}

static bool ibt_is_in_use(unsigned int event)
{
	return ibt_is_printed(event) || ibt_has_listeners(event);
}

/* SystemTap takes all copies of an inline function or none, and healthy packets pass some. */
static bool ibt_is_idle(unsigned int event, const struct ibt_point *point)
{
	const char *colon = point->symbol ? strchr(point->symbol, ':') : NULL;

	return event == IBT_EVENT_ib_ipoib_drop && colon && strstr(point->place, ".inline") &&
	       ibt_never_drops(ibt_freer_named(colon + 1));
}

static bool ibt_is_needed(unsigned int event, const struct ibt_point *point)
{
	if (event == IBT_EVENT_ib_ipoib_drop && ibt_is_shared(point))
		return false;
	if (event == IBT_EVENT_ib_ipoib_completion_error && ibt_is_shared(point) &&
	    ibt_is_in_use(IBT_EVENT_ib_ipoib_drop))
		return true;
	return ibt_is_in_use(event) && !ibt_is_idle(event, point);
}

static void ibt_choose_points(unsigned int event)
{
	struct ibt_point point;
	size_t i;

	for (i = 0; ibt_get_point(i, &point); i++)
		if (!strcmp(point.alias, ibt_events[event].alias))
			ibt_arm_point(i, ibt_is_needed(event, &point));
}

/* Arms and disarms the points as chosen, and checks that SystemTap has done so. */
static void ibt_apply_choice(void)
{
	struct ibt_point point;
	size_t i;

	systemtap_module_refresh(NULL);
	mutex_lock(&module_refresh_mutex);
	for (i = 0; ibt_get_session().running && ibt_get_point(i, &point); i++)
		if (!point.as_asked)
			ibt_fail("this SystemTap has not switched %s as it was asked", point.place);
	mutex_unlock(&module_refresh_mutex);
}

static void ibt_arm(unsigned int event)
{
	ibt_choose_points(event);
	if (event == IBT_EVENT_ib_ipoib_drop)
		ibt_choose_points(IBT_EVENT_ib_ipoib_completion_error);
	ibt_apply_choice();
	if (event == IBT_EVENT_ib_cm_state_change && ibt_quiet && !ibt_has_listeners(event))
		ibt_forget_states();
	if (ibt_quiet && !ibt_has_listeners(IBT_EVENT_ib_mad_send) &&
	    !ibt_has_listeners(IBT_EVENT_ib_mad_retry) &&
	    !ibt_has_listeners(IBT_EVENT_ib_mad_timeout))
		ibt_forget_notes();
}

/* What a change in SystemTap's generated C could break without an error from the compiler. */
static const char *ibt_broken_hook(void)
{
	struct ibt_point point;
	size_t i;

	for (i = 0; ibt_get_point(i, &point); i++)
		if (!point.alias || !*point.alias || !strcmp(point.alias, point.place))
			return "name a probe's alias";
	return i && !(unsigned long)ibt_probe_is_told ? "tell which probe runs" : NULL;
}

/* From a begin probe, which runs before the points are attached. Returns ibt_broken_hook(). */
static const char *ibt_set_start(void)
{
	const char *broken = ibt_broken_hook();
	unsigned int event;

	for (event = 0; !broken && event < IBT_EVENT_COUNT; event++)
		if (ibt_calls[event])
			ibt_choose_points(event);
	return broken;
}

/* "driver NAME POINTS ATTACHED BUILD-ID", for each binary that the module was built to probe. */
static size_t ibt_put_drivers(char *buffer, size_t size)
{
	struct ibt_point point;
	size_t m, i, used = 0;

	for (m = 0; m < _stp_num_modules; m++) {
		const struct _stp_module *driver = _stp_modules[m];
		unsigned int points = 0, attached = 0;

		for (i = 0; ibt_get_point(i, &point); i++) {
			points += !strcmp(point.binary, driver->name);
			attached += !strcmp(point.binary, driver->name) && point.attached;
		}
		if (points)
			used += scnprintf(buffer + used, size - used, "driver %s %u %u %*phN\n",
					  driver->name, points, attached, driver->build_id_len,
					  driver->build_id_bits);
	}
	return used;
}

/* The totals, the drivers, and as far as there is room the alias of each point that has missed hits. */
static int ibt_get_status(char *buffer, const struct kernel_param *parameter)
{
	const size_t totals_room = 256;
	char *details = buffer + totals_room;
	unsigned long missed, attached = 0;
	struct ibt_session session;
	struct ibt_point point;
	size_t i, used, length;

	mutex_lock(&module_refresh_mutex);
	session = ibt_get_session();
	missed = session.skipped;
	used = ibt_put_drivers(details, PAGE_SIZE / 4);
	for (i = 0; ibt_get_point(i, &point); i++) {
		attached += point.attached;
		missed += point.missed;
		if (point.missed && used < PAGE_SIZE - 2 * totals_room)
			used += scnprintf(details + used, totals_room, "%s %lu\n", point.alias,
					  point.missed);
	}
	mutex_unlock(&module_refresh_mutex);
	length = scnprintf(
		buffer, totals_room,
		"running %d\nquiet %d\npoints %zu\nattached %lu\nmissed %lu\nerrors %d\noverflows %llu\n",
		session.running, ibt_quiet, i, attached, missed,
		session.errors + atomic_read(&ibt_failures), ibt_tracker.overflows);
	memmove(buffer + length, details, used);
	return length + used;
}

static const struct kernel_param_ops ibt_status_ops = { .get = ibt_get_status };
module_param_cb(status, &ibt_status_ops, NULL, 0400);
MODULE_PARM_DESC(status, "whether the probes run, how many are attached, and what they missed");

static DEFINE_MUTEX(ibt_options_mutex);
static struct ibt_options ibt_next_options;
static pid_t ibt_options_owner;

static void ibt_options_of_caller(struct ibt_options *options)
{
	mutex_lock(&ibt_options_mutex);
	if (ibt_options_owner == current->tgid)
		*options = ibt_next_options;
	mutex_unlock(&ibt_options_mutex);
}

static int ibt_parse_option(struct ibt_options *options, const char *word)
{
	if (str_has_prefix(word, "payload="))
		return kstrtouint(word + strlen("payload="), 10, &options->payload) ?:
			       options->payload > IBT_MAX_PAYLOAD		    ? -ERANGE :
										      0;
	if (str_has_prefix(word, "keys="))
		return kstrtobool(word + strlen("keys="), &options->keys);
	if (!str_has_prefix(word, "dev="))
		return *word ? -EINVAL : 0;
	return ibt_filter_add(&options->devices, word + strlen("dev="));
}

static int ibt_set_options(const char *value, const struct kernel_param *parameter)
{
	char *copy = kstrdup(value, GFP_KERNEL), *rest = copy;
	int error = copy ? 0 : -ENOMEM;

	mutex_lock(&ibt_options_mutex);
	memset(&ibt_next_options, 0, sizeof(ibt_next_options));
	while (rest && !error)
		error = ibt_parse_option(&ibt_next_options, strsep(&rest, " \n"));
	ibt_options_owner = error ? 0 : current->tgid;
	mutex_unlock(&ibt_options_mutex);
	kfree(copy);
	return error;
}

static const struct kernel_param_ops ibt_options_ops = { .set = ibt_set_options };
module_param_cb(options, &ibt_options_ops, NULL, 0200);
MODULE_PARM_DESC(options,
		 "for the events that the writer enables next: payload=BYTES keys=1 dev=NAME...");
