// SPDX-License-Identifier: MIT
/*
 * Reading a thread's counts for the general begin and end in region.c, and for the
 * hooks in functions.c.  The counts are either raw, or net of the library's own
 * work.
 *
 * For net counts, each call into the library reads once on entry and once more just
 * before it returns.  Whatever it does in between is left out, however long the
 * name or rare the path.  From one return to the next entry there is the program's
 * work plus a fixed cost, which is calibrated and subtracted.  So the net counts
 * are like a clock that stops while the thread is in the library.
 */
#include <string.h>
#include <sys/param.h>

#include "handle/counter.h"
#include "region/setup.h"
#include "region/thread.h"

#define TRIES 16

/* A failure leaves the counts in @data as they were, and marks it incomplete. */
static void take_reading(struct thread *thread, pmc_data_t *data)
{
	if (pmci_reader_read(thread->reader, data) && !thread->status)
		pmci_regions_note_trouble();
}

/* Updates the thread's status and its count of gaps from a new reading. */
static void note_status(struct thread *thread, const pmc_data_t *data)
{
	const pmc_t *pmc = thread->reader->handle;

	thread->status |= pmc ? pmci_inexact(data->status) :
				PMC_STATUS_NOT_COUNTED;
	if (!pmc)
		return;
	/*
	 * Reading by ioctl has another cost than rdpmc, so a change needs a new
	 * calibration.
	 */
	if (thread->by_rdpmc != thread->reader->by_rdpmc &&
	    !thread->calibrating) {
		memset(thread->calibrated, 0, sizeof(thread->calibrated));
		thread->by_rdpmc = thread->reader->by_rdpmc;
	}
	/*
	 * Regions count set 0, so they miss whatever runs while another is
	 * selected.
	 */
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
	take_reading(thread, &thread->at_entry);
	note_status(thread, &thread->at_entry);
	to_values(&thread->at_entry, now);
}

void pmci_read_on_entry(struct thread *thread, enum entry_point entry)
{
	uint64_t now[MAX_WIDTH], then[MAX_WIDTH], *costs = thread->costs[entry];

	pmci_thread_read(thread, now);
	to_values(&thread->at_return, then);
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++) {
		uint64_t spent = pmcs_at_least_0(now[i] - then[i]);

		if (thread->calibrating)
			costs[i] = MIN(costs[i], spent);
		else
			thread->net_counts[i] += spent - MIN(spent, costs[i]);
	}
}

void pmci_read_on_return(struct thread *thread)
{
	take_reading(thread, &thread->at_return);
}

void pmci_thread_calibrate(struct thread *thread, enum entry_point entry,
			   const void *begin, const void *end)
{
	uintptr_t outer = pmci_library_frame;

	pmci_read_on_entry(thread, entry);
	pmci_read_on_return(thread);
	thread->calibrated[entry] = true;
	memset(thread->costs[entry], 0xff, sizeof(thread->costs[entry]));
	thread->calibrating = true;
	/*
	 * Otherwise the hooks would ignore these calls, as coming from within the
	 * library.
	 */
	pmci_library_frame = 0;
	for (int i = 0; i < TRIES; i++)
		if (entry == ENTRY_NAME)
			pmci_call_twice(begin, end, "");
		else
			pmci_call_twice_2(begin, end, "", 0, 0);
	pmci_library_frame = outer;
	thread->calibrating = false;
}
