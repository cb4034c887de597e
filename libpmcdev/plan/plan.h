/* SPDX-License-Identifier: MIT */
/* What the files behind <pmcdev/plan.h> share. */
#ifndef PMCDEV_PLAN_INTERNAL_H
#define PMCDEV_PLAN_INTERNAL_H

#include <limits.h>

#include "formula/formula.h"

/* One event of an item's formula. */
struct term {
	struct pmc_event event;
	unsigned int index; /* in the layout while packing, then in the lease */
};

struct item {
	char typed[PMC_NAME_SIZE];
	char name[PMC_NAME_SIZE]; /* the same, unless name= gives another */
	pmc_formula_t *formula; /* NULL if this CPU lacks it */
	struct term *terms;
	unsigned int nr_terms;
	bool is_metric, is_optional;
	bool is_joined; /* it shares a set with the item before */
	uint32_t own_set; /* or PMC_SET_NONE */

	/* What packing made of it. */
	uint32_t set;
	bool is_split; /* over several sets */
	char *why;
};

#define NO_LIMIT UINT_MAX

struct pmc_plan {
	struct pmc_info info;
	struct item *items;
	unsigned int nr_items, nr_own_sets;
	unsigned int limit; /* of general counters */

	/* The lease. */
	struct pmc_event events[PMC_MAX_EVENTS];
	unsigned int nr_events, nr_sets;
	char *notice;
};

/* A call of pmc_plan_take_all(). */
struct targets {
	const int *fds;
	struct pmc_lease_request *const *requests;
	size_t count;
	uint32_t flags;
};

/* plan_pack.c: gives the plan its events and sets, and each item its place. */
int pmci_plan_pack(pmc_plan_t *plan, const struct targets *targets);

/*
 * plan_take.c: would every target be granted the plan's events now? If not,
 * *@reason is a PMC_REASON_*, and PMC_REASON_NO_FIT for any lack of counters.
 */
int pmci_plan_try(pmc_plan_t *plan, const struct targets *targets,
		  uint32_t *reason);

/* estimate.c */
int pmci_result_reset(struct pmc_result *result);

/* fit.c: would the refused @request have fared better with fewer events? */
bool pmci_lacks_a_counter(const struct pmc_lease_request *request);

/* Around the names of what lacked one. */
#define LEFT_OUT_BEFORE "left out for lack of a free counter: "
#define LEFT_OUT_AFTER "; 'pmcdev info' shows who has the counters"

static inline bool pmci_forbids_kernel_mode(uint32_t reason)
{
	return reason == PMC_REASON_LOCKDOWN ||
	       reason == PMC_REASON_KERNEL_MODE;
}

#endif /* PMCDEV_PLAN_INTERNAL_H */
