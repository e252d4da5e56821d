# The command.

bin_PROGRAMS = ibtap/ibtap
ibtap_ibtap_CPPFLAGS = $(AM_CPPFLAGS) $(IBTAP_CFLAGS) -DMODULE_DIR='"$(prefix)/lib/ibtap"' \
	-DOFED_STAP='"$(bindir)/ofed-stap"' -DSET_DIR='"$(setdir)"' -DSET_FLAGS='$(set_flags:%="%",)'
ibtap_ibtap_LDADD = runtime/libruntime.a $(IBTAP_LIBS) -lpthread
ibtap_ibtap_SOURCES = ibtap/main.c ibtap/commands.def ibtap/cli.c ibtap/cli.h

# Recording
dist_man_MANS += man/ibtap.8
ibtap_ibtap_SOURCES += ibtap/trace.c ibtap/record.c ibtap/list.c ibtap/run_options.c \
	ibtap/run.c ibtap/run.h ibtap/session.c ibtap/session.h ibtap/module.c ibtap/module.h \
	ibtap/instance.c ibtap/instance.h ibtap/live.c ibtap/live.h ibtap/spool.c ibtap/spool.h \
	ibtap/restore.c ibtap/restore.h ibtap/sets.c ibtap/sets.h ibtap/devices.c ibtap/devices.h \
	ibtap/process.c ibtap/process.h ibtap/sysfile.c ibtap/sysfile.h ibtap/units.c ibtap/units.h
ibtap_ibtap_SOURCES += ibtap/streams.c ibtap/streams.h ibtap/lock.c ibtap/lock.h \
	ibtap/history.c ibtap/history.h ibtap/pages.c ibtap/pages.h
ibtap_ibtap_SOURCES += ibtap/survey.c ibtap/survey.h ibtap/wall_clock.c ibtap/wall_clock.h

# Counting
dist_man_MANS += man/ibtap-stat.8
ibtap_ibtap_SOURCES += ibtap/stat.c ibtap/counters.c ibtap/counters.h ibtap/stat_output.c \
	ibtap/stat_output.h

# Reading
dist_man_MANS += man/ibtap-report.8 man/ibtap-export.8
ibtap_ibtap_SOURCES += ibtap/schema.c ibtap/schema.h ibtap/ctf_metadata.c ibtap/ctf.h
ibtap_ibtap_SOURCES += ibtap/marker.c ibtap/marker.h ibtap/coverage.c ibtap/coverage.h \
	ibtap/mend.c ibtap/mend.h
ibtap_ibtap_SOURCES += ibtap/guard.c ibtap/guard.h ibtap/tracefile.c ibtap/tracefile.h \
	ibtap/input.c ibtap/input.h ibtap/jsonl.c ibtap/jsonl.h ibtap/report.c \
	ibtap/connections.c ibtap/connections_print.c ibtap/connections.h ibtap/event.c \
	ibtap/export.c ibtap/export.h ibtap/staging.c ibtap/staging.h ibtap/export_ctf.c \
	ibtap/export_pcap.c ibtap/erf.c ibtap/erf.h ibtap/export_svg.c

# Explaining
dist_man_MANS += man/ibtap-explain.8
ibtap_ibtap_SOURCES += ibtap/explain.c ibtap/watch.c ibtap/watch.h ibtap/judge.c ibtap/judge.h \
	$(finding_sources) $(rule_sources)
finding_sources = ibtap/finding.c ibtap/finding.h ibtap/finding_words.c ibtap/finding_print.c
rule_sources = ibtap/rules.h ibtap/rules_link.c ibtap/rules_cm.h ibtap/rules_cm.c \
	ibtap/rules_reject.c ibtap/rules_mad.c ibtap/rules_join.c ibtap/rules_ipoib.c \
	ibtap/rules_port.c

# Set-up
dist_man_MANS += man/ibtap-doctor.8 man/ibtap-build.8
ibtap_ibtap_SOURCES += ibtap/doctor.c ibtap/build.c ibtap/checks.h ibtap/check_host.c \
	ibtap/check_modules.c ibtap/check_compiler.c ibtap/check_debug_info.c ibtap/check_enums.c \
	ibtap/checkup.c ibtap/checkup.h ibtap/drivers.c ibtap/drivers.h ibtap/binary.c ibtap/binary.h

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/ibtap
