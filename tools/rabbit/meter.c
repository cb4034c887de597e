// SPDX-License-Identifier: GPL-2.0
/*
 * Turns each interval that the collector gives into a sample, and gives each set of
 * events its turn on the counters.
 */
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

#include "rabbit.h"

void meter_rotate_sets(struct meter *meter)
{
	meter->nr_sets = pmc_plan_sets(meter->selection.plan);
	for (uint32_t i = 0; i < meter->nr_sets; i++)
		meter->order[i] = i;
	if (getrandom(meter->seed, sizeof(meter->seed), GRND_NONBLOCK) < 0)
		meter->seed[0] = (unsigned short)now_ns();
}

/*
 * Every set has one turn in a round. In a fixed order, a set could meet the
 * same part of a periodic program each time, and its estimate would be wrong
 * however long the run.
 */
static void shuffle(struct meter *meter)
{
	for (uint32_t i = meter->nr_sets - 1; i; i--) {
		uint32_t other = nrand48(meter->seed) % (i + 1);
		uint32_t set = meter->order[other];

		meter->order[other] = meter->order[i];
		meter->order[i] = set;
	}
}

static void next_turn(struct meter *meter)
{
	if (++meter->turn == meter->nr_sets) {
		meter->turn = 0;
		shuffle(meter);
	}
	leases_select(&meter->measurement.leases, meter->order[meter->turn]);
}

/*
 * Fills in the lease's columns. If @set has just had its turn, the next one has
 * been counting for a moment, and that is left for the next sample. Otherwise @set
 * is PMC_SET_EVERY.
 */
static void sample_lease(struct meter *meter, const struct run *run,
			 struct span *sample, uint32_t set)
{
	const struct collector *collector = &meter->measurement.collector;
	const struct record *gain = collector->interval.total,
			    *so_far = collector->so_far;
	const struct pmc_spread *spreads =
		record_spreads(&collector->interval.rows, gain);
	const pmc_plan_t *plan = meter->selection.plan;

	for (unsigned int i = 0; i < pmc_plan_events(plan); i++) {
		uint32_t own = pmc_plan_event(plan, i)->set;
		struct pmc_value *unsampled = &meter->unsampled[i];
		struct reading *reading = &sample->readings[i];

		*reading = (struct reading){ .eligible =
						     spreads[i].time_eligible };
		unsampled->count += gain->values[i].count;
		unsampled->time_running += gain->values[i].time_running;
		if (set != PMC_SET_EVERY && own != PMC_SET_EVERY && own != set)
			continue;
		reading->count = unsampled->count;
		reading->running = unsampled->time_running;
		*unsampled = (struct pmc_value){ 0 };
		if (column_is_timed(&run->columns[i]))
			continue;
		/*
		 * samples.csv has no times for this column, so a gap must show in
		 * the status.
		 */
		if (so_far->values[i].time_running < so_far->row.time_enabled)
			sample->status |= PMC_STATUS_PARTIAL;
		reading->running = reading->eligible = sample->enabled;
	}
}

/*
 * If a die or a channel did not answer, the sample is left out, which lowers the
 * coverage. Hardware that is always missing is another matter: describe.c marks the
 * whole event as partly covered.
 */
static struct reading sample_socket(const struct sockets *sockets,
				    enum socket_event event, uint64_t elapsed)
{
	struct pmc_result result = sockets_latest(sockets, event, ALL_SOCKETS);

	if ((result.status & PMC_STATUS_PARTIAL) &&
	    !sockets_caveat(sockets, event))
		return (struct reading){ 0 };
	return (struct reading){
		.count = result.raw,
		.running = llround((double)elapsed * result.coverage),
		.eligible = elapsed,
	};
}

void meter_sample(struct meter *meter, const struct run *run,
		  struct span *sample, bool rotate)
{
	size_t column = pmc_plan_events(meter->selection.plan);
	const struct interval *interval;
	uint32_t set = PMC_SET_EVERY;

	/* The sets change before the read, so that the old one's counts are final. */
	if (rotate && meter->nr_sets) {
		set = meter->order[meter->turn];
		next_turn(meter);
	}
	interval = collector_sample(&meter->measurement.collector);
	sample->samples = 1;
	sample->elapsed = interval->elapsed;
	sample->enabled = interval->total->row.time_enabled;
	sample->status = interval->total->row.status & PMC_STATUS_INEXACT;
	sample_lease(meter, run, sample, set);
	for (int i = 0; i < NR_SOCKET_EVENTS; i++)
		if (meter->socket_mask & SOCKET_BIT(i))
			sample->readings[column++] = sample_socket(
				meter->selection.sockets, i, sample->elapsed);
}
