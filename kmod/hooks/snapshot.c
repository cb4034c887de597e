// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing of BPF's snapshots of the branch records, for which perf rewrites the global control.
 */

#include "hooks/ftrace.h"
#include "hooks/snapshot.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

static void (*pmc_snapshot_callback)(void) __ro_after_init;
static bool pmc_snapshot_hooked;	/* constant after load */

static void pmc_snapshot_taken(unsigned long ip, unsigned long parent_ip,
			       struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	pmc_snapshot_callback();
}

/*
 * A snapshot calls intel_pmu_lbr_enable_all() on its way to the global control,
 * once it has its copy.  A hook on the snapshot itself would fill the branch
 * records with our own branches.
 */
static struct pmc_hook pmc_snapshot_hook = {
	.function = "intel_pmu_lbr_enable_all",
	.run = pmc_snapshot_taken,
	.needs_every_call = true,
};

/* @taken is called with interrupts off, perhaps in an NMI, just before perf's write. */
int __init pmc_snapshot_watch(void (*taken)(void))
{
	int err;

	pmc_snapshot_callback = taken;
	err = pmc_hook_register(&pmc_snapshot_hook);
	pmc_snapshot_hooked = !err;
	return err;
}

void pmc_snapshot_unwatch(void)
{
	if (pmc_snapshot_hooked)
		pmc_hook_unregister(&pmc_snapshot_hook);
}

#else

int __init pmc_snapshot_watch(void (*taken)(void))
{
	return -EOPNOTSUPP;
}

void pmc_snapshot_unwatch(void)
{
}

#endif
