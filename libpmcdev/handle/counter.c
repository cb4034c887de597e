// SPDX-License-Identifier: MIT
/*
 * The public functions of pmc_counter_t and pmc_data_t: adding the interval between
 * two readings to a counter, merging counters, and getting the results.  Nothing
 * here touches the device.  counter.h describes the members.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "handle/control.h"
#include "handle/counter.h"
#include "support/clock.h"
#include "support/totals.h"

_Static_assert(sizeof(pmc_counter_t) == 7680, "the size is ABI");
_Static_assert(sizeof(pmc_data_t) == 384, "the size is ABI");

_Static_assert(sizeof(struct period) == sizeof(((pmc_counter_t *)0)->period),
	       "the public header has no struct period");

/* The sum of the intervals' squares, for the deviation, is kept in two halves. */
static sum_t get_squares(const struct pmc_tally *tally)
{
	return (sum_t)tally->squares[1] << 64 | tally->squares[0];
}

static void tally_merge(struct pmc_tally *tally, uint64_t total, uint64_t min,
			uint64_t max, sum_t squares)
{
	squares += get_squares(tally);
	tally->total += total;
	tally->min = MIN(tally->min, min);
	tally->max = MAX(tally->max, max);
	tally->squares[0] = (uint64_t)squares;
	tally->squares[1] = (uint64_t)(squares >> 64);
}

static void tally_add(struct pmc_tally *tally, uint64_t value)
{
	value -= MIN(value, tally->overhead);
	tally_merge(tally, value, value, value, (sum_t)value * value);
}

static void tally_reset(struct pmc_tally *tally)
{
	*tally = (struct pmc_tally){
		.min = UINT64_MAX,
		.overhead = tally->overhead,
		.mode = tally->mode,
	};
}

void pmc_counter_reset(pmc_counter_t *counter)
{
	counter->calls = 0;
	counter->unknown = 0;
	counter->first = counter->last = counter->ticks = 0;
	memset(counter->period, 0, sizeof(counter->period));
	counter->status = counter->signature ? 0 : PMC_STATUS_INCOMPLETE;
	tally_reset(&counter->time);
	for (uint32_t i = 0; i < counter->nr_events; i++)
		tally_reset(&counter->events[i]);
}

static void copy_set(pmc_counter_t *counter, const pmc_control_t *ctl,
		     uint32_t set)
{
	struct span events = pmci_set_events(ctl, set);
	struct span terms = pmci_set_terms(ctl, set);

	counter->set = set;
	counter->signature = pmci_signature(ctl, set);
	counter->nr_events = events.count;
	counter->nr_terms = terms.count;
	for (uint32_t i = 0, from = events.first; i < events.count;
	     i++, from++) {
		counter->events[i].mode = ctl->events[from].mode;
		counter->events[i].overhead = ctl->events[from].overhead;
		counter->estimated |=
			(ctl->estimated[from / 64] >> from % 64 & 1) << i;
		memcpy(counter->names[i], ctl->events[from].name,
		       sizeof(counter->names[i]));
	}
	for (uint32_t i = 0, from = terms.first; i < terms.count; i++, from++) {
		counter->terms[i].event = ctl->terms[from].event - events.first;
		counter->terms[i].weight = ctl->terms[from].weight;
	}
}

int pmc_counter_init(pmc_counter_t *counter, const pmc_control_t *ctl,
		     unsigned int set)
{
	int ret = pmci_control_check(ctl);

	memset(counter, 0, sizeof(*counter));
	if (!ret && set >= pmc_control_sets(ctl))
		ret = pmci_fail(
			ENOENT,
			"there is no event set %u; the last is set %u, and semicolons separate sets",
			set, pmc_control_sets(ctl) - 1);
	if (!ret) {
		copy_set(counter, ctl, set);
		counter->flags = ctl->flags;
		counter->info = ctl->info;
		counter->time.overhead = ctl->time_overhead;
		memcpy(counter->metrics, ctl->metrics, sizeof(ctl->metrics));
	}
	pmc_counter_reset(counter);
	return ret;
}

static int check_interval(const pmc_counter_t *counter, const pmc_data_t *start,
			  const pmc_data_t *end)
{
	/* One of the reads failed.  Keep its error message, which says why. */
	if (!start->origin || !end->origin)
		return -EINVAL;
	if (start->origin != end->origin)
		return pmci_fail_literal(
			EINVAL,
			"the readings come from different threads or handles, or the event set changed between them; take both on one thread, through one handle, after pmc_select()");
	if (end->signature != counter->signature)
		return pmci_fail_literal(
			EINVAL,
			"the readings are of other events than the counter; initialise it from the same control, after pmc_open(), and select it");
	for (uint32_t i = 0; i < counter->nr_terms; i++)
		if (end->counts[i] < start->counts[i])
			return pmci_fail_literal(
				EINVAL,
				"the interval ends before it starts; pass the earlier reading first");
	return 0;
}

static void add_interval(pmc_counter_t *counter, const pmc_data_t *start,
			 const pmc_data_t *end)
{
	uint64_t terms[PMC_SET_EVENTS] = { 0 }, events[PMC_SET_EVENTS];

	for (uint32_t i = 0; i < counter->nr_terms; i++)
		terms[i] = end->counts[i] - start->counts[i];
	pmcs_sum_terms(counter, terms, events);
	for (uint32_t i = 0; i < counter->nr_events; i++)
		tally_add(&counter->events[i], pmcs_at_least_0(events[i]));
	tally_add(&counter->time, pmcs_nanoseconds(end->ticks - start->ticks));
	if (!counter->ticks)
		counter->first = start->ticks;
	counter->last = end->ticks;
	counter->ticks += pmcs_at_least_0(end->ticks - start->ticks);
	counter->calls++;
}

int pmc_accumulate(pmc_counter_t *counter, const pmc_data_t *start,
		   const pmc_data_t *end)
{
	uint32_t status = pmci_inexact(start->status | end->status);
	int ret = check_interval(counter, start, end);

	if (ret) {
		counter->status |= status | PMC_STATUS_INCOMPLETE;
		return ret;
	}
	add_interval(counter, start, end);
	if (!status && (start->status & end->status & DATA_HAS_MISSED) &&
	    end->missed != start->missed)
		status = PMC_STATUS_PARTIAL;
	counter->status |= status;
	if (status && (counter->flags & PMC_CONTROL_STRICT))
		return pmci_fail_inexact(status);
	return 0;
}

void pmci_counter_add_period(pmc_counter_t *counter, struct period period)
{
	struct period merged;

	memcpy(&merged, counter->period, sizeof(merged));
	pmcs_period_add(&merged, period);
	memcpy(counter->period, &merged, sizeof(merged));
}

/* Returns the period of the counter's own intervals and of all that was merged in. */
static struct period period_of(const pmc_counter_t *counter)
{
	struct period period;

	memcpy(&period, counter->period, sizeof(period));
	pmcs_period_add(&period, pmcs_period_of(counter->first, counter->last,
						counter->ticks));
	return period;
}

double pmci_counter_seconds(const pmc_counter_t *counter, bool *is_estimate)
{
	struct period period = period_of(counter);
	double summed = (double)counter->time.total / 1e9;

	if (!period.total)
		return summed;
	return summed * ((double)pmcs_period_length(&period, is_estimate) /
			 (double)period.total);
}

static void merge_one(struct pmc_tally *to, const struct pmc_tally *from)
{
	tally_merge(to, from->total, from->min, from->max, get_squares(from));
}

int pmc_counter_merge(pmc_counter_t *to, const pmc_counter_t *from)
{
	if (to->signature != from->signature)
		return pmci_fail_literal(
			EINVAL,
			"the counters differ in events or modes; merge only those of one event set");
	if ((to->flags ^ from->flags) & PMC_CONTROL_SUBTRACT)
		return pmci_fail_literal(
			EINVAL,
			"only one of the counters leaves out the cost of measuring; calibrate both or neither");
	merge_one(&to->time, &from->time);
	for (uint32_t i = 0; i < to->nr_events; i++)
		merge_one(&to->events[i], &from->events[i]);
	pmci_counter_add_period(to, period_of(from));
	to->absent |= from->absent;
	to->calls += from->calls;
	to->status |= from->status;
	to->unknown |= from->unknown;
	return 0;
}

static const struct pmc_tally *tally_of(const pmc_counter_t *counter,
					unsigned int event)
{
	static const struct pmc_tally none;

	if (event == PMC_TIME)
		return &counter->time;
	return event < counter->nr_events ? &counter->events[event] : &none;
}

uint64_t pmc_count(const pmc_counter_t *counter, unsigned int event)
{
	return tally_of(counter, event)->total;
}

uint64_t pmc_counter_time(const pmc_counter_t *counter)
{
	return counter->time.total;
}

uint64_t pmc_counter_min(const pmc_counter_t *counter, unsigned int event)
{
	if (!counter->calls || (counter->unknown & UNKNOWN_SPREAD))
		return PMC_UNKNOWN;
	return tally_of(counter, event)->min;
}

uint64_t pmc_counter_max(const pmc_counter_t *counter, unsigned int event)
{
	if (!counter->calls || (counter->unknown & UNKNOWN_MAX))
		return PMC_UNKNOWN;
	return tally_of(counter, event)->max;
}

double pmc_counter_mean(const pmc_counter_t *counter, unsigned int event)
{
	if (!counter->calls)
		return __builtin_nan("");
	return (double)pmc_count(counter, event) / (double)counter->calls;
}

/* Works in integers for as long as it can, so that equal intervals give exactly 0. */
double pmc_counter_deviation(const pmc_counter_t *counter, unsigned int event)
{
	const struct pmc_tally *tally = tally_of(counter, event);
	sum_t square = (sum_t)tally->total * tally->total, whole;
	uint64_t calls = counter->calls;
	double variance;

	if (calls < 2 || (counter->unknown & UNKNOWN_SPREAD))
		return __builtin_nan("");
	whole = get_squares(tally) - square / calls;
	variance = ((double)whole - (double)(square % calls) / (double)calls) /
		   (double)(calls - 1);
	return __builtin_sqrt(variance);
}

uint64_t pmc_counter_overhead(const pmc_counter_t *counter, unsigned int event)
{
	return tally_of(counter, event)->overhead;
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
	return tally_of(counter, event)->mode;
}

uint64_t pmc_counter_calls(const pmc_counter_t *counter)
{
	return counter->calls;
}

uint32_t pmc_counter_status(const pmc_counter_t *counter)
{
	return counter->status |
	       (counter->absent ? PMC_STATUS_NOT_COUNTED : 0) |
	       (counter->estimated ? PMC_RESULT_ESTIMATED : 0);
}

uint64_t pmc_data_count(const pmc_data_t *data, unsigned int event)
{
	/*
	 * Counts past the number of events in the signature may never have been
	 * written.
	 */
	return event < (data->signature & SIGNATURE_EVENTS) ?
		       data->counts[event] :
		       0;
}

uint32_t pmc_data_status(const pmc_data_t *data)
{
	return data->status & ~DATA_HAS_MISSED;
}
