// SPDX-License-Identifier: GPL-2.0-or-later
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/param.h>
#include <unistd.h>

#include "host/binary.h"
#include "text.h"

#define SIGNATURE_MARK "~Module signature appended~\n"

bool binary_open(struct binary *binary, const char *path)
{
	elf_version(EV_CURRENT);
	binary->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (binary->fd < 0)
		return false;
	binary->elf = dwelf_elf_begin(binary->fd);
	if (elf_kind(binary->elf) == ELF_K_ELF)
		return true;
	binary_close(binary);
	return false;
}

void binary_close(struct binary *binary)
{
	elf_end(binary->elf);
	close(binary->fd);
}

static Elf_Scn *section_named(const struct binary *binary, const char *wanted)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(binary->elf, &names))
		return NULL;
	while ((section = elf_nextscn(binary->elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(binary->elf, names, header.sh_name);

		if (name && !strcmp(name, wanted) && header.sh_type != SHT_NOBITS)
			return section;
	}
	return NULL;
}

bool binary_has_section(const struct binary *binary, const char *name)
{
	return section_named(binary, name);
}

const char *binary_modinfo(const struct binary *binary, const char *key)
{
	const Elf_Data *data = elf_getdata(section_named(binary, ".modinfo"), NULL);
	size_t length = strlen(key);
	const char *entry, *end;

	if (!data || !data->d_size)
		return "";
	end = (const char *)data->d_buf + data->d_size;
	if (end[-1])
		return "";
	for (entry = data->d_buf; entry < end; entry += strlen(entry) + 1)
		if (!strncmp(entry, key, length) && entry[length] == '=')
			return entry + length + 1;
	return "";
}

bool binary_is_signed(const struct binary *binary)
{
	size_t size, mark = strlen(SIGNATURE_MARK);
	const char *bytes = elf_rawfile(binary->elf, &size);

	return bytes && size > mark && !memcmp(bytes + size - mark, SIGNATURE_MARK, mark);
}

bool binary_contains(const struct binary *binary, const void *wanted, size_t length)
{
	size_t size;
	const char *bytes = elf_rawfile(binary->elf, &size);

	return bytes && memmem(bytes, size, wanted, length);
}

static struct build_id build_id_from(const void *bytes, ssize_t size)
{
	struct build_id id = { 0 };

	if (size > 0 && (size_t)size <= sizeof(id.bytes)) {
		id.size = size;
		memcpy(id.bytes, bytes, size);
	}
	return id;
}

struct build_id build_id_of_file(const char *path)
{
	struct build_id id = { 0 };
	struct binary binary;
	const void *bytes = NULL;
	ssize_t size;

	if (!binary_open(&binary, path))
		return id;
	size = dwelf_elf_gnu_build_id(binary.elf, &bytes);
	id = build_id_from(bytes, size);
	binary_close(&binary);
	return id;
}

struct build_id build_id_of_notes(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	u8 notes[4096];
	ssize_t length = fd < 0 ? 0 : read(fd, notes, sizeof(notes));
	GElf_Nhdr note;

	if (fd >= 0)
		close(fd);
	for (ssize_t at = 0; at + (ssize_t)sizeof(note) <= length;) {
		ssize_t name = at + (ssize_t)sizeof(note), value;

		memcpy(&note, notes + at, sizeof(note));
		value = name + roundup((ssize_t)note.n_namesz, 4);
		at = value + roundup((ssize_t)note.n_descsz, 4);
		if (at <= length && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			return build_id_from(notes + value, note.n_descsz);
	}
	return (struct build_id){ 0 };
}

bool build_id_equals(const struct build_id *a, const struct build_id *b)
{
	return a->size && a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

char *build_id_text(char *buffer, const struct build_id *id)
{
	struct ibt_text text = ibt_text_in(buffer, BUILD_ID_TEXT_SIZE);

	ibt_put_bytes(&text, id->bytes, id->size, 0);
	return ibt_text_finish(&text);
}
