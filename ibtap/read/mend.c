// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "read/mend.h"
#include "util/cli.h"

#define PAGE_SIZE_AT 14
#define CPU_TABLE "flyrecord"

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

int mended_copy(int fd, const char *path, int cpus)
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
