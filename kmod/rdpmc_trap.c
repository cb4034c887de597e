// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping a program alive when it loses the right to rdpmc.
 *
 * The administrator can take that right from everybody, in sysfs, between any
 * two instructions of a program that is reading its mapped page.  Its rdpmc
 * then faults, and the kernel sends SIGSEGV.  So ftrace diverts force_sig(),
 * and we do what the instruction would have done.  The thread learns only its
 * own counts, which PMC_READ_THREAD gives it anyway, and its page tells it to
 * use that from now on.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/trapnr.h>

#include "cpu.h"
#include "hook.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

static bool pmc_trap_hooked;
static atomic_t pmc_nr_trapped;		/* calls inside pmc_force_sig() */

/* Any other index would fault with the right too. */
static bool pmc_trap_index_exists(const struct pmc_cpu *cpu, u32 index)
{
	unsigned long counters = pmc_hw.common;
	unsigned int i;

	if (cpu->type < pmc_hw.nr_types)
		counters = pmc_hw.types[cpu->type].counters;
	for_each_set_bit(i, &counters, PMC_NR_COUNTERS)
		if (pmc_cpu_counter(cpu, i)->rdpmc == index)
			return true;
	return false;
}

/* Marks the thread's pages.  A counter that none of them is using reads as 0. */
static u64 pmc_trap_read(const struct pmc_cpu *cpu, u32 index)
{
	struct pmc_context *ctx;
	u64 value = 0;
	unsigned int i;

	if (!cpu->task)
		return 0;
	pmc_for_each_hosted(ctx, &cpu->task->contexts) {
		if (!ctx->page)
			continue;
		pmc_context_mark(ctx, PMC_STATUS_NO_RDPMC);
		for (i = 0; i < ctx->lease->nr_events; i++)
			if (ctx->view->slots[i].mask && ctx->view->slots[i].index == index)
				value = pmc_rdpmc(index);
	}
	return value;
}

/* Returns false if the fault was not that of reading a mapped page. */
static bool pmc_trap_emulate(struct pt_regs *regs)
{
	struct pmc_cpu *cpu;
	u64 value = 0;
	bool exists;
	u16 opcode;

	if (!pmc_rdpmc_mapped() || get_user(opcode, (u16 __user *)regs->ip) ||
	    opcode != PMC_RDPMC_OPCODE)
		return false;

	cpu = pmc_cpu_enter_irq();
	exists = pmc_trap_index_exists(cpu, regs->cx);
	if (exists)
		value = pmc_trap_read(cpu, regs->cx);
	pmc_cpu_leave_irq(cpu);
	if (!exists)
		return false;

	regs->ax = lower_32_bits(value);
	regs->dx = upper_32_bits(value);
	regs->ip += sizeof(opcode);
	pr_notice_ratelimited("%s[%d] has lost the right to rdpmc, and runs on\n",
			      current->comm, task_tgid_nr(current));
	return true;
}

/* Runs in place of force_sig(), in the faulting task, which may sleep. */
static void pmc_force_sig(int sig)
{
	/* So that our own call below is not diverted, nor some later signal. */
	current->thread.trap_nr = 0;
	if (!pmc_trap_emulate(current_pt_regs())) {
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

static struct pmc_hook pmc_trap_hook = { "force_sig", pmc_divert_force_sig, .diverts = true };

void __init pmc_trap_init(void)
{
	int err = pmc_hook_register(&pmc_trap_hook);

	if (err)
		pr_notice("denying rdpmc will kill the programs that use it: ftrace refused (%d)\n",
			  err);
	pmc_trap_hooked = !err;
}

void pmc_trap_exit(void)
{
	if (!pmc_trap_hooked)
		return;
	pmc_hook_unregister(&pmc_trap_hook);
	pmc_hook_drain(&pmc_nr_trapped);
}

#else

void __init pmc_trap_init(void)
{
}

void pmc_trap_exit(void)
{
}

#endif
