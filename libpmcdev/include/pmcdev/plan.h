/* SPDX-License-Identifier: MIT */
/*
 * A plan turns the lists of events and metrics that a user typed into a lease,
 * and the lease's counts into results. Add the lists, call pmc_plan_take(), read
 * the lease with pmc_lease_read(), and call pmc_plan_result() for each item.
 *
 * An item is an event, a preset that is a sum of events, or a metric. Items are
 * numbered from 0 in the order they were added. If their events outnumber the
 * free counters, the plan can pack them into several sets, of which one counts at
 * a time.
 *
 * A call that can fail returns a negative errno, and pmc_error() has the cause.
 * One thread at a time may change a plan; any number may query it. The strings
 * that it returns last until it is changed or freed.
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
struct pmc_result;

/*
 * Makes an empty plan for the CPU of @info, which it copies. On failure returns
 * NULL and sets errno.
 */
pmc_plan_t *pmc_plan_new(const struct pmc_info *info);

/* Frees @plan, which may be NULL. A lease that it took stays in force. */
void pmc_plan_free(pmc_plan_t *plan);

/* What to count */

/*
 * Skip a name that this CPU lacks, instead of failing with -EOPNOTSUPP. Later,
 * pmc_plan_take() leaves out those of these items that do not fit.
 */
#define PMC_PLAN_OPTIONAL (1U << 0)
/* Keep such a name as an item that is not counted. pmc_plan_why() explains it. */
#define PMC_PLAN_KEEP_ABSENT (1U << 1)
/* The list is a set of its own. Such sets come first, in the order added. */
#define PMC_PLAN_OWN_SET (1U << 2)
/* The whole list shares a set with the item before it. */
#define PMC_PLAN_JOIN (1U << 3)
/* Items in braces are parted if no one set can hold them. */
#define PMC_PLAN_WEAK (1U << 4)
/* The items never take turns: they get PMC_SET_EVERY, or the lease is refused. */
#define PMC_PLAN_PINNED (1U << 5)

/*
 * These add an item for each name of a comma-separated @list, with the flags
 * above. In the list, {a,b} keeps items in one set, and {a,b}:u also gives them a
 * mode. A group of metrics, such as topdown, adds an item for each member.
 *
 * Two different events with the same label fail with -EINVAL. After any failure
 * the plan is as it was.
 */
int pmc_plan_add_events(pmc_plan_t *plan, const char *list, uint32_t flags);
int pmc_plan_add_metrics(pmc_plan_t *plan, const char *list, uint32_t flags);

/*
 * A metric may have outside events, which no lease counts: a socket's, such as
 * memory-reads, and those of perf's msr PMU, such as msr/aperf/. A plan takes such a
 * metric for absent, unless it was first given a function that counts them.
 *
 * @result comes zeroed. When a metric is added, @row is NULL, and the function sets
 * @result->why if it cannot count @event. Later, it fills in @result for the @row
 * that pmc_plan_result() was given: at least its value, status and coverage.
 */
typedef void pmc_outside_counter_t(const char *event, const struct pmc_row *row,
				   struct pmc_result *result, void *context);
void pmc_plan_outside(pmc_plan_t *plan, pmc_outside_counter_t *count,
		      void *context);

/*
 * Like pmc_event_next(), but for a list that may have braces. It is for callers
 * that pick some names out of a list to count by other means.
 *
 * Set *@group to NULL before the first call. It is NULL after a name outside
 * braces, and has the same value for all the names within one pair. A mode that
 * follows the closing brace is appended to each @name that has none.
 */
int pmc_plan_next(const char **list, const char **group, char *name,
		  size_t name_size);

/* Lets the lease use at most this many general counters, over all its sets. */
int pmc_plan_limit(pmc_plan_t *plan, unsigned int general);

/*
 * Taking the lease. Without one of the first three flags, all the items that are
 * not optional must fit in one set.
 */

/* Make as many sets as it takes, and have the module rotate them. */
#define PMC_PLAN_ROTATE (1U << 8)
/* Make as many sets as it takes. The caller switches with pmc_lease_select(). */
#define PMC_PLAN_SELECT (1U << 9)
/*
 * Leave out the items that do not fit, the later ones first, as long as one
 * remains. With one of the two flags above, only items that fit no set are left
 * out.
 */
#define PMC_PLAN_SHRINK (1U << 10)
/* Do not pack again, but ask for the same sets that the last call was granted. */
#define PMC_PLAN_AGAIN (1U << 11)
/*
 * Count each event of the metrics once, even if that spreads a metric over several
 * sets. It takes the fewest sets, and is done anyway if the lease is too small.
 */
#define PMC_PLAN_SHARE (1U << 12)

/*
 * Packs the items into few sets on the counters that are free, and makes @fd a
 * lease. The caller fills in @request, except for its events and
 * PMC_LEASE_ROTATE. Afterwards it points to the plan's events, as they were
 * granted. With PMC_LEASE_DRY_RUN the sets are worked out, but no lease is taken.
 *
 * Each item that is a single event has a counter of its own, and within a set
 * these come in the order of their items. Sums and metrics share counters where
 * they can. If there are several sets, items that need only fixed counters get
 * PMC_SET_EVERY, and count all the time. An event that names no mode falls back
 * to user mode if kernel mode is refused.
 *
 * PMC_LEASE_LEAVE_ROOM in @request is a wish, which is safe with any module. To
 * meet it, a single set goes without the items that may be left out, other than
 * its first, and several sets may become more. Nothing else is given up: if that
 * is not enough, the flag is cleared.
 */
int pmc_plan_take(pmc_plan_t *plan, int fd, struct pmc_lease_request *request,
		  uint32_t flags);

/*
 * Does the same for @count targets, each with a descriptor and a request. All get
 * the same sets, so that their counts can be added. After a failure some of @fds
 * may be leases already: close them all.
 */
int pmc_plan_take_all(pmc_plan_t *plan, const int *fds,
		      struct pmc_lease_request *const *requests, size_t count,
		      uint32_t flags);

/*
 * A sentence that names the items that were left out, and the metrics that had to
 * be split over several sets. NULL if there are none.
 */
const char *pmc_plan_notice(const pmc_plan_t *plan);

/*
 * Returns caveat number @index, or NULL past the last. These are the sentences of
 * pmc_formula_caveat() for all the items that were not left out, without repeats.
 */
const char *pmc_plan_caveat(const pmc_plan_t *plan, unsigned int index);

/*
 * The lease's number of sets, its number of events, and event @index. These give
 * 0 or NULL until the lease is taken.
 */
unsigned int pmc_plan_sets(const pmc_plan_t *plan);
unsigned int pmc_plan_events(const pmc_plan_t *plan);
const struct pmc_event *pmc_plan_event(const pmc_plan_t *plan,
				       unsigned int index);

/* Items. An @item that is out of range gives 0, NULL, PMC_SET_NONE or -EINVAL. */

unsigned int pmc_plan_items(const pmc_plan_t *plan);

/* Its name as it was typed, or the label that a name= term gave it. */
const char *pmc_plan_name(const pmc_plan_t *plan, unsigned int item);

/* Its unit, such as "%". Empty for a count or a plain ratio. */
const char *pmc_plan_unit(const pmc_plan_t *plan, unsigned int item);

int pmc_plan_is_metric(const pmc_plan_t *plan, unsigned int item);

/* The modes that it counts: PMC_EVENT_USER, PMC_EVENT_KERNEL or both. */
uint32_t pmc_plan_mode(const pmc_plan_t *plan, unsigned int item);

/* Why it is not counted, if this CPU lacks it or it was left out; else NULL. */
const char *pmc_plan_why(const pmc_plan_t *plan, unsigned int item);

#define PMC_SET_NONE 0xfffffffeU

/*
 * The number of its set, PMC_SET_EVERY, or PMC_SET_NONE if it is not in the
 * lease. A sum or a metric that is too large for any set is spread over several,
 * and this gives the last of them.
 */
uint32_t pmc_plan_set(const pmc_plan_t *plan, unsigned int item);

/*
 * Its formula, which belongs to the plan. NULL if this CPU lacks the item. That of a
 * vendor's metric has from 0 to PMC_MAX_EVENTS events.
 */
const pmc_formula_t *pmc_plan_formula(const pmc_plan_t *plan,
				      unsigned int item);

/*
 * Returns the index among the lease's events of event @term of that formula. An
 * outside event has none.
 */
int pmc_plan_index(const pmc_plan_t *plan, unsigned int item,
		   unsigned int term);

/* Results */

/*
 * In &pmc_result.status, beside the bits of PMC_STATUS_INEXACT. A result is
 * estimated if its events took turns on the counters, or if its formula is itself
 * an estimate.
 */
#define PMC_RESULT_ESTIMATED (1U << 30)
#define PMC_RESULT_NOT_COUNTED (1U << 31)

/* In &pmc_result.flags. A metric that divides by zero or overflows has no value. */
#define PMC_RESULT_INTERVAL (1U << 0) /* @low and @high are valid */
#define PMC_RESULT_VALUE (1U << 1) /* @value is valid */
#define PMC_RESULT_OVERFLOW (1U << 2) /* the metric overflowed */
/* @low_value and @high_value are valid. */
#define PMC_RESULT_VALUE_INTERVAL (1U << 3)

struct pmc_result {
	/* The caller sets @size, to sizeof(struct pmc_result), and @elapsed. */
	uint64_t size;
	/* The nanoseconds that a rate is over. With 0, it is the row's own time. */
	uint64_t elapsed;

	uint32_t status; /* 0 if exact */
	uint32_t flags; /* the flags above */
	uint32_t mode; /* PMC_EVENT_*, as really counted */
	uint32_t reserved;
	/* For a metric, @raw, @estimate, @low and @high are 0. */
	uint64_t raw; /* what was counted, before any scaling */
	uint64_t estimate; /* the count to report: @raw unless estimated */
	uint64_t low, high; /* an estimate's 95% interval */
	uint64_t slices; /* how many turns an estimate is based on */
	double value; /* the value of a metric; otherwise @estimate */
	double coverage; /* the part of the row's time that it was counted */
	const char *why; /* if not counted, a sentence; otherwise NULL */
	double low_value, high_value; /* an estimated metric's 95% interval */
};

/*
 * Works out one @item from a record that pmc_lease_read() gave, or from a sum or
 * difference of records. @values and @spreads have an entry for each of the
 * lease's events. @spreads may be NULL, and estimates then have no interval.
 *
 * An item that was not counted is no failure: @result says so. Fails with -EINVAL
 * if there is no such item, or if @result->size is too small.
 */
int pmc_plan_result(const pmc_plan_t *plan, unsigned int item,
		    const struct pmc_row *row, const struct pmc_value *values,
		    const struct pmc_spread *spreads,
		    struct pmc_result *result);

/*
 * Does the same for one event of any lease, without a plan. A count that covers
 * only part of the time is scaled up to @spread->time_eligible or, if @spread is
 * NULL, to all of the row's time.
 */
int pmc_estimate(const struct pmc_row *row, const struct pmc_value *value,
		 const struct pmc_spread *spread, struct pmc_result *result);

/* Names a &pmc_result.status as pmc_status_name() does, such as "estimated". */
const char *pmc_result_status_name(uint32_t status);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_PLAN_H */
