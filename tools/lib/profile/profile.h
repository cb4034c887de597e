/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the writer and the readers of recordings share: tables, the order of
 * records, the summary of a recording, and ways to identify the binaries and the
 * kernel that were sampled.  format.h has the layout of a recording, and tasks.h
 * follows what was mapped where.
 */
#ifndef TOOLS_LIB_PROFILE_H
#define TOOLS_LIB_PROFILE_H

#include <gelf.h>
#include <inttypes.h>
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
	void **values; /* in the order of their adding, unless the caller sorts them */
	struct table_node **buckets;
	size_t nr_buckets;
};

/* Initialises an empty table whose values are of @type. */
#define TABLE(type) { .value_size = sizeof(type) }

/*
 * Returns the value for the @size bytes at @key, which is all zeros if it is
 * new.
 */
void *table_get(struct table *table, const void *key, size_t size);
/* Frees the values, and leaves the table empty. */
void table_free(struct table *table);
/* Returns the key that @value has in @table.  A NUL follows it. */
const char *table_key(const struct table *table, const void *value);
/*
 * Returns a copy of @text that is never freed.  Equal texts give the same
 * pointer, so they can be compared by address.
 */
const char *intern(const char *text);
/* The same for what printf() would print. */
const char *intern_format(const char *format, ...) PRINTF(1);
/*
 * Returns @array, which holds @count elements of @size bytes, with room for one
 * more.  It may have moved.  It must be NULL at first, and grow only by this
 * call.
 */
void *grow(void *array, size_t count, size_t size);

/*
 * Returns the last of @count elements of @size bytes whose first member, a uint64_t
 * by which they are sorted, is at most @start; or NULL.  bsearch() cannot.
 */
void *last_not_above(const void *array, size_t count, size_t size,
		     uint64_t start);
/* Returns -1, 0 or 1, as a function for qsort() does. */
static inline int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* queue.c */

/*
 * Puts what comes from the rings in the order of time.  The CPUs' rings are emptied
 * one after another, and each such pass is a "round".  An item can be older than
 * others that came before it, but not older than those of two rounds before.
 */
struct queue {
	/* The caller sets these two.  The item is freed when @take returns. */
	void (*take)(void *context, const void *item);
	void *context;

	struct waiting *all;
	size_t count;
	uint64_t added; /* items ever */
	uint64_t newest; /* the latest time so far */
	uint64_t settled; /* what @newest was when the last round ended */
};

/* Takes over @item, which is from malloc().  Equal times keep their order. */
void queue_add(struct queue *queue, uint64_t time, void *item);
/* Passes on the items that nothing still to come can be older than. */
void queue_end_round(struct queue *queue);
/* Passes on all that are left, and frees the queue's memory. */
void queue_finish(struct queue *queue);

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
/* The file in /tmp in which a runtime names its just-in-time code, by its pid. */
#define PERF_MAP_NAME "perf-%" PRIu64 ".map"
/*
 * The same for a perf map, which must be root's or @owner's, and no symbolic link.
 * Anybody can put a file of that name in /tmp.
 */
int perf_map_open(const char *path, uid_t owner);
/* Returns the section called @name, and fills in its @header; or NULL. */
Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header);
/* These return a file in memory that holds @bytes, or our own vDSO; or -1. */
int file_of_bytes(const void *bytes, size_t size);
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
	uint64_t start, length;
	const char *name; /* as a recording names its mapping; from intern() */
	struct build_id build_id;
};

/*
 * Returns them all, sorted by address, in an array that is never freed.  *@count
 * is 0 if the kernel hides its addresses from the caller.
 */
const struct kernel_part *kernel_parts(size_t *count);

/* A function in /proc/kallsyms. */
struct kernel_symbol {
	uint64_t address;
	char type; /* the letter that the file has, as from nm(1) */
	const char *name;
	const char *
		part; /* whose it is, by the name that a struct kernel_part has */
};

/* Calls @take for each, until it returns false. */
void kernel_symbols(bool (*take)(void *context,
				 const struct kernel_symbol *symbol),
		    void *context);

#define KERNEL_HIDDEN_REMEDY "run as root, with kernel.kptr_restrict below 2"

#endif /* TOOLS_LIB_PROFILE_H */
