// SPDX-License-Identifier: GPL-2.0
/*
 * Marking the leases whose counters have been disturbed, from the reports of count/tamper.c.
 */

#include "base/locks.h"
#include "count/cpu.h"
#include "count/tamper.h"
#include "hw/hw.h"
#include "lease/announce.h"
#include "lease/blame.h"
#include "lease/lease.h"
#include "owner/foreign.h"

static void pmc_blame_mark(struct pmc_lease *lease)
{
	mutex_lock(&lease->mutex);
	pmc_lease_mark(lease, PMC_STATUS_DISTURBED);
	mutex_unlock(&lease->mutex);
	pmc_announce(lease, PMC_CMD_DISTURBED);
}

static void pmc_blame_cpu(unsigned int id, u64 counters)
{
	unsigned int type = READ_ONCE(per_cpu(pmc_cpus, id).pmu.type);
	struct pmc_lease *lease;

	if (type >= pmc_hw.nr_types)
		return;

	list_for_each_entry(lease, &pmc_leases, node) {
		if (!(lease->meter.counters[type] & counters) ||
		    !cpumask_test_cpu(id, lease->meter.cpus) ||
		    (atomic_read(&lease->meter.status) & PMC_STATUS_DISTURBED))
			continue;
		pmc_blame_mark(lease);
		pr_warn_ratelimited("lease %llu disturbed by a foreign write on CPU %u\n",
				    lease->id, id);
	}
}

/* Marks the leases that own what has been reported so far.  Under pmc_mutex. */
void pmc_blame_assign(void)
{
	pmc_tamper_drain(pmc_blame_cpu);
}

/* pmc_blame_assign() for a caller without locks; free unless there is a report. */
void pmc_blame_flush(void)
{
	/* A caller that is being killed will show its counts to nobody. */
	if (likely(!pmc_tamper_pending()) || mutex_lock_killable(&pmc_mutex))
		return;
	pmc_blame_assign();
	mutex_unlock(&pmc_mutex);
}

/*
 * A write that began before the grant may yet land, and be read before its
 * return is reported.  Call after the grant's last pmc_blame_assign().
 */
void pmc_blame_writes_under_way(struct pmc_lease *lease)
{
	lockdep_assert_held(&pmc_mutex);
	/* A writer sees the PMU owned, or we see it: the grant has taken locks since. */
	if (likely(!pmc_foreign_write_under_way()))
		return;
	pmc_blame_mark(lease);
	pr_warn_ratelimited("lease %llu granted during a foreign write\n", lease->id);
}
