// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "host/module.h"
#include "host/optimisation.h"
#include "util/cli.h"
#include "util/sysfile.h"

#define SETTING "/proc/sys/debug/kprobes-optimization"
/* A file, since the run that unloads the last module need not have loaded the first. */
#define WAS_ON STATE_DIR "/kprobes-optimization"

void optimisation_remember(void)
{
	char setting[8];
	int fd;

	read_text(SETTING, setting, sizeof(setting));
	fd = *setting == '1' ? open(WAS_ON, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
	if (fd >= 0)
		close(fd);
}

/* Every SystemTap module has this section, whoever has loaded it. */
static bool systemtap_is_loaded(void)
{
	glob_t found;
	int result = glob("/sys/module/*/sections/.stap_privilege", GLOB_NOSORT, NULL, &found);

	globfree(&found);
	return result != GLOB_NOMATCH;
}

void optimisation_restore(void)
{
	if (!path_exists(WAS_ON) || systemtap_is_loaded())
		return;
	if (!write_text(SETTING, "1"))
		warn("cannot set " SETTING " back to 1");
	unlink(WAS_ON);
}
