// SPDX-License-Identifier: GPL-2.0
/*
 * Making, freeing, adding up and copying contexts, for task/ and lease/.
 * Nothing here touches the hardware.
 *
 * A context is one allocation: struct pmc_context with its ticks[], then the
 * counts, then the rotation state and the samplers if the lease needs them.
 */
#include <linux/slab.h>

#include "base/clock.h"
#include "base/holder.h"
#include "base/locks.h"
#include "base/memory.h"
#include "count/context.h"
#include "count/meter.h"
#include "count/program.h"
#include "count/rotate.h"
#include "count/sample.h"
#include "hw/hw.h"

static size_t pmc_counts_size(const struct pmc_meter *meter)
{
	return struct_size((struct pmc_page *)NULL, slots, meter->nr_events);
}

static size_t pmc_rotation_size(const struct pmc_meter *meter)
{
	return meter->slice ?
	       struct_size((struct pmc_rotation *)NULL, events, meter->nr_events) : 0;
}

/* The bytes that one context of @meter needs, with all its parts. */
size_t pmc_context_size(const struct pmc_meter *meter)
{
	return sizeof(struct pmc_context) + pmc_meter_nr_programs(meter) * sizeof(u64) +
	       pmc_counts_size(meter) + pmc_rotation_size(meter) +
	       meter->samples * meter->nr_events * sizeof(struct pmc_sampler);
}

/**
 * pmc_context_init() - set up a context in memory that the caller provides
 * @ctx: zeroed memory of pmc_context_size() bytes
 * @meter: the meter that it belongs to
 *
 * Context: Any.
 */
void pmc_context_init(struct pmc_context *ctx, struct pmc_meter *meter)
{
	ctx->meter = meter;
	ctx->row.cpu = -1;
	INIT_LIST_HEAD(&ctx->moves);
	ctx->counts = (void *)&ctx->ticks[pmc_meter_nr_programs(meter)];
	if (meter->slice) {
		ctx->rotation = (void *)ctx->counts + pmc_counts_size(meter);
		pmc_rotation_init(ctx);
	}
	if (meter->samples) {
		ctx->samplers = (void *)ctx->counts + pmc_counts_size(meter) +
				pmc_rotation_size(meter);
		pmc_samplers_init(ctx);
	}
}

/**
 * pmc_context_create() - allocate a context, and charge it to the holder's limit
 * @meter: the meter that it belongs to
 * @gfp: as for pmc_alloc()
 *
 * Context: May sleep if @gfp allows that.
 * Return: The context, which is on no list.  Or an ERR_PTR(): -EDQUOT if the
 * holder's user is over the limit, or -ENOMEM.
 */
struct pmc_context *pmc_context_create(struct pmc_meter *meter, gfp_t gfp)
{
	size_t size = pmc_context_size(meter);
	struct pmc_context *ctx;

	if (!pmc_holder_charge(meter->holder, size))
		return ERR_PTR(-EDQUOT);
	ctx = pmc_alloc(size, gfp);
	if (!ctx) {
		pmc_holder_uncharge(meter->holder, size);
		return ERR_PTR(-ENOMEM);
	}
	pmc_context_init(ctx, meter);
	return ctx;
}

static void pmc_context_free(struct rcu_head *rcu)
{
	struct pmc_context *ctx = container_of(rcu, struct pmc_context, rcu);

	if (ctx->page)
		put_page(ctx->page);
	kfree(ctx);
}

/**
 * pmc_context_destroy() - uncharge a context, and free it after a grace period
 * @ctx: the context, which nobody can find on a list any more
 *
 * The grace period is for a switch or an NMI that has already found it.
 *
 * Context: Does not sleep.
 */
void pmc_context_destroy(struct pmc_context *ctx)
{
	pmc_holder_uncharge(ctx->meter->holder, pmc_context_size(ctx->meter) +
						(ctx->page ? PAGE_SIZE : 0));
	call_rcu(&ctx->rcu, pmc_context_free);
}

/**
 * pmc_context_hide() - make a context's slots independent of the counters
 * @ctx: a context that is not loaded
 *
 * Clears the slots' masks and indexes, so that a thread that reads its mapped
 * page gets each slot's offset alone.  This undoes pmc_show().
 *
 * Context: Any.  The task's CPU and pmc_detach() may run it at the same time.
 */
void pmc_context_hide(struct pmc_context *ctx)
{
	const struct pmc_program *shown = READ_ONCE(ctx->last_shown);
	const struct pmc_step *step;

	if (!shown)
		return;
	pmc_for_each_step(step, shown) {
		ctx->counts->slots[step->event].mask = 0;
		/*
		 * The thread still executes rdpmc with this index, and may
		 * resume on a core where that counter does not exist.
		 */
		ctx->counts->slots[step->event].index = 0;
	}
	WRITE_ONCE(ctx->shown, NULL);
	/*
	 * The task and pmc_detach() can both be here.  Whichever sees NULL
	 * returns at once, so it must see the cleared slots too.
	 */
	smp_store_release(&ctx->last_shown, NULL);
}

/**
 * pmc_row_add() - add a context's switches, migrations and faults to a row
 * @sum: the row, which also gains the status bits that mean inexact counts
 * @ctx: the context, which may be counting on another CPU
 *
 * Context: Any.
 */
void pmc_row_add(struct pmc_row *sum, const struct pmc_context *ctx)
{
	const struct pmc_row *row = &ctx->row;

	sum->status |= READ_ONCE(row->status) & PMC_STATUS_INEXACT;
	if (READ_ONCE(ctx->partial))
		sum->status |= PMC_STATUS_PARTIAL;
	sum->switches += READ_ONCE(row->switches);
	sum->migrations += READ_ONCE(row->migrations);
	sum->faults += READ_ONCE(row->faults);
}

/*
 * Adds all of @ctx to @sum, which is never loaded.  With @over, the turn that
 * @ctx is in is added as if it had ended.
 */
static void pmc_context_add(struct pmc_context *sum, const struct pmc_context *ctx, bool over)
{
	const struct pmc_page *counts = READ_ONCE(ctx->counts);
	unsigned int i;

	pmc_row_add(&sum->row, ctx);
	for (i = 0; i < pmc_meter_nr_programs(ctx->meter); i++)
		sum->ticks[i] += READ_ONCE(ctx->ticks[i]);
	for (i = 0; i < ctx->meter->nr_events; i++)
		sum->counts->slots[i].offset += READ_ONCE(counts->slots[i].offset);

	if (!ctx->rotation)
		return;
	sum->rotation->is_sum = true;
	for (i = 0; i < ctx->meter->nr_events; i++)
		pmc_rotation_tally(ctx, i, over, &sum->rotation->events[i].moments);
}

/**
 * pmc_context_merge() - add a finished context to a sum
 * @sum: a context of the same meter that is never loaded
 * @ctx: a context that will never count again
 *
 * Context: Does not sleep.  The caller keeps others away from @sum.
 */
void pmc_context_merge(struct pmc_context *sum, const struct pmc_context *ctx)
{
	pmc_context_add(sum, ctx, true);
}

/**
 * pmc_context_copy() - take a snapshot of a context's task and counts
 * @copy: a context of the same meter, fresh from pmc_context_init()
 * @ctx: the original
 *
 * The counts are as of the last fold, without what is still in the counters.
 *
 * Context: Under pmc_task_lock.
 */
void pmc_context_copy(struct pmc_context *copy, const struct pmc_context *ctx)
{
	lockdep_assert_held(&pmc_task_lock);
	copy->task = ctx->task;
	copy->row.id = ctx->row.id;
	copy->row.cpu = READ_ONCE(ctx->row.cpu);
	bitmap_copy(copy->viewers, ctx->viewers, PMC_MAX_VIEWS);
	pmc_context_add(copy, ctx, false);
}

/**
 * pmc_time_elsewhere() - add up a context's time on the other types of core
 * @ctx: a loaded context of a lease that has one event set
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave(), on its CPU.
 * Return: The nanoseconds that it has run on types other than this CPU's.
 */
noinline u64 pmc_time_elsewhere(const struct pmc_context *ctx)
{
	unsigned int t;
	u64 ns = 0;

	for (t = 0; t < pmc_hw.nr_types; t++)
		if (t != ctx->program->index)
			ns += pmc_ticks_to_ns(ctx->ticks[t]);
	return ns;
}

/*
 * Destroys the contexts on @list, which links them by lease_node, and empties
 * it.
 */
void pmc_context_destroy_all(struct list_head *list)
{
	struct pmc_context *ctx, *next;

	list_for_each_entry_safe(ctx, next, list, lease_node)
		pmc_context_destroy(ctx);
	INIT_LIST_HEAD(list);
}
