/* SPDX-License-Identifier: GPL-2.0 */
/* Sharing the machine with KVM's guests.  docs/kvm.md says what users see. */
#ifndef PMC_GUEST_H
#define PMC_GUEST_H

#include "cpu.h"

/* guest.c */
int pmc_guest_init(void);
void pmc_guest_exit(void);
int pmc_guest_take(void);
void pmc_guest_return(void);

/* guest_mode.c */
DECLARE_PER_CPU(u64, pmc_guest_stopped);
extern bool pmc_guest_counted;

void pmc_guest_mode_enter(void);
void pmc_guest_mode_leave(void);
void pmc_guest_mode_recover(struct pmc_cpu *cpu);

/* guest_mediated.c */
int pmc_mediated_init(void);
void pmc_mediated_exit(void);
int pmc_mediated_bar(void);
void pmc_mediated_unbar(void);

/*
 * KVM reports no exit from a guest that it failed to enter, so the counters may
 * still be stopped.  Call this after pmc_cpu_enter(), before trusting a count.
 */
static __always_inline void pmc_guest_mode_check(struct pmc_cpu *cpu)
{
	if (unlikely(__this_cpu_read(pmc_guest_stopped)))
		pmc_guest_mode_recover(cpu);
}

/* Might a period that ends now be a guest's?  Safe in an NMI. */
static inline bool pmc_guest_in_sample(void)
{
	return PMC_KVM_NEEDS_HOOKS && unlikely(READ_ONCE(pmc_guest_counted)) &&
	       (current->flags & PF_VCPU);
}

#endif /* PMC_GUEST_H */
