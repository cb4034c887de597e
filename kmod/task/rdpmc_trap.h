/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a program alive when it loses the right to rdpmc. */
#ifndef PMC_TASK_RDPMC_TRAP_H
#define PMC_TASK_RDPMC_TRAP_H

void pmc_trap_init(void);
void pmc_trap_exit(void);

#endif /* PMC_TASK_RDPMC_TRAP_H */
