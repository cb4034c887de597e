// SPDX-License-Identifier: MIT
/*
 * Measuring what two reads in a row count, so that pmc_accumulate() can subtract it
 * from each interval.  The program calls pmc_calibrate(), and pmc_open() calibrates
 * every set if the settings ask for subtraction.
 */
#include <sys/param.h>

#include "handle/control.h"
#include "handle/handle.h"

#define TRIES 32

static uint32_t least(const struct pmc_tally *tally)
{
	return MIN(tally->min, UINT32_MAX);
}

int pmc_calibrate(pmc_t *pmc, pmc_counter_t *counter)
{
	pmc_counter_t empty = *counter;
	pmc_data_t t0, t1;
	int ret = pmc_select(pmc, counter);

	empty.flags = 0;
	empty.time.overhead = 0;
	for (uint32_t i = 0; i < empty.nr_events; i++)
		empty.events[i].overhead = 0;
	pmc_counter_reset(&empty);
	for (int i = 0; !ret && i < TRIES; i++) {
		pmci_call_twice_2(pmc_read, pmc_read, pmc, (uintptr_t)&t0,
				  (uintptr_t)&t1);
		ret = pmc_accumulate(&empty, &t0, &t1);
	}
	if (ret)
		return ret;
	counter->flags |= PMC_CONTROL_SUBTRACT;
	counter->time.overhead = least(&empty.time);
	for (uint32_t i = 0; i < empty.nr_events; i++)
		counter->events[i].overhead = least(&empty.events[i]);
	return 0;
}

/* Goes from the last set to the first, so that the first stays selected. */
int pmci_calibrate_control(pmc_t *pmc)
{
	pmc_control_t *ctl = &pmc->ctl;
	pmc_counter_t counter;

	for (uint32_t set = pmc_control_sets(ctl); set--;) {
		struct span events = pmci_set_events(ctl, set);
		int ret = pmc_counter_init(&counter, ctl, set) ?:
				  pmc_calibrate(pmc, &counter);

		if (ret)
			return ret;
		for (uint32_t i = 0; i < events.count; i++)
			ctl->events[events.first + i].overhead =
				counter.events[i].overhead;
		ctl->time_overhead = counter.time.overhead;
	}
	return 0;
}
