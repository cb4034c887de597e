/* SPDX-License-Identifier: GPL-2.0 */
/* Taking a lease's event sets in turn. */
#ifndef PMC_COUNT_ROTATE_H
#define PMC_COUNT_ROTATE_H

#include <linux/seqlock.h>

struct pmc_context;
struct pmc_cpu;

/* As in struct pmc_spread. */
struct pmc_moments {
	u64 slices;
	u128 cc, ct, tt;
} __packed __aligned(8);

/* Where a context is in its lease's rotation.  Times are in TSC ticks. */
struct pmc_rotation {
	seqcount_t seq;			/* its CPU writes; readers hold the mutex */
	bool is_sum;			/* of others' turns, and has none itself */
	u8 set;
	u8 to_go;			/* turns after this one in the round */
	u64 not_first_yet;			/* sets that have yet to begin a round */
	u64 length;			/* of this turn */
	u64 jitter;			/* how far past the grid it is to end */
	u64 ticks_mark[PMC_MAX_CORE_TYPES + 1];
	struct {
		u64 mark;		/* the count after its last turn */
		struct pmc_moments moments;
	} events[];
};

void pmc_rotation_init(struct pmc_context *ctx);
void pmc_rotation_turn(struct pmc_cpu *cpu, struct pmc_context *ctx);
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
