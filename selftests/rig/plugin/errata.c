// SPDX-License-Identifier: GPL-2.0
/* Faults of particular Intel CPUs, which a driver has to work round. */
#include <stdatomic.h>

#include "pmu.h"

#define NR_LEAKY 8
#define FORCE_ABORT_COUNTER 3

static const u64 nehalem_cure[] = { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 };

/* What each CPU's general counters have caught from its sibling's. */
static _Atomic u64 leaked[MAX_CPUS][NR_LEAKY];

static bool runs_nehalem_cure(const struct pmu *pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(nehalem_cure); i++)
		if (pmu->counters[i].selector != nehalem_cure[i] ||
		    !(pmu->global_ctrl & BIT(i)))
			return false;
	return true;
}

/* Each run of the workaround lets each counter take up one new event. */
void errata_nehalem(struct pmu *pmu)
{
	if (runs_nehalem_cure(pmu))
		pmu->primed = LOW_BITS(pmu->core->nr_general);
	for (unsigned int i = 0; i < pmu->core->nr_general; i++) {
		struct counter *counter = &pmu->counters[i];

		if (counter->source && pmu->primed & BIT(i)) {
			counter->sound_event = counter->event.selector;
			pmu->primed &= ~BIT(i);
		}
		pmu_judge(pmu, i,
			  counter->sound_event == counter->event.selector ?
				  NULL :
				  "Nehalem's workaround has not run for it");
	}
}

void errata_force_abort(struct pmu *pmu)
{
	pmu_judge(pmu, FORCE_ABORT_COUNTER,
		  pmu->force_abort ? NULL :
				     "TSX uses it unless forced to abort");
}

bool errata_leaks(const struct pmu *pmu, u64 selector)
{
	return pmu->config->smt && pmu_has(pmu, SIBLING_LEAK) &&
	       within(selector & 0xff, 0xd0, 4);
}

void errata_leak(const struct pmu *pmu, unsigned int slot, u64 events)
{
	if (slot < NR_LEAKY)
		leaked[pmu->cpu ^ 1][slot] += events;
}

u64 errata_take_leak(const struct pmu *pmu, unsigned int slot)
{
	if (!pmu->config->smt || slot >= NR_LEAKY)
		return 0;
	return atomic_exchange(&leaked[pmu->cpu][slot], 0);
}
