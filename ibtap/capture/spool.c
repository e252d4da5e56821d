// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "capture/pages.h"
#include "capture/restore.h"
#include "capture/spool.h"
#include "util/cli.h"
#include "util/process.h"
#include "util/sysfile.h"
#include "util/units.h"

#define CHUNK (256 * KIB)
/* For the chunk that finds the disk full, and the last marker: in the parts, and joined. */
#define SPARE (2 * CHUNK)
#define RESERVE_STEP MIB

#define RESERVE "reserve"
#define MERGED "merged"
#define JOINED "joined"

static struct {
	const struct instance *instance;
	const char *output;
	bool replace;
	char path[PATH_MAX];
	DIR *dir;
	int *parts;
	int pipe[2];
	void *page;
	/* A file that holds the room which the joined copy will need. */
	int reserve;
	u64 reserved;
	u64 header_size;
	u64 size;
	bool promised;
	int error;
} spool;

void spool_check(const char *output, bool replace)
{
	struct stat status;

	if (lstat(output, &status)) {
		if (errno != ENOENT)
			err(EXIT_FAILURE, "cannot write %s", output);
	} else if (!S_ISREG(status.st_mode)) {
		errx(EXIT_FAILURE, "%s exists and is not a regular file", output);
	} else if (!replace) {
		errx(EXIT_FAILURE, "%s exists; --force replaces it", output);
	}
}

static void remove_parts(void)
{
	const struct dirent *entry;

	rewinddir(spool.dir);
	while ((entry = readdir(spool.dir)))
		if (!fnmatch("@(cpu+([0-9])|" RESERVE "|" MERGED "|" JOINED ")", entry->d_name,
			     FNM_EXTMATCH))
			unlinkat(dirfd(spool.dir), entry->d_name, 0);
}

static void spool_close(void)
{
	if (!spool.dir)
		return;
	/* On NFS, a file that is open outlives its removal. */
	for (int cpu = 0; spool.parts && spool.parts[cpu]; cpu++)
		if (spool.parts[cpu] > 0)
			close(spool.parts[cpu]);
	if (spool.reserve > 0)
		close(spool.reserve);
	remove_parts();
	rmdir(spool.path);
	closedir(spool.dir);
	spool.dir = NULL;
}

static void claim_directory(void)
{
	bool is_new = !mkdir(spool.path, 0700);
	struct stat status;
	int fd;

	if (!is_new && errno != EEXIST)
		err(EXIT_FAILURE, "cannot write %s", spool.output);
	fd = open(spool.path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status))
		err(EXIT_FAILURE, "cannot use %s", spool.path);
	if (!is_new && (status.st_uid != geteuid() || status.st_mode & 077))
		errx(EXIT_FAILURE, "%s is in the way", spool.path);
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		errx(EXIT_FAILURE, "another run is recording to %s", spool.output);
	spool.dir = checked(fdopendir(fd));
	atexit(spool_close);
	if (!is_new) {
		warnx("discarding %s, which a killed run had left", spool.path);
		remove_parts();
	}
}

static int create(const char *name)
{
	int fd = openat(dirfd(spool.dir), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		err(EXIT_FAILURE, "cannot create %s/%s", spool.path, name);
	return fd;
}

void spool_open(const struct instance *instance, const char *output, bool replace)
{
	spool.instance = instance;
	spool.output = output;
	spool.replace = replace;
	format_path(spool.path, "%s%s.parts", *output == '/' ? "" : "./", output);
	claim_directory();
	spool.reserve = create(RESERVE);
	/* trace-cmd keeps the mode of a file that exists. */
	close(create(JOINED));
	allow_more_files(instance->cpus);
	spool.parts = checked(calloc(instance->cpus + 1, sizeof(*spool.parts)));
	for (int cpu = 0; cpu < instance->cpus; cpu++)
		spool.parts[cpu] = create(PATH("cpu%d", cpu));
	spool.page = checked(malloc(instance->page_size));
	if (pipe2(spool.pipe, O_CLOEXEC))
		err(EXIT_FAILURE, "cannot make a pipe");
	/* A smaller pipe is only slower. */
	fcntl(spool.pipe[0], F_SETPIPE_SZ, CHUNK);
}

static bool grow_reserve(u64 size)
{
	struct statvfs disk;

	if (fallocate(spool.reserve, 0, (off_t)spool.reserved, (off_t)(size - spool.reserved))) {
		/* Where room cannot be held, the next best is to see that it is there. */
		if (errno != EOPNOTSUPP || fstatvfs(spool.reserve, &disk))
			return false;
		errno = ENOSPC;
		if (disk.f_blocks && disk.f_bavail * disk.f_frsize < size + RESERVE_STEP)
			return false;
	}
	spool.reserved = size;
	return true;
}

static void shrink_reserve(u64 size)
{
	if (size < spool.reserved && !ftruncate(spool.reserve, (off_t)size))
		spool.reserved = size;
}

static u64 room_needed(void)
{
	return spool.header_size + spool.size + 2 * SPARE;
}

void spool_reserve(u64 header, u64 pages)
{
	spool.header_size = header;
	spool.promised = pages;
	if (!grow_reserve(room_needed() + 2 * pages))
		err(EXIT_FAILURE, "cannot set %llu KiB aside for %s",
		    (room_needed() + 2 * pages) / KIB, spool.output);
}

static bool has_room(void)
{
	if (!spool.error && room_needed() > spool.reserved &&
	    !grow_reserve(room_needed() + RESERVE_STEP))
		spool.error = errno;
	return !spool.error;
}

/* Pages that have left the kernel count as kept, so they get the spare room if need be. */
static void empty_pipe(int cpu, size_t length)
{
	bool spare_is_free = false;

	spool.size += length;
	while (length) {
		ssize_t moved = splice(spool.pipe[0], NULL, spool.parts[cpu], NULL, length, 0);

		if (moved > 0) {
			length -= moved;
			continue;
		}
		if (spare_is_free) {
			spool.dir = NULL;
			err(EXIT_FAILURE, "cannot write in %s, which holds the pages so far",
			    spool.path);
		}
		spool.error = errno;
		shrink_reserve(spool.header_size + spool.size + CHUNK);
		spare_is_free = true;
	}
}

static size_t move_full_pages(int cpu)
{
	ssize_t length;

	if (spool.instance->pipes[cpu] < 0 || !has_room())
		return 0;
	length = splice(spool.instance->pipes[cpu], NULL, spool.pipe[1], NULL, CHUNK,
			SPLICE_F_NONBLOCK);
	if (length < 0 && errno != EAGAIN && errno != ENODEV)
		spool.error = errno;
	if (length <= 0)
		return 0;
	empty_pipe(cpu, length);
	return length;
}

static bool move_partial_page(int cpu)
{
	size_t size = spool.instance->page_size;

	if (!instance_read_page(spool.instance, cpu, spool.page))
		return false;
	if (write(spool.pipe[1], spool.page, size) != (ssize_t)size)
		err(EXIT_FAILURE, "cannot write to a pipe");
	empty_pipe(cpu, size);
	return true;
}

bool spool_move(void)
{
	bool more = false;

	for (int cpu = 0; cpu < spool.instance->cpus; cpu++)
		more |= move_full_pages(cpu) >= CHUNK / 4;
	return more;
}

static void drain_each_cpu(u64 most)
{
	if (spool.promised)
		shrink_reserve(room_needed());
	for (int cpu = 0; cpu < spool.instance->cpus; cpu++) {
		u64 start = spool.size;

		while (spool.size - start < most &&
		       (move_full_pages(cpu) || (has_room() && move_partial_page(cpu))))
			;
	}
}

void spool_drain(void)
{
	drain_each_cpu(~0ULL);
}

void spool_snapshot(void)
{
	drain_each_cpu(spool.instance->share);
}

/* A marker that does not fit the rest of a page comes after a page of padding. */
void spool_marker(void)
{
	for (int cpu = 0; cpu < spool.instance->cpus; cpu++)
		while (move_partial_page(cpu))
			;
}

int spool_error(void)
{
	return spool.error;
}

static bool merge_part(int cpu, struct past_event *const *events, size_t count)
{
	const char *part = PATH("%s/cpu%d", spool.path, cpu);
	const char *merged = PATH("%s/" MERGED, spool.path);
	FILE *from = fopen(part, "re"), *to = fopen(merged, "wxe");
	bool done = from && to && pages_merge(from, to, spool.instance->page_size, events, count);

	if (from)
		fclose(from);
	if ((to && fclose(to)) || !done)
		return false;
	/* Its room comes free only once it is closed. */
	close(spool.parts[cpu]);
	spool.parts[cpu] = -1;
	return !rename(merged, part);
}

static void merge_history(struct history *history)
{
	struct past_event *const *events = history_events(history);
	size_t count = history_kept(history);

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && events[end]->cpu == events[first]->cpu)
			end++;
		if (!merge_part(events[first]->cpu, events + first, end - first))
			err(EXIT_FAILURE, "cannot add the faults to the pages in %s", spool.path);
	}
}

void spool_join(int header, struct history *history)
{
	const char *joined = PATH("%s/" JOINED, spool.path);
	DIR *dir = spool.dir;

	/* Whatever fails from here on, the pages stay. */
	spool.dir = NULL;
	shrink_reserve(0);
	if (history)
		merge_history(history);
	if (!restore_file(joined, header, spool.path, spool.instance->cpus))
		errx(EXIT_FAILURE, "cannot write %s; its pages are in %s", spool.output,
		     spool.path);
	if (!spool.replace && path_exists(spool.output))
		errx(EXIT_FAILURE, "%s has appeared meanwhile, so the trace is in %s", spool.output,
		     joined);
	if (rename(joined, spool.output))
		err(EXIT_FAILURE, "cannot rename %s to %s", joined, spool.output);
	spool.dir = dir;
	spool_close();
}
