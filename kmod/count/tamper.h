/* SPDX-License-Identifier: GPL-2.0 */
/* Reports of counters that were disturbed from outside this module. */
#ifndef PMC_COUNT_TAMPER_H
#define PMC_COUNT_TAMPER_H

#include <linux/types.h>

void pmc_tamper_drain(void (*blame)(unsigned int id, u64 counters));
bool pmc_tamper_pending(void);
void pmc_tamper_report(unsigned int cpu, u64 counters);
void pmc_tamper_report_write(unsigned int cpu, u64 counters);
void pmc_tamper_init(void (*reported)(void));
void pmc_tamper_exit(void);

#endif /* PMC_COUNT_TAMPER_H */
