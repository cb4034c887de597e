/* SPDX-License-Identifier: GPL-2.0 */
/* Hearing from KVM as it enters and leaves guests. */
#ifndef PMC_HOOKS_KVM_H
#define PMC_HOOKS_KVM_H

#include <linux/types.h>

/* All are called on the vCPU's thread, with interrupts off. */
struct pmc_kvm_ops {
	/* KVM sets out to run a guest.  If the last try failed, @leave was not called for it. */
	void (*begin)(void);
	/* Older kernels only: a guest is about to run, whether or not @begin has come. */
	void (*enter)(void);
	/* The guest has stopped running. */
	void (*leave)(void);
};

/* The hooks that an older kernel needs are missing, so only @begin is called. */
extern bool pmc_kvm_exits_unseen;

int pmc_kvm_status(void);
int pmc_kvm_init(const struct pmc_kvm_ops *ops);
void pmc_kvm_exit(void);

#endif /* PMC_HOOKS_KVM_H */
