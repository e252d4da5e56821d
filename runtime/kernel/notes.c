// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Remembers for a while what the kernel does not keep, or keeps inside a driver.
 * Each area names its kinds of notes in its .def file.
 * There is no lock. A note that is torn, or pushed out by newer ones, reads as unknown.
 */
#include <linux/hash.h>

#define IBT_NOTE_BITS 11
#define IBT_NOTE_WAYS 4

struct ibt_note {
	u64 check; /* key ^ value */
	u64 value;
	u64 turn; /* of its last use, among its ways */
};

static struct ibt_note ibt_notes[1 << IBT_NOTE_BITS][IBT_NOTE_WAYS];
static u64 ibt_notes_epoch;

/* An interrupt is not the task that it interrupts. A breakpoint poses as an NMI, and is. */
static bool ibt_in_interrupt(void)
{
	return in_serving_softirq() ||
	       hardirq_count() >> HARDIRQ_SHIFT > (preempt_count() & NMI_MASK) >> NMI_SHIFT;
}

static u64 ibt_hash_key(u64 kind, u64 object, u64 detail)
{
	u64 key = (kind * GOLDEN_RATIO_64 ^ object) * GOLDEN_RATIO_64;

	return (rol64(key, 32) ^ detail) * GOLDEN_RATIO_64;
}

static u64 ibt_note_key(enum ibt_note_kind kind, u64 object, u64 detail)
{
	return ibt_hash_key(READ_ONCE(ibt_notes_epoch) << 8 | kind, object, detail);
}

/* A task writes such a note in the very call that reads it, so it is never forgotten. */
static u64 ibt_task_key(enum ibt_note_kind kind)
{
	return ibt_hash_key(kind, (unsigned long)current, ibt_in_interrupt());
}

static void ibt_mark_used(struct ibt_note *ways, struct ibt_note *note)
{
	int i;

	for (i = 0; i < IBT_NOTE_WAYS; i++)
		if (&ways[i] != note && READ_ONCE(ways[i].turn) >= note->turn)
			WRITE_ONCE(note->turn, ways[i].turn + 1);
}

/* Returns the note that it replaces. */
static s64 ibt_note(u64 key, u64 value)
{
	struct ibt_note *ways = ibt_notes[key >> (64 - IBT_NOTE_BITS)], *note = ways;
	u64 old;
	int i;

	for (i = 1; i < IBT_NOTE_WAYS && (note->check ^ note->value) != key; i++)
		if ((ways[i].check ^ ways[i].value) == key || ways[i].turn < note->turn)
			note = &ways[i];
	old = READ_ONCE(note->value);
	if ((READ_ONCE(note->check) ^ old) != key)
		old = IBT_UNKNOWN;
	ibt_mark_used(ways, note);
	WRITE_ONCE(note->value, value);
	WRITE_ONCE(note->check, key ^ value);
	return old;
}

static s64 ibt_recall(u64 key)
{
	struct ibt_note *ways = ibt_notes[key >> (64 - IBT_NOTE_BITS)];
	int i;

	for (i = 0; i < IBT_NOTE_WAYS; i++) {
		u64 value = READ_ONCE(ways[i].value);

		if ((READ_ONCE(ways[i].check) ^ value) == key) {
			ibt_mark_used(ways, &ways[i]);
			return value;
		}
	}
	return IBT_UNKNOWN;
}

static __maybe_unused void ibt_forget_notes(void)
{
	WRITE_ONCE(ibt_notes_epoch, ibt_notes_epoch + 1);
}
