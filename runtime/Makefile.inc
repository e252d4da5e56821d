# The runtime's core, for the host; and all of it, in order, for the tapset.

definitions = runtime/enums.def runtime/classes.def runtime/layout.def
generators = scripts/parse.awk scripts/gen-c.awk scripts/gen-stp.awk scripts/gen-man.awk
in_srcdir = $(addprefix $(srcdir)/,$(1))
# $(call generate,LANGUAGE) prints the target; more inputs may follow.
generate = $(AWK) -v what=$(@F) $(2) -f $(srcdir)/scripts/parse.awk -f $(srcdir)/scripts/gen-$(1).awk \
	$(call in_srcdir,$(definitions) $(tapset_sources) $(set_sources))

core_headers = runtime/base.h runtime/text.h runtime/enum.h runtime/mad.h runtime/mad_tables.h \
	runtime/field.h runtime/format.h runtime/dump.h runtime/tracker.h runtime/histogram.h \
	runtime/ledger.h runtime/calls.h runtime/stat.h runtime/device_pattern.h
core_sources = runtime/text.c runtime/enum.c runtime/field.c runtime/format.c runtime/dump.c \
	runtime/tracker.c runtime/mad_tables.c runtime/mad.c runtime/mad_keys.c runtime/mad_text.c \
	runtime/histogram.c runtime/ledger.c runtime/stat.c runtime/device_pattern.c
generated_headers = runtime/enums.h runtime/events.h
generated_sources = runtime/enums.c runtime/events.c
generated_for_kernel = runtime/members.h runtime/capture.c

kernel_readers = runtime/kernel/memory.c runtime/kernel/skb.c runtime/kernel/cpu.c \
	runtime/kernel/read_verbs.c runtime/kernel/read_cm.c runtime/kernel/state.c \
	runtime/kernel/read_ipoib.c runtime/kernel/read_packet.c runtime/kernel/notes.c \
	runtime/kernel/watch_mad.c runtime/kernel/read_mad.c runtime/kernel/reject.c \
	runtime/kernel/sidr.c runtime/kernel/outcome.c runtime/kernel/starved.c \
	runtime/kernel/find_ipoib.c runtime/kernel/drop.c runtime/kernel/owner.c \
	runtime/kernel/timing.c runtime/kernel/holding.c runtime/kernel/request.c
kernel_set = runtime/kernel/device_filter.c runtime/kernel/publish.c runtime/kernel/set.c \
	runtime/kernel/stat_set.c
kernel_emit = runtime/kernel/emit.c

noinst_LIBRARIES = runtime/libruntime.a
runtime_libruntime_a_SOURCES = $(core_headers) $(core_sources)
nodist_runtime_libruntime_a_SOURCES = $(generated_headers) $(generated_sources)

BUILT_SOURCES += $(generated_headers)
CLEANFILES += $(generated_headers) $(generated_sources) $(generated_for_kernel)
EXTRA_DIST += $(definitions) $(generators) $(kernel_readers) $(kernel_set) $(kernel_emit)

$(generated_headers) $(generated_sources) $(generated_for_kernel): \
		$(definitions) $(generators) $(tapset_sources) $(set_sources)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(call generate,c) >$@.tmp && mv $@.tmp $@
