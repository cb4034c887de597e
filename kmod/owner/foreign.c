// SPDX-License-Identifier: GPL-2.0
/*
 * Noticing foreign writes: those that root makes to the counters while we have
 * the PMU, through the msr driver or by changing the policy on rdpmc in sysfs.
 * hooks/writes.c calls us in the writer's task, and we report to
 * count/tamper.c.
 *
 * Starting or stopping a counter could undo such a write before any audit of the
 * registers saw it, which is why the writer is probed.  Each write is reported
 * twice: before it is made, so that no reader can see its effect unwarned, and
 * afterwards, so that the registers are repaired.
 */
#include <linux/cpumask.h>
#include <linux/string.h>

#include "count/cpu.h"
#include "count/tamper.h"
#include "hooks/writes.h"
#include "hw/hw.h"
#include "owner/foreign.h"
#include "owner/owner.h"
#include "task/prime.h"

/* Foreign writes that have begun and not ended, whether or not we have the PMU. */
static atomic_t pmc_nr_writing;

/**
 * pmc_foreign_write_under_way() - test for a foreign write that has begun and not ended
 *
 * Such a write may have begun before we had the PMU, and so not have been
 * reported yet.  lease/blame.c asks at each grant.
 *
 * Context: Any.
 * Return: true if there is one.
 */
bool pmc_foreign_write_under_way(void)
{
	return atomic_read(&pmc_nr_writing);
}

static void pmc_foreign_report_msr(const struct pmc_msr_write *write)
{
	if (pmc_owner_state() & PMC_INFO_OWNED)
		pmc_tamper_report_write(write->cpu, write->counters);
}

/* Returns false, and so hears no more of the write, if it affects no counter. */
static bool pmc_foreign_begin_msr(struct pmc_msr_write *write)
{
	unsigned int type = READ_ONCE(per_cpu(pmc_cpus, write->cpu).pmu.type);

	if (type >= pmc_hw.nr_types)
		return false;
	write->counters = pmc_hw_counters_at(&pmc_hw.types[type], write->msr);
	if (!write->counters)
		return false;
	atomic_inc_return(&pmc_nr_writing);
	pmc_foreign_report_msr(write);
	return true;
}

static void pmc_foreign_end_msr(const struct pmc_msr_write *write)
{
	pmc_foreign_report_msr(write);
	atomic_dec_return(&pmc_nr_writing);
}

/*
 * A change of the policy on rdpmc can give a CPU the right at any moment.  If
 * that CPU is not primed, the kernel then zeroes its counters while they are
 * counting: see task/prime.c.
 */
static void pmc_foreign_report_policy(void)
{
	int id;

	if (pmc_owner_state() & PMC_INFO_OWNED)
		for_each_online_cpu(id)
			if (!pmc_is_primed(id))
				pmc_tamper_report(id, U64_MAX);
}

static bool pmc_foreign_begin_policy(const char *text)
{
	/*
	 * The kernel zeroes only for a task that has the right, and "0" takes it
	 * from all.
	 */
	if (sysfs_streq(text, "0"))
		return false;
	atomic_inc_return(&pmc_nr_writing);
	pmc_foreign_report_policy();
	return true;
}

static void pmc_foreign_end_policy(void)
{
	pmc_foreign_report_policy();
	atomic_dec_return(&pmc_nr_writing);
}

static const struct pmc_write_ops pmc_foreign_ops = {
	.begin_msr = pmc_foreign_begin_msr,
	.end_msr = pmc_foreign_end_msr,
	.begin_policy = pmc_foreign_begin_policy,
	.end_policy = pmc_foreign_end_policy,
};

void __init pmc_foreign_init(void)
{
	if (!pmc_writes_watch(&pmc_foreign_ops))
		pr_notice("no kprobes: a write through /dev/cpu/*/msr is noticed only if it lasts\n");
}

void pmc_foreign_exit(void)
{
	pmc_writes_unwatch();
}
