// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/staging.h"
#include "util/cli.h"

static const char *const single_member[] = { "output", NULL };
static const char *const *members;
static char *target, *stage;
static int stage_fd = -1;
static bool may_replace;

static void discard(void)
{
	if (stage_fd < 0)
		return;
	for (size_t i = 0; members[i]; i++)
		unlinkat(stage_fd, members[i], 0);
	rmdir(stage);
}

static void on_signal(int number)
{
	discard();
	signal(number, SIG_DFL);
	raise(number);
}

static bool is_member(const char *name)
{
	for (size_t i = 0; members[i]; i++)
		if (!strcmp(name, members[i]))
			return true;
	return !strcmp(name, ".") || !strcmp(name, "..");
}

/* Even --force replaces only what an export could have made. */
static void check_target(void)
{
	const struct dirent *entry;
	struct stat status;
	DIR *directory;

	if (lstat(target, &status))
		return;
	if (members == single_member ? !S_ISREG(status.st_mode) : !S_ISDIR(status.st_mode))
		errx(EXIT_FAILURE, "%s exists, and is not a %s", target,
		     members == single_member ? "regular file" : "directory");
	if (!may_replace)
		errx(EXIT_FAILURE, "%s exists; --force replaces it", target);
	if (members == single_member)
		return;
	directory = opendir(target);
	if (!directory)
		err(EXIT_FAILURE, "cannot read %s", target);
	while ((entry = readdir(directory)))
		if (!is_member(entry->d_name))
			errx(EXIT_FAILURE, "%s holds other files than an export's, so it is kept",
			     target);
	closedir(directory);
}

void staging_begin(const char *path, const char *const *names, bool force)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };

	members = names ?: single_member;
	may_replace = force;
	target = checked(strdup(path));
	for (size_t end = strlen(target); names && end > 1 && target[end - 1] == '/'; end--)
		target[end - 1] = '\0';
	check_target();

	if (atexit(discard) || at_quick_exit(discard))
		errx(EXIT_FAILURE, "out of memory");
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < sizeof(signals) / sizeof(signals[0]); i++)
		if (signal(signals[i], on_signal) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	if (asprintf(&stage, "%s.XXXXXX", target) < 0 || !mkdtemp(stage))
		err(EXIT_FAILURE, "cannot create %s", target);
	stage_fd = open(stage, O_RDONLY | O_DIRECTORY);
	if (stage_fd < 0)
		err(EXIT_FAILURE, "cannot open %s", stage);
}

FILE *staging_open(size_t member)
{
	int fd = openat(stage_fd, members[member], O_WRONLY | O_CREAT | O_EXCL, 0600);

	if (fd < 0)
		err(EXIT_FAILURE, "cannot create %s", target);
	return checked(fdopen(fd, "w"));
}

void staging_flush(FILE *file)
{
	if (fflush(file) || ferror(file) || fsync(fileno(file)))
		err(EXIT_FAILURE, "cannot write %s", target);
}

void staging_close(FILE *file)
{
	staging_flush(file);
	fclose(file);
}

static void empty_target(void)
{
	int fd = open(target, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

	if (fd < 0)
		return;
	for (size_t i = 0; members[i]; i++)
		unlinkat(fd, members[i], 0);
	close(fd);
}

void staging_commit(void)
{
	check_target();
	if (members != single_member)
		empty_target();
	if (members == single_member ? renameat(stage_fd, *members, AT_FDCWD, target) :
				       rename(stage, target))
		err(EXIT_FAILURE, "cannot create %s", target);
	if (members == single_member)
		rmdir(stage);
	stage_fd = -1;
}
