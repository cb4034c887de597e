/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Having the kernel do its one zeroing of a CPU's counters before a lease
 * counts there.
 */
#ifndef PMC_TASK_PRIME_H
#define PMC_TASK_PRIME_H

#include <linux/cpumask.h>

void pmc_prime_if_asked(unsigned int id);
void pmc_prime_reset(void);
void pmc_prime_waive(void);
int pmc_prime_begin(const struct cpumask *cpus, unsigned long deadline);
void pmc_prime_end(void);
bool pmc_prime_missed_any(const struct cpumask *cpus);
bool pmc_prime_forbids_rdpmc(void);
bool pmc_is_primed(unsigned int id);
bool pmc_prime_new_cpu(unsigned int id);
int pmc_prime_init(void);
void pmc_prime_exit(void);

#endif /* PMC_TASK_PRIME_H */
