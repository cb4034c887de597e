// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping in before a program is sent SIGSEGV for a general protection fault,
 * so that task/rdpmc_trap.c can emulate an rdpmc that has been denied.
 *
 * The kernel calls no notifier for such a fault in user mode, so we use ftrace
 * to divert its call of force_sig().
 */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <asm/trapnr.h>

#include "base/wait.h"
#include "hooks/ftrace.h"
#include "hooks/gp_fault.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

static bool (*pmc_gp_callback)(struct pt_regs *regs) __ro_after_init;
static bool pmc_gp_hooked;		/* constant after load */
static atomic_t pmc_nr_trapped;		/* calls inside pmc_force_sig() */

/* Runs in place of force_sig(), in the faulting task, and may sleep. */
static void pmc_force_sig(int sig)
{
	/*
	 * Clearing the trap number keeps the hook from diverting our own
	 * force_sig() below, or an unrelated SIGSEGV after a fault that we have
	 * fixed.
	 */
	current->thread.trap_nr = 0;
	if (!pmc_gp_callback(current_pt_regs())) {
		force_sig(sig);
		current->thread.trap_nr = X86_TRAP_GP;
	}
	atomic_dec(&pmc_nr_trapped);
}

/*
 * At the entry to force_sig(sig).  Diverts only a SIGSEGV for a general
 * protection fault, and only in a task with interrupts on, since the callback
 * may sleep.
 */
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

/**
 * pmc_gp_watch() - offer user-mode general protection faults to a callback
 * @fix: called with the user's registers, in the faulting task, and may sleep.
 *	It returns true if it has dealt with the fault, and no signal is needed
 *
 * Context: Module load.
 * Return: 0, -EOPNOTSUPP without ftrace, or an error from pmc_hook_register().
 */
int __init pmc_gp_watch(bool (*fix)(struct pt_regs *regs))
{
	int err;

	pmc_gp_callback = fix;
	err = pmc_hook_register(&pmc_gp_hook);
	pmc_gp_hooked = !err;
	return err;
}

/* Removes the hook, if it was set, and sleeps until no callback is running. */
void pmc_gp_unwatch(void)
{
	if (!pmc_gp_hooked)
		return;
	pmc_hook_unregister(&pmc_gp_hook);
	pmc_drain(&pmc_nr_trapped);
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
