// SPDX-License-Identifier: GPL-2.0
/*
 * The known loop that pmcdev doctor counts, and how its counts are taken and
 * judged.  doctor.h describes each call.
 *
 * The same code is run with and without the loop's rounds, so that the cost of
 * measuring can be subtracted.  A real CPU counts an extra instruction or so at
 * each interrupt and fault, and never loses one.  So the least of several runs
 * must be close to the answer, while the others may be somewhat higher.
 */
#include <unistd.h>

#include "doctor.h"

/* How many runs with no rounds are made to find the cost of measuring. */
#define EMPTY_RUNS 3
/*
 * How far a count may be off either way, because interrupts hit the empty runs
 * and not the others, or the other way round.
 */
#define MARGIN 100
/*
 * Not even a storm of interrupts adds more than one part in this many to a
 * count.
 */
#define FAR_TOO_HIGH_DIVISOR 50

/* The multiplication holds the loop to about one instruction in each cycle. */
__attribute__((noinline)) void spin(uint64_t rounds)
{
	uint64_t value = 3;

	__asm__ volatile("1: imul %1, %1; add $2, %1; sub $1, %0; jnc 1b"
			 : "+r"(rounds), "+r"(value)
			 :
			 : "memory");
}

static void run_plain(const struct work *work __attribute__((unused)),
		      uint64_t rounds)
{
	spin(rounds);
}

const struct work plain_loop = { .run = run_plain };

void end_check(void)
{
	_exit(0);
}

void require_exact(uint32_t status)
{
	if (!(status & PMC_STATUS_INEXACT))
		return;
	if (status & PMC_STATUS_DISTURBED)
		row_finding(
			FAIL, "disturbed",
			"something else wrote to the PMU's registers; stop whatever uses /dev/cpu/*/msr, such as pcm or likwid");
	else if (status & PMC_STATUS_REVOKED)
		row_finding(NOT_CHECKED, "revoked",
			    "an administrator ended the lease; run it again");
	else
		row_finding(
			FAIL, "not-exact",
			"the module marks the count '%s' on CPU %d; if CPUs of a new kind have come online since it was loaded, reload it, and if not, " REPORT_IT,
			pmc_status_name(status), sched_getcpu());
	end_check();
}

void read_lease(struct meter *meter, uint64_t *counts)
{
	struct {
		struct pmc_row row;
		struct pmc_value values[MAX_COUNTERS];
	} record;
	struct pmc_read_request request = {
		.size = sizeof(request),
		.scope = PMC_READ_THREAD,
		.row_size = sizeof(record.row),
		.value_size = sizeof(record.values[0]),
		.buffer = (uintptr_t)&record,
		.buffer_size = sizeof(record),
	};

	must(pmc_lease_read(meter->fd, &request));
	require_exact(record.row.status);
	meter->row = record.row;
	for (unsigned int i = 0; i < meter->nr_counts; i++)
		counts[i] = record.values[i].count;
}

/*
 * Copies the first of @events so that there is one for each of the @counters of
 * doctor->core, each confined to its counter.  Returns how many there are then.
 */
static unsigned int copy_to_counters(struct pmc_event *events,
				     uint64_t counters)
{
	const struct pmc_event event = *events;
	unsigned int count = 0;

	if (counters == ANY_COUNTER)
		return 1;
	for (; counters; counters &= counters - 1, count++) {
		events[count] = event;
		for (unsigned int type = 0; type < PMC_MAX_CORE_TYPES; type++)
			if (type == doctor->core->type)
				events[count].encoding[type].counters =
					counters & -counters;
			else
				events[count].encoding[type] =
					(struct pmc_encoding){ 0 };
	}
	return count;
}

int meter_try(struct meter *meter, const char *event, uint64_t counters,
	      uint64_t period, uint32_t flags)
{
	struct pmc_event events[MAX_COUNTERS];
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.flags = flags,
		.target = PMC_TARGET_THREAD,
		.events = (uintptr_t)events,
		.event_size = sizeof(*events),
	};
	int ret = pmc_event_parse(&doctor->info, event, events,
				  sizeof(*events));

	*meter = (struct meter){ .read = read_lease, .fd = -1 };
	if (ret)
		return ret;
	events->period = period;
	request.nr_events = meter->nr_counts = copy_to_counters(events,
								counters);
	meter->fd = pmc_device_open();
	if (meter->fd < 0)
		return meter->fd;
	ret = pmc_lease_take(meter->fd, &request);
	meter->reason = request.out_reason;
	if (ret)
		close(meter->fd);
	return ret;
}

/*
 * Returns the counters of doctor->core that can count the event, or all ones if
 * the check has no particular core.  If there are none, it ends the check.
 */
static uint64_t able_counters(const char *name)
{
	const struct core_kind *core = doctor->core;
	struct pmc_event event;
	uint64_t able = 0;

	if (!pmc_event_parse(&doctor->info, name, &event, sizeof(event)))
		able = core ? event.encoding[core->type].counters &
				       doctor->info.out_types[core->type]
					       .counters :
			      UINT64_MAX;
	if (able)
		return able;
	row_finding(
		NOT_CHECKED, "event-missing",
		"this CPU does not offer '%s'; in a virtual machine, have the host allow it",
		name);
	end_check();
}

void meter_open(struct meter *meter, const char *event, uint64_t counters,
		uint64_t period, uint32_t flags)
{
	able_counters(event);
	if (!meter_try(meter, event, counters, period, flags))
		return;
	row_refusal(NOT_CHECKED, meter->reason);
	end_check();
}

/* One row covers all the counters that are taken, with the reason for the last. */
uint64_t free_counters(const char *event)
{
	uint64_t able = able_counters(event), taken = 0;
	uint32_t reason = PMC_REASON_NONE;
	char why[PMC_MESSAGE_SIZE] = "";
	struct meter meter;

	for (uint64_t rest = able; rest; rest &= rest - 1) {
		if (!meter_try(&meter, event, rest & -rest, 0,
			       PMC_LEASE_DRY_RUN)) {
			close(meter.fd);
			continue;
		}
		taken |= rest & -rest;
		reason = meter.reason;
		snprintf(why, sizeof(why), "%s", pmc_error());
	}
	if (taken)
		row_finding(NOT_CHECKED, refusal_name(reason),
			    "on counters %s, %s", COUNTERS(taken), why);
	if (taken == able)
		end_check();
	return able & ~taken;
}

__attribute__((noinline)) void measure_once(struct meter *meter,
					    const struct work *work,
					    uint64_t rounds, int64_t *counts)
{
	uint64_t before[MAX_COUNTERS], after[MAX_COUNTERS];
	unsigned int nr_counts = meter->nr_counts;

	meter->read(meter, before);
	work->run(work, rounds);
	meter->read(meter, after);
	for (unsigned int i = 0; i < nr_counts; i++)
		counts[i] = (int64_t)(after[i] - before[i]);
}

static void insert_run(struct runs *runs, int64_t count)
{
	unsigned int at = runs->count++;

	for (; at && runs->of[at - 1] > count; at--)
		runs->of[at] = runs->of[at - 1];
	runs->of[at] = count;
}

void measure_runs(struct meter *meter, const struct work *work,
		  unsigned int nr_runs, struct runs *runs)
{
	unsigned int nr_counts = meter->nr_counts;
	int64_t counts[MAX_COUNTERS] = { 0 };

	for (unsigned int i = 0; i < nr_counts; i++)
		runs[i] = (struct runs){ .overhead = INT64_MAX };
	for (unsigned int run = 0; run < EMPTY_RUNS + nr_runs; run++) {
		measure_once(meter, work, run < EMPTY_RUNS ? 0 : ROUNDS,
			     counts);
		for (unsigned int i = 0; i < nr_counts; i++)
			if (run >= EMPTY_RUNS)
				insert_run(&runs[i],
					   counts[i] - runs[i].overhead);
			else if (counts[i] < runs[i].overhead)
				runs[i].overhead = counts[i];
	}
}

int64_t allowance(int64_t answer)
{
	return MARGIN + answer / 10000;
}

bool is_far_too_high(int64_t count, int64_t answer)
{
	return count > answer + answer / FAR_TOO_HIGH_DIVISOR;
}

bool runs_are_right(const struct runs *runs, int64_t answer, int64_t slack,
		    int64_t *wrong)
{
	*wrong = runs->of[0];
	if (*wrong < answer - MARGIN - slack ||
	    *wrong > answer + allowance(answer) + slack)
		return false;
	*wrong = runs->of[runs->count - 1];
	return !is_far_too_high(*wrong, answer);
}
