// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a call keeps for its return. SystemTap's own @entry would take a lock that all CPUs share,
 * and goes by the thread's ID, which is 0 for every idle CPU's interrupts.
 */

#define IBT_KEPT_BITS 9
#define IBT_KEPT_WAYS 4

/* A key's lowest bits. With neither, the call has returned, and further probes may still ask. */
#define IBT_KEPT_OPEN 1UL
#define IBT_KEPT_WRITING 2UL
#define IBT_KEPT_STATE (IBT_KEPT_OPEN | IBT_KEPT_WRITING)

struct ibt_kept {
	unsigned long key;
	unsigned long used; /* in jiffies */
	s64 values[IBT_KEPT_VALUES];
	size_t size;
	u8 group[IBT_RAW_SIZE];
} ____cacheline_aligned;

static struct ibt_kept ibt_kept[1 << IBT_KEPT_BITS][IBT_KEPT_WAYS];
static u32 ibt_kept_epochs[IBT_EVENT_COUNT];

static unsigned long ibt_kept_key(const struct ibt_site *site, unsigned int event)
{
	unsigned long sp = kernel_stack_pointer(site->regs);

	/* The return has popped its address. */
	if (IS_ENABLED(CONFIG_X86) && site->is_return)
		sp -= sizeof(long);
	return ibt_hash_key((u64)READ_ONCE(ibt_kept_epochs[event]) << 32 | event,
			    (unsigned long)current, sp) &
	       ~IBT_KEPT_STATE;
}

static struct ibt_kept *ibt_kept_ways(unsigned long key)
{
	return ibt_kept[key >> (BITS_PER_LONG - IBT_KEPT_BITS)];
}

/* Its own place comes first, then free ones, and among equals the one that has lain longest. */
static unsigned long ibt_fitness(const struct ibt_kept *kept, unsigned long old, unsigned long key)
{
	if (old == IBT_KEPT_WRITING)
		return 0;
	if ((old & ~IBT_KEPT_OPEN) == key)
		return ULONG_MAX;
	return 1 + min(jiffies - READ_ONCE(kept->used), ULONG_MAX / 4) +
	       (old & IBT_KEPT_OPEN ? 0 : ULONG_MAX / 2);
}

static struct ibt_kept *ibt_claim_kept(unsigned long key)
{
	struct ibt_kept *ways = ibt_kept_ways(key);
	int tries, i;

	for (tries = 0; tries < IBT_KEPT_WAYS; tries++) {
		unsigned long most = 0, expected = 0;
		struct ibt_kept *best = NULL;

		for (i = 0; i < IBT_KEPT_WAYS && most != ULONG_MAX; i++) {
			unsigned long old = READ_ONCE(ways[i].key),
				      fitness = ibt_fitness(&ways[i], old, key);

			if (fitness > most) {
				most = fitness;
				best = &ways[i];
				expected = old;
			}
		}
		if (!best || cmpxchg(&best->key, expected, IBT_KEPT_WRITING) != expected)
			continue;
		if (expected & IBT_KEPT_OPEN && most != ULONG_MAX)
			ibt_count_miss();
		return best;
	}
	ibt_count_miss();
	return NULL;
}

/* A call may free its object, so @size bytes of this CPU's record are kept too: its first group. */
static __maybe_unused void ibt_keep(const struct ibt_site *site, unsigned int event,
				    const s64 values[IBT_KEPT_VALUES], size_t size)
{
	unsigned long key = ibt_kept_key(site, event);
	struct ibt_kept *kept = ibt_claim_kept(key);

	if (!kept)
		return;
	WRITE_ONCE(kept->used, jiffies);
	memcpy(kept->values, values, sizeof(kept->values));
	kept->size = size <= sizeof(kept->group) ? size : 0;
	memcpy(kept->group, ibt_this_cpu()->record + sizeof(struct ibt_header), kept->size);
	smp_store_release(&kept->key, key | IBT_KEPT_OPEN);
}

#define IBT_KEEP(context, event, size, ...)                        \
	ibt_keep(IBT_SITE(context), IBT_INDEX(ibt_aliases, event), \
		 (const s64[IBT_KEPT_VALUES]){ __VA_ARGS__ }, size)

/* False if the call came before its probe was armed, or has lost its place, which is counted. */
static __maybe_unused bool ibt_resume(const struct ibt_site *site, unsigned int event)
{
	unsigned long key = ibt_kept_key(site, event);
	struct ibt_kept *kept = ibt_kept_ways(key);
	struct ibt_cpu *cpu = ibt_this_cpu();
	int i;

	for (i = 0; i < IBT_KEPT_WAYS; i++, kept++) {
		unsigned long old = smp_load_acquire(&kept->key);

		if ((old & ~IBT_KEPT_OPEN) != key)
			continue;
		memcpy(cpu->kept, kept->values, sizeof(cpu->kept));
		cpu->saved_size = min(READ_ONCE(kept->size), sizeof(cpu->raw));
		memcpy(cpu->raw, kept->group, cpu->saved_size);
		WRITE_ONCE(kept->used, jiffies);
		return cmpxchg(&kept->key, old, key) == old;
	}
	return false;
}

/* Once the event's probes are disarmed, so that no later return meets an earlier call. */
static __maybe_unused void ibt_forget_calls(unsigned int event)
{
	WRITE_ONCE(ibt_kept_epochs[event], ibt_kept_epochs[event] + 1);
}

static __maybe_unused void ibt_read_saved(void *group, const void *unknown, size_t size)
{
	const struct ibt_cpu *cpu = ibt_this_cpu();

	memcpy(group, cpu->saved_size == size ? cpu->raw : unknown, size);
}
