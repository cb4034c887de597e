/* SPDX-License-Identifier: GPL-2.0 */
/* Running at the start of kernel functions, by ftrace. */
#ifndef PMC_HOOK_H
#define PMC_HOOK_H

#include <linux/ftrace.h>

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

#define PMC_HOOK_FLAGS	(FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT)

struct pmc_hook {
	struct ftrace_ops ops;
	char functions[2][24];		/* ftrace wants them writable */
};

static inline int pmc_hook_register(struct pmc_hook *hook)
{
	unsigned int i;
	int err = 0;

	/* After any failure the filter could be empty, and match everything. */
	for (i = 0; i < ARRAY_SIZE(hook->functions) && hook->functions[i][0] && !err; i++)
		err = ftrace_set_filter(&hook->ops, hook->functions[i],
					strlen(hook->functions[i]), 0);
	if (!err)
		err = register_ftrace_function(&hook->ops);
	if (err)
		ftrace_free_filter(&hook->ops);
	return err;
}

static inline void pmc_hook_unregister(struct pmc_hook *hook)
{
	unregister_ftrace_function(&hook->ops);
	ftrace_free_filter(&hook->ops);
}

#endif
#endif /* PMC_HOOK_H */
