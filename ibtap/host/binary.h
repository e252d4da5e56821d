/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What kernels, modules and their debug files say about themselves. They may be compressed. */
#ifndef IBTAP_BINARY_H
#define IBTAP_BINARY_H

#include <libelf.h>

#include "base.h"

/* Its size is 0 if it is unknown. */
struct build_id {
	size_t size;
	u8 bytes[64];
};

struct binary {
	int fd;
	Elf *elf;
};

/* Returns false for what cannot be read as ELF. */
bool binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

bool binary_has_section(const struct binary *binary, const char *name);
/* A module's value for @key, or "". It lasts until the binary is closed. */
const char *binary_modinfo(const struct binary *binary, const char *key);
bool binary_is_signed(const struct binary *binary);
bool binary_contains(const struct binary *binary, const void *wanted, size_t length);

struct build_id build_id_of_file(const char *path);
/* From one of sysfs's files of raw notes. */
struct build_id build_id_of_notes(const char *path);
/* An unknown one equals no other. */
bool build_id_equals(const struct build_id *a, const struct build_id *b);

#define BUILD_ID_TEXT_SIZE 129
#define BUILD_ID_TEXT(id) build_id_text((char[BUILD_ID_TEXT_SIZE]){ 0 }, id)
char *build_id_text(char *buffer, const struct build_id *id);

#endif
