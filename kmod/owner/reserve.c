// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping perf off the counters, for owner.c.
 *
 * perf reserves the general counters and their selectors when it creates its
 * first hardware event, and fails if one is taken.  So we reserve the selectors
 * ourselves.  That in turn fails while perf has them, and iface/proc.c then
 * uses pmc_uses_perf() to show who is in the way.
 */
#include <linux/perf_event.h>
#include <linux/uaccess.h>
#include <asm/nmi.h>

#include "hooks/reservations.h"
#include "hw/hw.h"
#include "owner/reserve.h"

/* Whether the probe that calls pmc_reserve_refuses() is set.  Constant after load. */
static bool pmc_reserve_probed;
/* Whether we hold the reservation.  The probe reads it from any task, without a lock. */
static bool pmc_perf_blocked;

/*
 * The kernel keeps no record of reservations at the addresses of Intel's PMU
 * version 6, and lets everybody have them.  So while we have the PMU, a probe
 * (hooks/reservations.c) makes perf's requests for them fail.
 */
static bool pmc_reserve_refuses(u32 msr)
{
	return msr >= PMC_MSR_V6_FIRST && msr <= PMC_MSR_V6_LAST && READ_ONCE(pmc_perf_blocked);
}

/*
 * perf reserves the counters only when it creates its first event, and the
 * probe has just been told to make that fail.  So if we can still create an
 * event, perf has others open.  Returns 0 then, and -EBUSY if it surely has none.
 */
static int pmc_perf_try_event(void)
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
		return PTR_ERR(event);
	perf_event_release_kernel(event);
	return 0;
}

/* The counters that perf reserves, all or none: each general one of any core type. */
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

/**
 * pmc_unreserve() - let perf have the counters again, after a successful pmc_reserve()
 *
 * Context: Does not sleep.
 */
void pmc_unreserve(void)
{
	WRITE_ONCE(pmc_perf_blocked, false);
	pmc_release_selectors(pmc_reservable());
}

/**
 * pmc_reserve() - keep perf from creating hardware events, until pmc_unreserve()
 * @sure: gets whether perf is known to have no event.  Where the kernel records no
 *	reservation, it may have some although this succeeds
 *
 * Only the selectors are reserved, and at their legacy addresses.  The kernel
 * keeps no record of higher addresses, such as those of full-width counters.
 *
 * Context: The job of owner.c.  May sleep.
 * Return: false if perf, or something else in the kernel, has the counters.
 */
bool pmc_reserve(bool *sure)
{
	u64 held = 0;
	unsigned int i;
	int err;

	pmc_for_each_counter(i, pmc_reservable()) {
		if (!reserve_evntsel_nmi(pmc_hw.vendor->legacy_select(i))) {
			pmc_release_selectors(held);
			return false;
		}
		held |= BIT_ULL(i);
	}

	WRITE_ONCE(pmc_perf_blocked, true);
	*sure = !(pmc_hw.errata & PMC_ERRATUM_UNRESERVED);
	if (!pmc_reserve_probed)
		return true;

	err = pmc_perf_try_event();
	*sure = err == -EBUSY;
	if (err)
		return true;
	pmc_unreserve();
	return false;
}

/*
 * Whether @event is on the cores' counters.  Its driver can be unloaded at any
 * time and leave the event behind, so reading the struct pmu may fault.
 */
static bool pmc_perf_event_is_core(const struct perf_event *event)
{
	const struct pmu *pmu = READ_ONCE(event->pmu);
	int type, capabilities;

	if (get_kernel_nofault(type, &pmu->type) ||
	    get_kernel_nofault(capabilities, &pmu->capabilities))
		return false;
	/* The second test finds the PMU of each type of core on a hybrid CPU. */
	return type == PERF_TYPE_RAW || (capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE);
}

/**
 * pmc_uses_perf() - test whether a task has opened a perf event on the cores' counters
 * @tsk: the task
 *
 * Software and uncore events are in no lease's way, and nothing in /proc tells
 * them from the events that are.
 *
 * Context: Process context, under RCU.  Does not sleep.
 * Return: true if it has.  A task that is opening or closing an event at that
 * moment is missed.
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
	pmc_reserve_probed = !pmc_reservations_watch(pmc_reserve_refuses);
	if (!pmc_reserve_probed)
		pr_notice("no kprobes, or full LTO: perf cannot be kept off this PMU, and will disturb leases\n");
}

void pmc_reserve_exit(void)
{
	if (pmc_reserve_probed)
		pmc_reservations_unwatch();
}
