// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Faults. Each write to the debugfs file "fault" is one of the commands below;
 * reading it tells how often each kind has struck since the last "clear".
 */
#include <linux/seq_file.h>
#include <linux/uaccess.h>
#include <rdma/ib_sa.h>
#include "softib.h"

#define ANY (-1) /* in a rule's match; as a count, "all" */
#define MAX_MAD_RULES 16
#define MAX_SPIN_NS (100 * NSEC_PER_MSEC)
#define JOIN_STATE_BYTE (IB_MGMT_SA_HDR + 48)
#define JOIN_STATES_SEND_ONLY 0x0c

enum transport {
	UD,
	RC,
	MAD, /* on the general services QP */
	TRANSPORTS
};

enum kind {
	DROP_MAD,
	CORRUPT_MAD,
	WITHHOLD,
	FAIL_SEND,
	FAIL_POST,
	REFUSE_SEND_ONLY,
	FAIL_RECEIVE,
	FAIL_ATTACH,
	STARVE,
	KINDS
};

static const char *const kind_names[KINDS] = {
	[DROP_MAD] = "drop-mad",
	[CORRUPT_MAD] = "corrupt-mad",
	[WITHHOLD] = "withhold",
	[FAIL_SEND] = "fail-send",
	[FAIL_POST] = "fail-post",
	[REFUSE_SEND_ONLY] = "refuse-send-only",
	[FAIL_RECEIVE] = "fail-receive",
	[FAIL_ATTACH] = "fail-attach",
	[STARVE] = "starve",
};

static const char *const transport_names[TRANSPORTS] = { [UD] = "ud", [RC] = "rc", [MAD] = "mad" };

static const char *const resource_names[SOFTIB_RESOURCES] = {
	[SOFTIB_ALLOC_BUFFER] = "rx-skb", [SOFTIB_ALLOC_LINEAR] = "tx-linear",
	[SOFTIB_ALLOC_OBJECT] = "object", [SOFTIB_MAP_TX] = "tx-map",
	[SOFTIB_MAP_RX] = "rx-map",
};

static const char *const delay_names[SOFTIB_DELAYS] = {
	[SOFTIB_DELAY_POST_SEND] = "post-send",
	[SOFTIB_DELAY_POST_RECV] = "post-recv",
	[SOFTIB_DELAY_POLL_CQ] = "poll-cq",
	[SOFTIB_DELAY_COMPLETION] = "completion",
};

struct mad_rule {
	enum kind kind;
	int class, attribute, method;
	int remaining;
	int offset, flipped_bits;
};

struct failure {
	int remaining;
	int code;
};

struct shortage {
	int spared;
	int remaining;
};

static struct {
	struct mad_rule mad_rules[MAX_MAD_RULES];
	u64 delay_ns[SOFTIB_DELAYS];
	int withhold_remaining[TRANSPORTS];
	struct failure post[TRANSPORTS];
	struct failure receive[TRANSPORTS];
	struct failure rc_send;
	struct failure attach;
	struct shortage shortages[SOFTIB_RESOURCES];
	struct failure send_only_join;
	unsigned long hits[KINDS];
} faults;

/* How many times withheld completions have been let go. */
static unsigned long releases;

static bool strikes(int *remaining, enum kind kind)
{
	if (!*remaining)
		return false;
	if (*remaining > 0)
		--*remaining;
	faults.hits[kind]++;
	return true;
}

/* Sends on the management QPs are spared, or the subnet would fall apart. */
static bool carries_data(const struct softib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_UD || qp->ib.qp_type == IB_QPT_RC;
}

static enum transport transport_of(const struct softib_qp *qp)
{
	if (!carries_data(qp))
		return MAD;
	return qp->ib.qp_type == IB_QPT_RC ? RC : UD;
}

void softib_fault_spin(enum softib_delay place)
{
	u64 end_ns = READ_ONCE(faults.delay_ns[place]);

	if (!end_ns)
		return;
	end_ns += ktime_get_ns();
	while (ktime_get_ns() < end_ns)
		barrier();
}

int softib_fault_post_error(const struct softib_qp *qp)
{
	struct failure *failure = &faults.post[transport_of(qp)];

	if (qp->ib.qp_type == IB_QPT_SMI)
		return 0;
	return strikes(&failure->remaining, FAIL_POST) ? -failure->code : 0;
}

int softib_fault_attach_error(void)
{
	int error;

	spin_lock_irq(&softib_lock);
	error = strikes(&faults.attach.remaining, FAIL_ATTACH) ? -faults.attach.code : 0;
	spin_unlock_irq(&softib_lock);
	return error;
}

bool softib_fault_refuses(enum softib_resource resource)
{
	struct shortage *shortage = &faults.shortages[resource];
	bool refuses = false;
	unsigned long flags;

	spin_lock_irqsave(&softib_lock, flags);
	if (shortage->spared)
		shortage->spared--;
	else
		refuses = strikes(&shortage->remaining, STARVE);
	spin_unlock_irqrestore(&softib_lock, flags);
	return refuses;
}

enum ib_wc_status softib_fault_receive_status(const struct softib_qp *qp)
{
	struct failure *failure = &faults.receive[transport_of(qp)];

	return strikes(&failure->remaining, FAIL_RECEIVE) ? failure->code : IB_WC_SUCCESS;
}

enum ib_wc_status softib_fault_rc_status(void)
{
	return strikes(&faults.rc_send.remaining, FAIL_SEND) ? faults.rc_send.code : IB_WC_SUCCESS;
}

void softib_fault_hold_completion(const struct softib_qp *qp, struct softib_work *send)
{
	u64 delay_ns = faults.delay_ns[SOFTIB_DELAY_COMPLETION];

	if (!carries_data(qp))
		return;
	if (delay_ns)
		send->completion_due_ns = ktime_get_ns() + delay_ns;
	if (strikes(&faults.withhold_remaining[transport_of(qp)], WITHHOLD))
		send->withheld_until_release = releases + 1;
}

bool softib_fault_still_withheld(const struct softib_work *send)
{
	return send->withheld_until_release > releases;
}

static bool matches(int wanted, int value)
{
	return wanted == ANY || wanted == value;
}

bool softib_fault_mad_survives(struct ib_mad *mad)
{
	const struct ib_mad_hdr header = mad->mad_hdr;
	struct mad_rule *rule;

	for (rule = faults.mad_rules; rule < faults.mad_rules + MAX_MAD_RULES; rule++) {
		if (!matches(rule->class, header.mgmt_class) ||
		    !matches(rule->attribute, be16_to_cpu(header.attr_id)) ||
		    !matches(rule->method, header.method) || !strikes(&rule->remaining, rule->kind))
			continue;
		if (rule->kind == DROP_MAD)
			return false;
		((u8 *)mad)[rule->offset] ^= rule->flipped_bits;
	}
	return true;
}

/* The status with which to refuse a request in the SA's stead, or 0 to let it through. */
u16 softib_fault_sa_status(const struct ib_mad *request)
{
	if (request->mad_hdr.method == IB_MGMT_METHOD_SET &&
	    request->mad_hdr.attr_id == cpu_to_be16(IB_SA_ATTR_MC_MEMBER_REC) &&
	    ((const u8 *)request)[JOIN_STATE_BYTE] & JOIN_STATES_SEND_ONLY &&
	    strikes(&faults.send_only_join.remaining, REFUSE_SEND_ONLY))
		return faults.send_only_join.code;
	return 0;
}

static int add_mad_rule(const struct mad_rule *rule)
{
	int i;

	for (i = 0; i < MAX_MAD_RULES; i++) {
		if (!faults.mad_rules[i].remaining) {
			faults.mad_rules[i] = *rule;
			return 0;
		}
	}
	return -ENOSPC;
}

/* CLASS ATTRIBUTE METHOD COUNT */
static int drop_mad(const char *arguments)
{
	struct mad_rule rule = { .kind = DROP_MAD };

	if (sscanf(arguments, "%i %i %i %i", &rule.class, &rule.attribute, &rule.method,
		   &rule.remaining) != 4)
		return -EINVAL;
	return add_mad_rule(&rule);
}

/* CLASS ATTRIBUTE METHOD COUNT OFFSET BITS */
static int corrupt_mad(const char *arguments)
{
	struct mad_rule rule = { .kind = CORRUPT_MAD };

	if (sscanf(arguments, "%i %i %i %i %i %i", &rule.class, &rule.attribute, &rule.method,
		   &rule.remaining, &rule.offset, &rule.flipped_bits) != 6 ||
	    rule.offset < 0 || rule.offset >= IB_MGMT_MAD_SIZE || rule.flipped_bits < 1 ||
	    rule.flipped_bits > U8_MAX)
		return -EINVAL;
	return add_mad_rule(&rule);
}

/* Takes the first word off *ARGUMENTS and returns its index among NAMES, or -EINVAL. */
static int take_name(const char **arguments, const char *const *names, int count)
{
	size_t length = strcspn(*arguments, " ");
	int i;

	for (i = 0; i < count; i++) {
		if (strlen(names[i]) == length && !strncmp(*arguments, names[i], length)) {
			*arguments = skip_spaces(*arguments + length);
			return i;
		}
	}
	return -EINVAL;
}

/* PLACE NANOSECONDS */
static int delay(const char *arguments)
{
	int place = take_name(&arguments, delay_names, SOFTIB_DELAYS);
	u64 ns;

	if (place < 0 || kstrtou64(arguments, 10, &ns))
		return -EINVAL;
	if (ns > (place == SOFTIB_DELAY_COMPLETION ? 3600ULL * NSEC_PER_SEC : MAX_SPIN_NS))
		return -ERANGE;
	WRITE_ONCE(faults.delay_ns[place], ns);
	return 0;
}

/* TRANSPORT COUNT */
static int withhold(const char *arguments)
{
	int transport = take_name(&arguments, transport_names, MAD);

	if (transport < 0)
		return -EINVAL;
	return kstrtoint(arguments, 10, &faults.withhold_remaining[transport]);
}

static int release(const char *arguments)
{
	memset(faults.withhold_remaining, 0, sizeof(faults.withhold_remaining));
	releases++;
	softib_engine_wake();
	return 0;
}

/* CODE COUNT */
static int set_failure(struct failure *failure, const char *arguments, int largest_code)
{
	struct failure wanted;

	if (sscanf(arguments, "%i %i", &wanted.code, &wanted.remaining) != 2 || wanted.code < 1 ||
	    wanted.code > largest_code)
		return -EINVAL;
	*failure = wanted;
	return 0;
}

/* STATUS COUNT */
static int fail_send(const char *arguments)
{
	return set_failure(&faults.rc_send, arguments, IB_WC_GENERAL_ERR);
}

/* TRANSPORT ERRNO COUNT */
static int fail_post(const char *arguments)
{
	int transport = take_name(&arguments, transport_names, TRANSPORTS);

	return transport < 0 ? -EINVAL : set_failure(&faults.post[transport], arguments, MAX_ERRNO);
}

/* STATUS COUNT */
static int refuse_send_only(const char *arguments)
{
	return set_failure(&faults.send_only_join, arguments, U16_MAX);
}

/* TRANSPORT STATUS COUNT */
static int fail_receive(const char *arguments)
{
	int transport = take_name(&arguments, transport_names, MAD);

	if (transport < 0)
		return -EINVAL;
	return set_failure(&faults.receive[transport], arguments, IB_WC_GENERAL_ERR);
}

/* ERRNO COUNT */
static int fail_attach(const char *arguments)
{
	return set_failure(&faults.attach, arguments, MAX_ERRNO);
}

/* RESOURCE COUNT SPARED */
static int starve(const char *arguments)
{
	int resource = take_name(&arguments, resource_names, SOFTIB_RESOURCES);
	struct shortage wanted;

	if (resource < 0 || sscanf(arguments, "%i %i", &wanted.remaining, &wanted.spared) != 2 ||
	    wanted.spared < 0)
		return -EINVAL;
	faults.shortages[resource] = wanted;
	return 0;
}

static unsigned long scarce_resources(void)
{
	unsigned long scarce = 0;
	int i;

	for (i = 0; i < SOFTIB_RESOURCES; i++)
		if (READ_ONCE(faults.shortages[i].remaining))
			scarce |= BIT(i);
	return scarce;
}

/* softibDEVICE NUMBER */
static int dispatch_event(const char *arguments)
{
	unsigned int device, number;

	if (sscanf(arguments, "softib%u %u", &device, &number) != 2 || device >= SOFTIB_DEVICES)
		return -EINVAL;
	softib_port_event(softib_devices[device], number);
	return 0;
}

/* up or down */
static int set_link(const char *arguments)
{
	if (strcmp(arguments, "up") && strcmp(arguments, "down"))
		return -EINVAL;
	softib_set_link(!strcmp(arguments, "up"));
	return 0;
}

static int clear(const char *arguments)
{
	memset(&faults, 0, sizeof(faults));
	return release(arguments);
}

static const struct {
	const char *name;
	int (*run)(const char *arguments);
} commands[] = {
	{ "drop-mad", drop_mad },
	{ "corrupt-mad", corrupt_mad },
	{ "delay", delay },
	{ "withhold", withhold },
	{ "release", release },
	{ "fail-send", fail_send },
	{ "fail-post", fail_post },
	{ "refuse-send-only", refuse_send_only },
	{ "fail-receive", fail_receive },
	{ "fail-attach", fail_attach },
	{ "starve", starve },
	{ "event", dispatch_event },
	{ "link", set_link },
	{ "clear", clear },
};

static int run_command(const char *line)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!take_name(&line, &commands[i].name, 1))
			return commands[i].run(line);
	return -EINVAL;
}

static ssize_t write_command(struct file *file, const char __user *text, size_t length,
			     loff_t *position)
{
	char line[128] = "";
	int error;

	if (length >= sizeof(line))
		return -EINVAL;
	if (copy_from_user(line, text, length))
		return -EFAULT;
	spin_lock_irq(&softib_lock);
	error = run_command(strim(line));
	spin_unlock_irq(&softib_lock);
	if (!error)
		error = softib_make_scarce(scarce_resources());
	return error ? error : (ssize_t)length;
}

static int show_hits(struct seq_file *file, void *unused)
{
	int kind;

	for (kind = 0; kind < KINDS; kind++)
		seq_printf(file, "%s %lu\n", kind_names[kind], READ_ONCE(faults.hits[kind]));
	return 0;
}

static int open_hits(struct inode *inode, struct file *file)
{
	return single_open(file, show_hits, NULL);
}

static const struct file_operations fault_operations = {
	.owner = THIS_MODULE,
	.open = open_hits,
	.read = seq_read,
	.write = write_command,
	.llseek = seq_lseek,
	.release = single_release,
};

void softib_fault_add_files(struct dentry *directory)
{
	debugfs_create_file("fault", 0600, directory, NULL, &fault_operations);
}
