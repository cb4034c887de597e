/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each address of each task held.  pmcdev record needs that to unwind stacks,
 * and the readers of its files to name functions.  Both learn it by replaying the
 * records of mappings, forks and execs in the order of time.
 */
#ifndef TOOLS_LIB_PROFILE_TASKS_H
#define TOOLS_LIB_PROFILE_TASKS_H

#include <libelf.h>

#include "profile.h"

/* The name of a function, library or task that we cannot name. */
#define UNKNOWN "[unknown]"
#define KERNEL_LIBRARY "[kernel]"

/* image.c */

enum image_kind {
	IMAGE_FILE,
	IMAGE_VDSO,
	IMAGE_KERNEL, /* or one of its modules */
	IMAGE_JIT, /* all the code that one process has made while it ran */
	IMAGE_OTHER, /* such as [vsyscall] */
};

/* Says that @size bytes at @offset in a file have @address among its symbols. */
struct segment {
	uint64_t offset, size, address;
};

/* Code that was mapped, such as one version of a binary.  It lasts until we exit. */
struct image {
	enum image_kind kind;
	const char *path; /* from intern() */
	union identity identity; /* as it was recorded */
	bool has_build_id;
	uint32_t pid; /* of IMAGE_JIT: whose it is */

	struct segment *segments; /* none until the file has been read */
	size_t nr_segments;
	/* What else is known of it, if anything, to pmcdev record and to a reader. */
	struct held_file *held;
	struct code *code;
};

/* Whether code that is mapped from @path is made at run time, and has no file. */
bool is_jit_path(const char *path);
/* Returns the image that @record maps. */
struct image *image_for(const struct map_record *record);
/* Whether code with this build id and stamp is what was recorded as @image. */
bool image_is(const struct image *image, struct build_id build_id,
	      uint64_t stamp);
/* The same for an open file. */
bool image_is_file(const struct image *image, int fd);
void image_add_segment(struct image *image, struct segment segment);
/* Adds those of the file that @elf reads. */
void image_read_segments(struct image *image, Elf *elf);
/* Turns an offset into an address.  Returns false if no segment has it. */
bool image_address(const struct image *image, uint64_t offset,
		   uint64_t *address);

/* cache.c: copies of what was sampled, in perf's cache of build ids. */

enum cached_part {
	CACHED_CODE, /* the binary; or the perf map of just-in-time code */
	CACHED_DEBUG_FILE,
};

/* The most that one run adds to it. */
#define MAX_CACHED_GIB 4

/* Returns the cache's directory, or NULL if the user has no home. */
const char *cache_directory(void);
/* Returns where the cache would have this, to free; or NULL if it cannot have it. */
char *cache_path(const struct image *image, enum cached_part part);
/* Copies @fd there, unless as good a copy is.  Returns false with errno set. */
bool cache_store(const struct image *image, enum cached_part part, int fd);

/* space.c */

/* The addresses from @start up to @end hold @image, from @offset on. */
struct mapping {
	uint64_t start, end, offset;
	struct image *image;
	const char *name; /* for a report; from intern() */
};

/* The address space of a process.  NULL is an empty one. */
struct space;

/*
 * Returns a copy of @space for a child, in constant time.  A later change to
 * either does not affect the other.
 */
struct space *space_share(struct space *space);
/* Frees whatever of @space no other process shares. */
void space_release(struct space *space);
/*
 * Adds the mapping @new, in place of whatever it overlaps.  Use the result
 * instead of @space from then on.
 */
struct space *space_map(struct space *space, struct mapping new);
/*
 * Returns the mapping at @address, which is valid until the next change; or
 * NULL.
 */
const struct mapping *space_find(const struct space *space, uint64_t address);

/* Returns the offset in its image of an @address that @mapping holds. */
static inline uint64_t mapping_offset(const struct mapping *mapping,
				      uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

/* tasks.c */

/*
 * The tasks of one recording.  Entries stay after a task's exit, because the kernel
 * goes on working for the task, and can be sampled, after it has reported that.
 */
struct tasks {
	struct table spaces; /* of struct space *, by pid */
	struct table names; /* of const char *, by tid */
};

#define NO_TASKS { TABLE(struct space *), TABLE(const char *) }

/*
 * Applies a record of a mapping, a name or a fork, and ignores any other.  The next
 * two calls answer as of the latest record.
 */
void tasks_update(struct tasks *tasks, const struct perf_event_header *record);
/* Returns a thread's name, from intern(). */
const char *task_name(struct tasks *tasks, uint32_t tid);
/* Returns the address space of a process, or with KERNEL_PID the kernel's. */
const struct space *task_space(struct tasks *tasks, uint32_t pid);
void tasks_free(struct tasks *tasks);

#endif /* TOOLS_LIB_PROFILE_TASKS_H */
