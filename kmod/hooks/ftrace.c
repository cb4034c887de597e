// SPDX-License-Identifier: GPL-2.0
/*
 * Running our code at the start of a kernel function, by ftrace.  The other
 * files of hooks/ describe each such hook in a struct pmc_hook, and register it
 * here.
 */

#include "hooks/ftrace.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

/*
 * Sets the hook's filter to its one function.
 *
 * ftrace_set_filter() reports success even if it had no memory for the name.
 * The filter is then empty, and would match every function in the kernel.  All
 * empty filters are the same object, so we detect that case by emptying the
 * filter first, and checking that its address changes.
 */
static int pmc_hook_set_filter(struct pmc_hook *hook)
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

/**
 * pmc_hook_register() - start calling a hook at each entry to its function
 * @hook: filled in but for its ops, and not registered
 *
 * Context: Sleeps, for as long as another tracer holds ftrace's lock.
 * Return: 0; -EOPNOTSUPP if the hook needs every call and could miss some;
 * -EINVAL if ftrace does not know the function; -ENOMEM; or another error from
 * ftrace.
 */
int pmc_hook_register(struct pmc_hook *hook)
{
	int err;

	if (PMC_HOOKS_MAY_MISS && hook->needs_every_call)
		return -EOPNOTSUPP;

	/* Reset all of ops: a failed attempt leaves a pointer to its freed filter. */
	hook->ops = (struct ftrace_ops){
		.func = hook->run,
		.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT |
			 (hook->diverts ? FTRACE_OPS_FL_IPMODIFY : 0),
	};
	err = pmc_hook_set_filter(hook) ?: register_ftrace_function(&hook->ops);
	if (err)
		ftrace_free_filter(&hook->ops);
	return err;
}

/**
 * pmc_hook_unregister() - stop calling a hook
 * @hook: a registered hook
 *
 * Calls that the hook has diverted may still be running: see pmc_drain().
 *
 * Context: Sleeps, until every CPU has scheduled.
 */
void pmc_hook_unregister(struct pmc_hook *hook)
{
	unregister_ftrace_function(&hook->ops);
	ftrace_free_filter(&hook->ops);
}

#endif
