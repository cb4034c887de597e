// SPDX-License-Identifier: MIT
/* What CPUID and sysfs say of this machine's CPU.  cpu.h describes each call. */
#include <cpuid.h>
#include <string.h>
#include <unistd.h>

#include "support/cpu.h"
#include "support/words.h"

#define CPUID_1_ECX_HYPERVISOR (1U << 31)
#define CPUID_80000001_ECX_CORE_COUNTERS (1U << 23)
#define CPUID_BRAND 0x80000002

char *pmcs_cpu_name(char name[PMCS_CPU_NAME_SIZE])
{
	unsigned int words[3][4] = { 0 };
	size_t start, end;

	for (unsigned int i = 0; i < ARRAY_SIZE(words); i++)
		__get_cpuid(CPUID_BRAND + i, &words[i][0], &words[i][1],
			    &words[i][2], &words[i][3]);
	memcpy(name, words, sizeof(words));
	name[sizeof(words)] = '\0';

	start = strspn(name, " ");
	for (end = strlen(name); end > start && name[end - 1] == ' ';)
		end--;
	memmove(name, name + start, end - start);
	name[end - start] = '\0';
	return name;
}

const char *pmcs_vendor_name(uint32_t vendor)
{
	static const char *const names[] = {
		[PMC_VENDOR_NONE] = "none",
		[PMC_VENDOR_INTEL] = "Intel",
		[PMC_VENDOR_AMD] = "AMD",
	};

	return vendor < ARRAY_SIZE(names) ? names[vendor] : "unknown";
}

void pmcs_identify_cpu(struct pmc_info *info)
{
	unsigned int eax, ebx, ecx, edx, family;

	__cpuid(0, eax, ebx, ecx, edx);
	info->out_vendor = ebx == signature_INTEL_ebx ? PMC_VENDOR_INTEL :
			   ebx == signature_AMD_ebx   ? PMC_VENDOR_AMD :
							PMC_VENDOR_NONE;
	__cpuid(1, eax, ebx, ecx, edx);
	family = eax >> 8 & 0xf;
	info->out_family = family + (family == 0xf ? eax >> 20 & 0xff : 0);
	info->out_model = (eax >> 4 & 0xf) |
			  (family >= 6 ? eax >> 12 & 0xf0 : 0);
	if (ecx & CPUID_1_ECX_HYPERVISOR)
		info->out_state |= PMC_INFO_HYPERVISOR;
}

/* This asks sysfs, since CPUID may give such a domain the real CPU's answers. */
bool pmcs_is_xen_pv(void)
{
	char type[8];

	pmcs_read_line("/sys/hypervisor/guest_type", type, sizeof(type));
	return !strcmp(type, "PV");
}

bool pmcs_cpu_is_virtual(void)
{
	unsigned int a, b, c, d;

	return __get_cpuid(1, &a, &b, &c, &d) && (c & CPUID_1_ECX_HYPERVISOR);
}

/*
 * Intel's counters show in CPUID, but AMD's four oldest have no bit there.  Real
 * AMD CPUs all have them.  In a guest, the kernel's own driver has tried them,
 * and appears in sysfs only if they work.
 */
bool pmcs_cpu_lacks_pmu(void)
{
	unsigned int a, b, c, d;

	if (pmcs_is_xen_pv())
		return true;
	if (__get_cpuid(0xa, &a, &b, &c, &d) && (a & 0xff))
		return false;
	if (__get_cpuid(0, &a, &b, &c, &d) && b == signature_INTEL_ebx)
		return true;
	if (__get_cpuid(0x80000001, &a, &b, &c, &d) &&
	    (c & CPUID_80000001_ECX_CORE_COUNTERS))
		return false;
	return pmcs_cpu_is_virtual() &&
	       access("/sys/bus/event_source/devices/cpu", F_OK);
}

/*
 * A container may lack /sys, and then we judge by the number of counters.  The
 * cores whose formulas depend on the answer give a thread eight general counters
 * only if it has the core to itself.  With fewer we assume two threads, since
 * those formulas are right for one as well.
 */
bool pmcs_has_smt(const struct pmc_info *info)
{
	char active[4];

	if (pmcs_read_line("/sys/devices/system/cpu/smt/active", active,
			   sizeof(active)))
		return *active == '1';
	return info->out_nr_types &&
	       !(info->out_types[0].counters & PMC_GENERAL(7));
}
