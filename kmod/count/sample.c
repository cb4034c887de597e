// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding when to take a sample, and writing it to the ring.  cpu.c calls this
 * as it rearms a counter, and load.c and update.c as they load and unload a
 * context.
 *
 * A period is a stretch of the context's own 64-bit count, and the counter is
 * merely set to wrap where it ends.  So a period follows its task through
 * switches, and the events that pass before a late NMI belong to the next one.
 */
#include <linux/math64.h>

#include "base/clock.h"
#include "count/context.h"
#include "count/cpu.h"
#include "count/frames.h"
#include "count/guest.h"
#include "count/meter.h"
#include "count/program.h"
#include "count/ring.h"
#include "count/sample.h"
#include "count/stack.h"
#include "hw/hw.h"
#include "hw/pmu.h"

/*
 * An event that is sampled by frequency starts with this period, which can grow
 * at most eightfold at each sample.
 */
#define PMC_FIRST_PERIOD	16
#define PMC_MAX_GROWTH		8

/*
 * Throttling has a CPU rest, between samples, for PMC_REST_FACTOR times as long
 * as one takes, but allows a burst of PMC_BURST samples.  Throttling and tuning
 * stop lengthening a period at PMC_LONG_PERIOD.
 */
#define PMC_REST_FACTOR		8
#define PMC_BURST		32
#define PMC_LONG_PERIOD		BIT_ULL(40)

/* Added to each rest: the TSC ticks between samples at PMC_MAX_FREQUENCY. */
#define PMC_LEAST_REST		(pmc_tsc_khz() / (u32)(PMC_MAX_FREQUENCY / MSEC_PER_SEC))

/* Sets the first period of each event in @ctx, whose samplers are zeroed. */
void pmc_samplers_init(struct pmc_context *ctx)
{
	const struct pmc_meter *meter = ctx->meter;
	unsigned int i;

	for (i = 0; i < meter->nr_events; i++) {
		const struct pmc_event *event = &meter->events[i];
		struct pmc_sampler *sampler = &ctx->samplers[i];

		sampler->base = event->flags & PMC_EVENT_FREQUENCY ? PMC_FIRST_PERIOD :
								     event->period;
		sampler->period = sampler->base;
		sampler->varies = event->flags & (PMC_EVENT_FREQUENCY | PMC_EVENT_JITTER);
	}
}

static u64 pmc_running_ticks(const struct pmc_context *ctx, u64 now)
{
	u64 ticks = ctx->program ? now - ctx->tsc_mark : 0;
	unsigned int i;

	for (i = 0; i < pmc_meter_nr_programs(ctx->meter); i++)
		ticks += ctx->ticks[i];
	return ticks;
}

/*
 * Adjusts the base period towards @frequency samples in each second of running
 * time.  @events have passed since the last sample, and the running time is
 * @ticks.
 */
static void pmc_sampler_tune(struct pmc_sampler *sampler, u64 frequency, u64 events, u64 ticks)
{
	u64 wanted = div64_u64((u64)pmc_tsc_khz() * MSEC_PER_SEC, frequency);
	u64 took = max(ticks - sampler->ticks, wanted / PMC_MAX_GROWTH + 1);
	u64 fitting = mul_u64_u64_div_u64(min(events, PMC_LONG_PERIOD), wanted, took);

	sampler->ticks = ticks;
	/*
	 * Go only half way, so that one fast stretch does not set the period
	 * alone.
	 */
	sampler->base = clamp((sampler->base + fitting) / 2, 1ULL, PMC_LONG_PERIOD);
}

/*
 * Fills in @expiry and chooses the next period, in every case but that of a
 * constant period that has ended on time.  @behind is the events since the
 * period began.  If they span several periods, one sample stands for them all.
 */
static noinline void pmc_sampler_vary(struct pmc_cpu *cpu, struct pmc_context *ctx,
				      unsigned int event, u64 behind, struct pmc_expiry *expiry)
{
	const struct pmc_event *asked = &ctx->meter->events[event];
	struct pmc_sampler *sampler = &ctx->samplers[event];
	u64 period = sampler->period;

	expiry->events = behind - behind % period;
	expiry->throttled = sampler->throttle;
	if (asked->flags & PMC_EVENT_FREQUENCY)
		pmc_sampler_tune(sampler, asked->period, expiry->events,
				 pmc_running_ticks(ctx, expiry->began));
	else if (expiry->events > period || (period > sampler->base && !sampler->varies))
		expiry->throttled = true;

	period = sampler->base;
	if (period < PMC_LONG_PERIOD >> sampler->throttle)
		period <<= sampler->throttle;
	else if (sampler->throttle)
		period = roundup(PMC_LONG_PERIOD, period);
	if (asked->flags & PMC_EVENT_JITTER)
		period += mul_u64_u32_shr(period / 8 * 2 + 1, pmc_cpu_random(cpu), 32) - period / 8;
	sampler->period = period;
}

/**
 * pmc_sampler_advance() - end an event's period, if it is over
 * @cpu: the calling CPU
 * @ctx: the context, with the event's count just folded
 * @event: the index of a sampled event
 * @expiry: zeroed by the caller, and filled in if the period is over
 *
 * If @expiry is filled in, the next period has begun, and the caller must call
 * pmc_sampler_report().
 *
 * Context: In the overflow NMI, or between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_sampler_advance(struct pmc_cpu *cpu, struct pmc_context *ctx, unsigned int event,
			 struct pmc_expiry *expiry)
{
	struct pmc_sampler *sampler = &ctx->samplers[event];
	u64 behind = ctx->counts->slots[event].offset - sampler->last;

	if (behind < sampler->period)
		return;
	expiry->began = rdtsc();
	expiry->events = sampler->period;
	if (unlikely(sampler->varies || sampler->throttle || sampler->period != sampler->base ||
		     behind >= 2 * sampler->period))
		pmc_sampler_vary(cpu, ctx, event, behind, expiry);
	sampler->last += expiry->events;
}

/*
 * Throttling.  Doubles the period while this CPU's samples come too fast for
 * what they cost, and halves it again once the CPU has had enough rest.  So
 * however short the period and slow the machine, the CPU makes progress again
 * after a few dozen samples.  This sample's work lasted from @began to @now.
 */
static noinline void pmc_sampler_pace(struct pmc_cpu *cpu, struct pmc_sampler *sampler,
				      u64 began, u64 now)
{
	u64 rest, burst;
	s64 debt;

	/*
	 * A moving mean, capped so that one pause of a virtual CPU cannot move
	 * it far.
	 */
	cpu->sample_cost += min(now - began, 2 * cpu->sample_cost + 1024) / 8 -
			    cpu->sample_cost / 8;
	rest = PMC_REST_FACTOR * cpu->sample_cost + PMC_LEAST_REST;
	burst = PMC_BURST * rest;

	debt = cpu->sample_due - now;
	if (debt < -(s64)burst && sampler->throttle)
		sampler->throttle--;
	debt = clamp_t(s64, debt, -burst, burst) + rest;
	if (debt > 0 && sampler->throttle < ilog2(PMC_LONG_PERIOD)) {
		sampler->throttle++;
		/*
		 * Forgive the debt, or it would double the period more than
		 * needed.
		 */
		debt = 0;
	}
	cpu->sample_due = now + debt;
}

/* Begins a sample of at most @size bytes, with all but where it was taken. */
static __always_inline struct pmc_sample *
pmc_sample_begin(struct pmc_cpu *cpu, const struct pmc_meter *meter, unsigned int event,
		 const struct pmc_expiry *expiry, size_t size)
{
	struct pmc_sample *sample;

	sample = pmc_ring_begin(cpu, meter->rings, PMC_ENTRY_SAMPLE, size, current);
	if (!sample)
		return NULL;
	sample->entry.flags = expiry->throttled ? PMC_SAMPLE_THROTTLED : 0;
	sample->period = expiry->events;
	sample->cpu = cpu->id;
	sample->event = event;
	return sample;
}

/* Writes a sample that has a call chain, or was not taken in user mode. */
static noinline void pmc_sample_write_full(struct pmc_cpu *cpu, const struct pmc_meter *meter,
					   unsigned int event, const struct pmc_expiry *expiry,
					   struct pt_regs *regs)
{
	struct pt_regs *user = pmc_user_regs(meter, regs);
	u32 flags = meter->events[event].flags;
	struct pmc_sample *sample;
	size_t size = sizeof(*sample), stack = 0;

	if (flags & PMC_EVENT_CALLCHAIN) {
		size += PMC_MAX_FRAMES * sizeof(u64);
		stack = pmc_stack_room(meter, regs, user);
		/* A holder that falls behind loses stacks before it loses samples. */
		if (stack && !pmc_ring_can_spare(cpu, meter->rings, size + stack))
			stack = 0;
	}
	sample = pmc_sample_begin(cpu, meter, event, expiry, size + stack);
	if (!sample)
		return;
	size = pmc_sample_locate(sample, meter, flags, regs, user);
	if (stack) {
		sample->entry.flags |= PMC_SAMPLE_STACK;
		size += pmc_stack_copy((void *)sample + size, stack, user);
	}
	pmc_ring_commit(cpu, meter->rings, &sample->entry, sizeof(*sample), size);
}

static void pmc_sample_write(struct pmc_cpu *cpu, const struct pmc_meter *meter,
			     unsigned int event, const struct pmc_expiry *expiry,
			     struct pt_regs *regs)
{
	struct pmc_sample *sample;

	if ((meter->events[event].flags & PMC_EVENT_CALLCHAIN) || !regs || !user_mode(regs)) {
		pmc_sample_write_full(cpu, meter, event, expiry, regs);
		return;
	}
	sample = pmc_sample_begin(cpu, meter, event, expiry, sizeof(*sample));
	if (!sample)
		return;
	sample->ip = regs->ip;
	sample->nr_kernel = 0;
	sample->nr_user = 0;
	pmc_ring_commit(cpu, meter->rings, &sample->entry, sizeof(*sample), sizeof(*sample));
}

static void pmc_sampler_deliver(struct pmc_cpu *cpu, struct pmc_meter *meter, unsigned int event,
				const struct pmc_expiry *expiry, struct pt_regs *regs)
{
	const struct pmc_event *asked = &meter->events[event];

	if (unlikely(asked->flags & PMC_EVENT_THRESHOLD))
		pmc_rings_pass(meter->rings, div64_u64(expiry->events, asked->period));
	else if (pmc_guest_in_sample())
		pmc_ring_lose(cpu, meter->rings, PMC_ENTRY_SAMPLE);
	else
		pmc_sample_write(cpu, meter, event, expiry, regs);

	if (unlikely(expiry->throttled) && !(atomic_read(&meter->status) & PMC_STATUS_THROTTLED))
		atomic_or(PMC_STATUS_THROTTLED, &meter->status);
}

/**
 * pmc_sampler_report() - deliver a period that has ended
 * @cpu: the calling CPU
 * @ctx: the context
 * @event: the event's index
 * @expiry: what pmc_sampler_advance() filled in
 * @regs: the registers that the NMI interrupted; or NULL if the end was noticed
 *	outside an NMI, and a kernel address is then one in this module
 *
 * Writes a sample, or counts the thresholds passed if the event asks for that.
 * Then throttles the event if samples are taking too much of this CPU's time.
 *
 * Context: In the overflow NMI, or between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_sampler_report(struct pmc_cpu *cpu, struct pmc_context *ctx, unsigned int event,
			const struct pmc_expiry *expiry, struct pt_regs *regs)
{
	struct pmc_sampler *sampler = &ctx->samplers[event];
	u64 now;

	if (likely(!pmc_context_is_outside(ctx)))
		pmc_sampler_deliver(cpu, ctx->meter, event, expiry, regs);

	now = rdtsc();
	if (unlikely(sampler->throttle || expiry->began - cpu->sample_end <
					  PMC_REST_FACTOR * (now - expiry->began) + PMC_LEAST_REST))
		pmc_sampler_pace(cpu, sampler, expiry->began, now);
	cpu->sample_end = now;
}

/**
 * pmc_samplers_flush() - report the periods that ended just before an unload
 * @cpu: the calling CPU
 * @ctx: a sampling context that has just been unloaded
 * @program: the program that it had loaded
 *
 * Their NMIs may be late, and would not find the context.  It may never be
 * loaded again, so the samples cannot wait for that.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_samplers_flush(struct pmc_cpu *cpu, struct pmc_context *ctx,
			const struct pmc_program *program)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, program) {
		struct pmc_expiry expiry = {};

		if (!pmc_is_sampled(ctx, step->event))
			continue;
		pmc_sampler_advance(cpu, ctx, step->event, &expiry);
		if (expiry.events)
			pmc_sampler_report(cpu, ctx, step->event, &expiry, NULL);
	}
}
