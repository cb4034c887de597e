// SPDX-License-Identifier: GPL-2.0
/* Attaching to the kernel's own tracepoints, most of which are not exported. */
#include <linux/tracepoint.h>

#include "hooks/tracepoint.h"

static void __init pmc_probe_match(struct tracepoint *tracepoint, void *arg)
{
	struct pmc_probe *probe = arg;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

/* Looks up the tracepoint of @probe by its name.  Returns 0 or -ENOENT. */
int __init pmc_probe_find(struct pmc_probe *probe)
{
	for_each_kernel_tracepoint(pmc_probe_match, probe);
	if (probe->tracepoint)
		return 0;
	pr_err("this kernel has no tracepoint %s\n", probe->name);
	return -ENOENT;
}

int pmc_probe_attach(const struct pmc_probe *probe)
{
	return tracepoint_probe_register(probe->tracepoint, probe->func, NULL);
}

void pmc_probe_detach(const struct pmc_probe *probe)
{
	tracepoint_probe_unregister(probe->tracepoint, probe->func, NULL);
}

/* Waits until no CPU is in a probe that has been detached. */
void pmc_probes_sync(void)
{
	tracepoint_synchronize_unregister();
}
