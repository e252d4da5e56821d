// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Remembers for a while what the kernel does not keep, or keeps inside a driver.
 * There is no lock. A note that is torn, or pushed out by newer ones, reads as unknown.
 */
#include <linux/hash.h>

#define IBT_NOTE_BITS 11
#define IBT_NOTE_WAYS 4

enum ibt_note_kind {
	IBT_NOTE_SENT_NS, /* of a send buffer and its transaction ID */
	IBT_NOTE_ADDRESS, /* of an address handle: source path bits << 16 | LID */
	IBT_NOTE_PORT_LID, /* of a device and port */
	IBT_NOTE_ARGUMENT, /* of a task and a call, for the return probe */
	IBT_NOTE_FREER, /* of an instruction: the function that it lies in */
	IBT_NOTE_DESTROY_ERROR, /* of a connection and its ID */
	IBT_NOTE_RX_COUNTERS, /* of an interface: what they are unless a receive is starved */
	/* The rest are of a task. */
	IBT_NOTE_REJ_CONNECTION,
	IBT_NOTE_REJ_STATE,
	IBT_NOTE_REJ_PORT,
	IBT_NOTE_REJ_MESSAGE,
	IBT_NOTE_SIDR_REQUEST,
	IBT_NOTE_PKEY_CHECK,
	IBT_NOTE_JOIN,
	IBT_NOTE_JOIN_INTERFACE,
};

struct ibt_note {
	u64 check; /* key ^ value */
	u64 value;
	u64 used_ns;
};

static struct ibt_note ibt_notes[1 << IBT_NOTE_BITS][IBT_NOTE_WAYS];
static u64 ibt_notes_epoch;

static u64 ibt_note_key(enum ibt_note_kind kind, u64 object, u64 detail)
{
	u64 key = (READ_ONCE(ibt_notes_epoch) << 8 | kind) * GOLDEN_RATIO_64;

	key = (key ^ object) * GOLDEN_RATIO_64;
	return (rol64(key, 32) ^ detail) * GOLDEN_RATIO_64;
}

static u64 ibt_task_key(enum ibt_note_kind kind)
{
	return ibt_note_key(kind, (unsigned long)current, ibt_in_interrupt());
}

/* Returns the note that it replaces. */
static s64 ibt_note(u64 key, u64 value)
{
	struct ibt_note *ways = ibt_notes[key >> (64 - IBT_NOTE_BITS)], *note = ways;
	u64 old;
	int i;

	for (i = 1; i < IBT_NOTE_WAYS && (note->check ^ note->value) != key; i++)
		if ((ways[i].check ^ ways[i].value) == key || ways[i].used_ns < note->used_ns)
			note = &ways[i];
	old = READ_ONCE(note->value);
	if ((READ_ONCE(note->check) ^ old) != key)
		old = IBT_UNKNOWN;
	WRITE_ONCE(note->used_ns, ktime_get_mono_fast_ns());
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
			WRITE_ONCE(ways[i].used_ns, ktime_get_mono_fast_ns());
			return value;
		}
	}
	return IBT_UNKNOWN;
}

/* Notes go stale while the points that write them are disarmed. */
static __maybe_unused void ibt_forget_notes(void)
{
	WRITE_ONCE(ibt_notes_epoch, ibt_notes_epoch + 1);
}
