/* SPDX-License-Identifier: GPL-2.0 */
/* The NMI that a counter raises when it wraps. */
#ifndef PMC_COUNT_OVERFLOW_H
#define PMC_COUNT_OVERFLOW_H

struct pmc_cpu;

int pmc_overflow_stop_watchdog(void);
void pmc_overflow_deferred(struct pmc_cpu *cpu);
void pmc_overflow_postpone(void);
int pmc_overflow_init(void);
void pmc_overflow_exit(void);

#endif /* PMC_COUNT_OVERFLOW_H */
