// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping out KVM's mediated PMU, which hands a guest the registers themselves
 * and ignores perf's reservation of them.  The job of owner.c calls this.
 *
 * perf has a rule to protect itself: no such guest can be made while there is
 * an event that would count in guests, and no such event while there is such a
 * guest.  The rule covers the events of any driver that says it shares the
 * counters.  So we register a driver that says so, and hold one event of it,
 * never enabled, for as long as we have the PMU.
 */
#include <linux/perf_event.h>

#include "owner/mediated.h"

#if defined(CONFIG_PERF_GUEST_MEDIATED_PMU) && defined(PERF_PMU_CAP_MEDIATED_VPMU)

/*
 * The event that we hold, and the task that is creating it.  They need no lock,
 * since only the job of owner.c writes them.
 */
static struct perf_event *pmc_mediated_event;
static struct task_struct *pmc_mediated_opener;

/* Anybody can name this driver to perf_event_open(), so refuse all but our own call. */
static int pmc_mediated_event_init(struct perf_event *event)
{
	return READ_ONCE(pmc_mediated_opener) == current ? 0 : -ENOENT;
}

/* perf calls no other method for an event that stays disabled. */
static struct pmu pmc_mediated_pmu = {
	.capabilities = PERF_PMU_CAP_MEDIATED_VPMU,
	.task_ctx_nr = perf_invalid_context,
	.event_init = pmc_mediated_event_init,
};

/**
 * pmc_mediated_block() - have KVM refuse guests with a mediated PMU
 *
 * Context: The job of owner.c.  May sleep.
 * Return: 0, -EBUSY if there is such a guest already, or another error of
 * perf's.
 */
int pmc_mediated_block(void)
{
	struct perf_event_attr attr = {
		.type = pmc_mediated_pmu.type,
		.size = sizeof(attr),
		.disabled = 1,
	};
	struct perf_event *event;

	/*
	 * Make it a CPU's event, since a task's would turn on perf's hooks in every
	 * switch.  The first CPU is the boot CPU, which kernels that have a
	 * mediated PMU never take offline.
	 */
	WRITE_ONCE(pmc_mediated_opener, current);
	event = perf_event_create_kernel_counter(&attr, cpumask_first(cpu_online_mask), NULL,
						 NULL, NULL);
	WRITE_ONCE(pmc_mediated_opener, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event) == -EOPNOTSUPP ? -EBUSY : PTR_ERR(event);
	pmc_mediated_event = event;
	return 0;
}

/**
 * pmc_mediated_unblock() - undo pmc_mediated_block(), if it is in force
 *
 * Context: The job of owner.c.  May sleep.
 */
void pmc_mediated_unblock(void)
{
	if (pmc_mediated_event)
		perf_event_release_kernel(pmc_mediated_event);
	pmc_mediated_event = NULL;
}

int __init pmc_mediated_init(void)
{
	return perf_pmu_register(&pmc_mediated_pmu, KBUILD_MODNAME, -1);
}

void pmc_mediated_exit(void)
{
	perf_pmu_unregister(&pmc_mediated_pmu);
}

#else /* This kernel has no mediated PMU. */

int pmc_mediated_block(void)
{
	return 0;
}

void pmc_mediated_unblock(void)
{
}

int __init pmc_mediated_init(void)
{
	return 0;
}

void pmc_mediated_exit(void)
{
}

#endif
