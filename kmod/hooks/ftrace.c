// SPDX-License-Identifier: GPL-2.0
/* Running at the start of a kernel function, by ftrace. */
#include <linux/delay.h>

#include "hooks/ftrace.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

/*
 * An empty filter matches every function, and ftrace_set_filter() reports
 * success when it had no memory for the name.  All empty filters are one object.
 */
static int pmc_hook_aim(struct pmc_hook *hook)
{
	struct ftrace_ops *ops = &hook->ops;
	const struct ftrace_hash *empty;
	int err = ftrace_set_filter(ops, NULL, 0, 1);

	if (err)
		return err;
	empty = rcu_access_pointer(ops->local_hash.filter_hash);
	err = ftrace_set_filter(ops, hook->function, strlen(hook->function), 0);
	if (!err && rcu_access_pointer(ops->local_hash.filter_hash) == empty)
		return -ENOMEM;
	return err;
}

int pmc_hook_register(struct pmc_hook *hook)
{
	int err;

	if (PMC_HOOKS_MAY_MISS && hook->needs_every_call)
		return -EOPNOTSUPP;

	/* Afresh, since a failed attempt leaves a pointer to its freed filter. */
	hook->ops = (struct ftrace_ops){
		.func = hook->run,
		.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT |
			 (hook->diverts ? FTRACE_OPS_FL_IPMODIFY : 0),
	};
	err = pmc_hook_aim(hook) ?: register_ftrace_function(&hook->ops);
	if (err)
		ftrace_free_filter(&hook->ops);
	return err;
}

void pmc_hook_unregister(struct pmc_hook *hook)
{
	unregister_ftrace_function(&hook->ops);
	ftrace_free_filter(&hook->ops);
}

/* After unregistering, waits for the diverted calls that @inside counts. */
void pmc_hook_drain(const atomic_t *inside)
{
	while (atomic_read(inside))
		msleep(20);
	/* For the instructions after the decrement. */
	synchronize_rcu_tasks();
}

#endif
