// SPDX-License-Identifier: GPL-2.0
/*
 * Checking a new event of perf's, and encoding it for each type of core, for
 * tenant.c.  perf itself has checked the opener's rights to the modes and the
 * target, or soon will.
 */
#include <linux/slab.h>
#include <asm/perf_regs.h>

#include "base/holder.h"
#include "count/cpu.h"
#include "hw/hw.h"
#include "tenant/claim.h"
#include "tenant/native.h"

/*
 * Bits that libraries leave in a raw event, and that the kernel's driver ignores
 * as well.  On some cores the last two are part of the event, and then they stay.
 */
#define PMC_RAW_IGNORED	(ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_OS |		\
			 ARCH_PERFMON_EVENTSEL_PIN_CONTROL | ARCH_PERFMON_EVENTSEL_INT |	\
			 ARCH_PERFMON_EVENTSEL_ENABLE | AMD64_EVENTSEL_GUESTONLY |	\
			 AMD64_EVENTSEL_HOSTONLY)

/* Refuses what needs more of the PMU than a counter. */
static int pmc_claim_check(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (attr->type != event->pmu->type && attr->type != PERF_TYPE_HARDWARE &&
	    attr->type != PERF_TYPE_HW_CACHE)
		return -ENOENT;
	if (attr->precise_ip)
		return pmc_native_forward(attr) ? -ENOENT : -EOPNOTSUPP;
	/* From version 6 on, config2 asks for a counter to be reloaded by others. */
	if (attr->branch_sample_type || attr->exclude_host || attr->aux_output ||
	    (attr->config2 && pmc_hw.version >= 6))
		return -EOPNOTSUPP;
	/* Only a precise sample has these, and perf would look for them behind pt_regs. */
	if ((attr->sample_regs_user | attr->sample_regs_intr) & PERF_REG_EXTENDED_MASK)
		return -EINVAL;
	return 0;
}

static int pmc_claim_encode(const struct perf_event *event, unsigned int t,
			    struct pmc_claim *claim)
{
	struct pmc_encoding *enc = &claim->encoding[t];
	const struct perf_event_attr *attr = &event->attr;
	const struct pmc_hw_type *type = &pmc_hw.types[t];
	u64 forbidden;
	u32 reason;
	int err;

	if (attr->type == event->pmu->type) {
		enc->config = attr->config & (type->config_mask | ~PMC_RAW_IGNORED);
		enc->side = pmc_hw_sides_for(type, enc->config, 0) ? attr->config1 : 0;
	} else {
		err = pmc_native_encode(t, attr->type, attr->config, enc);
		if (err)
			return err;
	}

	pmc_hw_constrain(type, enc);
	err = pmc_hw_check(type, enc, &reason);
	if (err)
		return err == -EINVAL && reason == PMC_REASON_SIDE ? err : -EOPNOTSUPP;

	forbidden = claim->privileged ? 0 : pmc_hw_privileged(type);
	if (pmc_hw_needs_pair(enc->config))
		forbidden |= forbidden >> 1;
	enc->counters &= ~forbidden;
	return enc->counters ? 0 : -EACCES;
}

/* Returns a mask of the types of core on which @event is to count, or an error. */
static int pmc_claim_types(const struct perf_event *event)
{
	unsigned int t, types = 0;

	for (t = 0; t < pmc_hw.nr_types; t++)
		if (pmc_native_pmus[t] == event->pmu)
			types |= BIT(t);
	if (event->cpu < 0)
		return types;

	/* A new CPU starts its watchdog before our hotplug callback has seen it. */
	if (!smp_load_acquire(&per_cpu(pmc_cpus, event->cpu).identified))
		smp_call_function_single(event->cpu, pmc_cpu_identify_here, NULL, 1);
	t = READ_ONCE(per_cpu(pmc_cpus, event->cpu).pmu.type);
	if (t == pmc_hw.nr_types)
		return -ENODEV;
	/* On a hybrid, -ENOENT makes perf try the other kinds of core. */
	return types & BIT(t) ?: -ENOENT;
}

static int pmc_claim_init(struct pmc_claim *claim, struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	int err = 0, types = pmc_claim_types(event);
	unsigned int t;

	if (types < 0)
		return types;
	claim->control = ARCH_PERFMON_EVENTSEL_ENABLE | ARCH_PERFMON_EVENTSEL_INT |
			 (attr->exclude_user ? 0 : ARCH_PERFMON_EVENTSEL_USR) |
			 (attr->exclude_kernel ? 0 : ARCH_PERFMON_EVENTSEL_OS);
	claim->watchdog = pmc_native_is_watchdog(event);
	if (claim->watchdog)
		return 0;

	for (t = 0; t < pmc_hw.nr_types && !err; t++) {
		if (!(types & BIT(t)))
			continue;
		err = pmc_claim_encode(event, t, claim);
		event->hw.config = claim->encoding[t].config;
	}
	if (err)
		return err;

	/* This method stays the driver's, and knows the CPU's shortest periods. */
	if (is_sampling_event(event) && !attr->freq)
		return event->pmu->check_period(event, attr->sample_period);
	return 0;
}

/**
 * pmc_claim_create() - check and encode an event that perf is opening
 * @event: the event, which is not inherited
 *
 * Context: The opener, in event_init.  May sleep.
 * Return: A claim that holds no counter yet, or an ERR_PTR() for event_init to
 * return.
 */
struct pmc_claim *pmc_claim_create(struct perf_event *event)
{
	struct pmc_claim *claim;
	int err = pmc_claim_check(event);

	if (err)
		return ERR_PTR(err);
	claim = kzalloc(sizeof(*claim), GFP_KERNEL_ACCOUNT);
	if (!claim)
		return ERR_PTR(-ENOMEM);
	claim->privileged = pmc_privileged();
	err = pmc_claim_init(claim, event);
	if (err) {
		kfree(claim);
		return ERR_PTR(err);
	}

	claim->task = event->hw.target;
	claim->cpu = event->cpu;
	claim->pid = get_pid(task_tgid(current));
	claim->uid = current_euid();
	strscpy(claim->comm, current->group_leader->comm, sizeof(claim->comm));
	return claim;
}

void pmc_claim_destroy(struct pmc_claim *claim)
{
	put_pid(claim->pid);
	kfree(claim);
}
