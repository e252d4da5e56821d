// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "capture/datfile.h"
#include "read/container.h"
#include "util/cli.h"
#include "util/sysfile.h"
#include "util/tracefs.h"

#define PUT(out, type, value) fwrite(&(type){ value }, sizeof(type), 1, out)

struct header {
	char *bytes;
	size_t size;
};

struct place {
	u64 offset, size;
};

static void put_name(FILE *out, const char *name)
{
	fwrite(name, strlen(name) + 1, 1, out);
}

static void put_text(FILE *out, const char *text)
{
	PUT(out, u64, strlen(text));
	fputs(text, out);
}

static void put_file(FILE *out, const struct instance *instance, const char *name)
{
	const char *path = PATH("%s/events/%s", instance->dir, name);
	char *text = read_all_text(path);

	if (!text)
		err(EXIT_FAILURE, "cannot read %s", path);
	put_text(out, text);
	free(text);
}

static u32 events_from(const struct selection *selection, const struct set *set)
{
	u32 count = 0;

	for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++)
		count += selection->source[event] == set;
	return count;
}

static void put_systems(FILE *out, const struct instance *instance,
			const struct selection *selection)
{
	u32 systems = 0;

	for_each_set(set)
		systems += events_from(selection, set) > 0;
	PUT(out, u32, systems);
	for_each_set(set) {
		if (!events_from(selection, set))
			continue;
		put_name(out, set->module);
		PUT(out, u32, events_from(selection, set));
		for (unsigned int event = 0; event < IBT_EVENT_COUNT; event++)
			if (selection->source[event] == set)
				put_file(out, instance,
					 PATH("%s/%s/format", set->module, event_name(event)));
	}
}

static void close_memory(FILE *out)
{
	if (ferror(out) | fclose(out))
		checked(NULL);
}

struct description datfile_describe(const struct instance *instance,
				    const struct selection *selection)
{
	struct description description = { .cpus = instance->cpus,
					   .page_size = instance->page_size };
	FILE *out = checked(open_memstream(&description.bytes, &description.size));

	put_name(out, CONTAINER_MAGIC "6");
	PUT(out, u8, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	PUT(out, u8, sizeof(long));
	PUT(out, u32, instance->page_size);
	put_name(out, "header_page");
	put_file(out, instance, "header_page");
	put_name(out, "header_event");
	put_file(out, instance, "header_event");
	PUT(out, u32, 1);
	put_file(out, instance, "ftrace/print/format");
	put_systems(out, instance, selection);
	/* Neither the kernel's symbols nor its printk formats. */
	PUT(out, u32, 0);
	PUT(out, u32, 0);
	close_memory(out);
	return description;
}

/* A name can be blank or hold a newline. trace-cmd 2.9 crashes on what that makes of its line. */
void datfile_name_processes(struct description *description)
{
	char *all = read_all_text(PATH("%s/saved_cmdlines", tracefs_dir())), *rest = all;
	size_t size;
	FILE *out;

	free(description->processes);
	out = checked(open_memstream(&description->processes, &size));
	for (const char *line; (line = strsep(&rest, "\n"));) {
		const char *name = line + strspn(line, "0123456789");

		if (name > line && *name == ' ' && name[strspn(name, " \t\v\f\r")])
			fprintf(out, "%s\n", line);
	}
	close_memory(out);
	free(all);
}

void datfile_forget(struct description *description)
{
	free(description->bytes);
	free(description->processes);
}

/* Up to its last @tag. */
static struct header make_header(const struct description *description, const char *tag)
{
	struct header header;
	FILE *out = checked(open_memstream(&header.bytes, &header.size));

	fwrite(description->bytes, description->size, 1, out);
	put_text(out, description->processes ?: "");
	PUT(out, u32, description->cpus);
	put_name(out, CONTAINER_OPTIONS);
	PUT(out, u16, 0);
	put_name(out, tag);
	close_memory(out);
	return header;
}

static u64 first_page(const struct description *description, const struct header *header)
{
	return roundup(header->size + description->cpus * sizeof(struct place),
		       description->page_size);
}

/* The start comes last, so that the file is no trace until it has its table. */
static bool write_header(int fd, const struct description *description, const struct header *header,
			 const u64 *sizes, u64 *offsets)
{
	struct place *table = checked(calloc(description->cpus, sizeof(*table)));
	u64 end = first_page(description, header);
	bool written;

	for (int cpu = 0; cpu < description->cpus; end += sizes[cpu++]) {
		table[cpu] = (struct place){ end, sizes[cpu] };
		if (offsets)
			offsets[cpu] = end;
	}
	written = !ftruncate(fd, (off_t)end) &&
		  write_at(fd, table, description->cpus * sizeof(*table), header->size) &&
		  write_at(fd, header->bytes, header->size, 0);
	free(table);
	return written;
}

bool datfile_write(int fd, const struct description *description,
		   bool (*put_pages)(void *context, int cpu, FILE *to), void *context)
{
	struct header header = make_header(description, CONTAINER_TABLE);
	u64 *sizes = checked(calloc(description->cpus, sizeof(*sizes)));
	FILE *out = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");
	bool written = out && !fseeko(out, (off_t)first_page(description, &header), SEEK_SET);

	for (int cpu = 0; written && cpu < description->cpus; cpu++) {
		off_t start = ftello(out);

		written = put_pages(context, cpu, out);
		sizes[cpu] = ftello(out) - start;
	}
	written = written && !ferror(out);
	if (out && fclose(out))
		written = false;
	written = written && !fdatasync(fd) && write_header(fd, description, &header, sizes, NULL);
	free(sizes);
	free(header.bytes);
	return written;
}

bool datfile_lay_out(int fd, const struct description *description, const u64 *sizes, u64 *offsets)
{
	struct header header = make_header(description, CONTAINER_TABLE);
	bool written = write_header(fd, description, &header, sizes, offsets);

	free(header.bytes);
	return written;
}

u64 datfile_begin_parts(int fd, const struct description *description)
{
	struct header header = make_header(description, CONTAINER_PARTS);
	bool written = write_at(fd, header.bytes, header.size, 0);

	free(header.bytes);
	return written ? header.size : 0;
}
