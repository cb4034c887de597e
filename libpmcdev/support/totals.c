// SPDX-License-Identifier: MIT
/*
 * Turning the counts of a lease's terms into those of the events that the user
 * asked for, in the library and in "pmcdev stat --regions".  totals.h describes
 * each call.
 */
#include "support/totals.h"

void pmcs_sum_terms(const pmc_counter_t *counter, const uint64_t *terms,
		    uint64_t *events)
{
	uint32_t i = 0;

	for (; i < counter->nr_events; i++)
		events[i] = terms[i] * counter->terms[i].weight;
	for (; i < counter->nr_terms; i++)
		events[counter->terms[i].event] += terms[i] *
						   counter->terms[i].weight;
}

/*
 * Returns for how long the lease has run without counting @term.  That need not be
 * 0 when regions begin to count, since calibration selects the other sets first.
 * So only an increase means that a count is partly covered.
 */
static uint64_t time_off(const struct lease_record *record, uint32_t term)
{
	return record->row.time_enabled - record->values[term].time_running;
}

void pmcs_counter_of_records(pmc_counter_t *counter,
			     const struct lease_record *before,
			     const struct lease_record *now)
{
	uint64_t terms[PMC_SET_EVENTS] = { 0 }, events[PMC_SET_EVENTS];

	counter->status = now->row.status & PMC_STATUS_INEXACT;
	for (uint32_t i = 0; i < counter->nr_terms; i++) {
		terms[i] = now->values[i].count - before->values[i].count;
		if (time_off(now, i) > time_off(before, i))
			counter->status |= PMC_STATUS_PARTIAL;
	}
	pmcs_sum_terms(counter, terms, events);
	for (uint32_t i = 0; i < counter->nr_events; i++)
		counter->events[i].total = pmcs_at_least_0(events[i]);
}
