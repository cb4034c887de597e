/* SPDX-License-Identifier: GPL-2.0 */
/* What pmcdev record and pmcdev report share. */
#ifndef TOOLS_LIB_PROFILE_H
#define TOOLS_LIB_PROFILE_H

#include <sys/stat.h>

#include "../common.h"
#include "format.h"

/* table.c: a hash table from bytes to values that never move. */

struct table {
	size_t value_size;
	size_t count, capacity;
	void **values; /* in the order of their making */
	struct node **buckets;
};

#define TABLE(type) { .value_size = sizeof(type) }

void *table_find(const struct table *table, const void *key, size_t size);
/* The value of @key, which is made of zeros if it is new. */
void *table_get(struct table *table, const void *key, size_t size);
/* The key of @value, with a NUL after it. */
const char *table_key(const struct table *table, const void *value);
/* The one lasting copy of @text. */
const char *intern(const char *text);
/* Returns @array, which holds @count elements, with room for one more. */
void *grow(void *array, size_t count, size_t size);

/* summary.c */

#define EXACT "exact"

bool is_counted(const struct prologue *prologue, uint32_t event);
/* EXACT, or one of pmcdev stat's other statuses. */
const char *count_status(const struct prologue *prologue, uint32_t event);
bool is_throttled(const struct prologue *prologue);
/* Tells of losses, throttling and inexact counts; returns whether any. */
bool summary_flaws(const struct prologue *prologue,
		   void (*tell)(const char *format, ...));

/* binary.c */

/* Opens nothing but a regular file; otherwise -1 and errno. */
int binary_open(const char *path, struct stat *file);
/* A copy of this process's vDSO, as a file; or -1. */
int vdso_open(void);
/* These leave the size 0 if there is no build id. */
struct build_id build_id_of_elf(int fd);
struct build_id build_id_of_notes(const char *path);
/* For files without one: changes with the size and time, and is never 0. */
uint64_t binary_stamp(const struct stat *file);

/* kernel.c */

/* The running kernel's image or one of its modules. */
struct kernel_part {
	const char *name; /* of its mapping; from intern() */
	uint64_t start, length;
	struct build_id build_id;
};

/* By address. There are none if the addresses are hidden from the caller. */
const struct kernel_part *kernel_parts(size_t *count);
/* Calls @take for each function in /proc/kallsyms, until it returns false. */
void kernel_symbols(bool (*take)(void *context, uint64_t address, char type,
				 const char *name),
		    void *context);

#define KERNEL_HIDDEN_REMEDY "run as root, with kernel.kptr_restrict below 2"

#endif /* TOOLS_LIB_PROFILE_H */
