/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding when to take samples, and writing them. */
#ifndef PMC_COUNT_SAMPLE_H
#define PMC_COUNT_SAMPLE_H

#include <linux/ptrace.h>

#include "count/context.h"
#include "hw/hw.h"

struct pmc_cpu;
struct pmc_program;

/*
 * The sampling state of one event in one context.  Periods are measured on the
 * event's 64-bit count.  Like the counts, only the context's CPU writes it.
 */
struct pmc_sampler {
	u64 last;		/* the count at which the present period began */
	u64 period;		/* its length; 0 if the event is not sampled */
	u64 base;		/* the length before jitter and throttling */
	u64 ticks;		/* by frequency: the running time at the last sample */
	u8 throttle;		/* how many times throttling has doubled the length */
	bool varies;		/* the event is sampled by frequency, or with jitter */
};

/* A period that has ended, and is yet to be reported. */
struct pmc_expiry {
	u64 events;		/* that the sample stands for; 0 if no period has ended */
	u64 began;		/* the TSC when we began work on it */
	bool throttled;		/* the period was longer than the lease asked for */
};

void pmc_samplers_init(struct pmc_context *ctx);
void pmc_sampler_advance(struct pmc_cpu *cpu, struct pmc_context *ctx, unsigned int event,
			 struct pmc_expiry *expiry);
void pmc_sampler_report(struct pmc_cpu *cpu, struct pmc_context *ctx, unsigned int event,
			const struct pmc_expiry *expiry, struct pt_regs *regs);
void pmc_samplers_flush(struct pmc_cpu *cpu, struct pmc_context *ctx,
			const struct pmc_program *program);

static inline bool pmc_is_sampled(const struct pmc_context *ctx, unsigned int event)
{
	return ctx->samplers && ctx->samplers[event].period;
}

/*
 * Returns the value from which @counter wraps as the period of a sampled event ends,
 * going by its last fold.  If that is over, it wraps at once, so that the NMI ends it.
 */
static inline u64 pmc_sampler_aim(const struct pmc_context *ctx, unsigned int event,
				  const struct pmc_counter *counter)
{
	const struct pmc_sampler *sampler = &ctx->samplers[event];

	return pmc_hw_aim(counter,
			  sampler->last + sampler->period - ctx->counts->slots[event].offset);
}

#endif /* PMC_COUNT_SAMPLE_H */
