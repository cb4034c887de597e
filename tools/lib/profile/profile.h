/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What pmcdev record and pmcdev report share: tables, the summary of a
 * recording, and ways to identify the binaries and the kernel that were sampled.
 * format.h has the layout of a recording.
 */
#ifndef TOOLS_LIB_PROFILE_H
#define TOOLS_LIB_PROFILE_H

#include <sys/stat.h>

#include <pmcdev/plan.h>

#include "../common.h"
#include "format.h"

/* table.c */

/*
 * A map from keys of any bytes to values of one size.  Nothing is ever removed,
 * and a value never moves, so pointers to values stay valid.
 */
struct table {
	size_t value_size;
	size_t count;
	void **values; /* in the order in which they were added */
	void *tree; /* for tsearch() */
};

/* Initialises an empty table whose values are of @type. */
#define TABLE(type) { .value_size = sizeof(type) }

/*
 * Returns the value for the @size bytes at @key, which is all zeros if it is
 * new.
 */
void *table_get(struct table *table, const void *key, size_t size);
/* Returns the key that @value has in @table.  A NUL follows it. */
const char *table_key(const struct table *table, const void *value);
/*
 * Returns a copy of @text that is never freed.  Equal texts give the same
 * pointer, so they can be compared by address.
 */
const char *intern(const char *text);
/*
 * Returns @array, which holds @count elements of @size bytes, with room for one
 * more.  It may have moved.  It must be NULL at first, and grow only by this
 * call.
 */
void *grow(void *array, size_t count, size_t size);

/* summary.c.  Each @event is an index in @prologue->events. */

/* Returns the event's count over the whole recording, with its status. */
struct pmc_result recorded_count(const struct prologue *prologue,
				 uint32_t event);
/* Whether that count exists.  An unfinished recording has none. */
bool is_counted(const struct prologue *prologue, uint32_t event);
/* Returns the name of that count's status. */
const char *count_status(const struct prologue *prologue, uint32_t event);
/* Whether the module had to lengthen any event's period. */
bool is_throttled(const struct prologue *prologue);
/*
 * Calls @tell with a sentence about each loss, throttling or inexact count.
 * Returns true if there was any, or if the recording is unfinished.
 */
bool summary_flaws(const struct prologue *prologue,
		   void (*tell)(const char *format, ...));

/* binary.c */

/*
 * Opens @path for reading, and fills in @file.  Returns -1 and sets errno if
 * that fails, or if it is not a regular file.
 */
int binary_open(const char *path, struct stat *file);
/* Returns a descriptor of a file that holds a copy of our own vDSO, or -1. */
int vdso_open(void);
/*
 * These return the GNU build id of an ELF file, or from a file of bare ELF notes
 * such as /sys/kernel/notes.  Its size is 0 if there is none.
 */
struct build_id build_id_of_elf(int fd);
struct build_id build_id_of_notes(const char *path);
/*
 * Returns the "stamp" that identifies a binary with no build id: a hash of its
 * size and its time of modification.  It is never 0.
 */
uint64_t binary_stamp(const struct stat *file);

/* kernel.c */

/* The running kernel's image, or one of its modules. */
struct kernel_part {
	const char *name; /* as a recording names its mapping; from intern() */
	uint64_t start, length;
	struct build_id build_id;
};

/*
 * Returns them all, sorted by address, in an array that is never freed.  *@count
 * is 0 if the kernel hides its addresses from the caller.
 */
const struct kernel_part *kernel_parts(size_t *count);
/*
 * Calls @take for each function in /proc/kallsyms, until it returns false.
 * @type is the letter that the file has, as from nm(1).
 */
void kernel_symbols(bool (*take)(void *context, uint64_t address, char type,
				 const char *name),
		    void *context);

#define KERNEL_HIDDEN_REMEDY "run as root, with kernel.kptr_restrict below 2"

#endif /* TOOLS_LIB_PROFILE_H */
