/* SPDX-License-Identifier: MIT */
/*
 * Named regions: a program marks parts of itself, and the library counts each. They
 * need no set-up. The first call reads the PMC_* variables and takes a lease, and
 * if it gets none, regions keep times only. Each thread has its own regions. Names
 * are compared by content, and copied. Do not begin or end a region in a signal
 * handler.
 */
#ifndef PMCDEV_REGION_H
#define PMCDEV_REGION_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Has the loader resolve a function when the program starts, so that the first call
 * costs no more than the others.
 */
#ifdef __has_attribute
#if __has_attribute(noplt)
#define PMC_HOT __attribute__((noplt))
#endif
#endif
#ifndef PMC_HOT
#define PMC_HOT
#endif

struct pmc_control;
struct pmc_counter;

/* The longest name, without its NUL, and the deepest nesting. */
#define PMC_REGION_NAME_MAX 4095
#define PMC_REGION_DEPTH_MAX 1000000
/* The most names that pmc_region_begin_all() has open at one time. */
#define PMC_REGION_OPEN_ALL_MAX 256

/*
 * Regions nest, and may recur. An end must name the calling thread's innermost
 * open region, or pass NULL for it. Otherwise it ends nothing, and fails with
 * -EINVAL. Having no counters is not a failure, except in strict mode.
 */
PMC_HOT int pmc_region_begin(const char *name);
PMC_HOT int pmc_region_end(const char *name);

/* The same, for names that have a length and no NUL. */
PMC_HOT int pmc_region_begin_n(const char *name, size_t length);
PMC_HOT int pmc_region_end_n(const char *name, size_t length);

/*
 * A region of the whole process, which counts every thread, as for one pair of marks
 * around a parallel loop. Any thread may begin or end it, and it need not nest with
 * any other. It counts once, from its first begin to its last end. Each of those
 * takes a system call and a lock, so keep them out of inner loops and allocators.
 */
int pmc_region_begin_all(const char *name);
int pmc_region_end_all(const char *name);

/*
 * Sets regions up now and not at the first one, from @ctl, or from the variables if
 * it is NULL. This is optional, unless an allocator has regions. Returns as
 * pmc_region_status() does, or -EALREADY for a @ctl that comes after the set-up.
 */
int pmc_region_init(const struct pmc_control *ctl);

/*
 * Returns 0 if regions count events. Otherwise it returns a negative errno, and
 * pmc_error() says why they keep times only.
 */
int pmc_region_status(void);

/* Flags for pmc_region_read(). Leave out what nested regions took. */
#define PMC_REGION_EXCLUSIVE (1U << 0)
/* Sum over all threads, those that have exited too. */
#define PMC_REGION_ALL_THREADS (1U << 1)

/*
 * Sets @counter to the totals of the calling thread's finished calls of a region.
 * Read them with pmc_count() and the pmc_counter_*() functions. Fails with -ENOENT
 * if the region was never begun. If there is no such region, but one of the whole
 * process has the name, this and pmc_region_reset() take that.
 */
int pmc_region_read(const char *name, uint32_t flags,
		    struct pmc_counter *counter);

/*
 * Returns the name of the calling thread's region number @index, counting from 0 in
 * the order of first use, or NULL past the last.
 */
const char *pmc_region_name(unsigned int index);

/*
 * Zeroes a region of the calling thread, or all of its own if @name is NULL.
 * Fails with -EBUSY, and changes nothing, if one of those is open.
 */
int pmc_region_reset(const char *name);

#define PMC_FORMAT_TEXT 0
#define PMC_FORMAT_CSV 1
#define PMC_FORMAT_JSON 2

/* Writes the report on every thread's regions so far, in a PMC_FORMAT_*. */
int pmc_region_print(FILE *out, uint32_t format);

/*
 * Writes the report that PMC_OUTPUT asks for, if any, now and not at exit. For
 * programs that leave by _exit() or exec. Regions that begin afterwards get a
 * further report, which has only what they add.
 */
int pmc_region_finish(void);

/*
 * Writes @pattern to @name, with %h replaced by the host, %p by the process id, %r
 * by the rank, %j by the job and %% by a percent sign.
 */
int pmc_output_name(const char *pattern, char *name, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_REGION_H */
