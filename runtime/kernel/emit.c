// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes an event to dprint and, in a probe set's module, to its listeners. */

static bool ibt_dprint;

#ifndef IBTAP_SET
#define ibt_has_listeners(event) false
#define ibt_only_some_devices(event) false
#define ibt_interface_is_wanted(event, dev) true
#define ibt_is_printed(event) true
#define ibt_publish(event, cpu, regs, args) ((void)0)
#define ibt_set_start() NULL
#endif

/* All that an alias costs when nobody wants it. */
#define ibt_is_wanted(event) (READ_ONCE(ibt_dprint) || ibt_has_listeners(event))
#define ibt_is_filtered(event) (ibt_only_some_devices(event) && !READ_ONCE(ibt_dprint))

static void ibt_print(unsigned int event, struct ibt_cpu *cpu)
{
	/* One character is kept back, so that a cut line still ends. */
	struct ibt_text text = ibt_text_in(cpu->line, sizeof(cpu->line) - 1);
	const struct ibt_stamp stamp = { ktime_get_mono_fast_ns(), raw_smp_processor_id(),
					 current->pid, current->comm };

	ibt_put_line(&text, &stamp, &ibt_events[event], &cpu->record);
	ibt_text_finish(&text);
	strcpy(text.next, "\n");
	_stp_print(cpu->line);
}

static __maybe_unused void ibt_emit(const struct ibt_site *site, unsigned int event,
				    const s64 *args)
{
	struct ibt_cpu *cpu = ibt_this_cpu();
	bool print = READ_ONCE(ibt_dprint) && ibt_is_printed(event) &&
		     ibt_first_in_hit(&cpu->emitted, site, event);

	if (!print && !ibt_has_listeners(event))
		return;
	ibt_capture(ibt_events[event].class - ibt_classes, IBT_ALL_GROUPS, &cpu->record, args);
	if (ibt_has_listeners(event))
		ibt_publish(event, cpu, site->regs, args);
	if (print)
		ibt_print(event, cpu);
}

static __maybe_unused const struct ibt_field *ibt_field_of(s64 event, u64 index)
{
	const struct ibt_class *class = IBT_ELEMENT(ibt_events, event)->class;

	return &class->fields[index < class->count ? index : 0];
}

static __maybe_unused void ibt_put_argstr(struct ibt_text *text, const struct ibt_class *class)
{
	u8 *record = (u8 *)&ibt_this_cpu()->record;

	/* The record may be of another class, and this is the one field that points somewhere. */
	if (class->payload)
		memset(record + class->payload, 0, sizeof(u32));
	ibt_put_fields(text, class, record);
}
