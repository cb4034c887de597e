// SPDX-License-Identifier: GPL-2.0
/*
 * Marking leases with PMC_STATUS_DISTURBED when something outside this module
 * has changed their counters.  count/tamper.c collects the reports, by CPU and
 * counter, and knows nothing of leases.  They are matched to leases here: soon
 * after by its worker, and at once by anybody about to show counts or a status.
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

/* Marks each lease that owns one of @counters and may count on CPU @id. */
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

/**
 * pmc_blame_assign() - mark the leases whose counters have been reported so far
 *
 * Context: Under pmc_mutex, and no lease's mutex.
 */
void pmc_blame_assign(void)
{
	pmc_tamper_drain(pmc_blame_cpu);
}

/**
 * pmc_blame_flush() - pmc_blame_assign() for a caller that holds no lock
 *
 * Context: May sleep.  Takes pmc_mutex, but only if there is a report.
 */
void pmc_blame_flush(void)
{
	/*
	 * Giving up is safe: a caller that is being killed shows its counts to
	 * nobody.
	 */
	if (likely(!pmc_tamper_pending()) || mutex_lock_killable(&pmc_mutex))
		return;
	pmc_blame_assign();
	mutex_unlock(&pmc_mutex);
}

/**
 * pmc_blame_writes_under_way() - mark a new lease if a foreign write is in progress
 * @lease: the lease that is being published
 *
 * A write that began before the grant may still reach the counters, and the
 * holder could read the result before the end of the write is reported.
 *
 * Context: Under pmc_mutex, after the grant's last pmc_blame_assign().  Takes
 * the lease's mutex.
 */
void pmc_blame_writes_under_way(struct pmc_lease *lease)
{
	lockdep_assert_held(&pmc_mutex);
	/*
	 * Either a writer sees that we own the PMU and reports itself, or we
	 * see the writer here.  The locks that the grant has taken since it got
	 * the PMU provide the ordering.
	 */
	if (likely(!pmc_foreign_write_under_way()))
		return;
	pmc_blame_mark(lease);
	pr_warn_ratelimited("lease %llu granted during a foreign write\n", lease->id);
}
