// SPDX-License-Identifier: GPL-2.0
/*
 * Turning the counts of contexts into records, which are rows with their values
 * as user space gets them.  Reads, queues, views, netlink and /proc all use
 * this.
 */

#include "base/clock.h"
#include "count/context.h"
#include "count/meter.h"
#include "count/program.h"
#include "count/rotate.h"
#include "hw/hw.h"
#include "lease/lease.h"
#include "lease/record.h"
#include "task/task.h"

/* The ABI's struct pmc_spread, in the types that count/rotate.c calculates with. */
struct pmc_wide_spread {
	u64 time_eligible;
	struct pmc_moments moments;
};

static_assert(sizeof(struct pmc_wide_spread) == sizeof(struct pmc_spread));

static struct pmc_wide_spread *pmc_spreads(const struct pmc_lease *lease,
					   const struct pmc_record *rec)
{
	return (void *)&rec->values[lease->meter.nr_events];
}

/*
 * Adds the spreads of @ctx to @sum.  @time is its nanoseconds on each type of
 * core.
 */
static void pmc_context_spread(const struct pmc_context *ctx, const u64 *time,
			       struct pmc_wide_spread *sum)
{
	const struct pmc_lease *lease = pmc_context_lease(ctx);
	bool over = pmc_lease_ended(lease) || (ctx->row.status & PMC_STATUS_EXITED);
	unsigned int i, type;

	for (i = 0; i < lease->meter.nr_events; i++) {
		for (type = 0; type < pmc_hw.nr_types; type++)
			if (lease->meter.events[i].encoding[type].counters)
				sum[i].time_eligible += time[type];
		if (ctx->rotation)
			pmc_rotation_tally(ctx, i, over, &sum[i].moments);
	}
}

/**
 * pmc_context_tally() - add the counts and times of a context to a record
 * @ctx: taken as last collected; no CPU is interrupted for fresher counts
 * @sum: a record with the events of the context's lease
 * @spreads: whether @sum has spreads to add to
 *
 * The context may be counting meanwhile.  Each of its times is read only once,
 * so that an event that was always on a counter shows a time_running of exactly
 * time_enabled.
 *
 * Context: Under the lease's mutex.
 */
void pmc_context_tally(const struct pmc_context *ctx, struct pmc_record *sum, bool spreads)
{
	const struct pmc_lease *lease = pmc_context_lease(ctx);
	u64 time[PMC_MAX_CORE_TYPES + 1] = {};
	const struct pmc_step *step;
	unsigned int i;

	lockdep_assert_held(&lease->mutex);
	pmc_row_add(&sum->row, ctx);

	for (i = 0; i < lease->meter.nr_events; i++)
		sum->values[i].count += READ_ONCE(ctx->counts->slots[i].offset);

	for (i = 0; i < pmc_meter_nr_programs(&lease->meter); i++) {
		u64 ns = READ_ONCE(ctx->ticks[i]);

		if (!ns)
			continue;
		ns = pmc_ticks_to_ns(ns);
		sum->row.time_enabled += ns;
		time[i % (pmc_hw.nr_types + 1)] += ns;
		pmc_for_each_step(step, &lease->meter.programs[i])
			sum->values[step->event].time_running += ns;
	}
	if (spreads)
		pmc_context_spread(ctx, time, pmc_spreads(lease, sum));
}

/**
 * pmc_record_add() - add a finished row to a total
 * @lease: the lease that both records belong to
 * @sum: the total
 * @rec: the row
 * @spreads: whether both have spreads
 *
 * Context: Any.
 */
void pmc_record_add(const struct pmc_lease *lease, struct pmc_record *sum,
		    const struct pmc_record *rec, bool spreads)
{
	struct pmc_wide_spread *to = pmc_spreads(lease, sum), *from = pmc_spreads(lease, rec);
	unsigned int i;

	sum->row.status |= rec->row.status & PMC_STATUS_INEXACT;
	sum->row.time_enabled += rec->row.time_enabled;
	sum->row.switches += rec->row.switches;
	sum->row.migrations += rec->row.migrations;
	sum->row.faults += rec->row.faults;
	for (i = 0; i < lease->meter.nr_events; i++) {
		sum->values[i].count += rec->values[i].count;
		sum->values[i].time_running += rec->values[i].time_running;
	}
	for (i = 0; spreads && i < lease->meter.nr_events; i++) {
		to[i].time_eligible += from[i].time_eligible;
		pmc_moments_add(&to[i].moments, &from[i].moments);
	}
}

/**
 * pmc_context_export() - fill in the record of one context
 * @ctx: taken as last collected
 * @rec: zeroed.  Gets process ids as the holder's namespace has them
 * @spreads: whether @rec has room for spreads, and is to get them
 *
 * Context: Under the lease's mutex.
 */
void pmc_context_export(const struct pmc_context *ctx, struct pmc_record *rec, bool spreads)
{
	struct pmc_row *row = &rec->row;

	row->id = ctx->row.id;
	row->cpu = READ_ONCE(ctx->row.cpu);
	row->status = pmc_meter_shared_status(ctx->meter) |
		      READ_ONCE(ctx->row.status);
	if (ctx->task) {
		pmc_task_identify(ctx->task, ctx->meter->holder->pid_ns, row);
	} else {
		row->pid = ctx->row.pid;
		row->tid = ctx->row.tid;
		row->cgroup = ctx->row.cgroup;
		memcpy(row->comm, ctx->row.comm, sizeof(row->comm));
	}
	pmc_context_tally(ctx, rec, spreads);
}
