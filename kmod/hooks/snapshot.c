// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing of BPF's snapshots of the last branch records.  To take one, perf
 * stops all counters and then rewrites the global control, which can leave some
 * of ours disabled.  count/control.c uses this hook to put our value back.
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
 * A snapshot calls this function after it has copied the records, and before it
 * writes the global control.  A hook at the start of the snapshot itself would
 * fill the records with our own branches.
 */
static struct pmc_hook pmc_snapshot_hook = {
	.function = "intel_pmu_lbr_enable_all",
	.run = pmc_snapshot_taken,
	.needs_every_call = true,
};

/**
 * pmc_snapshot_watch() - start reporting snapshots of the branch records
 * @taken: called just before perf writes the global control, on that CPU, with
 *	interrupts off and perhaps in an NMI
 *
 * Context: Module load.
 * Return: 0, -EOPNOTSUPP without ftrace, or an error from pmc_hook_register().
 */
int __init pmc_snapshot_watch(void (*taken)(void))
{
	int err;

	pmc_snapshot_callback = taken;
	err = pmc_hook_register(&pmc_snapshot_hook);
	pmc_snapshot_hooked = !err;
	return err;
}

/* Removes the hook, if it was set.  Sleeps. */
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
