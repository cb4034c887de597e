/* SPDX-License-Identifier: GPL-2.0 */
/* perf's events on one CPU. */
#ifndef PMC_TENANT_SERVE_H
#define PMC_TENANT_SERVE_H

#include <linux/perf_event.h>

#include "count/cpu.h"

/* Only the methods of PMC_FOR_EACH_METHOD() are set. */
extern const struct pmu pmc_serve_methods;
extern const struct pmc_borrower pmc_serve_borrower;

void pmc_serve_reload(void *unused);
int pmc_serve_init(void);
void pmc_serve_exit(void);

#endif /* PMC_TENANT_SERVE_H */
