/* SPDX-License-Identifier: GPL-2.0 */
/* Stepping in before a program is sent SIGSEGV for a general protection fault. */
#ifndef PMC_HOOKS_GP_FAULT_H
#define PMC_HOOKS_GP_FAULT_H

#include <linux/ptrace.h>

int pmc_gp_watch(bool (*fix)(struct pt_regs *regs));
void pmc_gp_unwatch(void);

#endif /* PMC_HOOKS_GP_FAULT_H */
