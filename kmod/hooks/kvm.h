/* SPDX-License-Identifier: GPL-2.0 */
/* Hearing from KVM as it enters and leaves guests. */
#ifndef PMC_HOOKS_KVM_H
#define PMC_HOOKS_KVM_H

#include <linux/types.h>

/* All are called on the vCPU's thread, with interrupts off. */
struct pmc_kvm_ops {
	/*
	 * KVM is about to try to enter a guest.  If its previous try failed,
	 * @leave was not called for that one.
	 */
	void (*begin)(void);
	/*
	 * Only with PMC_KVM_NEEDS_HOOKS: a guest is about to run.  @begin may
	 * or may not have been called for this run.
	 */
	void (*enter)(void);
	/* The guest has stopped running. */
	void (*leave)(void);
};

/*
 * True if this kernel needs the ftrace hooks and they could not be set.  Only
 * @begin is called then, so nothing reports that a guest has stopped.
 */
extern bool pmc_kvm_exits_unseen;

int pmc_kvm_status(void);
int pmc_kvm_init(const struct pmc_kvm_ops *ops);
void pmc_kvm_exit(void);

#endif /* PMC_HOOKS_KVM_H */
