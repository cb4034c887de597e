/* SPDX-License-Identifier: GPL-2.0 */
/* Rotation: giving each of a lease's event sets a turn on the counters. */
#ifndef PMC_COUNT_ROTATE_H
#define PMC_COUNT_ROTATE_H

#include <linux/seqlock.h>

struct pmc_context;
struct pmc_cpu;

/*
 * Sums over an event's finished turns, from which user space estimates the
 * error of a scaled count.  The layout is that of the end of struct pmc_spread.
 */
struct pmc_moments {
	u64 slices;		/* the number of turns */
	u128 cc, ct, tt;	/* count * count, count * ns, and ns * ns: see pmc_turn_add() */
} __packed __aligned(8);

/* A turn, and its place in the rounds.  Lengths are in TSC ticks of running time. */
struct pmc_turn {
	u8 set;				/* whose turn it is */
	u8 to_go;			/* turns after this one in the round */
	bool shared;			/* other contexts have had some of it */
	unsigned int cpu;		/* where they have, if so */
	u64 not_first_yet;		/* sets that have yet to begin a round */
	u64 length;
	u64 jitter;			/* how far past its grid point it is to end */
	/* The TSC when it was drawn, or some u32 for a first turn.  It names the turn. */
	u64 drawn;
	/* The TSC at which it ends, if the context has run on from its tsc_mark. */
	u64 end;
};

/* Where a context is in its lease's rotation.  Only the CPU that has it writes this. */
struct pmc_rotation {
	/*
	 * Lets other CPUs read a consistent state.  They hold the lease's mutex
	 * or pmc_task_lock, neither of which keeps the writer out.
	 */
	seqcount_t seq;
	bool is_sum;			/* it adds up others' turns, and has none itself */
	struct pmc_turn turn;
	u64 switches_mark;		/* the task's switches when this turn began */
	/* The set's pmc_context.ticks, by core type, when this turn began. */
	u64 ticks_mark[PMC_MAX_CORE_TYPES + 1];
	struct {
		u64 mark;		/* the event's count after its last turn */
		struct pmc_moments moments;
	} events[];
};

void pmc_rotation_init(struct pmc_context *ctx);
void pmc_rotation_turn(struct pmc_cpu *cpu, struct pmc_context *ctx);
bool pmc_rotation_join(struct pmc_context *ctx, struct pmc_context *other);
bool pmc_rotation_due(const struct pmc_context *ctx);
void pmc_rotation_expect(struct pmc_cpu *cpu, const struct pmc_context *ctx);
void pmc_rotate_halt(struct pmc_cpu *cpu);
void pmc_rotation_tally(const struct pmc_context *ctx, unsigned int i, bool over,
			struct pmc_moments *sum);
void pmc_rotate_init(void);
void pmc_rotate_exit(void);

static inline void pmc_moments_add(struct pmc_moments *sum, const struct pmc_moments *more)
{
	sum->slices += more->slices;
	sum->cc += more->cc;
	sum->ct += more->ct;
	sum->tt += more->tt;
}

#endif /* PMC_COUNT_ROTATE_H */
