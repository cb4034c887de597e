/* SPDX-License-Identifier: GPL-2.0 */
/* The ptrace check and the NMI watchdog's sysctl, through private mounts of procfs. */
#ifndef PMC_BASE_PROCFS_H
#define PMC_BASE_PROCFS_H

#include <linux/sched.h>

int pmc_may_inspect(struct task_struct *tsk, u64 *exec_id);
int pmc_may_attach(struct task_struct *tsk);
int pmc_watchdog_get(void);
int pmc_watchdog_set(bool on);
int pmc_procfs_init(void);
void pmc_procfs_exit(void);

#endif /* PMC_BASE_PROCFS_H */
