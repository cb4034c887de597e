/* SPDX-License-Identifier: GPL-2.0 */
/* Forcing a task switch on other CPUs, and which CPUs to leave alone. */
#ifndef PMC_BASE_KICK_H
#define PMC_BASE_KICK_H

#include <linux/cpumask.h>
#include <linux/mm_types.h>
#include <linux/sched/isolation.h>

bool pmc_drop_mm(unsigned int id);
int pmc_kick_cpus(const struct cpumask *cpus, const struct mm_struct *mm,
		  unsigned long deadline);
int pmc_kickers_init(void (*on_cpu)(unsigned int id));
void pmc_kickers_exit(void);

/*
 * The CPUs that we may interrupt even if no lease names them: all but nohz_full
 * ones.
 */
static inline const struct cpumask *pmc_housekeeping_cpus(void)
{
	return housekeeping_cpumask(HK_TYPE_TICK);
}

#endif /* PMC_BASE_KICK_H */
