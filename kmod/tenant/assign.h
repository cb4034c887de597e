/* SPDX-License-Identifier: GPL-2.0 */
/* Which of perf's events has which counter on one CPU. */
#ifndef PMC_TENANT_ASSIGN_H
#define PMC_TENANT_ASSIGN_H

#include <linux/perf_event.h>

#include "count/cpu.h"
#include "tenant/fit.h"

/* An event has one from perf's add to its del. */
struct pmc_assignment {
	struct perf_event *event;
	u64 registers;		/* its counter, any upper half of a pair, and any side */
	u64 select;
	bool loaded;		/* it is counting; only serve.c changes this */
};

/* perf's events on one CPU.  The rules of struct pmc_cpu apply. */
struct pmc_served {
	bool disabled;		/* between perf's pmu_disable and pmu_enable */
	bool behind;		/* that pmu_enable has events to load */
	unsigned int nr;
	struct pmc_assignment assignments[PMC_NR_COUNTERS];
	struct pmc_fit fit;	/* scratch space */
};

#define pmc_for_each_assignment(a, served) \
	for ((a) = (served)->assignments; (a) != (served)->assignments + (served)->nr; (a)++)

bool pmc_assign(struct pmc_cpu *cpu, struct pmc_served *served, struct perf_event *event);

#endif /* PMC_TENANT_ASSIGN_H */
