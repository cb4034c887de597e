/* SPDX-License-Identifier: MIT */
/*
 * The inside of a plan, for the files behind <pmcdev/plan.h>.  In the order in
 * which a plan is used:
 *
 *	plan.c      makes items from the lists that users type
 *	pack.c      packs the items' events into sets that fit the counters
 *	take.c      takes the leases
 *	result.c    works out each item from a lease's counts
 *	metric.c    does that for a metric, given its events
 *	estimate.c  scales up a count that covers only part of the time
 *
 * fit.c is a simpler way to take a lease, without a plan.  Nothing here locks:
 * one thread at a time may change a plan.
 */
#ifndef PMCDEV_PLAN_PLAN_H
#define PMCDEV_PLAN_PLAN_H

#include <limits.h>

#include "formula/formula.h"

/* One event of an item's formula that the lease counts. */
struct term {
	struct pmc_event event;
	unsigned int operand; /* its index among the formula's events */
	/*
	 * Its index among the lease's events.  While pack.c is at work, it is an
	 * index of the layout's slots instead.
	 */
	unsigned int index;
};

/* An event, a sum or a metric that the user asked for.  It owns what it points to. */
struct item {
	char typed[PMC_NAME_SIZE];
	char name[PMC_NAME_SIZE]; /* the same, unless name= gives another */
	pmc_formula_t *formula; /* NULL if this CPU lacks it */
	struct term *terms; /* the events of @formula, less the outside ones */
	unsigned int nr_terms;
	bool is_metric, is_optional; /* the latter is from PMC_PLAN_OPTIONAL */
	bool is_joined; /* it shares a set with the item before */
	bool is_weak, is_pinned; /* by PMC_PLAN_WEAK and PMC_PLAN_PINNED */
	uint32_t own_set; /* its set by PMC_PLAN_OWN_SET, or PMC_SET_NONE */

	/* The outcome of packing. */
	uint32_t set; /* as pmc_plan_set() returns it */
	bool is_split; /* no set could hold it, so its events are in several */
	char *why; /* why this CPU lacks it or it was left out; otherwise NULL */
	bool made_room; /* it was left out for perf or the NMI watchdog */
};

#define NO_LIMIT UINT_MAX

struct pmc_plan {
	struct pmc_info info;
	struct item *items;
	unsigned int nr_items, nr_own_sets; /* the latter by PMC_PLAN_OWN_SET */
	unsigned int limit; /* the most general counters to use, or NO_LIMIT */
	struct formula_use use; /* with what pmc_plan_outside() gave */

	/* The lease's events.  While pack.c is at work, those that it is trying. */
	struct pmc_event events[PMC_MAX_EVENTS];
	unsigned int nr_events, nr_sets;
	bool leaves_room; /* they are asked for with PMC_LEASE_LEAVE_ROOM */
	char *notice; /* for pmc_plan_notice(); may be NULL or empty */
};

/* The arguments of pmc_plan_take_all(): @count descriptors, each with a request. */
struct targets {
	const int *fds;
	struct pmc_lease_request *const *requests;
	size_t count;
	uint32_t flags; /* PMC_PLAN_* */
	/* The requests came with PMC_LEASE_LEAVE_ROOM, and the module heeds it. */
	bool wants_room;
};

/* pack.c */

/*
 * Packs the items into sets that all the @targets have room for now, and takes no
 * lease.  Fills in the plan's events, whether they leave room, each item's set,
 * and each term's index.  Returns 0, or a negative errno with the plan left
 * unpacked.
 */
int pmci_plan_pack(pmc_plan_t *plan, const struct targets *targets);

/* take.c */

/*
 * Asks the module, by dry runs, whether every target would be granted the plan's
 * events now, and checks the plan's limit.  Returns 0 or a negative errno.
 *
 * *@reason becomes a PMC_REASON_*, and is PMC_REASON_NO_FIT for any lack of
 * counters.  The module's own answer goes to the out_ members of the requests.
 */
int pmci_plan_try(pmc_plan_t *plan, const struct targets *targets,
		  uint32_t *reason);

/* metric.c */

/* What one event of a metric came to. */
struct operand {
	struct pmc_result result;
	uint32_t set; /* of an event of the lease */
};

/*
 * Sets the flags, the value and any interval in @result.  @operands has an entry for
 * each event of @formula, and all were counted.
 */
void pmci_evaluate(const pmc_formula_t *formula, const struct operand *operands,
		   double seconds, struct pmc_result *result);

/* estimate.c */

/*
 * Zeroes @result, but for the two members that the caller sets.  Returns 0, or
 * -EINVAL if its size is too small.
 */
int pmci_result_reset(struct pmc_result *result);

/* fit.c */

/*
 * pmc_lease_fit() for a caller that knows which events were typed with a mode, as
 * a label from name= hides that.  @has_mode has an entry for each of the request's
 * events, or is NULL.  With PMC_FIT_SHRINK, none may be set.
 */
int pmci_lease_fit(int fd, struct pmc_lease_request *request, uint32_t flags,
		   const bool *has_mode, char *notice, size_t notice_size);

/*
 * Whether @request was refused for lack of a counter, so that fewer events may
 * fit.
 */
bool pmci_lacks_a_counter(const struct pmc_lease_request *request);

/* The notice of what was left out has the names between these two. */
#define LEFT_OUT_BEFORE "left out for lack of a free counter: "
#define LEFT_OUT_AFTER "; 'pmcdev info' shows who has the counters"
/* And between these, the names of what was left out for PMC_LEASE_LEAVE_ROOM. */
#define MADE_ROOM_BEFORE \
	"left out to keep counters for perf and the NMI watchdog: "
#define MADE_ROOM_AFTER "; events that you name may use those too"

/* Whether this PMC_REASON_* refuses an event only because it counts kernel mode. */
static inline bool pmci_forbids_kernel_mode(uint32_t reason)
{
	return reason == PMC_REASON_LOCKDOWN ||
	       reason == PMC_REASON_KERNEL_MODE;
}

#endif /* PMCDEV_PLAN_PLAN_H */
