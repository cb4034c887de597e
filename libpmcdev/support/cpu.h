/* SPDX-License-Identifier: MIT */
/* What CPUID and sysfs say of this machine's CPU, without asking the module. */
#ifndef PMCDEV_SUPPORT_CPU_H
#define PMCDEV_SUPPORT_CPU_H

#include "support/base.h"

#define PMCS_CPU_NAME_SIZE 49

/* Why a paravirtualized Xen domain cannot count, and what to do about it. */
#define PMCS_XEN_PV                                                                      \
	"this is a paravirtualized (PV) Xen domain, whose PMU the module cannot drive; " \
	"run it as an HVM or PVH guest of a host booted with vpmu=on, or use bare metal"

/* The brand string, such as "AMD EPYC 7742 64-Core Processor"; returns @name. */
char *pmcs_cpu_name(char name[PMCS_CPU_NAME_SIZE]);
/* "Intel", "AMD" or "none", for a PMC_VENDOR_*. */
const char *pmcs_vendor_name(uint32_t vendor);
/* Fills in what pmc_device_info() would have said of the CPU, but not of its PMU. */
void pmcs_identify_cpu(struct pmc_info *info);

bool pmcs_cpu_is_virtual(void);
bool pmcs_is_xen_pv(void);
/* True if loading the module would not help. */
bool pmcs_cpu_lacks_pmu(void);
/* Whether the cores run two threads each.  @info is from the module. */
bool pmcs_has_smt(const struct pmc_info *info);
/* The counters that CPUID promises on this CPU, and that the module would use. */
uint64_t pmcs_advertised_counters(void);

#endif /* PMCDEV_SUPPORT_CPU_H */
