/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching to the kernel's own tracepoints, most of which are not exported. */
#ifndef PMC_HOOKS_TRACEPOINT_H
#define PMC_HOOKS_TRACEPOINT_H

/*
 * A function to attach to the tracepoint @name.  The tracepoint calls @func
 * directly, so it must take a void pointer and then exactly the tracepoint's
 * arguments.
 */
struct pmc_probe {
	const char *name;
	void *func;
	struct tracepoint *tracepoint;	/* set by pmc_probe_find() */
};

int pmc_probe_find(struct pmc_probe *probe);
int pmc_probe_attach(const struct pmc_probe *probe);
void pmc_probe_detach(const struct pmc_probe *probe);
void pmc_probes_sync(void);

#endif /* PMC_HOOKS_TRACEPOINT_H */
