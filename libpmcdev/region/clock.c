// SPDX-License-Identifier: MIT
/*
 * A thread's counts: raw, or by a clock that stands still in the library.
 *
 * For the latter each call reads as it arrives and as it departs. Whatever it
 * does in between is left out, however long the name or rare the path. From a
 * departure to the next arrival there is the program's work and a fixed cost,
 * which is calibrated.
 */
#include <string.h>
#include <sys/param.h>

#include "handle/counter.h"
#include "region/region.h"

#define TRIES 16

/* After a failure the counts stand still, and the reading is incomplete. */
static void take_reading(struct thread *thread, pmc_data_t *data)
{
	if (pmci_view_read(thread->view, data) && !thread->status)
		pmci_regions_note_trouble();
}

static void note_status(struct thread *thread, const pmc_data_t *data)
{
	const pmc_t *pmc = thread->view->handle;

	thread->status |= pmc ? pmci_inexact(data->status) :
				PMC_STATUS_NOT_COUNTED;
	if (!pmc)
		return;
	/* Reading by ioctl has another cost. */
	if (thread->by_rdpmc != thread->view->by_rdpmc &&
	    !thread->calibrating) {
		memset(thread->calibrated, 0, sizeof(thread->calibrated));
		thread->by_rdpmc = thread->view->by_rdpmc;
	}
	if (pmc->set || thread->selections != pmc->selections)
		thread->gaps++;
	thread->selections = pmc->selections;
	if ((data->status & DATA_HAS_MISSED) &&
	    data->missed != thread->missed) {
		thread->gaps++;
		thread->missed = data->missed;
	}
}

static void to_values(const pmc_data_t *data, uint64_t *values)
{
	values[0] = data->ticks;
	if (pmci_regions.scheme.width > 1)
		pmcs_sum_terms(&pmci_regions.counted, data->counts, values + 1);
}

void pmci_thread_read(struct thread *thread, uint64_t *now)
{
	take_reading(thread, &thread->arrival);
	note_status(thread, &thread->arrival);
	to_values(&thread->arrival, now);
}

void pmci_thread_arrive(struct thread *thread, enum door door)
{
	uint64_t now[MAX_WIDTH], then[MAX_WIDTH], *costs = thread->costs[door];

	pmci_thread_read(thread, now);
	to_values(&thread->departure, then);
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++) {
		uint64_t spent = pmcs_at_least_0(now[i] - then[i]);

		if (thread->calibrating)
			costs[i] = MIN(costs[i], spent);
		else
			thread->clock[i] += spent - MIN(spent, costs[i]);
	}
}

void pmci_thread_depart(struct thread *thread)
{
	take_reading(thread, &thread->departure);
}

/* While this runs, @begin and @end do nothing but arrive and depart. */
void pmci_thread_calibrate(struct thread *thread, enum door door,
			   const void *begin, const void *end)
{
	uintptr_t outer = pmci_inside;

	pmci_thread_arrive(thread, door);
	pmci_thread_depart(thread);
	thread->calibrated[door] = true;
	memset(thread->costs[door], 0xff, sizeof(thread->costs[door]));
	thread->calibrating = true;
	pmci_inside = 0;
	for (int i = 0; i < TRIES; i++)
		if (door == DOOR_NAME)
			pmci_call_twice(begin, end, "");
		else
			pmci_call_twice_2(begin, end, "", 0, 0);
	pmci_inside = outer;
	thread->calibrating = false;
}
