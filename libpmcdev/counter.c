// SPDX-License-Identifier: MIT
/* pmc_counter_t and pmc_data_t: totals, and the readings that feed them. */
#include <errno.h>
#include <string.h>

#include "internal.h"

_Static_assert(sizeof(pmc_counter_t) == 7680, "the size is ABI");
_Static_assert(sizeof(pmc_data_t) == 384, "the size is ABI");

int pmc_counter_init(pmc_counter_t *counter, const pmc_control_t *ctl,
		     unsigned int set)
{
	memset(counter, 0, sizeof(*counter));
	counter->status = PMC_STATUS_INCOMPLETE;
	if (ctl->error)
		return pmci_fail(ctl->error, "%s", ctl->message);
	if (set)
		return pmci_fail(ENOENT, "there is no event set %u; use set 0",
				 set);
	counter->status = 0;
	counter->signature = pmci_signature(ctl);
	counter->nr_events = ctl->nr_events;
	counter->flags = ctl->flags;
	for (uint32_t i = 0; i < ctl->nr_events; i++) {
		counter->events[i].mode = ctl->events[i].mode;
		memcpy(counter->names[i], ctl->events[i].name,
		       sizeof(counter->names[i]));
	}
	return 0;
}

static int check_interval(const pmc_counter_t *counter, const pmc_data_t *start,
			  const pmc_data_t *end)
{
	/* The failed pmc_read() has left its own sentence. */
	if (!start->origin || !end->origin)
		return -EINVAL;
	if (start->origin != end->origin)
		return pmci_fail_literal(
			EINVAL,
			"the readings come from different threads or handles; take both on one thread, through one handle");
	if (end->signature != counter->signature)
		return pmci_fail_literal(
			EINVAL,
			"the readings are of other events than the counter; initialise it from the same control, after pmc_open()");
	for (uint32_t i = 0; i < counter->nr_events; i++)
		if (end->counts[i] < start->counts[i])
			return pmci_fail_literal(
				EINVAL,
				"the interval ends before it starts; pass the earlier reading first");
	return 0;
}

int pmc_accumulate(pmc_counter_t *counter, const pmc_data_t *start,
		   const pmc_data_t *end)
{
	uint32_t status = (start->status | end->status) & PMC_STATUS_INEXACT;
	int ret = check_interval(counter, start, end);

	counter->status |= status;
	if (ret) {
		counter->status |= PMC_STATUS_INCOMPLETE;
		return ret;
	}
	for (uint32_t i = 0; i < counter->nr_events; i++)
		counter->events[i].total += end->counts[i] - start->counts[i];
	counter->calls++;

	/* The counts stand still once the lease has ended, however it did. */
	if (!status && (end->status & PMC_STATUS_ENDED)) {
		status = PMC_STATUS_INCOMPLETE;
		counter->status |= status;
	}
	if (status && (counter->flags & PMC_CONTROL_STRICT))
		return pmci_fail_inexact(status);
	return 0;
}

uint64_t pmc_count(const pmc_counter_t *counter, unsigned int event)
{
	return event < counter->nr_events ? counter->events[event].total : 0;
}

unsigned int pmc_counter_events(const pmc_counter_t *counter)
{
	return counter->nr_events;
}

const char *pmc_counter_name(const pmc_counter_t *counter, unsigned int event)
{
	return event < counter->nr_events ? counter->names[event] : NULL;
}

uint32_t pmc_counter_mode(const pmc_counter_t *counter, unsigned int event)
{
	return event < counter->nr_events ? counter->events[event].mode : 0;
}

uint64_t pmc_counter_calls(const pmc_counter_t *counter)
{
	return counter->calls;
}

uint32_t pmc_counter_status(const pmc_counter_t *counter)
{
	return counter->status;
}

uint64_t pmc_data_count(const pmc_data_t *data, unsigned int event)
{
	/* A reading fills only as many counts as its signature tells. */
	return event < (data->signature & SIGNATURE_EVENTS) ?
		       data->counts[event] :
		       0;
}

uint32_t pmc_data_status(const pmc_data_t *data)
{
	return data->status;
}
