/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks at the start of kernel functions, by ftrace, for the other files of hooks/. */
#ifndef PMC_HOOKS_FTRACE_H
#define PMC_HOOKS_FTRACE_H

#include <linux/ftrace.h>

/*
 * Full link-time optimisation inlines across files.  Callers of a function that
 * is called by name, rather than through a pointer, may then bypass a hook or a
 * kprobe on it.
 */
#define PMC_HOOKS_MAY_MISS	IS_ENABLED(CONFIG_LTO_CLANG_FULL)

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

struct pmc_hook {
	char function[32];		/* its name; an array, since ftrace writes to it */
	ftrace_func_t run;		/* called at its entry, with the registers */
	bool diverts;			/* @run may replace the call, by setting regs->ip */
	bool needs_every_call;		/* refuse to register if PMC_HOOKS_MAY_MISS */
	struct ftrace_ops ops;		/* private to ftrace.c */
};

int pmc_hook_register(struct pmc_hook *hook);
void pmc_hook_unregister(struct pmc_hook *hook);

#endif

#endif /* PMC_HOOKS_FTRACE_H */
