// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a lease's sets in turn.  Each context goes by its own running time.
 *
 * A round is every set once, in order, from a random first one; and each set
 * is first once before any is again.  So every set sees every phase of a
 * program that keeps step with the rounds, and no period can alias with them.
 * The turns end near the points of a grid, so that jitter does not add up.
 */
#include <linux/jhash.h>
#include <linux/math64.h>

#include "base/clock.h"
#include "count/context.h"
#include "count/cpu.h"
#include "count/meter.h"
#include "count/rotate.h"
#include "count/update.h"
#include "hw/hw.h"

#define PMC_TIMER_MODE	HRTIMER_MODE_REL_PINNED_HARD

static unsigned int pmc_rotation_first(struct pmc_rotation *rotation, unsigned int nr_sets,
				    u32 random)
{
	unsigned int skip;
	u64 left;

	if (!rotation->not_first_yet)
		rotation->not_first_yet = GENMASK_ULL(nr_sets - 1, 0);
	left = rotation->not_first_yet;
	for (skip = reciprocal_scale(random, hweight64(left)); skip; skip--)
		left &= left - 1;
	rotation->not_first_yet &= ~BIT_ULL(__ffs64(left));
	return __ffs64(left);
}

/* Chooses the next turn, which begins @late.  The two words are random. */
static void pmc_rotation_draw(struct pmc_context *ctx, u64 late, u32 order, u32 jitter)
{
	const struct pmc_meter *meter = ctx->meter;
	struct pmc_rotation *rotation = ctx->rotation;
	u64 past = rotation->jitter + late;

	if (rotation->to_go--) {
		rotation->set = (rotation->set + 1) % meter->nr_sets;
	} else {
		rotation->set = pmc_rotation_first(rotation, meter->nr_sets, order);
		rotation->to_go = meter->nr_sets - 1;
	}
	ctx->turn = pmc_meter_set(meter, rotation->set) - meter->programs;

	rotation->jitter = mul_u64_u32_shr(meter->slice / 2, jitter, 32);
	rotation->length = max_t(s64, meter->slice + rotation->jitter - past, meter->slice / 4);
}

/* Short-lived tasks must not all begin with one set. */
void pmc_rotation_init(struct pmc_context *ctx)
{
	/* A fork may be where the kernel's generator must not be called. */
	u32 seed = atomic_inc_return(&ctx->meter->seed);

	seqcount_init(&ctx->rotation->seq);
	ctx->rotation->jitter = ctx->meter->slice / 4;
	pmc_rotation_draw(ctx, 0, jhash_1word(seed, 0), jhash_1word(seed, 1));
}

static u64 pmc_turn_ticks(const struct pmc_context *ctx, unsigned int type)
{
	return READ_ONCE(ctx->ticks[ctx->turn + type]) - ctx->rotation->ticks_mark[type];
}

/* How long this turn has run, as of the last fold. */
static u64 pmc_turn_age(const struct pmc_context *ctx)
{
	unsigned int type;
	u64 ticks = 0;

	for (type = 0; type <= pmc_hw.nr_types; type++)
		ticks += pmc_turn_ticks(ctx, type);
	return ticks;
}

/* Adds what event @i of the present set has counted in this turn. */
static void pmc_turn_add(const struct pmc_context *ctx, unsigned int i,
			 struct pmc_moments *sum)
{
	u64 count = READ_ONCE(ctx->counts->slots[i].offset) - ctx->rotation->events[i].mark;
	const struct pmc_event *event = &ctx->meter->events[i];
	unsigned int type;
	u64 time = 0;

	for (type = 0; type < pmc_hw.nr_types; type++)
		if (event->encoding[type].counters)
			time += pmc_turn_ticks(ctx, type);
	if (!time)
		return;

	time = pmc_ticks_to_ns(time);
	sum->slices++;
	sum->cc += (u128)count * count;
	sum->ct += (u128)count * time;
	sum->tt += (u128)time * time;
}

/* Between the unloading of one set and the loading of the next. */
void pmc_rotation_turn(struct pmc_cpu *cpu, struct pmc_context *ctx)
{
	const struct pmc_meter *meter = ctx->meter;
	struct pmc_rotation *rotation = ctx->rotation;
	u64 late = pmc_turn_age(ctx) - rotation->length;
	unsigned int i;

	raw_write_seqcount_begin(&rotation->seq);
	for (i = 0; i < meter->nr_events; i++) {
		if (meter->events[i].set != rotation->set)
			continue;
		pmc_turn_add(ctx, i, &rotation->events[i].moments);
		rotation->events[i].mark = ctx->counts->slots[i].offset;
	}
	pmc_rotation_draw(ctx, late, pmc_cpu_random(cpu), pmc_cpu_random(cpu));
	for (i = 0; i <= pmc_hw.nr_types; i++)
		rotation->ticks_mark[i] = ctx->ticks[ctx->turn + i];
	raw_write_seqcount_end(&rotation->seq);
}

/* As of the last fold. */
bool pmc_rotation_due(const struct pmc_context *ctx)
{
	return pmc_turn_age(ctx) >= ctx->rotation->length;
}

/*
 * Has the timer fire by the end of this turn; @ctx has just been folded or is
 * being loaded.  Nothing stops the timer at a switch: one interrupt too many
 * costs less than programming it each time.
 */
void pmc_rotation_expect(struct pmc_cpu *cpu, const struct pmc_context *ctx)
{
	u64 left = max_t(s64, ctx->rotation->length - pmc_turn_age(ctx), ctx->meter->slice / 16);
	u64 due = rdtsc() + left;

	if (cpu->leaving || (cpu->timer_due && cpu->timer_due <= due))
		return;
	/* A CPU that is left out has nothing to rotate, and would never hear of a stop. */
	if (!cpumask_test_cpu(cpu->id, ctx->meter->cpus))
		return;
	cpu->timer_due = due;
	hrtimer_start(&cpu->timer, ns_to_ktime(pmc_ticks_to_ns(left)), PMC_TIMER_MODE);
}

/* Before the CPU goes down, which would move the timer to another. */
void pmc_rotate_halt(struct pmc_cpu *cpu)
{
	hrtimer_try_to_cancel(&cpu->timer);
	cpu->timer_due = 0;
}

static enum hrtimer_restart pmc_rotate_tick(struct hrtimer *timer)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	cpu->timer_due = 0;
	pmc_cpu_rotate(cpu);
	pmc_cpu_leave(cpu);
	return HRTIMER_NORESTART;
}

/* Adds the turns of event @i.  Once it is @over, the last has ended too. */
void pmc_rotation_tally(const struct pmc_context *ctx, unsigned int i, bool over,
		     struct pmc_moments *sum)
{
	const struct pmc_rotation *rotation = ctx->rotation;
	struct pmc_moments own;
	unsigned int seq;

	do {
		seq = raw_read_seqcount_begin(&rotation->seq);
		own = rotation->events[i].moments;
		if (over && !rotation->is_sum && ctx->meter->events[i].set == rotation->set)
			pmc_turn_add(ctx, i, &own);
	} while (read_seqcount_retry(&rotation->seq, seq));
	pmc_moments_add(sum, &own);
}

void __init pmc_rotate_init(void)
{
	int id;

	for_each_possible_cpu(id)
		hrtimer_setup(&per_cpu(pmc_cpus, id).timer, pmc_rotate_tick,
			      CLOCK_MONOTONIC, PMC_TIMER_MODE);
}

void pmc_rotate_exit(void)
{
	int id;

	for_each_possible_cpu(id)
		hrtimer_cancel(&per_cpu(pmc_cpus, id).timer);
}
