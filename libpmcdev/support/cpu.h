/* SPDX-License-Identifier: MIT */
/*
 * What CPUID and sysfs say of this machine's CPU, without asking the module.
 * Reports describe the machine with these, and the library and pmcdev doctor use
 * them to explain why there are no counters.
 */
#ifndef PMCDEV_SUPPORT_CPU_H
#define PMCDEV_SUPPORT_CPU_H

#include "support/base.h"

#define PMCS_CPU_NAME_SIZE 49

/* Why a paravirtualized Xen domain cannot count, and what to do about it. */
#define PMCS_XEN_PV                                                                      \
	"this is a paravirtualized (PV) Xen domain, whose PMU the module cannot drive; " \
	"run it as an HVM or PVH guest of a host booted with vpmu=on, or use bare metal"

/* cpu.c */

/*
 * Writes the brand string, such as "AMD EPYC 7742 64-Core Processor"; returns
 * @name.
 */
char *pmcs_cpu_name(char name[PMCS_CPU_NAME_SIZE]);

/* Returns "Intel", "AMD", "none" or "unknown" for a PMC_VENDOR_*. */
const char *pmcs_vendor_name(uint32_t vendor);

/*
 * Fills in the vendor, the family, the model and PMC_INFO_HYPERVISOR, for a
 * report that has to do without pmc_device_info().  The rest of @info stays as it
 * is.
 */
void pmcs_identify_cpu(struct pmc_info *info);

/* Whether CPUID says that there is a hypervisor. */
bool pmcs_cpu_is_virtual(void);

/* Whether this is a paravirtualized Xen domain. */
bool pmcs_is_xen_pv(void);

/*
 * Whether the CPU shows no counters at all, so that loading the module would not
 * help.
 */
bool pmcs_cpu_lacks_pmu(void);

/* Whether the cores run two threads each.  @info is from the module. */
bool pmcs_has_smt(const struct pmc_info *info);

/* cpu_counters.c */

/*
 * Returns a mask of the counters that CPUID promises on the calling CPU, less
 * those that the module would not use.
 */
uint64_t pmcs_advertised_counters(void);

#endif /* PMCDEV_SUPPORT_CPU_H */
