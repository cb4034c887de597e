// SPDX-License-Identifier: GPL-2.0
/*
 * Attaching to the core kernel's tracepoints, for task/follow.c and
 * task/link.c.  Most are not exported to modules, so we look them up by name.
 */
#include <linux/tracepoint.h>

#include "hooks/tracepoint.h"

static void __init pmc_probe_match(struct tracepoint *tracepoint, void *arg)
{
	struct pmc_probe *probe = arg;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

/**
 * pmc_probe_find() - look up a probe's tracepoint by its name
 * @probe: gets the tracepoint
 *
 * Context: Module load.
 * Return: 0, or -ENOENT, which is also logged.
 */
int __init pmc_probe_find(struct pmc_probe *probe)
{
	for_each_kernel_tracepoint(pmc_probe_match, probe);
	if (probe->tracepoint)
		return 0;
	pr_err("this kernel has no tracepoint %s\n", probe->name);
	return -ENOENT;
}

/**
 * pmc_probe_attach() - have the tracepoint call a probe's function
 * @probe: one for which pmc_probe_find() has succeeded
 *
 * Context: Sleeps, and may wait for the hotplug lock or a grace period.  Do not
 * hold an mmap_lock.
 * Return: 0, or an error from tracepoint_probe_register(), such as -ENOMEM.
 */
int pmc_probe_attach(const struct pmc_probe *probe)
{
	return tracepoint_probe_register(probe->tracepoint, probe->func, NULL);
}

/**
 * pmc_probe_detach() - undo pmc_probe_attach()
 * @probe: an attached probe
 *
 * Its function may still be running on other CPUs until pmc_probes_sync().
 *
 * Context: As for pmc_probe_attach().
 */
void pmc_probe_detach(const struct pmc_probe *probe)
{
	tracepoint_probe_unregister(probe->tracepoint, probe->func, NULL);
}

/* Sleeps until no CPU is running a probe that has been detached. */
void pmc_probes_sync(void)
{
	tracepoint_synchronize_unregister();
}
