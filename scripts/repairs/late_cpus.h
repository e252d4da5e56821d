/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For SystemTap's transport. stapio reads only the buffers of the CPUs that were online
 * at the start, so a later CPU prints into the first of those, and each gets a lock.
 */
#include <linux/delay.h>

#define OFED_BUFFER_WAIT_US 1000

static cpumask_t ofed_first_cpus;
/* The CPU that is using this CPU's buffer, plus one. A spinlock's tracepoints could be probed. */
static DEFINE_PER_CPU(atomic_t, ofed_buffer_user);

static unsigned int ofed_output_cpu(void)
{
	unsigned int cpu = raw_smp_processor_id();

	return cpumask_test_cpu(cpu, &ofed_first_cpus) ? cpu : cpumask_first(&ofed_first_cpus);
}

static bool ofed_holds_buffer(unsigned int cpu)
{
	return atomic_read(per_cpu_ptr(&ofed_buffer_user, cpu)) == raw_smp_processor_id() + 1;
}

/* False if this CPU has it already, or has waited in vain. */
static bool ofed_take_buffer(unsigned int cpu)
{
	atomic_t *user = per_cpu_ptr(&ofed_buffer_user, cpu);
	int waited_us;

	for (waited_us = 0; waited_us < OFED_BUFFER_WAIT_US && !ofed_holds_buffer(cpu);
	     waited_us++) {
		if (!atomic_cmpxchg(user, 0, raw_smp_processor_id() + 1))
			return true;
		udelay(1);
	}
	return false;
}

/* @action asks ofed_holds_buffer(). The transport counts a write that is refused. */
#define ofed_with_buffer(cpu, action)                                               \
	do {                                                                        \
		bool taken_;                                                        \
                                                                                    \
		preempt_disable();                                                  \
		taken_ = ofed_take_buffer(cpu);                                     \
		action;                                                             \
		if (taken_)                                                         \
			atomic_set_release(per_cpu_ptr(&ofed_buffer_user, cpu), 0); \
		preempt_enable_no_resched();                                        \
	} while (0)
