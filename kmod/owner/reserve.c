// SPDX-License-Identifier: GPL-2.0
/* Keeping perf off the counters, for owner.c; and finding who has it on them. */
#include <linux/perf_event.h>
#include <linux/uaccess.h>
#include <asm/nmi.h>

#include "hooks/reservations.h"
#include "hw/hw.h"
#include "owner/reserve.h"

static bool pmc_guarded;	/* constant after load */
static bool pmc_perf_blocked;		/* the guard reads it from any task */

/*
 * The kernel grants version 6 addresses to all who ask, and keeps no record.
 * So while we have the PMU, a probe turns perf's request for them down.
 */
static bool pmc_guard_refuses(u32 msr)
{
	return msr >= PMC_MSR_V6_FIRST && msr <= PMC_MSR_V6_LAST && READ_ONCE(pmc_perf_blocked);
}

/* Only perf's first event asks, so another can be made only if it has some. */
static bool pmc_perf_is_active(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return false;
	perf_event_release_kernel(event);
	return true;
}

/* perf reserves each general counter of any core type, or none. */
static u64 pmc_reservable(void)
{
	u64 counters = 0;
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++)
		counters |= pmc_hw.types[t].counters;
	return counters & PMC_ALL_GENERAL;
}

static void pmc_release_selectors(u64 counters)
{
	unsigned int i;

	pmc_for_each_counter(i, counters)
		release_evntsel_nmi(pmc_hw.vendor->legacy_select(i));
}

void pmc_unreserve(void)
{
	WRITE_ONCE(pmc_perf_blocked, false);
	pmc_release_selectors(pmc_reservable());
}

/*
 * Only selectors at their legacy addresses: the kernel keeps no record of
 * higher ones, such as those of full-width counters.
 */
bool pmc_reserve(void)
{
	u64 held = 0;
	unsigned int i;

	pmc_for_each_counter(i, pmc_reservable()) {
		if (!reserve_evntsel_nmi(pmc_hw.vendor->legacy_select(i))) {
			pmc_release_selectors(held);
			return false;
		}
		held |= BIT_ULL(i);
	}

	WRITE_ONCE(pmc_perf_blocked, true);
	if (pmc_guarded && pmc_perf_is_active()) {
		pmc_unreserve();
		return false;
	}
	return true;
}

/* Its driver can be unloaded at any time, and leaves the event behind. */
static bool pmc_perf_event_is_core(const struct perf_event *event)
{
	const struct pmu *pmu = READ_ONCE(event->pmu);
	int type, capabilities;

	if (get_kernel_nofault(type, &pmu->type) ||
	    get_kernel_nofault(capabilities, &pmu->capabilities))
		return false;
	/* The second is each kind of core of a hybrid. */
	return type == PERF_TYPE_RAW || (capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE);
}

/**
 * pmc_uses_perf() - whether a task has opened a perf event on the cores' counters
 * @tsk: the task
 *
 * Software and uncore events are in no lease's way, and nothing in /proc tells
 * them from those that are.  A task that is opening or closing one is missed.
 *
 * Context: Process context, under RCU.  It does not sleep.
 */
bool pmc_uses_perf(struct task_struct *tsk)
{
	const struct perf_event *event;
	bool found = false;

	if (list_empty(&tsk->perf_event_list) || !mutex_trylock(&tsk->perf_event_mutex))
		return false;
	list_for_each_entry(event, &tsk->perf_event_list, owner_entry) {
		found = pmc_perf_event_is_core(event);
		if (found)
			break;
	}
	mutex_unlock(&tsk->perf_event_mutex);
	return found;
}

void __init pmc_reserve_init(void)
{
	if (!(pmc_hw.errata & PMC_ERRATUM_UNRESERVED))
		return;
	pmc_guarded = !pmc_reservations_watch(pmc_guard_refuses);
	if (!pmc_guarded)
		pr_notice("no kprobes, or full LTO: perf cannot be kept off this PMU, and will disturb leases\n");
}

void pmc_reserve_exit(void)
{
	if (pmc_guarded)
		pmc_reservations_unwatch();
}
