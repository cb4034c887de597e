// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping in before a program is sent SIGSEGV for a general protection fault.
 *
 * No notifier is called for such a fault in user mode, so ftrace diverts force_sig().
 */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <asm/trapnr.h>

#include "hooks/ftrace.h"
#include "hooks/gp_fault.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

static bool (*pmc_gp_callback)(struct pt_regs *regs) __ro_after_init;
static bool pmc_gp_hooked;		/* constant after load */
static atomic_t pmc_nr_trapped;		/* calls inside pmc_force_sig() */

/* Runs in place of force_sig(), in the faulting task, which may sleep. */
static void pmc_force_sig(int sig)
{
	/* So that our own call below is not diverted, nor some later signal. */
	current->thread.trap_nr = 0;
	if (!pmc_gp_callback(current_pt_regs())) {
		force_sig(sig);
		current->thread.trap_nr = X86_TRAP_GP;
	}
	atomic_dec(&pmc_nr_trapped);
}

/* (sig) */
static void notrace pmc_divert_force_sig(unsigned long ip, unsigned long parent_ip,
					 struct ftrace_ops *ops,
					 struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ftrace_get_regs(fregs);

	if ((int)regs->di != SIGSEGV || current->thread.trap_nr != X86_TRAP_GP ||
	    !(regs->flags & X86_EFLAGS_IF) || !in_task())
		return;
	atomic_inc(&pmc_nr_trapped);
	regs->ip = (unsigned long)pmc_force_sig;
}

static struct pmc_hook pmc_gp_hook = { "force_sig", pmc_divert_force_sig, .diverts = true };

/* @fix runs in the faulting task, may sleep, and returns true if no signal is needed. */
int __init pmc_gp_watch(bool (*fix)(struct pt_regs *regs))
{
	int err;

	pmc_gp_callback = fix;
	err = pmc_hook_register(&pmc_gp_hook);
	pmc_gp_hooked = !err;
	return err;
}

void pmc_gp_unwatch(void)
{
	if (!pmc_gp_hooked)
		return;
	pmc_hook_unregister(&pmc_gp_hook);
	pmc_hook_drain(&pmc_nr_trapped);
}

#else

int __init pmc_gp_watch(bool (*fix)(struct pt_regs *regs))
{
	return -EOPNOTSUPP;
}

void pmc_gp_unwatch(void)
{
}

#endif
