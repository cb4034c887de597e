// SPDX-License-Identifier: GPL-2.0
/*
 * When to sample.  A period is a stretch of the context's own 64-bit count, so
 * it follows the task, and what passes before a late NMI belongs to the next.
 * The counter is merely set to wrap at its end.
 */
#include <linux/math64.h>

#include "sample.h"

/* By frequency, the first period.  It can grow eightfold at each sample. */
#define PMC_FIRST_PERIOD	16
#define PMC_MAX_GROWTH		8

/* A CPU rests this many times as long as a sample took, but allows a burst. */
#define PMC_REST_FACTOR		8
#define PMC_BURST		32
#define PMC_LONG_PERIOD		BIT_ULL(40)

void pmc_samplers_init(struct pmc_context *ctx)
{
	const struct pmc_lease *lease = ctx->lease;
	unsigned int i;

	for (i = 0; i < lease->nr_events; i++) {
		const struct pmc_event *event = &lease->events[i];
		struct pmc_sampler *sampler = &ctx->samplers[i];

		sampler->base = event->flags & PMC_EVENT_FREQUENCY ? PMC_FIRST_PERIOD :
								     event->period;
		sampler->period = sampler->base;
	}
}

static u64 pmc_running_ticks(const struct pmc_context *ctx, u64 now)
{
	u64 ticks = ctx->program ? now - ctx->tsc_mark : 0;
	unsigned int i;

	for (i = 0; i < pmc_lease_nr_programs(ctx->lease); i++)
		ticks += ctx->ticks[i];
	return ticks;
}

/* Aims at @frequency samples in each second of running time. */
static void pmc_sampler_tune(struct pmc_sampler *sampler, u64 frequency, u64 events, u64 ticks)
{
	u64 wanted = div64_u64((u64)pmc_tsc_khz() * MSEC_PER_SEC, frequency);
	u64 took = max(ticks - sampler->ticks, wanted / PMC_MAX_GROWTH + 1);
	u64 fitting = mul_u64_u64_div_u64(min(events, PMC_LONG_PERIOD), wanted, took);

	sampler->ticks = ticks;
	/* One fast stretch must not set the pace alone. */
	sampler->base = clamp((sampler->base + fitting) / 2, 1ULL, PMC_LONG_PERIOD);
}

/* Ends the period of @event if @count has reached that, and begins the next. */
void pmc_sampler_advance(struct pmc_cpu *cpu, struct pmc_context *ctx, unsigned int event,
			 u64 count, struct pmc_lapse *lapse)
{
	const struct pmc_event *asked = &ctx->lease->events[event];
	struct pmc_sampler *sampler = &ctx->samplers[event];
	u64 behind = count - sampler->last, period = sampler->period;

	if (behind < period)
		return;
	lapse->began = rdtsc();
	lapse->events = behind < 2 * period ? period : behind - behind % period;
	lapse->throttled = sampler->throttle;
	sampler->last += lapse->events;

	if (asked->flags & PMC_EVENT_FREQUENCY)
		pmc_sampler_tune(sampler, asked->period, lapse->events,
				 pmc_running_ticks(ctx, lapse->began));
	else if (lapse->events > period)
		lapse->throttled = true;

	period = sampler->base;
	if (period < PMC_LONG_PERIOD >> sampler->throttle)
		period <<= sampler->throttle;
	else if (sampler->throttle)
		period = roundup(PMC_LONG_PERIOD, period);
	if (asked->flags & PMC_EVENT_JITTER)
		period += mul_u64_u32_shr(period / 8 * 2 + 1, pmc_cpu_random(cpu), 32) - period / 8;
	sampler->period = period;
}

/* What to set @counter to, at @count, so that it wraps as the period ends. */
u64 pmc_sampler_value(const struct pmc_context *ctx, unsigned int event, u64 count,
		      const struct pmc_counter *counter)
{
	const struct pmc_sampler *sampler = &ctx->samplers[event];
	s64 left = max_t(s64, sampler->last + sampler->period - count, 2);

	if (pmc_hw.errata & PMC_ERRATUM_SHORT_PERIOD)
		left = round_up(left, 128);
	return max(-left, (s64)(counter->armed | ~counter->mask)) & counter->mask;
}

/*
 * Doubles the period while this CPU's samples come too fast for what they
 * cost, and halves it again once they leave it rested.  So however short the
 * period and slow the machine, a few dozen samples restore its progress.
 */
static void pmc_sampler_pace(struct pmc_cpu *cpu, struct pmc_sampler *sampler, u64 began)
{
	u64 now = rdtsc(), rest, burst;
	s64 debt;

	/* A mean that one pause of a virtual CPU cannot move far. */
	cpu->sample_cost += min(now - began, 2 * cpu->sample_cost + 1024) / 8 -
			    cpu->sample_cost / 8;
	rest = max_t(u64, PMC_REST_FACTOR * cpu->sample_cost,
		     pmc_tsc_khz() / (PMC_MAX_FREQUENCY / MSEC_PER_SEC));
	burst = PMC_BURST * rest;

	debt = cpu->sample_due - now;
	if (debt < -(s64)burst && sampler->throttle)
		sampler->throttle--;
	debt = clamp_t(s64, debt, -burst, burst) + rest;
	if (debt > 0 && sampler->throttle < ilog2(PMC_LONG_PERIOD))
		sampler->throttle++;
	cpu->sample_due = now + debt;
}

static void pmc_sample_write(struct pmc_cpu *cpu, const struct pmc_lease *lease,
			     unsigned int event, const struct pmc_lapse *lapse,
			     struct pt_regs *regs)
{
	u32 flags = lease->events[event].flags;
	struct pmc_sample *sample;
	size_t size = sizeof(*sample);

	if (flags & PMC_EVENT_CALLCHAIN)
		size += PMC_MAX_FRAMES * sizeof(u64);
	sample = pmc_ring_begin(cpu, lease->outbox, PMC_ENTRY_SAMPLE, size, current);
	if (!sample)
		return;

	sample->entry.flags = lapse->throttled ? PMC_SAMPLE_THROTTLED : 0;
	sample->period = lapse->events;
	sample->cpu = cpu->id;
	sample->event = event;
	size = pmc_sample_locate(sample, lease, flags, regs);
	pmc_ring_commit(cpu, lease->outbox, &sample->entry, sizeof(*sample), size);
}

/* @regs are the NMI's; without them, the period ended in this module. */
void pmc_sampler_report(struct pmc_cpu *cpu, struct pmc_context *ctx, unsigned int event,
			const struct pmc_lapse *lapse, struct pt_regs *regs)
{
	struct pmc_lease *lease = ctx->lease;
	const struct pmc_event *asked = &lease->events[event];

	if (asked->flags & PMC_EVENT_THRESHOLD)
		pmc_outbox_pass(lease->outbox, div64_u64(lapse->events, asked->period));
	else
		pmc_sample_write(cpu, lease, event, lapse, regs);

	if (unlikely(lapse->throttled) && !(atomic_read(&lease->status) & PMC_STATUS_THROTTLED))
		atomic_or(PMC_STATUS_THROTTLED, &lease->status);
	pmc_sampler_pace(cpu, &ctx->samplers[event], lapse->began);
}

/* @program has been unloaded, perhaps for good, and an NMI may be late. */
void pmc_samplers_flush(struct pmc_cpu *cpu, struct pmc_context *ctx,
			const struct pmc_program *program)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, program) {
		struct pmc_lapse lapse = {};

		if (!pmc_is_sampled(ctx, step->event))
			continue;
		pmc_sampler_advance(cpu, ctx, step->event, ctx->view->slots[step->event].offset,
				    &lapse);
		if (lapse.events)
			pmc_sampler_report(cpu, ctx, step->event, &lapse, NULL);
	}
}
