// SPDX-License-Identifier: GPL-2.0
/* Hearing of new mappings, and of an exec that gains privilege before it makes any. */
#include <linux/binfmts.h>
#include <linux/kprobes.h>

#include "hooks/ftrace.h"
#include "hooks/mappings.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

/* Set before the hooks are registered, and the same at every try. */
static const struct pmc_mapping_ops *pmc_mapping_ops;

/* (vma) */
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

/* (bprm), after the point of no return and before the first mapping. */
static void pmc_mappings_exec(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			      struct ftrace_regs *fregs)
{
	const struct linux_binprm *bprm = (void *)ftrace_get_regs(fregs)->di;

	if (bprm->secureexec)
		pmc_mapping_ops->secure_exec();
}

/* The kernel tells perf of every mapping here, and has no tracepoint for that. */
static struct pmc_hook pmc_mmap_hook = {
	.function = "perf_event_mmap",
	.run = pmc_mappings_mmap,
	.needs_every_call = true,
};

/* One missed call would show the mappings of a setuid program. */
static struct pmc_hook pmc_exec_hook = {
	.function = "setup_new_exec",
	.run = pmc_mappings_exec,
	.needs_every_call = true,
};

/* Before Linux 5.16, perf's core is hidden from ftrace.  Has an address if in use. */
static struct kprobe pmc_mmap_probe;

static int pmc_mappings_hook_mmap(void)
{
	int err = pmc_hook_register(&pmc_mmap_hook);

	/* A kprobe is never preemptible, so on PREEMPT_RT it would lose every path. */
	if (err != -EINVAL || IS_ENABLED(CONFIG_PREEMPT_RT))
		return err;
	pmc_mmap_probe.symbol_name = pmc_mmap_hook.function;
	pmc_mmap_probe.pre_handler = pmc_mappings_mmap_probed;
	err = register_kprobe(&pmc_mmap_probe);
	if (err)
		pmc_mmap_probe = (struct kprobe){};
	return err;
}

/* May sleep, for as long as another tracer has ftrace's lock. */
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
