// SPDX-License-Identifier: GPL-2.0
/* The rig's side of ../oracle.h. */
#include "../oracle.h"
#include "pmu.h"

static u64 approach_overflow(struct pmu *pmu, u32 rdpmc_index, u64 left)
{
	const struct counter *counter = pmu_find_counter(pmu, rdpmc_index);
	u64 distance;

	if (!counter || !pmu_counts_user_instructions(counter))
		return 0;
	distance = counter->max - counter->value + 1;
	if (distance <= left)
		return 0;
	pmu_add_user_instructions(pmu, distance - left);
	return distance - left;
}

static u64 peek_msr(struct pmu *pmu, u32 msr)
{
	const struct vendor *vendor = pmu->model->vendor;
	u64 value;

	if (msr == MSR_LVTPC)
		return apic_read_lvtpc(pmu->cpu);
	return vendor && vendor->read(pmu, msr, &value) ? value : UINT64_MAX;
}

bool oracle_knows(u32 index)
{
	return index == RIG_USER_INSTRUCTIONS || index == RIG_USER_BRANCHES ||
	       (index >= RIG_KERNEL_INSTRUCTIONS &&
		index <= RIG_NMIS_IN_FLIGHT) ||
	       (index >= RIG_ADD_USER_INSTRUCTIONS && index <= RIG_PEEK_MSR);
}

/* @index is one that oracle_knows(). */
u64 oracle_call(struct pmu *pmu, u32 index, u64 value, u32 which)
{
	pmu_sync(pmu);
	switch ((enum rig_index)index) {
	case RIG_USER_INSTRUCTIONS:
		return pmu->retired[RING_USER].instructions;
	case RIG_USER_BRANCHES:
		return pmu->retired[RING_USER].branches;
	case RIG_KERNEL_INSTRUCTIONS:
		return pmu->retired[RING_KERNEL].instructions;
	case RIG_KERNEL_BRANCHES:
		return pmu->retired[RING_KERNEL].branches;
	case RIG_MSR_READS:
		return pmu->msr_reads;
	case RIG_MSR_WRITES:
		return pmu->msr_writes;
	case RIG_RDPMCS:
		return pmu->rdpmcs;
	case RIG_SYSCALLS:
		return pmu->syscalls;
	case RIG_CR4_WRITES:
		return pmu->cr4_writes;
	case RIG_LVTPC_WRITES:
		return pmu->lvtpc_writes;
	case RIG_NMIS_DELIVERED:
		return pmu->nmis_delivered;
	case RIG_NMIS_IN_FLIGHT:
		return pmu->nmi_due != NEVER;
	case RIG_ADD_USER_INSTRUCTIONS:
		pmu_add_user_instructions(pmu, value);
		break;
	case RIG_APPROACH_OVERFLOW:
		return approach_overflow(pmu, which, value);
	case RIG_SET_NMI_DELAY:
		pmu_set_nmi_delay(value);
		break;
	case RIG_FOREIGN_NMI:
		apic_interrupt_self(pmu->cpu, LVT_NMI);
		break;
	case RIG_PEEK_MSR:
		return peek_msr(pmu, which);
	}
	return 0;
}

void oracle_amend_cpuid(struct cpuid *id)
{
	if (id->leaf != RIG_CPUID_LEAF)
		return;
	id->eax = 0;
	id->ebx = RIG_CPUID_EBX;
	id->ecx = RIG_CPUID_ECX;
	id->edx = RIG_CPUID_EDX;
}
