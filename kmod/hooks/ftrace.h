/* SPDX-License-Identifier: GPL-2.0 */
/* Running at the start of a kernel function, by ftrace.  For the files of hooks/. */
#ifndef PMC_HOOKS_FTRACE_H
#define PMC_HOOKS_FTRACE_H

#include <linux/ftrace.h>

/*
 * Full link-time optimisation inlines across files.  A function that is called
 * by name may then have callers that never reach a hook or a probe on it.
 */
#define PMC_HOOKS_MAY_MISS	IS_ENABLED(CONFIG_LTO_CLANG_FULL)

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

struct pmc_hook {
	char function[32];		/* ftrace wants it writable */
	ftrace_func_t run;
	bool diverts;			/* by changing regs->ip */
	bool needs_every_call;		/* no hook is better than one that misses some */
	struct ftrace_ops ops;
};

int pmc_hook_register(struct pmc_hook *hook);
void pmc_hook_unregister(struct pmc_hook *hook);
void pmc_hook_drain(const atomic_t *inside);

#endif

#endif /* PMC_HOOKS_FTRACE_H */
