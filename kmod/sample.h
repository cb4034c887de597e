/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples, and the rings that carry them.  A CPU writes only its own ring, in
 * the NMI or between pmc_cpu_enter() and pmc_cpu_leave(), so writers never nest.
 */
#ifndef PMC_SAMPLE_H
#define PMC_SAMPLE_H

#include <linux/irq_work.h>

#include "cpu.h"

/* One event's periods in one context, in terms of its count.  Like the counts. */
struct pmc_sampler {
	u64 last;		/* where the present period began */
	u64 period;		/* its length; 0 if the event is not sampled */
	u64 base;		/* the length before jitter and throttling */
	u64 ticks;		/* the running time at the last sample */
	u8 throttle;		/* times that the length is doubled */
	bool varies;		/* by frequency or jitter */
};

/* The user can write anything to @ring, so only its tail is ever read. */
struct pmc_buffer {
	struct pmc_ring *ring;	/* set once, under the lease's mutex */
	u64 size;
	u64 head;
} ____cacheline_aligned;

/* What a lease has to tell its holder. */
struct pmc_outbox {
	struct pmc_lease *lease;
	struct irq_work wakeup;
	struct work_struct rt_wakeup;
	bool awaited;		/* somebody has polled since the last wake-up */
	atomic64_t nr_passed;	/* thresholds, since the last read() */
	struct pmc_ring *first;	/* for the losses of CPUs without a ring */
	struct pmc_buffer buffers[];	/* by CPU */
};

/* A period that has ended, and is yet to be reported. */
struct pmc_lapse {
	u64 events;		/* 0 if none has */
	u64 began;		/* the work on it, by the TSC */
	bool throttled;
};

static inline bool pmc_is_sampled(const struct pmc_context *ctx, unsigned int event)
{
	return ctx->samplers && ctx->samplers[event].period;
}

/* sample.c */
void pmc_samplers_init(struct pmc_context *ctx);
u64 pmc_sampler_advance(struct pmc_cpu *cpu, struct pmc_context *ctx, unsigned int event,
			const struct pmc_counter *counter, struct pmc_lapse *lapse);
void pmc_sampler_report(struct pmc_cpu *cpu, struct pmc_context *ctx, unsigned int event,
			const struct pmc_lapse *lapse, struct pt_regs *regs);
void pmc_samplers_flush(struct pmc_cpu *cpu, struct pmc_context *ctx,
			const struct pmc_program *program);

/* frames.c */
size_t pmc_sample_locate(struct pmc_sample *sample, const struct pmc_lease *lease,
			 u32 flags, struct pt_regs *regs);

/* ring.c */
int pmc_outbox_create(struct pmc_lease *lease);
void pmc_outbox_destroy(struct pmc_lease *lease);
void pmc_outbox_pass(struct pmc_outbox *box, u64 thresholds);
__poll_t pmc_outbox_poll(struct pmc_outbox *box);
ssize_t pmc_outbox_read(struct pmc_lease *lease, char __user *to, size_t size, bool wait);
int pmc_ring_mmap(struct pmc_lease *lease, struct vm_area_struct *vma);
void *pmc_ring_begin(struct pmc_cpu *cpu, struct pmc_outbox *box, u16 type, size_t max_size,
		     struct task_struct *tsk);
void pmc_ring_commit(struct pmc_cpu *cpu, struct pmc_outbox *box, struct pmc_entry *entry,
		     size_t tail, size_t size);
void pmc_ring_lose(struct pmc_cpu *cpu, struct pmc_outbox *box, u16 type);

/* track.c */
int pmc_track_get(void);
void pmc_track_put(void);
void pmc_track_exit(void);
void pmc_track_task(u16 type, struct task_struct *tsk, const char *comm);

#endif /* PMC_SAMPLE_H */
