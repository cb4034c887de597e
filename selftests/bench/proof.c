// SPDX-License-Identifier: GPL-2.0
/* A figure stands only if a loop of known length was counted right after it. */
#include "bench.h"

static void mispredict(void)
{
	for (int i = 0; i < 200; i++)
		if (random() & 1)
			spin(2);
}

static bool about(uint64_t got, uint64_t want)
{
	return got >= want && got <= want + want / 10;
}

void prove_loops(uint64_t instructions, unsigned int loops)
{
	MUST(about(instructions, loops * PROOF_INSTRUCTIONS));
}

/* All four events have moved since @before, by our loop and @others like it. */
void prove_counting(const struct contestant *who,
		    const uint64_t before[NR_EVENTS], unsigned int others)
{
	uint64_t want = (1 + others) * PROOF_INSTRUCTIONS, got[NR_EVENTS];

	spin(PROOF_INSTRUCTIONS);
	mispredict();
	who->counts(got);
	for (int i = 0; i < NR_EVENTS; i++)
		got[i] -= before[i];
	if (about(got[INSTRUCTIONS], want) && about(got[BRANCHES], want / 2) &&
	    got[CYCLES] && got[BRANCH_MISSES])
		return;
	fprintf(stderr,
		"bench: %s counted a loop of %lu instructions as %lu cycles, %lu instructions, %lu branches and %lu misses\n",
		who->name, want, got[CYCLES], got[INSTRUCTIONS], got[BRANCHES],
		got[BRANCH_MISSES]);
	_exit(1);
}
