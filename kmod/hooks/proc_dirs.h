/* SPDX-License-Identifier: GPL-2.0 */
/* Making "pmc" appear in every task's /proc directory. */
#ifndef PMC_HOOKS_PROC_DIRS_H
#define PMC_HOOKS_PROC_DIRS_H

#include <linux/types.h>

#define PMC_PROC_NAME "pmc"

void pmc_proc_hook_init(void);
void pmc_proc_hook_exit(void);
bool pmc_proc_hooked(void);

#endif /* PMC_HOOKS_PROC_DIRS_H */
