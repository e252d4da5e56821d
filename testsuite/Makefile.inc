# Unit tests, for "make check". testsuite/run runs these and all the others.

EXTRA_DIST += testsuite/run testsuite/build-on-host testsuite/lib.sh testsuite/lab \
	testsuite/fuzz testsuite/host testsuite/buildok testsuite/live
EXTRA_DIST += testsuite/traces testsuite/compare-readers testsuite/mutate-trace \
	testsuite/bench

if HAVE_CMOCKA
check_PROGRAMS = testsuite/unit/runtime
TESTS = $(check_PROGRAMS)

sanitize = -fsanitize=address,undefined -fno-sanitize-recover=all

testsuite_unit_runtime_SOURCES = testsuite/unit/unit.h testsuite/unit/runtime.c \
	testsuite/unit/text.c testsuite/unit/enum.c testsuite/unit/dump.c testsuite/unit/field.c \
	testsuite/unit/tracker.c testsuite/unit/mad.c $(core_sources)
nodist_testsuite_unit_runtime_SOURCES = $(generated_sources)
testsuite_unit_runtime_CFLAGS = $(AM_CFLAGS) -Wno-unused-parameter $(CMOCKA_CFLAGS) $(sanitize)
testsuite_unit_runtime_LDADD = $(CMOCKA_LIBS)

check_PROGRAMS += testsuite/unit/units
testsuite_unit_units_SOURCES = testsuite/unit/unit.h testsuite/unit/units.c ibtap/units.c
testsuite_unit_units_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/ibtap
testsuite_unit_units_CFLAGS = $(testsuite_unit_runtime_CFLAGS)
testsuite_unit_units_LDADD = $(CMOCKA_LIBS)
else
check-local:
	@echo "The unit tests need cmocka; install it and run configure again." >&2; exit 1
endif
