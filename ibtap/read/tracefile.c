// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "read/guard.h"
#include "read/mend.h"
#include "read/tracefile.h"
#include "util/cli.h"
#include "util/sysfile.h"

#define MAGIC "\x17\x08\x44tracing"
#define MAX_CPUS 8192
#define RELEASE_BYTES (8 << 20)
#define COMMON_FIELDS_SIZE 8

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
	size_t all_streams; /* those that have ended follow the others */
	u64 size;
	u64 page_size;
	int cpus;
	size_t unreleased;
	bool cut_off;
	bool damaged;
	bool has_zeroed_page;
	struct tracefile_record record;
};

/* libtracecmd fails alike for a damaged file and for want of these, but leaves errno. */
static void stop_if_exhausted(const char *path)
{
	struct rlimit limit;

	if (errno == EMFILE && !getrlimit(RLIMIT_NOFILE, &limit))
		errx(EXIT_FAILURE,
		     "cannot open %s: the limit of %llu open files is reached; raise 'ulimit -Hn', or read fewer at once",
		     path, (u64)limit.rlim_cur);
	if (errno == ENFILE)
		err(EXIT_FAILURE, "cannot open %s", path);
}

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

bool tracefile_is_one(const char *path)
{
	char start[sizeof(MAGIC)];
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) &&
	       read_text(path, start, sizeof(start)) && !strcmp(start, MAGIC);
}

static struct tracecmd_input *open_head(int fd)
{
	char name[32];

	snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
	return tracecmd_open_head(name, TRACECMD_FL_LOAD_NO_PLUGINS);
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

static void make_heap(struct tracefile *file)
{
	for (size_t i = file->stream_count; i-- > 0;)
		sift_down(file, i);
}

static void add_streams(struct tracefile *file, struct tracecmd_input *handle)
{
	/* No call gives an instance's number of CPUs, but one past the last has no records. */
	for (int index = 0; index < MAX_CPUS; index++) {
		struct tep_record *first = guard_read(handle, READ_NEXT, index);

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
	errno = 0;
	file->top = open_head(fd);
	guard_leave();
	stop_if_exhausted(file->path);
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
	stop_if_exhausted(file->path);
	return file->top;
}

static void load_what_is_left(struct tracefile *file, int fd)
{
	int copy = load(file, fd) ? -1 : mended_copy(fd, file->path, file->cpus);

	stop_if_exhausted(file->path);
	if (copy < 0)
		return;
	file->cut_off = true;
	load(file, copy);
	close(copy);
}

/* Since Linux 6.8 a buffer's pages can be larger than the system's. */
static u64 page_size_of(struct tep_handle *tep)
{
	return MAX(MAX(tep_get_page_size(tep), tep_get_sub_buffer_size(tep)), 1);
}

struct tracefile *tracefile_open(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK);
	struct tracefile *file;
	FILE *results = stdout;

	if (fd < 0) {
		stop_if_exhausted(path);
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
	stdout = checked(fopencookie(NULL, "w", (cookie_io_functions_t){ 0 }));
	file->size = lseek(fd, 0, SEEK_END);
	load_what_is_left(file, fd);
	fclose(stdout);
	stdout = results;
	close(fd);

	if (!file->top) {
		warnx("%s is cut off or damaged, and its header cannot be read", path);
	} else if (tep_is_file_bigendian(tracefile_tep(file)) != tep_is_bigendian()) {
		warnx("%s is from a host of the other byte order; read it on such a host", path);
	} else {
		file->page_size = page_size_of(tracefile_tep(file));
		file->all_streams = file->stream_count;
		make_heap(file);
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

static u64 page_of(const struct tracefile *file, const struct tep_record *record)
{
	return record->offset / file->page_size;
}

/* The library takes a page of zeros for an empty one, but even that has a time. */
static bool is_zeroed(const struct tracefile *file, u64 page)
{
	int fd = open(file->path, O_RDONLY | O_NONBLOCK);
	u8 *bytes = checked(malloc(file->page_size));
	bool zeroed = pread(fd, bytes, file->page_size, (off_t)(page * file->page_size)) ==
			      (ssize_t)file->page_size &&
		      !*bytes && !memcmp(bytes, bytes + 1, file->page_size - 1);

	free(bytes);
	if (fd >= 0)
		close(fd);
	return zeroed;
}

/* The library does not check a record's size against its page. */
static bool is_sound(const struct tracefile *file, const struct tep_record *record)
{
	return record->size >= COMMON_FIELDS_SIZE && record->size <= UINT16_MAX &&
	       record->size <= record->record_size &&
	       record->offset % file->page_size + record->record_size <= file->page_size;
}

/* Copies the earliest record, and moves on. False if it is damaged. */
static bool take_record(struct tracefile *file)
{
	struct tracefile_record *record = &file->record;
	struct stream *first = file->heap, ended;
	struct tep_record *from = first->next;
	bool sound = is_sound(file, from);
	u64 page = page_of(file, from);

	guard_enter(file->path);
	record->time_ns = from->ts;
	record->cpu = from->cpu;
	record->dropped = from->missed_events;
	record->size = sound ? from->size : 0;
	memcpy(record->data, from->data, record->size);
	tracecmd_free_record(from);
	errno = 0;
	first->next = guard_read(first->handle, READ_NEXT, first->index);
	file->damaged |= !guard_leave() || !sound;
	if (!first->next && errno == ENOMEM && !file->damaged)
		err(EXIT_FAILURE, "cannot read on in %s", file->path);

	if (!first->next || page_of(file, first->next) > page + 1)
		file->has_zeroed_page |= is_zeroed(file, page + 1);
	file->unreleased += record->size;
	if (!first->next) {
		ended = *first;
		*first = file->heap[--file->stream_count];
		file->heap[file->stream_count] = ended;
	}
	if (file->stream_count)
		sift_down(file, 0);
	return sound;
}

const struct tracefile_record *tracefile_next(struct tracefile *file)
{
	if (file->unreleased > RELEASE_BYTES)
		release_pages(file);
	while (file->stream_count)
		if (take_record(file))
			return &file->record;
	return NULL;
}

/* The CPUs' pages lie one after another, so a CPU's last is just before the next one's first. */
static u64 last_page(const struct tracefile *file, const struct stream *stream)
{
	u64 own = page_of(file, stream->next), end = file->size / file->page_size;

	for (size_t i = 0; i < file->stream_count; i++)
		if (page_of(file, file->heap[i].next) > own)
			end = MIN(end, page_of(file, file->heap[i].next));
	return MAX(end, own + 1) - 1;
}

void tracefile_skip_ahead(struct tracefile *file)
{
	u64 *pages = checked(calloc(file->stream_count + 1, sizeof(*pages)));

	for (size_t i = 0; i < file->stream_count; i++)
		pages[i] = last_page(file, &file->heap[i]);
	guard_enter(file->path);
	for (size_t i = 0; i < file->stream_count; i++) {
		struct stream *stream = &file->heap[i];
		struct tep_record *late =
			guard_read(stream->handle, READ_AT, pages[i] * file->page_size);

		if (!late)
			continue;
		tracecmd_free_record(stream->next);
		stream->next = late;
	}
	guard_leave();
	make_heap(file);
	free(pages);
}

void tracefile_rewind(struct tracefile *file)
{
	size_t count = 0;

	guard_enter(file->path);
	for (size_t i = 0; i < file->all_streams; i++) {
		struct stream stream = file->heap[i];

		tracecmd_free_record(stream.next);
		stream.next = guard_read(stream.handle, READ_FIRST, stream.index);
		if (stream.next)
			file->heap[count++] = stream;
	}
	file->damaged |= !guard_leave() || count < file->all_streams;
	file->stream_count = file->all_streams = count;
	for (size_t i = 0; i < count; i++)
		file->has_zeroed_page |= is_zeroed(file, page_of(file, file->heap[i].next) - 1);
	make_heap(file);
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

bool tracefile_has_zeroed_page(const struct tracefile *file)
{
	return file->has_zeroed_page;
}
