// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing of new memory mappings, which task/track.c records so that a profile
 * can tell which code a sample fell in.  It also hears of an exec that gains
 * privilege, in time to keep the new program's mappings from unprivileged
 * leases.
 */
#include <linux/binfmts.h>
#include <linux/kprobes.h>

#include "hooks/ftrace.h"
#include "hooks/mappings.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

/*
 * Set before the hooks are registered.  A retry stores the same value, so needs
 * no lock.
 */
static const struct pmc_mapping_ops *pmc_mapping_ops;

/* At the entry to perf_event_mmap(vma). */
static void pmc_mappings_mmap(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			      struct ftrace_regs *fregs)
{
	pmc_mapping_ops->mapped((void *)ftrace_get_regs(fregs)->di);
}

static int pmc_mappings_mmap_probed(struct kprobe *probe, struct pt_regs *regs)
{
	pmc_mapping_ops->mapped((void *)regs->di);
	return 0;
}

/*
 * At the entry to setup_new_exec(bprm), which comes after the exec's point of
 * no return, and before it maps the new program.
 */
static void pmc_mappings_exec(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			      struct ftrace_regs *fregs)
{
	const struct linux_binprm *bprm = (void *)ftrace_get_regs(fregs)->di;

	if (bprm->secureexec)
		pmc_mapping_ops->secure_exec();
}

/* No tracepoint reports mappings, but the kernel tells perf of each one here. */
static struct pmc_hook pmc_mmap_hook = {
	.function = "perf_event_mmap",
	.run = pmc_mappings_mmap,
	.needs_every_call = true,
};

/* One missed call would reveal the mappings of a setuid program. */
static struct pmc_hook pmc_exec_hook = {
	.function = "setup_new_exec",
	.run = pmc_mappings_exec,
	.needs_every_call = true,
};

/*
 * Before Linux 5.16, ftrace cannot hook perf's core, so this kprobe stands in
 * for pmc_mmap_hook.  Its addr is set only while it is registered.
 */
static struct kprobe pmc_mmap_probe;

static int pmc_mappings_hook_mmap(void)
{
	int err = pmc_hook_register(&pmc_mmap_hook);

	/*
	 * -EINVAL means that ftrace does not know the function.  A kprobe is no
	 * use on PREEMPT_RT: its handler is never preemptible, so the callback
	 * could not allocate a buffer, and would lose the path of every file.
	 */
	if (err != -EINVAL || IS_ENABLED(CONFIG_PREEMPT_RT))
		return err;
	pmc_mmap_probe.symbol_name = pmc_mmap_hook.function;
	pmc_mmap_probe.pre_handler = pmc_mappings_mmap_probed;
	err = register_kprobe(&pmc_mmap_probe);
	if (err)
		pmc_mmap_probe = (struct kprobe){};
	return err;
}

/**
 * pmc_mappings_watch() - start reporting mappings, and execs that gain privilege
 * @ops: the callbacks, which must last until pmc_mappings_unwatch()
 *
 * It may be called again after a failure, with the same @ops.
 *
 * Context: Sleeps for as long as another tracer holds ftrace's lock, so call it
 * from a job.
 * Return: 0, -EOPNOTSUPP without ftrace or with full LTO, or the error from
 * registering a hook or the kprobe.
 */
int pmc_mappings_watch(const struct pmc_mapping_ops *ops)
{
	int err;

	pmc_mapping_ops = ops;
	err = pmc_hook_register(&pmc_exec_hook);
	if (err)
		return err;
	err = pmc_mappings_hook_mmap();
	if (err)
		pmc_hook_unregister(&pmc_exec_hook);
	return err;
}

/* Only after pmc_mappings_watch() has succeeded.  Sleeps. */
void pmc_mappings_unwatch(void)
{
	if (pmc_mmap_probe.addr)
		unregister_kprobe(&pmc_mmap_probe);
	else
		pmc_hook_unregister(&pmc_mmap_hook);
	pmc_hook_unregister(&pmc_exec_hook);
}

#else

int pmc_mappings_watch(const struct pmc_mapping_ops *ops)
{
	return -EOPNOTSUPP;
}

void pmc_mappings_unwatch(void)
{
}

#endif
