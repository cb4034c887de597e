// SPDX-License-Identifier: GPL-2.0
/* Making, freeing, adding up and copying contexts. */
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
	return meter->slice ? struct_size((struct pmc_rotation *)NULL, events, meter->nr_events) : 0;
}

size_t pmc_context_size(const struct pmc_meter *meter)
{
	return sizeof(struct pmc_context) + pmc_meter_nr_programs(meter) * sizeof(u64) +
	       pmc_counts_size(meter) + pmc_rotation_size(meter) +
	       meter->samples * meter->nr_events * sizeof(struct pmc_sampler);
}

/* @ctx is zeroed, and has pmc_context_size() bytes. */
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
		ctx->samplers = (void *)ctx->counts + pmc_counts_size(meter) + pmc_rotation_size(meter);
		pmc_samplers_init(ctx);
	}
}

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

/* It is on no list any more, but a switch or an NMI may still be passing. */
void pmc_context_destroy(struct pmc_context *ctx)
{
	pmc_holder_uncharge(ctx->meter->holder, pmc_context_size(ctx->meter) +
					    (ctx->page ? PAGE_SIZE : 0));
	call_rcu(&ctx->rcu, pmc_context_free);
}

/* Has the counts read as its offsets alone.  The context is not loaded. */
void pmc_context_hide(struct pmc_context *ctx)
{
	const struct pmc_program *shown = READ_ONCE(ctx->last_shown);
	const struct pmc_step *step;

	if (!shown)
		return;
	pmc_for_each_step(step, shown) {
		ctx->counts->slots[step->event].mask = 0;
		/* The thread may resume where this counter does not exist. */
		ctx->counts->slots[step->event].index = 0;
	}
	WRITE_ONCE(ctx->shown, NULL);
	/* The task and pmc_detach() can both be here; neither may stop short. */
	smp_store_release(&ctx->last_shown, NULL);
}

/* Adds to @sum what the row of @ctx says besides counts and times. */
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

/* @sum never counts.  With @over, the turn that @ctx is in is taken as ended. */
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

/* Adds @ctx, which will never count again, to @sum, which never does. */
void pmc_context_merge(struct pmc_context *sum, const struct pmc_context *ctx)
{
	pmc_context_add(sum, ctx, true);
}

/* Gives @copy, which is new, the task and the counts of @ctx as last collected. */
void pmc_context_copy(struct pmc_context *copy, const struct pmc_context *ctx)
{
	lockdep_assert_held(&pmc_task_lock);
	copy->task = ctx->task;
	copy->row.id = ctx->row.id;
	copy->row.cpu = READ_ONCE(ctx->row.cpu);
	bitmap_copy(copy->viewers, ctx->viewers, PMC_MAX_VIEWS);
	pmc_context_add(copy, ctx, false);
}

/* On the other types of core than the one that @ctx, of a single set, is loaded on. */
noinline u64 pmc_time_elsewhere(const struct pmc_context *ctx)
{
	unsigned int t;
	u64 ns = 0;

	for (t = 0; t < pmc_hw.nr_types; t++)
		if (t != ctx->program->index)
			ns += pmc_ticks_to_ns(ctx->ticks[t]);
	return ns;
}

void pmc_context_destroy_all(struct list_head *list)
{
	struct pmc_context *ctx, *next;

	list_for_each_entry_safe(ctx, next, list, lease_node)
		pmc_context_destroy(ctx);
	INIT_LIST_HEAD(list);
}
