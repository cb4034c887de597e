/* SPDX-License-Identifier: MIT */
/*
 * From what a user asked for, to a lease, to results.
 *
 * A plan is a list of items, numbered from 0 in the order they were added. An
 * item is an event, a preset that is a sum of events, or a metric. One thread
 * at a time may change a plan; any number may query it. Its strings last until
 * it is changed or freed.
 */
#ifndef PMCDEV_PLAN_H
#define PMCDEV_PLAN_H

#include <stddef.h>
#include <stdint.h>

#include <linux/pmc.h>

#include <pmcdev/event.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pmc_plan pmc_plan_t;

/* Returns NULL and sets errno on failure. */
pmc_plan_t *pmc_plan_new(const struct pmc_info *info);
void pmc_plan_free(pmc_plan_t *plan);

/* What to count */

/* What this CPU lacks makes no item. Otherwise it is -EOPNOTSUPP. */
#define PMC_PLAN_OPTIONAL (1U << 0)
/* What this CPU lacks makes an item that is not counted, and says why. */
#define PMC_PLAN_KEEP_ABSENT (1U << 1)
/* The list is a set of its own. Such sets come first, in the order added. */
#define PMC_PLAN_OWN_SET (1U << 2)
/* The list shares a set with the item before it. */
#define PMC_PLAN_JOIN (1U << 3)

/*
 * These take a comma-separated list, in which {a,b} keeps items in one set and
 * {a,b}:u gives them a mode. A group of metrics, such as topdown, makes an item
 * of each member. Two different events with one label are -EINVAL. On failure
 * the plan is as it was.
 */
int pmc_plan_add_events(pmc_plan_t *plan, const char *list, uint32_t flags);
int pmc_plan_add_metrics(pmc_plan_t *plan, const char *list, uint32_t flags);

/*
 * pmc_event_next() for such a list, for callers with events of their own.
 * *@group starts as NULL. It is NULL after a name outside braces, and has one
 * value for all the names within a pair.
 */
int pmc_plan_next(const char **list, const char **group, char *name,
		  size_t name_size);

/* Use at most this many general counters. */
int pmc_plan_limit(pmc_plan_t *plan, unsigned int general);

/* Taking the lease. Without one of the first three it is one set or none. */

/* As many sets as it takes, and the module rotates them. */
#define PMC_PLAN_ROTATE (1U << 8)
/* As many sets as it takes, and the caller uses pmc_lease_select(). */
#define PMC_PLAN_SELECT (1U << 9)
/*
 * Leave out the items that do not fit, the later first, as long as one remains.
 * With one of the above, only those that fit no set.
 */
#define PMC_PLAN_SHRINK (1U << 10)
/* Ask for just what the last call was granted. */
#define PMC_PLAN_AGAIN (1U << 11)

/*
 * Packs the items into few sets on the counters that are free, and takes the
 * lease. The caller fills @request but for its events and PMC_LEASE_ROTATE;
 * afterwards its events are the plan's, as granted. With PMC_LEASE_DRY_RUN the
 * plan is made and nothing is taken.
 *
 * Each event that was asked for has a counter of its own, and within a set they
 * come in the order of their items. Sums and metrics share what they can. Among
 * several sets, items that need only fixed counters get PMC_SET_EVERY. Events
 * that name no mode fall back to user mode if the kernel's is refused.
 */
int pmc_plan_take(pmc_plan_t *plan, int fd, struct pmc_lease_request *request,
		  uint32_t flags);

/*
 * The same sets on several targets, so that their records can be added. After
 * a failure some of @fds may be leases: close them all.
 */
int pmc_plan_take_all(pmc_plan_t *plan, const int *fds,
		      struct pmc_lease_request *const *requests, size_t count,
		      uint32_t flags);

/* A sentence if less was granted than asked for, else NULL. */
const char *pmc_plan_notice(const pmc_plan_t *plan);

/*
 * pmc_formula_caveat() of all the items that were not left out, each sentence
 * once. NULL past the last.
 */
const char *pmc_plan_caveat(const pmc_plan_t *plan, unsigned int index);

/* The lease's sets and events; 0 and NULL until it is taken. */
unsigned int pmc_plan_sets(const pmc_plan_t *plan);
unsigned int pmc_plan_events(const pmc_plan_t *plan);
const struct pmc_event *pmc_plan_event(const pmc_plan_t *plan,
				       unsigned int index);

/* Items. One out of range gives 0, NULL, PMC_SET_NONE or -EINVAL. */

unsigned int pmc_plan_items(const pmc_plan_t *plan);
const char *pmc_plan_name(const pmc_plan_t *plan, unsigned int item);
/* Empty for a plain count or ratio. */
const char *pmc_plan_unit(const pmc_plan_t *plan, unsigned int item);
int pmc_plan_is_metric(const pmc_plan_t *plan, unsigned int item);
/* PMC_EVENT_USER, PMC_EVENT_KERNEL or both. */
uint32_t pmc_plan_mode(const pmc_plan_t *plan, unsigned int item);
/* Why this CPU lacks it or it was left out; otherwise NULL. */
const char *pmc_plan_why(const pmc_plan_t *plan, unsigned int item);

#define PMC_SET_NONE 0xfffffffeU

/*
 * Its set, PMC_SET_EVERY, or PMC_SET_NONE if it is not in the lease. A sum or
 * a metric too large for any set is spread over several; this is their last.
 */
uint32_t pmc_plan_set(const pmc_plan_t *plan, unsigned int item);

/* NULL if this CPU lacks it. */
const pmc_formula_t *pmc_plan_formula(const pmc_plan_t *plan,
				      unsigned int item);
/* Where the lease has event @term of that formula. */
int pmc_plan_index(const pmc_plan_t *plan, unsigned int item,
		   unsigned int term);

/* Results */

/* In &pmc_result.status, beside the bits of PMC_STATUS_INEXACT. */
#define PMC_RESULT_ESTIMATED (1U << 30) /* by turns, or by its formula */
#define PMC_RESULT_NOT_COUNTED (1U << 31)

/* In &pmc_result.flags. */
#define PMC_RESULT_INTERVAL (1U << 0) /* @low and @high are valid */
#define PMC_RESULT_VALUE (1U << 1) /* @value is; a ratio over zero has none */
#define PMC_RESULT_OVERFLOW (1U << 2) /* nor has a metric that overflows */

struct pmc_result {
	/* The caller sets these two. */
	uint64_t size;
	uint64_t elapsed; /* ns that a rate is over; 0 is the row's own time */

	uint32_t status; /* 0 if exact */
	uint32_t flags;
	uint32_t mode; /* PMC_EVENT_*, as really counted */
	uint32_t reserved;
	uint64_t raw; /* what was seen; 0 for a metric, as are the next three */
	uint64_t estimate; /* the count to report: @raw unless estimated */
	uint64_t low, high; /* an estimate's 95% interval */
	uint64_t slices; /* the turns that it rests on */
	double value; /* a metric, or @estimate */
	double coverage; /* the part of the row's time that it was counted */
	const char *why; /* if not counted, a sentence; otherwise NULL */
};

/*
 * One item of a record, or of a sum or difference of records. @values and
 * @spreads have an entry for each of the lease's events. Without @spreads there
 * are no intervals.
 */
int pmc_plan_result(const pmc_plan_t *plan, unsigned int item,
		    const struct pmc_row *row, const struct pmc_value *values,
		    const struct pmc_spread *spreads,
		    struct pmc_result *result);

/* One event of any lease. Without @spread all of the row's time is eligible. */
int pmc_estimate(const struct pmc_row *row, const struct pmc_value *value,
		 const struct pmc_spread *spread, struct pmc_result *result);

/* As pmc_status_name(), with "estimated" and "not counted". */
const char *pmc_result_status_name(uint32_t status);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_PLAN_H */
