// SPDX-License-Identifier: GPL-2.0
/* What all CPUs share: the memory controllers and the energy meters. */
#include <pthread.h>

#include "pmu.h"

#define MSR_UMC 0xc0010800u /* selector and counter by turns */
#define NR_UMCS 2
#define UMC_COUNTERS 4
#define UMC_CAS 0x0a
#define UMC_READS BIT(8)
#define UMC_WRITES BIT(9)
#define UMC_ENABLE BIT(31)
#define UMC_MAX LOW_BITS(48)
#define UMC_SATURATED BIT(48)

#define CPUID_TOPOLOGY_EXTENSIONS BIT(22)
#define CPUID_RAPL BIT(14)

#define MSR_INTEL_UNITS 0x606
#define MSR_INTEL_PACKAGE 0x611
#define MSR_INTEL_DRAM 0x619
#define MSR_INTEL_CORES 0x639
#define MSR_AMD_UNITS 0xc0010299u
#define MSR_AMD_CORE 0xc001029au
#define MSR_AMD_PACKAGE 0xc001029bu

/* Energy is in units of 2^-N joules. */
#define INSTRUCTION_UNIT 24
#define INTEL_UNIT 14
#define AMD_UNIT 16
#define OTHER_UNITS 0xa0003 /* of power and time */
/* So that the meters soon wrap. */
#define JOULES_BEFORE_WRAP 128

struct umc_counter {
	u64 selector;
	u64 value, seen; /* as in struct counter */
};

static const struct pmu *_Atomic cpus[MAX_CPUS];
static _Atomic u64 transfers[NR_UMCS][2]; /* lines read, and written */

static pthread_mutex_t umc_lock = PTHREAD_MUTEX_INITIALIZER;
static struct umc_counter umc_counters[NR_UMCS * UMC_COUNTERS];

void package_add_cpu(const struct pmu *pmu)
{
	cpus[pmu->cpu] = pmu;
}

void package_follow_memory(const struct pmu *pmu)
{
	detail_start(pmu->cpu, RING_USER);
	detail_start(pmu->cpu, RING_KERNEL);
}

void package_transfer(u64 line, bool write)
{
	transfers[line % NR_UMCS][write]++;
}

u64 package_transfers(bool write)
{
	u64 sum = 0;

	for (int umc = 0; umc < NR_UMCS; umc++)
		sum += transfers[umc][write];
	return sum;
}

static u64 umc_total(unsigned int index)
{
	u64 selector = umc_counters[index].selector;
	unsigned int umc = index / UMC_COUNTERS;

	if (!(selector & UMC_ENABLE) || (selector & 0xff) != UMC_CAS)
		return 0;
	return (selector & UMC_WRITES ? 0 : transfers[umc][false]) +
	       (selector & UMC_READS ? 0 : transfers[umc][true]);
}

/* Writes *@value if @write, or else reads it. */
static void umc_access(u32 msr, u64 *value, bool write)
{
	unsigned int index = (msr - MSR_UMC) / 2;
	struct umc_counter *counter = &umc_counters[index];
	u64 *reg = msr % 2 ? &counter->value : &counter->selector;
	u64 total;

	pthread_mutex_lock(&umc_lock);
	total = umc_total(index);
	counter->value += total - counter->seen;
	if (counter->value > UMC_MAX)
		counter->value = UMC_SATURATED | UMC_MAX;
	if (write)
		*reg = *value & (msr % 2 ? UMC_MAX : UINT32_MAX);
	else
		*value = *reg;
	counter->seen = write ? umc_total(index) : total;
	pthread_mutex_unlock(&umc_lock);
}

static bool is_umc(const struct pmu *pmu, u32 msr)
{
	return pmu_has(pmu, MEMORY_CONTROLLERS) &&
	       within(msr, MSR_UMC, 2 * ARRAY_SIZE(umc_counters));
}

static u64 all_instructions(void)
{
	u64 sum = 0;

	/* The others are running, but each total is one word and only grows. */
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (cpus[cpu])
			sum += pmu_clock(cpus[cpu]);
	return sum;
}

static u32 meter(u64 instructions, unsigned int unit)
{
	return (instructions >> (INSTRUCTION_UNIT - unit)) -
	       (JOULES_BEFORE_WRAP << unit);
}

static bool read_intel_energy(u32 msr, u64 *value)
{
	if (msr == MSR_INTEL_UNITS)
		*value = OTHER_UNITS | INTEL_UNIT << 8;
	else if (msr == MSR_INTEL_PACKAGE)
		*value = meter(all_instructions(), INTEL_UNIT);
	else if (msr == MSR_INTEL_CORES)
		*value = meter(all_instructions() / 2, INTEL_UNIT);
	else if (msr == MSR_INTEL_DRAM)
		*value = meter(all_instructions() / 8, INTEL_UNIT);
	else
		return false;
	return true;
}

static bool read_amd_energy(const struct pmu *pmu, u32 msr, u64 *value)
{
	if (msr == MSR_AMD_UNITS)
		*value = OTHER_UNITS | AMD_UNIT << 8;
	else if (msr == MSR_AMD_PACKAGE)
		*value = meter(all_instructions(), AMD_UNIT);
	else if (msr == MSR_AMD_CORE)
		*value = meter(pmu_clock(pmu) / 2, AMD_UNIT);
	else
		return false;
	return true;
}

static bool read_energy(const struct pmu *pmu, u32 msr, u64 *value)
{
	if (!pmu_has(pmu, ENERGY))
		return false;
	return pmu->model->vendor == &intel ? read_intel_energy(msr, value) :
					      read_amd_energy(pmu, msr, value);
}

enum msr_result package_rdmsr(const struct pmu *pmu, u32 msr, u64 *value)
{
	if (!is_umc(pmu, msr))
		return read_energy(pmu, msr, value) ? MSR_DONE : MSR_FOREIGN;
	umc_access(msr, value, false);
	return MSR_DONE;
}

enum msr_result package_wrmsr(const struct pmu *pmu, u32 msr, u64 value)
{
	if (!is_umc(pmu, msr))
		return read_energy(pmu, msr, &value) ? MSR_FAULT : MSR_FOREIGN;
	if (msr % 2 == 0 && value & UMC_ENABLE)
		package_follow_memory(pmu);
	umc_access(msr, &value, true);
	return MSR_DONE;
}

void package_amend_cpuid(const struct pmu *pmu, struct cpuid *id)
{
	if (id->leaf == 0x80000007 && pmu_has(pmu, ENERGY) &&
	    pmu->model->vendor == &amd)
		id->edx |= CPUID_RAPL;
	if (!pmu_has(pmu, MEMORY_CONTROLLERS))
		return;
	/* The uncore driver wants it. QEMU fills the leaves that it promises. */
	if (id->leaf == 0x80000001)
		id->ecx |= CPUID_TOPOLOGY_EXTENSIONS;
	if (id->leaf == 0x80000022) {
		id->ebx |= ARRAY_SIZE(umc_counters) << 16;
		id->ecx = LOW_BITS(NR_UMCS);
	}
}
