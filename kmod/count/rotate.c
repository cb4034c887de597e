// SPDX-License-Identifier: GPL-2.0
/*
 * Rotation: deciding which of a lease's event sets a context counts next, and
 * for how long.  Turns are measured in running time.  load.c and update.c make
 * the change, at a load or when the per-CPU timer in this file fires.
 *
 * A round gives every set one turn, in order, starting from a random set.  Each
 * set starts a round once before any does so again.  So even if the measured
 * code repeats in step with the rounds, every set sees each of its phases, and
 * no period of that code can alias with the rotation.
 *
 * Turns vary in length at random.  Each ends near a point of a regular grid,
 * one slice apart, so that the jitter does not add up.
 *
 * Tasks that keep handing a CPU to each other would change the selectors at each
 * switch if they all went their own ways.  So they hand the turn on too, and go
 * through the rounds together as one task would: see pmc_rotation_join().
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

/*
 * A task leaves its turn for another's only if it has switched this often, and
 * has lately run for less than this fraction of a slice at a time.
 */
#define PMC_JOIN_SWITCHES	8

/* Picks the set that begins a round, among those that have yet to begin one. */
static unsigned int pmc_rotation_first(struct pmc_turn *turn, unsigned int nr_sets, u32 random)
{
	unsigned int skip;
	u64 left;

	if (!turn->not_first_yet)
		turn->not_first_yet = GENMASK_ULL(nr_sets - 1, 0);
	left = turn->not_first_yet;
	for (skip = reciprocal_scale(random, hweight64(left)); skip; skip--)
		left &= left - 1;
	turn->not_first_yet &= ~BIT_ULL(__ffs64(left));
	return __ffs64(left);
}

/*
 * Chooses the set and the length of the next turn.  The last one overran by
 * @late ticks, which this one makes up for.  @order and @jitter are random
 * numbers.
 */
static void pmc_rotation_draw(struct pmc_context *ctx, u64 late, u32 order, u32 jitter)
{
	const struct pmc_meter *meter = ctx->meter;
	struct pmc_turn *turn = &ctx->rotation->turn;
	u64 past = turn->jitter + late;

	if (turn->to_go--) {
		turn->set = (turn->set + 1) % meter->nr_sets;
	} else {
		turn->set = pmc_rotation_first(turn, meter->nr_sets, order);
		turn->to_go = meter->nr_sets - 1;
	}
	ctx->turn = pmc_meter_set(meter, turn->set) - meter->programs;

	turn->jitter = mul_u64_u32_shr(meter->slice / 2, jitter, 32);
	turn->length = max_t(s64, meter->slice + turn->jitter - past, meter->slice / 4);
	turn->end = ctx->tsc_mark + turn->length;
	turn->shared = false;
}

/**
 * pmc_rotation_init() - choose a new context's first turn
 * @ctx: the context, whose rotation state is zeroed
 *
 * The set is random, or tasks that live for less than a round would all count
 * the same sets.
 *
 * Context: Any.
 */
void pmc_rotation_init(struct pmc_context *ctx)
{
	/*
	 * This can run in a fork's tracepoint, where the kernel's random number
	 * generator must not be called.
	 */
	u32 seed = atomic_inc_return(&ctx->meter->seed);

	seqcount_init(&ctx->rotation->seq);
	ctx->rotation->turn.jitter = ctx->meter->slice / 4;
	/*
	 * Among first turns the earliest counts as the newest.  Otherwise a parent could
	 * go from one short-lived child's to the next, and never see a turn end.
	 */
	ctx->rotation->turn.drawn = ~seed;
	pmc_rotation_draw(ctx, 0, jhash_1word(seed, 0), jhash_1word(seed, 1));
}

static u64 pmc_turn_ticks(const struct pmc_context *ctx, unsigned int type)
{
	return READ_ONCE(ctx->ticks[ctx->turn + type]) - ctx->rotation->ticks_mark[type];
}

/* How long the context has run in this turn, as of the last fold. */
static u64 pmc_turn_age(const struct pmc_context *ctx)
{
	unsigned int type;
	u64 ticks = 0;

	for (type = 0; type <= pmc_hw.nr_types; type++)
		ticks += pmc_turn_ticks(ctx, type);
	return ticks;
}

/* The ticks that were left of the turn at the last fold. */
static s64 pmc_turn_left(const struct pmc_context *ctx)
{
	return ctx->rotation->turn.end - ctx->tsc_mark;
}

/*
 * Adds the context's part of the present turn of event @i to @sum.  Only time on
 * the types of core that have the event is included, and a turn with no such time
 * is left out.  It counts as one of the slices only where it is @over.
 *
 * The parts of a shared turn are not independent, since its tasks may go through
 * their phases together.  So each is weighted by how many like it would fill the
 * turn, and then their squares add up to no less than the square of their sum.
 */
static void pmc_turn_add(const struct pmc_context *ctx, unsigned int i, bool over,
			 struct pmc_moments *sum)
{
	u64 count = READ_ONCE(ctx->counts->slots[i].offset) - ctx->rotation->events[i].mark;
	const struct pmc_event *event = &ctx->meter->events[i];
	const struct pmc_turn *turn = &ctx->rotation->turn;
	u64 time = 0, weight = 1;
	unsigned int type;

	for (type = 0; type < pmc_hw.nr_types; type++)
		if (event->encoding[type].counters)
			time += pmc_turn_ticks(ctx, type);
	if (!time)
		return;
	if (turn->shared && time < turn->length)
		weight = DIV64_U64_ROUND_UP(turn->length, time);

	time = pmc_ticks_to_ns(time);
	sum->slices += over;
	sum->cc += (u128)(weight * count) * count;
	sum->ct += (u128)(weight * count) * time;
	sum->tt += (u128)(weight * time) * time;
}

/* Takes the context out of its turn, which may be @over.  pmc_turn_begin() must follow. */
static void pmc_turn_leave(struct pmc_context *ctx, bool over)
{
	const struct pmc_meter *meter = ctx->meter;
	struct pmc_rotation *rotation = ctx->rotation;
	unsigned int i;

	raw_write_seqcount_begin(&rotation->seq);
	for (i = 0; i < meter->nr_events; i++) {
		if (meter->events[i].set != rotation->turn.set)
			continue;
		pmc_turn_add(ctx, i, over, &rotation->events[i].moments);
		rotation->events[i].mark = ctx->counts->slots[i].offset;
	}
}

static void pmc_turn_begin(struct pmc_context *ctx)
{
	struct pmc_rotation *rotation = ctx->rotation;
	unsigned int type;

	for (type = 0; type <= pmc_hw.nr_types; type++)
		rotation->ticks_mark[type] = ctx->ticks[ctx->turn + type];
	rotation->switches_mark = ctx->row.switches;
	raw_write_seqcount_end(&rotation->seq);
}

/**
 * pmc_rotation_turn() - end a context's turn, and choose the next
 * @cpu: the calling CPU
 * @ctx: the context, between the unloading of one set and the loading of the
 *	next
 *
 * This changes @ctx->turn.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_rotation_turn(struct pmc_cpu *cpu, struct pmc_context *ctx)
{
	pmc_turn_leave(ctx, true);
	pmc_rotation_draw(ctx, -pmc_turn_left(ctx), pmc_cpu_random(cpu), pmc_cpu_random(cpu));
	ctx->rotation->turn.drawn = rdtsc();
	pmc_turn_begin(ctx);
}

static u64 pmc_set_ticks(const struct pmc_context *ctx, unsigned int set)
{
	unsigned int type;
	u64 ticks = 0;

	for (type = 0; type <= pmc_hw.nr_types; type++)
		ticks += ctx->ticks[pmc_meter_set(ctx->meter, set)[type].index];
	return ticks;
}

/* Whether @set has had a quarter more of the context's time than another, and a slice. */
static bool pmc_set_is_ahead(const struct pmc_context *ctx, unsigned int set)
{
	u64 least = U64_MAX;
	unsigned int other;

	for (other = 0; other < ctx->meter->nr_sets; other++)
		least = min(least, pmc_set_ticks(ctx, other));
	return pmc_set_ticks(ctx, set) > least + least / 4 + ctx->meter->slice;
}

/* A turn spreads on one CPU only.  On many, it would last as long as many turns. */
static bool pmc_turn_is_local(const struct pmc_turn *turn)
{
	return !turn->shared || turn->cpu == smp_processor_id();
}

/*
 * Has @ctx leave its turn for that of @other, unless that is older: so a turn that
 * some sleeper has kept does not lead the others astray.  A task that seldom switches
 * has little to gain, and keeps its own order.
 */
static noinline bool pmc_turn_change(struct pmc_context *ctx, struct pmc_context *other)
{
	struct pmc_rotation *own = ctx->rotation;
	struct pmc_turn *turn = &other->rotation->turn;
	u64 switches = ctx->row.switches - own->switches_mark;

	if (!pmc_turn_is_local(turn) ||
	    (turn->drawn < own->turn.drawn && pmc_turn_is_local(&own->turn)))
		return false;
	if (ctx->row.switches < PMC_JOIN_SWITCHES ||
	    pmc_turn_age(ctx) > switches * (ctx->meter->slice / PMC_JOIN_SWITCHES) ||
	    pmc_set_is_ahead(ctx, turn->set))
		return false;

	pmc_turn_leave(ctx, false);
	turn->shared = true;
	turn->cpu = smp_processor_id();
	own->turn = *turn;
	ctx->turn = other->turn;
	pmc_turn_begin(ctx);
	return true;
}

/**
 * pmc_rotation_join() - have a context go on with the turn of the one before it
 * @ctx: the context of the task that is about to run, which is not loaded
 * @other: the same lease's context of the task that is leaving, still loaded
 *
 * No rule here tells one set from another or looks at a count.  So at any moment of
 * a task each set is as likely as any other, and the estimates stay unbiased.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 * Return: Whether it does.  @ctx->turn is then that of @other, and the CPU's timer
 * is right for it.
 */
bool pmc_rotation_join(struct pmc_context *ctx, struct pmc_context *other)
{
	const struct pmc_turn *turn = &other->rotation->turn;
	u64 now = rdtsc();

	if (likely(ctx->rotation->turn.drawn == turn->drawn && ctx->turn == other->turn)) {
		/* @other's copy of the turn is older, and would draw it out. */
		if (unlikely(pmc_turn_left(ctx) < (s64)(turn->end - now)))
			return false;
	} else if (!pmc_turn_change(ctx, other)) {
		return false;
	}
	ctx->rotation->turn.end = turn->end;
	ctx->tsc_mark = now;
	return true;
}

/* Whether the turn of @ctx was over at its last fold.  For the CPU that has it. */
bool pmc_rotation_due(const struct pmc_context *ctx)
{
	return pmc_turn_left(ctx) <= 0;
}

/**
 * pmc_rotation_expect() - have the CPU's timer fire by the end of a context's turn
 * @cpu: the calling CPU
 * @ctx: a rotating context that has just been folded, or is being loaded
 *
 * The timer is set only if it would otherwise fire too late, and a switch never
 * stops it.  One needless interrupt costs less than programming it each time.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_rotation_expect(struct pmc_cpu *cpu, const struct pmc_context *ctx)
{
	u64 left = max_t(s64, pmc_turn_left(ctx), ctx->meter->slice / 16);
	u64 due = rdtsc() + left;

	if (cpu->leaving || (cpu->timer_due && cpu->timer_due <= due))
		return;
	/*
	 * Where the lease may not count there is nothing to rotate.  A stop
	 * would not interrupt this CPU either, so the timer would go on firing.
	 */
	if (!cpumask_test_cpu(cpu->id, ctx->meter->cpus))
		return;
	cpu->timer_due = due;
	hrtimer_start(&cpu->timer, ns_to_ktime(pmc_ticks_to_ns(left)), PMC_TIMER_MODE);
}

/**
 * pmc_rotate_halt() - stop the rotation timer of a CPU that is going down
 * @cpu: the calling CPU
 *
 * The kernel would otherwise move the timer to another CPU.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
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

/**
 * pmc_rotation_tally() - add the finished turns of one event to a sum
 * @ctx: a rotating context, which may be counting on another CPU
 * @i: the event's index
 * @over: @ctx will not count again, so take its present turn as finished too
 * @sum: what to add to
 *
 * A shared turn is a slice only of the task that sees it to its end.
 *
 * Context: Any but NMI.  It retries while the context's CPU is changing turns.
 */
void pmc_rotation_tally(const struct pmc_context *ctx, unsigned int i, bool over,
			struct pmc_moments *sum)
{
	const struct pmc_rotation *rotation = ctx->rotation;
	struct pmc_moments own;
	unsigned int seq;

	do {
		seq = raw_read_seqcount_begin(&rotation->seq);
		own = rotation->events[i].moments;
		if (over && !rotation->is_sum && ctx->meter->events[i].set == rotation->turn.set)
			pmc_turn_add(ctx, i, !rotation->turn.shared, &own);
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
