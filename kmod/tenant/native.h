/* SPDX-License-Identifier: GPL-2.0 */
/* What we need of the kernel's own driver of the core PMU.  Constant after load. */
#ifndef PMC_TENANT_NATIVE_H
#define PMC_TENANT_NATIVE_H

#include <linux/perf_event.h>
#include <linux/static_call.h>

#include "hw/hw.h"

/*
 * The methods of struct pmu that we replace, besides event_init.  Those for
 * transactions stay: with no event of their own, all that they do is to call
 * pmu_disable and pmu_enable around a group, as we want.
 */
#define PMC_FOR_EACH_METHOD(do_this)					\
	do {								\
		do_this(add);						\
		do_this(del);						\
		do_this(start);						\
		do_this(stop);						\
		do_this(read);						\
		do_this(pmu_disable);					\
		do_this(pmu_enable);					\
	} while (0)

/* The driver's struct pmu for each type of core.  Several types may share one. */
extern struct pmu *pmc_native_pmus[PMC_MAX_CORE_TYPES];
/* Only its methods are set: those that we replace, as they were at load. */
extern struct pmu pmc_native_methods;

DECLARE_STATIC_CALL(pmc_perf_event_overflow, perf_event_overflow);
DECLARE_STATIC_CALL(pmc_perf_sample_event_took, perf_sample_event_took);
DECLARE_STATIC_CALL(pmc_perf_clear_dirty_counters, perf_clear_dirty_counters);

int pmc_native_encode(unsigned int t, u32 type, u64 config, struct pmc_encoding *enc);
bool pmc_native_forward(struct perf_event_attr *attr);
bool pmc_native_is_watchdog(const struct perf_event *event);
int pmc_native_init(void);

#endif /* PMC_TENANT_NATIVE_H */
