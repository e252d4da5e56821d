// SPDX-License-Identifier: GPL-2.0-or-later
/* What each CPU keeps during a probe hit. SystemTap never nests handlers on one CPU. */
#include <linux/slab.h>

#define IBT_LINE_SIZE 2304
#define IBT_HIT_PROBES 16

/* How often events could not be trusted. A probe set reports it among its errors. */
static atomic_t ibt_failures;

/* Warns once from each place. */
#define ibt_fail(format, ...)                                  \
	do {                                                   \
		static atomic_t warned_;                       \
                                                               \
		atomic_inc(&ibt_failures);                     \
		if (!atomic_xchg(&warned_, 1))                 \
			_stp_warn(format "\n", ##__VA_ARGS__); \
	} while (0)

/*
 * A handler's context does not tell two probes of one point apart. SystemTap's
 * kprobe entry functions can: they have the probe in "skp", which hides this
 * one, and use SET_REG_IP() just before the handler.
 */
static const void *const skp __maybe_unused;
static DEFINE_PER_CPU(const void *, ibt_running_probe);

#undef SET_REG_IP
#define SET_REG_IP(regs, ip)                                                    \
	do {                                                                    \
		raw_cpu_write(ibt_running_probe, (const void *)skp);            \
		instruction_pointer_set(regs, ip);                              \
		if (!__same_type(skp, const void *const))                       \
			asm(".ifndef ibt_probe_is_told; .pushsection .rodata; " \
			    "ibt_probe_is_told: .byte 0; .popsection; .endif"); \
	} while (0)

/* Has an address only if that macro has been used as we expect. */
extern const char ibt_probe_is_told[] __weak;

/* Where a probe runs. */
struct ibt_site {
	const char *point;
	struct pt_regs *regs;
	bool is_return;
	bool is_kprobe;
};

static struct pt_regs ibt_no_regs;

#define IBT_SITE(context)                                                                    \
	(&(const struct ibt_site){ (context)->probe_point, (context)->kregs ?: &ibt_no_regs, \
				   (context)->probe_type == stp_probe_type_kretprobe,        \
				   (context)->probe_type == stp_probe_type_kprobe })

/*
 * The kernel runs all the probes at one address in a row, and an alias's
 * prologue runs in each probe that uses it. A hit is such a row.
 */
struct ibt_hit {
	unsigned long ip;
	unsigned long sp;
	const char *point;
	unsigned int count;
	struct {
		const void *probe;
		int what;
	} seen[IBT_HIT_PROBES];
};

struct ibt_cpu {
	struct ibt_hit emitted;
	struct ibt_hit observed;

	/* The state change of this hit, if cm_id is set. */
	unsigned long cm_id;
	unsigned long request;
	struct ibt_change change;
	u32 reports;
	const atomic_t *in_handler;

	/* The send that is being posted, for ofed_posted.stp. */
	unsigned long posting_priv;
	s64 posted_length;

	struct ibt_bytes payload;
	u8 mad[IBT_MAD_SIZE]; /* the record's, with its keys */
	u8 scratch[IBT_MAD_SIZE];
	union ibt_record record;
	char line[IBT_LINE_SIZE];
};

/* A script's begin and end probes can come before and after ours. They run one at a time. */
static struct ibt_cpu ibt_spare_cpu;
static DEFINE_PER_CPU(struct ibt_cpu *, ibt_cpus);
static cpumask_t ibt_first_cpus;

static __always_inline struct ibt_cpu *ibt_this_cpu(void)
{
	return raw_cpu_read(ibt_cpus) ?: &ibt_spare_cpu;
}

/* For when memory is short: error() alone does not stop a script that tolerates errors. */
#define IBT_END_SESSION() (atomic_set(session_state(), STAP_SESSION_ERROR), _stp_exit())

/* Tapsets have no hook that may sleep, and begin probes may not. */
static __maybe_unused bool ibt_cpus_start(void)
{
	int cpu;

	BUILD_BUG_ON(sizeof(struct ibt_cpu) > 4096);
	cpumask_copy(&ibt_first_cpus, cpu_online_mask);
	for_each_possible_cpu(cpu) {
		struct ibt_cpu *own =
			kzalloc_node(sizeof(*own), GFP_ATOMIC | __GFP_NOWARN, cpu_to_node(cpu));

		if (!own)
			return false;
		per_cpu(ibt_cpus, cpu) = own;
	}
	return true;
}

static __maybe_unused void ibt_cpus_stop(void)
{
	int cpu;

	if (!IS_ENABLED(IBTAP_REPAIRED) && !cpumask_subset(cpu_online_mask, &ibt_first_cpus))
		_stp_warn(
			"a CPU has come online, and only a script built by ofed-stap traces those\n");
	for_each_possible_cpu(cpu) {
		kfree(per_cpu(ibt_cpus, cpu));
		per_cpu(ibt_cpus, cpu) = NULL;
	}
}

/* Is this probe the first in this hit to do @what? A probe seen twice means a new hit. */
static bool ibt_first_in_hit(struct ibt_hit *hit, const struct ibt_site *site, int what)
{
	/* Stacked return probes each see another return address. */
	unsigned long ip = site->is_return ? 0 : instruction_pointer(site->regs);
	bool same_hit = hit->ip == ip && hit->sp == kernel_stack_pointer(site->regs);
	const void *probe = raw_cpu_read(ibt_running_probe);
	bool done = false;
	unsigned int i;

	if (unlikely(!probe) && site->is_kprobe)
		ibt_fail(
			"this SystemTap does not tell which probe runs, so events may be doubled or missing");
	for (i = 0; same_hit && i < hit->count; i++) {
		same_hit = hit->seen[i].probe != probe;
		done |= hit->seen[i].what == what;
	}
	if (same_hit && site->is_return)
		same_hit = !strcmp(hit->point, site->point);
	if (!same_hit) {
		hit->ip = ip;
		hit->sp = kernel_stack_pointer(site->regs);
		hit->point = site->point;
		hit->count = 0;
	}
	if (hit->count < IBT_HIT_PROBES) {
		hit->seen[hit->count].probe = probe;
		hit->seen[hit->count++].what = what;
	}
	return !(same_hit && done);
}
