/* SPDX-License-Identifier: GPL-2.0 */
/* The periods and samples of perf's events. */
#ifndef PMC_TENANT_PERIOD_H
#define PMC_TENANT_PERIOD_H

#include <linux/perf_event.h>

/*
 * In hw_perf_event.state: the period has ended, and its sample is still to be
 * taken.  The only other bit that we use there is PERF_HES_STOPPED.
 */
#define PMC_HES_OVERDUE	PERF_HES_ARCH

void pmc_period_count(struct perf_event *event, u64 gain);
void pmc_period_renew(struct perf_event *event);
void pmc_period_sample(struct perf_event *event, struct pt_regs *regs);

#endif /* PMC_TENANT_PERIOD_H */
