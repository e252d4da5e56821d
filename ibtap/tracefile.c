// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "cli.h"
#include "guard.h"
#include "tracefile.h"

#define MAGIC "\x17\x08\x44tracing"
#define PAGE_SIZE_AT 14
#define MAX_CPUS 8192
#define CPU_TABLE "flyrecord"
#define RELEASE_BYTES (8 << 20)

/* One CPU of one instance. */
struct stream {
	struct tracecmd_input *handle;
	int index;
	struct tep_record *next;
};

struct tracefile {
	const char *path;
	struct tracecmd_input *top;
	struct tracecmd_input **instances;
	size_t instance_count;
	struct stream *heap; /* the stream with the earliest record comes first */
	size_t stream_count;
	int cpus;
	size_t unreleased;
	bool cut_off;
	bool damaged;
	struct tracefile_record record;
};

static bool starts_like_a_trace(int fd, const char *path)
{
	char start[sizeof(MAGIC) - 1];
	struct stat status;
	ssize_t size;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		warnx("%s is not a regular file", path);
		return false;
	}
	size = pread(fd, start, sizeof(start), 0);
	if (size < 0)
		warn("cannot read %s", path);
	else if (!size)
		warnx("%s is empty", path);
	else if (memcmp(start, MAGIC, size) != 0)
		warnx("%s is not a trace.dat file", path);
	else
		return true;
	return false;
}

static struct tracecmd_input *open_head(int fd)
{
	char name[32];

	snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
	return tracecmd_open_head(name, TRACECMD_FL_LOAD_NO_PLUGINS);
}

/* Makes the table of each CPU's offset and size, see trace-cmd.dat(5), fit @size bytes. */
static void shorten_cpus(u8 *bytes, size_t size, int cpus)
{
	u8 *at = memmem(bytes, size, CPU_TABLE, sizeof(CPU_TABLE));
	u64 entry[2];
	u32 page_size;

	if (!at || size < PAGE_SIZE_AT + sizeof(page_size))
		return;
	memcpy(&page_size, bytes + PAGE_SIZE_AT, sizeof(page_size));
	for (at += sizeof(CPU_TABLE); cpus-- > 0 && page_size && at + sizeof(entry) <= bytes + size;
	     at += sizeof(entry)) {
		u64 left;

		memcpy(entry, at, sizeof(entry));
		left = entry[0] < size ? size - entry[0] : 0;
		if (entry[1] > left)
			entry[1] = left - left % page_size;
		memcpy(at, entry, sizeof(entry));
	}
}

/* libtracecmd refuses a file that is shorter than its header says, so it gets a mended copy. */
static int mended_copy(int fd, const char *path, int cpus)
{
	const char *directory = getenv("TMPDIR") ?: "/var/tmp";
	off_t size = lseek(fd, 0, SEEK_END), done = 0;
	void *bytes = MAP_FAILED;
	char *name = NULL;
	int copy;

	if (asprintf(&name, "%s/ibtap.XXXXXX", directory) < 0)
		return -1;
	copy = mkstemp(name);
	if (copy >= 0)
		unlink(name);
	free(name);
	while (copy >= 0 && done < size && sendfile(copy, fd, &done, size - done) > 0)
		continue;
	if (done == size)
		bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0);
	if (bytes != MAP_FAILED) {
		shorten_cpus(bytes, size, cpus);
		munmap(bytes, size);
		return copy;
	}
	warn("cannot copy what is left of %s to %s", path, directory);
	if (copy >= 0)
		close(copy);
	return -1;
}

static void sift_down(struct tracefile *file, size_t at)
{
	struct stream *heap = file->heap, moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < file->stream_count; at = child) {
		if (child + 1 < file->stream_count &&
		    heap[child + 1].next->ts < heap[child].next->ts)
			child++;
		if (moved.next->ts <= heap[child].next->ts)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static void add_streams(struct tracefile *file, struct tracecmd_input *handle)
{
	/* No call gives an instance's number of CPUs, but one past the last has no records. */
	for (int index = 0; index < MAX_CPUS; index++) {
		struct tep_record *first = tracecmd_read_data(handle, index);

		if (!first)
			continue;
		file->heap = checked(
			reallocarray(file->heap, file->stream_count + 1, sizeof(*file->heap)));
		file->heap[file->stream_count++] = (struct stream){ handle, index, first };
	}
}

static void add_instances(struct tracefile *file)
{
	int count = tracecmd_buffer_instances(file->top);

	file->instances = checked(calloc(count + 1, sizeof(struct tracecmd_input *)));
	for (int i = 0; i < count; i++) {
		struct tracecmd_input *handle = tracecmd_buffer_instance_handle(file->top, i);

		if (!handle) {
			file->damaged = true;
			continue;
		}
		file->instances[file->instance_count++] = handle;
		add_streams(file, handle);
	}
}

/* False if the header can be read, but the data that it announces cannot. */
static bool load(struct tracefile *file, int fd)
{
	guard_enter(file->path);
	file->top = open_head(fd);
	guard_leave();
	if (!file->top)
		return true;
	file->cpus = tep_get_cpus(tracefile_tep(file));

	guard_enter(file->path);
	if (tracecmd_init_data(file->top) < 0) {
		/* Left open, since tracecmd_close() crashes after this failure. */
		file->top = NULL;
	} else {
		add_streams(file, file->top);
		add_instances(file);
	}
	file->damaged |= !guard_leave() && file->top;
	return file->top;
}

static void load_what_is_left(struct tracefile *file, int fd)
{
	int copy = load(file, fd) ? -1 : mended_copy(fd, file->path, file->cpus);

	if (copy < 0)
		return;
	file->cut_off = true;
	load(file, copy);
	close(copy);
}

struct tracefile *tracefile_open(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK);
	struct tracefile *file;
	FILE *results = stdout;

	if (fd < 0) {
		warn("cannot open %s", path);
		return NULL;
	}
	if (!starts_like_a_trace(fd, path)) {
		close(fd);
		return NULL;
	}
	file = checked(calloc(1, sizeof(*file)));
	file->path = path;
	guard_init();
	/* The library prints some of its complaints among our results. */
	stdout = checked(fopen("/dev/null", "w"));
	load_what_is_left(file, fd);
	fclose(stdout);
	stdout = results;
	close(fd);

	if (!file->top) {
		warnx("%s is cut off or damaged, and its header cannot be read", path);
	} else if (tep_is_file_bigendian(tracefile_tep(file)) != tep_is_bigendian()) {
		warnx("%s is from a host of the other byte order; read it on such a host", path);
	} else {
		for (size_t i = file->stream_count; i-- > 0;)
			sift_down(file, i);
		return file;
	}
	tracefile_close(file);
	return NULL;
}

void tracefile_close(struct tracefile *file)
{
	if (!file)
		return;
	guard_enter(file->path);
	for (size_t i = 0; i < file->stream_count; i++)
		tracecmd_free_record(file->heap[i].next);
	for (size_t i = 0; i < file->instance_count; i++)
		tracecmd_close(file->instances[i]);
	if (file->top)
		tracecmd_close(file->top);
	guard_leave();
	free(file->instances);
	free(file->heap);
	free(file);
}

static bool is_being_read(const struct tracefile *file, uintptr_t start, uintptr_t end)
{
	for (size_t i = 0; i < file->stream_count; i++) {
		uintptr_t at = (uintptr_t)file->heap[i].next->data;

		if (at >= start && at < end)
			return true;
	}
	return false;
}

/* The library maps up to a CPU's whole data at once, and what was read would stay resident. */
static void release_pages(struct tracefile *file)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char *line = NULL;
	size_t size = 0;

	file->unreleased = 0;
	if (!maps)
		return;
	while (getline(&line, &size, maps) > 0) {
		void *start, *end;
		char mode[5];

		/* Uncompressed pages are in the heap, which is writable and must be left alone. */
		if (sscanf(line, "%p-%p %4s", &start, &end, mode) == 3 && mode[1] == '-' &&
		    is_being_read(file, (uintptr_t)start, (uintptr_t)end))
			madvise(start, (char *)end - (char *)start, MADV_DONTNEED);
	}
	free(line);
	fclose(maps);
}

const struct tracefile_record *tracefile_next(struct tracefile *file)
{
	struct tracefile_record *record = &file->record;
	struct stream *first = file->heap;
	struct tep_record *from;

	if (!file->stream_count)
		return NULL;
	if (file->unreleased > RELEASE_BYTES)
		release_pages(file);

	guard_enter(file->path);
	from = first->next;
	record->time_ns = from->ts;
	record->cpu = from->cpu;
	record->dropped = from->missed_events;
	record->size = from->size;
	if (record->size >= sizeof(record->data)) {
		record->size = 0;
		file->damaged = true;
	}
	/* A copy, since a damaged size can reach past the mapping. */
	memcpy(record->data, from->data, record->size);
	tracecmd_free_record(from);
	first->next = tracecmd_read_data(first->handle, first->index);
	file->damaged |= !guard_leave();

	file->unreleased += record->size;
	if (!first->next)
		*first = file->heap[--file->stream_count];
	if (file->stream_count)
		sift_down(file, 0);
	return record;
}

struct tep_handle *tracefile_tep(const struct tracefile *file)
{
	return tracecmd_get_tep(file->top);
}

bool tracefile_is_cut_off(const struct tracefile *file)
{
	return file->cut_off;
}

bool tracefile_is_damaged(const struct tracefile *file)
{
	return file->damaged;
}
