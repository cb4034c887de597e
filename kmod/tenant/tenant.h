/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf as a tenant: while the module has the PMU, it serves perf's events, and
 * so the NMI watchdog, on counters that no lease owns.  This is the only header of
 * the folder that other layers include.  See "Serving perf" in docs/internals.md.
 *
 *	native.c	what we learn of the kernel's own driver, at load
 *	tenant.c	swapping that driver's methods; opening and closing events
 *	claim.c		from an event's attributes to its encoding
 *	fit.c		finding counters for events that are to count together
 *	ledger.c	which counters are perf's, the watchdog's and the leases'
 *	assign.c	which event gets which counter on one CPU
 *	serve.c		perf's other methods: loading and unloading those events
 *	period.c	one event's count, period and samples
 */
#ifndef PMC_TENANT_TENANT_H
#define PMC_TENANT_TENANT_H

#include <linux/pmc.h>

/* The counters and side registers that each party has, on one type of core. */
struct pmc_shares {
	u64 leased;		/* by any lease, whatever its target */
	u64 perf;		/* by perf's events, other than the watchdog's */
	u64 watchdog;		/* the one that it has, or would get; 0 if none is left */
};

struct pmc_tenant_state {
	unsigned int nr_events;		/* without the watchdog's, or inherited copies */
	unsigned int nr_watchdogs;	/* the watchdog's events: one for each CPU */
	bool watchdog_wanted;		/* it has events, or is only paused */
	bool watchdog_fits;		/* every type of core has a counter left for it */
	struct pmc_shares shares[PMC_MAX_CORE_TYPES];
};

/* Both are called under a spinlock, in process context with interrupts on. */
struct pmc_tenant_calls {
	/* The state has changed, or the watchdog has started or stopped. */
	void (*changed)(void);
	/* From pmc_tenant_leave(): make the PMU fit for the kernel's driver. */
	void (*give_back)(void);
};

bool pmc_tenant_possible(void);
bool pmc_tenant_enter(void);
bool pmc_tenant_leave(void);
void pmc_tenant_expect_watchdog(bool on);
void pmc_tenant_look(struct pmc_tenant_state *state);
int pmc_tenant_exclude(const u64 *counters);
void pmc_tenant_readmit(const u64 *counters);
bool pmc_tenant_blame(unsigned int type, u64 counters, struct pmc_lease_info *info);
int pmc_tenant_init(const struct pmc_tenant_calls *calls);
void pmc_tenant_exit(void);

#endif /* PMC_TENANT_TENANT_H */
