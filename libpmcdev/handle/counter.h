/* SPDX-License-Identifier: MIT */
/* pmc_counter_t and pmc_data_t, as the rest of the library sees them. */
#ifndef PMCDEV_HANDLE_COUNTER_H
#define PMCDEV_HANDLE_COUNTER_H

#include "support/base.h"
#include "support/period.h"

/*
 * In a reading's status: its member "missed" is valid. That grows while the
 * thread runs where one of the events is not counted.
 */
#define DATA_HAS_MISSED (1U << 29)

/* In a counter's member "unknown". */
#define UNKNOWN_SPREAD (1U << 0) /* the minimum and the deviation */
#define UNKNOWN_MAX (1U << 1)

/* The counts stand still once the lease has ended, however it did. */
static inline uint32_t pmci_inexact(uint32_t status)
{
	if (status & PMC_STATUS_INEXACT)
		return status & PMC_STATUS_INEXACT;
	return status & PMC_STATUS_ENDED ? PMC_STATUS_INCOMPLETE : 0;
}

/* counter.c */
void pmci_counter_add_period(pmc_counter_t *counter, struct period period);
/* The time that a rate is over: that which passed, not the sum over threads. */
double pmci_counter_seconds(const pmc_counter_t *counter, bool *is_estimate);

/* counter_metric.c */
struct match {
	pmc_formula_t *formula;
	uint8_t events[PMC_SET_EVENTS]; /* the counter's, for each of its own */
};

int pmci_counter_match(const pmc_counter_t *counter, const char *metric,
		       struct match *match);
/* Sets *@is_estimate if it is one, and never clears it. */
int pmci_counter_work_out(const pmc_counter_t *counter,
			  const struct match *match, double *value,
			  bool *is_estimate);

#endif /* PMCDEV_HANDLE_COUNTER_H */
