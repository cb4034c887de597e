/* SPDX-License-Identifier: MIT */
/*
 * Named regions. They need no set-up: the first call reads the PMC_* variables
 * and takes a lease, and if it gets none, regions keep times only. Each thread
 * has its own. Names are compared by content, and copied.
 */
#ifndef PMCDEV_REGION_H
#define PMCDEV_REGION_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bound at load time, so that the first call costs what the others do. */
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
 * Optional: sets regions up now, from @ctl, or from the variables if it is
 * NULL. Returns as pmc_region_status() does, or -EALREADY for a @ctl that comes
 * after the set-up.
 */
int pmc_region_init(const struct pmc_control *ctl);

/* 0 if regions count events. Otherwise pmc_error() says why they do not. */
int pmc_region_status(void);

/* Leave out the regions nested in it. */
#define PMC_REGION_EXCLUSIVE (1U << 0)
/* Sum over all threads, those that have exited too. */
#define PMC_REGION_ALL_THREADS (1U << 1)

/*
 * Sets @counter to the totals of the calling thread's finished calls of a
 * region; pmc_count() and its kin read them. -ENOENT if it was never begun.
 */
int pmc_region_read(const char *name, uint32_t flags,
		    struct pmc_counter *counter);

/* The calling thread's regions, in the order of first use; then NULL. */
const char *pmc_region_name(unsigned int index);

/*
 * Zeroes a region of the calling thread, or all of them if @name is NULL.
 * Fails with -EBUSY, and changes nothing, if one of those is open.
 */
int pmc_region_reset(const char *name);

#define PMC_FORMAT_TEXT 0
#define PMC_FORMAT_CSV 1
#define PMC_FORMAT_JSON 2

/* Writes the report on every thread's regions, as of now. */
int pmc_region_print(FILE *out, uint32_t format);

/*
 * Writes the report that PMC_OUTPUT asks for, if any, now and not at exit. For
 * programs that leave by _exit() or exec. Regions that begin afterwards get a
 * further report, which has only what they add.
 */
int pmc_region_finish(void);

/* Expands %h, %p, %r, %j and %% in the name of an output file. */
int pmc_output_name(const char *pattern, char *name, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_REGION_H */
