// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <tracefs.h>
#include <unistd.h>

#include "capture/restore.h"
#include "util/cli.h"
#include "util/process.h"
#include "util/sysfile.h"

#define FD_PATH(fd) PATH("/proc/%d/fd/%d", own_pid(), fd)

/* As /proc knows it, which may belong to another PID namespace. */
static int own_pid(void)
{
	char pid[16] = "";

	return readlink("/proc/self", pid, sizeof(pid) - 1) > 0 ? (int)number_after(pid, "") : 0;
}

static bool add_directory(const char *view, const char *name)
{
	return !mkdir(PATH("%s/%s", view, name), 0700) || errno == EEXIST;
}

static bool add_link(const char *view, const char *name)
{
	return !symlink(PATH("%s/%s", tracefs_tracing_dir(), name), PATH("%s/%s", view, name));
}

static bool add_event(const char *view, const char *system, const char *event)
{
	return add_directory(view, PATH("events/%s", system)) &&
	       add_link(view, PATH("events/%s/%s", system, event));
}

/* A view of tracefs with only our events, where trace-cmd would copy thousands. */
static bool fill_view(const char *view, const struct selection *selection)
{
	if (!add_directory(view, "events") || !add_link(view, "events/header_page") ||
	    !add_link(view, "events/header_event") || !add_link(view, "saved_cmdlines") ||
	    !add_event(view, "ftrace", "print"))
		return false;
	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++)
		if (selection->source[event] &&
		    !add_event(view, selection->source[event]->module, event_name(event)))
			return false;
	return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

/*
 * Given any kallsyms that exists, trace-cmd lifts kernel.kptr_restrict to read it.
 * Version 6 has all descriptions first, so that a cut-off copy can be read.
 */
static bool write_header(const char *view, int header)
{
	const char *version7 = PATH("%s/header", view);

	return RUN_TOOL("trace-cmd", "restore", "-c", "-t", view, "-k", PATH("%s/none", view), "-o",
			version7) &&
	       RUN_TOOL("trace-cmd", "convert", "--file-version", "6", "--compression", "none",
			"-i", version7, "-o", FD_PATH(header));
}

int restore_header(const struct selection *selection)
{
	/* In memory, since the disk may be full by now. */
	int header = memfd_create("header", MFD_CLOEXEC);
	char view[] = "/run/ibtap.XXXXXX";
	bool made = header >= 0 && mkdtemp(view), written = false;

	if (made && fill_view(view, selection))
		written = write_header(view, header);
	else
		warn("cannot prepare the trace's header in /run");
	if (made)
		nftw(view, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	if (!written && header >= 0)
		close(header);
	return written ? header : -1;
}

bool restore_file(const char *output, int header, const char *dir, int cpus)
{
	const char *start[] = { "trace-cmd", "restore", "-i", FD_PATH(header), "-o", output };
	const char **argv = checked(calloc(ARRAY_SIZE(start) + cpus + 1, sizeof(*argv)));
	const char **parts = argv + ARRAY_SIZE(start);
	bool written;

	memcpy(argv, start, sizeof(start));
	for (int cpu = 0; cpu < cpus; cpu++)
		parts[cpu] = checked(strdup(PATH("%s/cpu%d", dir, cpu)));
	written = run_tool(argv);
	for (int cpu = 0; cpu < cpus; cpu++)
		free((char *)parts[cpu]);
	free(argv);
	return written;
}
