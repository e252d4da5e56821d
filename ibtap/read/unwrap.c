// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "read/container.h"
#include "read/unwrap.h"
#include "util/cli.h"
#include "util/process.h"
#include "util/sysfile.h"
#include "util/units.h"

#define MAGIC_SIZE (sizeof(CONTAINER_MAGIC) - 1)
/* With the version, as a string of one digit. */
#define START_SIZE (MAGIC_SIZE + 2)

#define CONVERT "trace-cmd", "convert", "--file-version", "6", "--compression", "none"
/* trace-cmd can loop for ever in a damaged file. It gets this, and a second for each MiB. */
#define CONVERT_CPU_SECONDS 10

static bool is_stdin(const char *path)
{
	return !strcmp(path, "-");
}

const char *unwrap_name(const char *path)
{
	return is_stdin(path) ? "standard input" : path;
}

bool unwrap_may_be_trace(const char *path)
{
	char start[MAGIC_SIZE + 1];
	struct stat status;

	if (is_stdin(path))
		return true;
	if (stat(path, &status))
		return false;
	return S_ISFIFO(status.st_mode) ||
	       (S_ISREG(status.st_mode) && read_text(path, start, sizeof(start)) &&
		!strcmp(start, CONTAINER_MAGIC));
}

/* That is no fault of this file's, and all later ones would fail too. */
static void stop_if_exhausted(const char *name)
{
	struct rlimit limit;

	if (errno == EMFILE && !getrlimit(RLIMIT_NOFILE, &limit))
		errx(EXIT_FAILURE,
		     "cannot open %s: the limit of %llu open files is reached; raise 'ulimit -Hn', or read fewer at once",
		     name, (u64)limit.rlim_cur);
	if (errno == ENFILE)
		err(EXIT_FAILURE, "cannot open %s", name);
}

static void say_no_copy(const char *name)
{
	stop_if_exhausted(name);
	warn("cannot copy %s to %s (TMPDIR names another folder)", name, large_temporary_dir());
}

/* A file without a name. */
static int open_scratch(void)
{
	char *path = PATH("%s/ibtap.XXXXXX", large_temporary_dir());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

/* Short only at the end. */
static ssize_t read_fully(int fd, char *bytes, size_t size)
{
	size_t done = 0;
	ssize_t got = 0;

	while (done < size && (got = read(fd, bytes + done, size - done)) > 0)
		done += got;
	return got < 0 ? -1 : (ssize_t)done;
}

static bool say_if_compressed(const char *path, const char *start)
{
	static const struct {
		const char *magic, *program, *to_stdout;
	} packers[] = {
		{ "\x1f\x8b", "gzip", "gzip -dc" },	    { "\xfd\x37zXZ", "xz", "xz -dc" },
		{ "\x28\xb5\x2f\xfd", "zstd", "zstd -dc" }, { "BZh", "bzip2", "bzip2 -dc" },
		{ "\x04\x22\x4d\x18", "lz4", "lz4 -dc" },   { "PK\x03\x04", "zip", "funzip" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(packers); i++) {
		if (strncmp(start, packers[i].magic, strlen(packers[i].magic)) != 0)
			continue;
		warnx("%s is compressed with %s; unpack it, or use a pipe, with the same options: %s%s%s | ibtap %s -",
		      SHOWN_TEXT(unwrap_name(path)), packers[i].program, packers[i].to_stdout,
		      is_stdin(path) ? "" : " <", is_stdin(path) ? "" : QUOTED(path),
		      current_command->name);
		return true;
	}
	return false;
}

static bool starts_like_a_trace(const char *path, const char *start, ssize_t size)
{
	if (size < 0)
		warn("cannot read %s", SHOWN_TEXT(unwrap_name(path)));
	else if (!size)
		warnx("%s is empty", SHOWN_TEXT(unwrap_name(path)));
	else if (!memcmp(start, CONTAINER_MAGIC, MIN((size_t)size, MAGIC_SIZE)))
		return true;
	else if (!say_if_compressed(path, start))
		warnx("%s is not a trace.dat file", SHOWN_TEXT(unwrap_name(path)));
	return false;
}

/* The CPUs' pages come one after another, so events cannot be merged as they arrive. */
static int copy_of_stream(int fd, const char *name, const char *start, ssize_t size)
{
	int copy = open_scratch();
	char buffer[1 << 16];
	u64 copied = 0;

	memcpy(buffer, start, size);
	for (; size > 0; size = read_fully(fd, buffer, sizeof(buffer))) {
		if (copy < 0 || !write_at(copy, buffer, size, copied))
			break;
		copied += size;
	}
	if (!size)
		return copy;
	if (size < 0)
		warn("cannot read %s", name);
	else
		say_no_copy(name);
	if (copy >= 0)
		close(copy);
	return -1;
}

static void exec_converter(int from, int to)
{
	rlim_t seconds = CONVERT_CPU_SECONDS + lseek(from, 0, SEEK_END) / MIB;

	setrlimit(RLIMIT_CPU, &(struct rlimit){ seconds, seconds });
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	fcntl(from, F_SETFD, 0);
	fcntl(to, F_SETFD, 0);
	close(STDOUT_FILENO);
	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	execlp("trace-cmd", CONVERT, "-i", PATH("/proc/self/fd/%d", from), "-o",
	       PATH("/proc/self/fd/%d", to), NULL);
	_exit(EXIT_FAILURE);
}

static bool convert(int from, int to)
{
	int status;
	pid_t child;

	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (child < 0)
		err(EXIT_FAILURE, "cannot run trace-cmd");
	if (!child)
		exec_converter(from, to);
	return waitpid(child, &status, 0) == child && !status;
}

static bool has_converter(void)
{
	char *usage = NULL;
	bool found;

	if (program_is_in(getenv("PATH"), "trace-cmd"))
		run_for_output((const char *const[]){ "trace-cmd", "--help", NULL }, &usage);
	found = usage && strstr(usage, " convert ");
	free(usage);
	return found;
}

static int copy_in_version_6(int fd, const char *path)
{
	const char *name = SHOWN_TEXT(unwrap_name(path));
	int copy = open_scratch();
	struct statvfs disk;
	bool is_full;

	if (copy < 0) {
		say_no_copy(name);
		return -1;
	}
	if (convert(fd, copy))
		return copy;
	is_full = !fstatvfs(copy, &disk) && disk.f_blocks && disk.f_bavail * disk.f_frsize < MIB;
	close(copy);
	if (!has_converter()) {
		warnx("%s is a trace.dat of version 7, which needs trace-cmd 3; install that, or convert the file on a host that has it: "
		      "trace-cmd convert --file-version 6 --compression none -i %s -o v6.dat",
		      name, is_stdin(path) ? "FILE" : QUOTED(path));
	} else if (is_full) {
		errno = ENOSPC;
		say_no_copy(name);
	} else {
		warnx("%s is cut off or damaged: it has version 7, and trace-cmd cannot convert it",
		      name);
	}
	return -1;
}

static int replace(int old, int new)
{
	close(old);
	return new;
}

int unwrap(const char *path)
{
	int fd = is_stdin(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				  open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	const char *name = SHOWN_TEXT(unwrap_name(path));
	char start[START_SIZE + 1] = "";
	struct stat status;
	ssize_t size;

	if (fd < 0 || fstat(fd, &status)) {
		stop_if_exhausted(name);
		warn("cannot open %s", name);
		return fd < 0 ? -1 : replace(fd, -1);
	}
	if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) {
		warnx("%s is not a regular file or a pipe", name);
		return replace(fd, -1);
	}
	size = read_fully(fd, start, START_SIZE);
	if (!starts_like_a_trace(path, start, size))
		return replace(fd, -1);
	if (start[MAGIC_SIZE] > '7' && start[MAGIC_SIZE] <= '9') {
		warnx("%s is a trace.dat of version %c, and this ibtap reads 6 and 7", name,
		      start[MAGIC_SIZE]);
		return replace(fd, -1);
	}
	if (lseek(fd, 0, SEEK_CUR) != size)
		fd = replace(fd, copy_of_stream(fd, name, start, size));
	if (fd >= 0 && !strcmp(start + MAGIC_SIZE, "7"))
		fd = replace(fd, copy_in_version_6(fd, path));
	return fd;
}
