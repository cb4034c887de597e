// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a lease on the whole machine for as long as its counts are exact, and then
 * takes another. It keeps account of the time in between, which lowers every
 * coverage.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "export.h"

/* The module's queue of exited and moved tasks. We empty it when it is half full. */
#define QUEUED_ROWS 16384

/*
 * A turn is long for CPUs, because each change wakes an idle one. Tasks keep the
 * module's shorter turns.
 */
#define CPU_SLICE_US 20000

void lease_init(struct lease *lease)
{
	const pmc_plan_t *plan = lease->selection->plan;

	selection_add(lease->selection, &options.events);
	metrics_check_names(plan);
	for (unsigned int i = 0; i < pmc_plan_items(plan); i++)
		if (pmc_plan_formula(plan, i))
			lease->nr_terms +=
				pmc_formula_events(pmc_plan_formula(plan, i));
}

/*
 * Says nothing if the last message was the same, so that retries do not fill the
 * log.
 */
static PRINTF(2) void complain_once(struct lease *lease, const char *format,
				    ...)
{
	char line[sizeof(lease->last_message)];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	if (strcmp(line, lease->last_message) != 0)
		complain("%s", line);
	memcpy(lease->last_message, line, sizeof(line));
}

/* Adds the time since the last call to the counted time, or to the missed. */
static void account(struct lease *lease, bool counted)
{
	uint64_t now = now_ns();

	if (lease->is_finished)
		return;
	if (lease->accounted && counted)
		lease->counted += now - lease->accounted;
	else if (lease->accounted)
		lease->missed += now - lease->accounted;
	lease->accounted = now;
}

/*
 * By default, our leases share what a watch leaves of half the counters, whether or
 * not one is running yet.
 */
static int max_general(int fd)
{
	int nr_leases = options.max_cgroups || options.max_processes ? 2 : 1;
	int general = general_counters(fd);

	return options.counters ?:
		       background_share(fd, (general / 2 - general / 3) /
						    nr_leases);
}

static int ask(struct lease *lease)
{
	bool tasks = lease->target == PMC_TARGET_ALL_TASKS;
	struct target target = { .kind = lease->target, .cpus = options.cpus };
	const struct lease_options how = {
		.target = &target,
		.flags = PMC_LEASE_START |
			 (tasks && options.max_cgroups ? PMC_LEASE_MOVES : 0),
		.plan_flags = PMC_PLAN_ROTATE |
			      (options.chosen ? 0 : PMC_PLAN_SHRINK),
		.slice_us = tasks ? 0 : CPU_SLICE_US,
		.max_exited = tasks ? QUEUED_ROWS : 0,
		.max_general = max_general,
	};

	return leases_take(&lease->held, lease->selection, &how);
}

void lease_take(struct lease *lease)
{
	const struct selection *selection = lease->selection;
	int ret = ask(lease);

	if (ret && ret != -EBUSY && !lease->accounted)
		die("%s", pmc_error());
	account(lease, false);
	if (ret) {
		complain_once(lease, "not counting %s for now: %s", lease->name,
			      pmc_error());
		lease->faults[FAULT_REFUSED]++;
		lease->retry_at = deadline_after(options.retry);
		return;
	}
	lease->collector = (struct collector){ .leases = &lease->held,
					       .by_row = true };
	collector_open(&lease->collector,
		       RECORDS_WITH_SPREADS(lease->held.nr_events));
	complain_once(lease, "counting %s%s%s%s", lease->name,
		      pmc_plan_sets(selection->plan) > 1 ?
			      ", with events taking turns on the counters" :
			      "",
		      selection->notice ? "; " : "", selection->notice ?: "");
}

/*
 * Counts each fault, and closes a lease that has one. Its status would stay set for
 * good, so only a new lease can tell when all is well again.
 */
static void act_on_status(struct lease *lease, uint32_t status)
{
	uint32_t stale = PMC_STATUS_DISTURBED | PMC_STATUS_INCOMPLETE |
			 PMC_STATUS_ENDED;

	if (lease->target == PMC_TARGET_CPUS && (status & PMC_STATUS_PARTIAL)) {
		stale |= PMC_STATUS_PARTIAL;
		lease->faults[FAULT_INCOMPLETE]++;
		complain(
			"incomplete: a CPU came online, and its work until now is not counted");
	}
	if (status & PMC_STATUS_DISTURBED) {
		lease->faults[FAULT_DISTURBED]++;
		complain(
			"disturbed: something else wrote to the counters' registers, so the latest counts of %s are dropped; stop that program",
			lease->name);
	}
	if (status & PMC_STATUS_INCOMPLETE) {
		lease->faults[FAULT_INCOMPLETE]++;
		complain(
			"incomplete: a task could not be followed, and its counts are missing; see whether memory is short");
	}
	if (status & PMC_STATUS_REVOKED) {
		lease->faults[FAULT_REVOKED]++;
		lease->retry_at = deadline_after(options.retry);
		complain_once(
			lease,
			"an administrator revoked lease %" PRIu64
			"; stop the exporter to keep it from taking another in %g s",
			(uint64_t)lease->held.request.out_holder.id,
			(double)options.retry / NS_PER_S);
	}
	if (status & stale) {
		collector_close(&lease->collector);
		leases_close(&lease->held);
	}
}

void lease_sample(struct lease *lease)
{
	struct interval *interval;
	uint32_t status;

	if (!lease->held.count) {
		account(lease, false);
		return;
	}
	interval = collector_sample(&lease->collector);
	status = interval->total->row.status;
	lease->lost += interval->lost;
	/*
	 * A disturbed count may be far too high, and a total can never be lowered
	 * again.
	 */
	if (!(status & PMC_STATUS_DISTURBED))
		lease->add_gains(&interval->rows);
	/*
	 * We cannot know whose counts are missing, so the coverage of every series
	 * falls.
	 */
	account(lease, !interval->lost && !(status & (PMC_STATUS_DISTURBED |
						      PMC_STATUS_INCOMPLETE)));
	act_on_status(lease, status);
}

void lease_release(struct lease *lease)
{
	if (!lease->held.count)
		return;
	must(pmc_lease_release(lease->held.fds[0]));
	lease_sample(lease);
}
