# The command.

bin_PROGRAMS = ibtap/ibtap
ibtap_ibtap_CPPFLAGS = $(AM_CPPFLAGS) $(IBTAP_CFLAGS) -DMODULE_DIR='"$(prefix)/lib/ibtap"'
ibtap_ibtap_LDADD = runtime/libruntime.a $(IBTAP_LIBS)
ibtap_ibtap_SOURCES = ibtap/main.c ibtap/commands.def ibtap/cli.c ibtap/cli.h

# Recording

# Reading
ibtap_ibtap_SOURCES += ibtap/schema.c ibtap/schema.h ibtap/ctf_metadata.c ibtap/ctf.h

# Set-up
