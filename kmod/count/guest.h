/* SPDX-License-Identifier: GPL-2.0 */
/* Stopping the counters while a KVM guest runs.  docs/kvm.md says what users see. */
#ifndef PMC_COUNT_GUEST_H
#define PMC_COUNT_GUEST_H

#include <linux/percpu.h>
#include <linux/sched.h>

#include "count/cpu.h"
#include "hooks/kvm.h"

DECLARE_PER_CPU(u64, pmc_guest_stopped);

void pmc_guest_mode_recover(struct pmc_cpu *cpu);
int pmc_guest_init(void);
void pmc_guest_exit(void);

/*
 * Whether this CPU's counters are stopped for a guest.  The CPU is then busy, but
 * nothing is changing its registers or the borrower's events.  Safe in an NMI.
 */
static __always_inline bool pmc_guest_mode_active(void)
{
	return __this_cpu_read(pmc_guest_stopped);
}

/**
 * pmc_guest_mode_check() - restart the counters if a failed guest entry left them off
 * @cpu: the calling CPU
 *
 * KVM reports no exit from a guest that it failed to enter, so the counters may
 * still be stopped.  Call this before trusting a count.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
static __always_inline void pmc_guest_mode_check(struct pmc_cpu *cpu)
{
	if (unlikely(pmc_guest_mode_active()))
		pmc_guest_mode_recover(cpu);
}

/*
 * Whether a period that ends now might have been counted in a guest.  That can
 * happen only if we cannot stop the counters for guests.  Safe in an NMI.
 */
static inline bool pmc_guest_in_sample(void)
{
	return PMC_KVM_NEEDS_HOOKS && unlikely(READ_ONCE(pmc_kvm_exits_unseen)) &&
	       (current->flags & PF_VCPU);
}

#endif /* PMC_COUNT_GUEST_H */
