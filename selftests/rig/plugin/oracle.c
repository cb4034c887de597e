// SPDX-License-Identifier: GPL-2.0
/* The rig's side of ../oracle.h. */
#include "intel.h"

static const u64 event_sources[] = {
	[RIG_BRANCH_MISSES] = BRANCH_MISSES,
	[RIG_INTERRUPTS] = OF(INTERRUPTS),
	[RIG_LOADS] = REACHING(LOAD, L1),
	[RIG_STORES] = REACHING(STORE, L1),
	[RIG_L1D_MISSES] = DATA_REACHING(L2),
	[RIG_L1I_MISSES] = REACHING(FETCH, L2),
	[RIG_L2_MISSES] = ANY_REACHING(LLC),
	[RIG_LLC_MISSES] = ANY_REACHING(DRAM),
	[RIG_DTLB_MISSES] = WALKS(LOAD) | WALKS(STORE),
	[RIG_ITLB_MISSES] = WALKS(FETCH),
	[RIG_FLOPS] = FLOPS,
};

static u64 total(const struct pmu *pmu, enum ring ring, u64 source)
{
	if (tally_needs_detail(source))
		detail_start(pmu->cpu, ring);
	return tally_sum(&pmu->retired[ring], source, pmu->core->uarch->width);
}

static u64 both_rings(const struct pmu *pmu, u64 source)
{
	return total(pmu, RING_USER, source) + total(pmu, RING_KERNEL, source);
}

static u64 approach_overflow(struct pmu *pmu, u32 rdpmc_index, u64 left)
{
	int slot = pmu_rdpmc_slot(pmu, rdpmc_index);
	u64 distance;

	if (slot < 0 ||
	    !pmu_counts_instructions(&pmu->counters[slot], RING_USER))
		return 0;
	distance = pmu->counters[slot].max - pmu->counters[slot].value + 1;
	if (distance <= left)
		return 0;
	pmu_add_instructions(pmu, RING_USER, distance - left);
	return distance - left;
}

bool oracle_knows(u32 index)
{
	return index == RIG_USER_INSTRUCTIONS || index == RIG_USER_BRANCHES ||
	       (index >= RIG_KERNEL_INSTRUCTIONS && index <= RIG_IPIS) ||
	       (index >= RIG_ADD_USER_INSTRUCTIONS &&
		index <= RIG_REFUSE_RDPMC);
}

/* @index is one that oracle_knows(). */
u64 oracle_call(struct pmu *pmu, u32 index, u64 value, u32 which)
{
	pmu_sync(pmu);
	switch ((enum rig_index)index) {
	case RIG_USER_INSTRUCTIONS:
		return total(pmu, RING_USER, OF(INSTRUCTIONS));
	case RIG_USER_BRANCHES:
		return total(pmu, RING_USER, BRANCHES);
	case RIG_KERNEL_INSTRUCTIONS:
		return total(pmu, RING_KERNEL, OF(INSTRUCTIONS));
	case RIG_KERNEL_BRANCHES:
		return total(pmu, RING_KERNEL, BRANCHES);
	case RIG_MSR_READS:
		return pmu->msr_reads;
	case RIG_MSR_WRITES:
		return pmu->msr_writes;
	case RIG_RDPMCS:
		return pmu->rdpmcs;
	case RIG_SYSCALLS:
		return both_rings(pmu, OF(SYSCALLS));
	case RIG_CR4_WRITES:
		return both_rings(pmu, OF(CR4_WRITES));
	case RIG_LVTPC_WRITES:
		return pmu->lvtpc_writes;
	case RIG_NMIS_DELIVERED:
		return pmu->nmis_delivered;
	case RIG_NMIS_IN_FLIGHT:
		return pmu->nmi_due != NEVER;
	case RIG_VIOLATIONS:
		return pmu->violations;
	case RIG_LOCKED:
		return *pmu->locked;
	case RIG_APIC_WRITES:
		return pmu->apic_writes;
	case RIG_IPIS:
		return pmu->ipis;
	case RIG_ADD_USER_INSTRUCTIONS:
		pmu_add_instructions(pmu, RING_USER, value);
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
		return pmu_peek_msr(pmu, which);
	case RIG_EVENTS:
		if (which >= ARRAY_SIZE(event_sources))
			return UINT64_MAX;
		return total(pmu, value ? RING_USER : RING_KERNEL,
			     event_sources[which]);
	case RIG_MEMORY_LINES:
		package_follow_memory(pmu);
		return package_transfers(value);
	case RIG_SMI:
		intel_smi(pmu);
		break;
	case RIG_SET_NOISE:
		pmu->noisy = value;
		break;
	case RIG_CATCH_VIOLATIONS:
		pmu->catches_violations = value;
		break;
	case RIG_LATE_FOREIGN_NMI:
		pmu->foreign_nmi_due = total(pmu, RING_USER, OF(INSTRUCTIONS)) +
				       value;
		pmu->next_poll = 0;
		break;
	case RIG_REFUSE_RDPMC:
		pmu->no_rdpmc = pmu->config->no_rdpmc | value;
		break;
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
