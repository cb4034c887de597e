/* SPDX-License-Identifier: GPL-2.0 */
/* A claim is what we keep about an event that perf has opened. */
#ifndef PMC_TENANT_CLAIM_H
#define PMC_TENANT_CLAIM_H

#include <linux/perf_event.h>
#include <linux/pmc.h>

/*
 * The event owns it, through pmu_private.  Its inherited copies share it, and
 * perf does not free the event while any of them can still count.  Constant
 * after the open, unless a member says otherwise.
 */
struct pmc_claim {
	/* By type of core; with no counters where the event cannot count. */
	struct pmc_encoding encoding[PMC_MAX_CORE_TYPES];
	u64 control;		/* the selector's bits for modes, enable and interrupt */
	bool watchdog;		/* it has no @encoding, and holds nothing: see ledger.c */
	/*
	 * The counters and side registers that perf holds on this claim's behalf.
	 * The event runs on no others.  Bits are added under pmc_ledger_lock, and
	 * none goes until the event is closed, so a CPU reads them without a lock.
	 */
	u64 held[PMC_MAX_CORE_TYPES];

	struct hlist_node node;		/* in pmc_claims, under pmc_tenant_lock */
	const void *task;		/* its target, only to compare; NULL for a CPU */
	int cpu;			/* -1 for any */

	/* Who opened it. */
	bool privileged;		/* see pmc_privileged() */
	struct pid *pid;
	kuid_t uid;
	char comm[PMC_COMM_SIZE];
};

struct pmc_claim *pmc_claim_create(struct perf_event *event);
void pmc_claim_destroy(struct pmc_claim *claim);

static inline struct pmc_claim *pmc_claim_of(const struct perf_event *event)
{
	return event->pmu_private;
}

#endif /* PMC_TENANT_CLAIM_H */
