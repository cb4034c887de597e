/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of Intel's register file share. */
#ifndef RIG_INTEL_H
#define RIG_INTEL_H

#include "pmu.h"

#define MSR_DEBUG_CTRL 0x1d9
#define DEBUG_FREEZE_ON_PMI BIT(12)
#define DEBUG_FREEZE_IN_SMM BIT(14)

#define SLOTS_COUNTER (FIRST_FIXED + 3)

/* intel.c. Call pmu_sync() first. */
void intel_freeze_on_pmi(struct pmu *pmu);
void intel_smi(struct pmu *pmu);
void intel_reload(struct pmu *pmu, u64 wrapped);
bool intel_wants_nmi(const struct pmu *pmu);

/* intel_cpuid.c */
void intel_amend_cpuid(const struct pmu *pmu, struct cpuid *id);
bool intel_reshape(struct model *model, const struct cpuid *leaf_0xa);

/* intel_source.c */
enum side intel_side_at(u32 msr);
u64 intel_general_source(const struct pmu *pmu, const struct event *event);
u64 intel_fixed_source(unsigned int i);
void intel_program_metrics(struct pmu *pmu, u64 flags);
u64 intel_read_metrics(const struct pmu *pmu);
void intel_write_metrics(struct pmu *pmu, u64 value);

#endif /* RIG_INTEL_H */
