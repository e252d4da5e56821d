# The tapset, its man pages, ofed-stap, and the probe sets' modules.

sets = cm ipoib_ud ipoib_cm mad faults stat
set_sources = tapset/sets/cm.stp tapset/sets/ipoib_ud.stp tapset/sets/ipoib_cm.stp \
	tapset/sets/mad.stp tapset/sets/faults.stp tapset/sets/stat.stp
tapset_sources = tapset/ofed.stpm tapset/ofed_session.stp tapset/ofed_helpers.stp \
	tapset/ofed_cm.stp tapset/ofed_cm_handlers.stp tapset/ofed_cm_state.stp \
	tapset/ofed_ipoib_ud.stp tapset/ofed_ipoib_link.stp tapset/ofed_ipoib_paths.stp \
	tapset/ofed_ipoib_cm.stp tapset/ofed_mad.stp tapset/ofed_mad_fields.stp \
	tapset/ofed_cm_reject.stp tapset/ofed_ipoib_faults.stp tapset/ofed_perf.stp \
	tapset/ofed_refs.stp tapset/ofed_posted.stp tapset/ofed_requests.stp tapset/ofed_addresses.stp
bridges = tapset/ofed_bridge.stp tapset/ofed_mad_bridge.stp tapset/ofed_faults_bridge.stp

# For "ibtap build". Under the tapset's directory, stap would read them with every script.
setdir = $(pkgdatadir)/sets
dist_set_DATA = $(set_sources)

# stage/ is laid out as the installed tapset is. stap reads linux/ for kernel modules only.
tapsetrootdir = $(datadir)/systemtap/tapset
tapsetdir = $(tapsetrootdir)/linux
staged_sources = $(patsubst tapset/%,stage/linux/%,$(tapset_sources))
staged_generated = stage/linux/ofed_classes.stpm stage/linux/ofed_layout.stp stage/linux/ofed_enums.stp
tapset_DATA = $(staged_sources) $(staged_generated) stage/linux/ofed_runtime.stp

EXTRA_DIST += $(tapset_sources) $(bridges) scripts/ofed-stap.in
CLEANFILES += $(tapset_DATA) ofed-stap stage/ofed-stap stage/man.stamp

$(staged_sources): stage/linux/%: tapset/%
	$(AM_V_at)$(MKDIR_P) $(@D) && cat $< >$@

$(staged_generated): $(definitions) $(generators)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(call generate,stp) >$@.tmp && mv $@.tmp $@

before_set = $(call in_srcdir,$(core_headers)) $(generated_headers) runtime/members.h \
	$(generated_sources) $(call in_srcdir,$(core_sources) $(kernel_readers)) runtime/capture.c

stage/linux/ofed_runtime.stp: $(before_set) $(kernel_set) $(kernel_emit) $(bridges)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		echo '// Generated: the runtime, then the functions that call it.' && echo '%{' && \
		cat $(before_set) && \
		echo '#ifdef IBTAP_SET' && cat $(call in_srcdir,$(kernel_set)) && echo '#endif' && \
		cat $(call in_srcdir,$(kernel_emit)) && echo '%}' && cat $(call in_srcdir,$(bridges)); \
	} >$@.tmp && sed '/^#include "/d' $@.tmp >$@ && rm $@.tmp

bin_SCRIPTS = stage/ofed-stap
noinst_SCRIPTS = ofed-stap

repairdir = $(pkgdatadir)/repairs
dist_repair_DATA = scripts/repairs/late_cpus.h scripts/repairs/stack.h

ofed-stap: tapset_path = $(abs_builddir)/stage
ofed-stap: repair_path = $(abs_srcdir)/scripts/repairs
stage/ofed-stap: tapset_path = $(tapsetrootdir)
stage/ofed-stap: repair_path = $(repairdir)
ofed-stap stage/ofed-stap: scripts/ofed-stap.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		sed 's|[@]tapsetdir@|$(tapset_path)|; s|[@]repairdir@|$(repair_path)|' $< >$@ && chmod +x $@

stage/man.stamp: $(definitions) $(generators) $(tapset_sources) stage/linux/ofed_enums.stp
	$(AM_V_GEN)rm -rf stage/man3 && $(MKDIR_P) stage/man3 && \
		$(call generate,man,-v dir=stage/man3 -v date=2026-12-25) stage/linux/ofed_enums.stp && touch $@

install-data-local: stage/man.stamp
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man3'
	$(INSTALL_DATA) stage/man3/*.3stap '$(DESTDIR)$(mandir)/man3'

uninstall-local: stage/man.stamp
	cd stage/man3 && for page in *.3stap; do rm -f '$(DESTDIR)$(mandir)/man3/'"$$page"; done

clean-local:
	rm -rf stage/man3

# A set is for long runs on busy hosts: it counts what it misses, and goes on.
# Without symbol versions the kernel would refuse its trace events.
set_flags = -DSTP_NO_OVERLOAD -DMAXSKIPPED=INT_MAX -DMAXERRORS=INT_MAX -B CONFIG_MODVERSIONS=y

if BUILD_MODULES
moduledir = $(prefix)/lib/ibtap/$(KERNEL_RELEASE)
module_DATA = $(sets:%=ofed_%.ko)
CLEANFILES += $(module_DATA)

ofed_%.ko: tapset/sets/%.stp $(tapset_DATA) ofed-stap $(dist_repair_DATA)
	$(AM_V_GEN)./ofed-stap -r $(KERNEL_RELEASE) -p4 -m ofed_$* -DIBTAP_SET=$* $(set_flags) $< >/dev/null

all-local: stage/man.stamp
else
all-local: stage/man.stamp
	@echo "The probe sets' modules are not built, since $(NO_MODULES)."
endif
