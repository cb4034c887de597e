// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping a program alive when it loses the right to rdpmc.
 *
 * The administrator can take that right from everybody, in sysfs, between any
 * two instructions of a program that is reading its mapped page.  Its rdpmc
 * then faults, and the kernel would send SIGSEGV.  hooks/gp_fault.c calls us
 * first, and we emulate the instruction.
 *
 * The thread learns only its own counts, which PMC_READ_THREAD would give it
 * anyway.  PMC_STATUS_NO_RDPMC in its page tells it to read that way from then
 * on.
 */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "count/context.h"
#include "count/cpu.h"
#include "hooks/gp_fault.h"
#include "hw/hw.h"
#include "hw/pmu.h"
#include "task/permit.h"
#include "task/rdpmc_trap.h"

/*
 * Whether this CPU has a counter with that rdpmc @index.  Any other index
 * faults even with the right, so it still gets the signal.
 */
static bool pmc_trap_index_exists(const struct pmc_cpu *cpu, u32 index)
{
	unsigned long counters = pmc_hw.common;
	unsigned int i;

	if (cpu->pmu.type < pmc_hw.nr_types)
		counters = pmc_hw.types[cpu->pmu.type].counters;
	for_each_set_bit(i, &counters, PMC_NR_COUNTERS)
		if (pmc_pmu_counter(&cpu->pmu, i)->rdpmc == index)
			return true;
	return false;
}

/*
 * Reads a counter for current, and sets PMC_STATUS_NO_RDPMC in each of its
 * mapped pages.  A counter that none of those pages is using reads as 0.
 */
static u64 pmc_trap_read(const struct pmc_cpu *cpu, u32 index)
{
	struct pmc_context *ctx;
	u64 value = 0;
	unsigned int i;

	if (!cpu->task)
		return 0;
	pmc_for_each_context_in(ctx, &cpu->task->contexts) {
		if (!ctx->page)
			continue;
		pmc_context_mark(ctx, PMC_STATUS_NO_RDPMC);
		for (i = 0; i < ctx->meter->nr_events; i++)
			if (ctx->counts->slots[i].mask && ctx->counts->slots[i].index == index)
				value = pmc_rdpmc(index);
	}
	return value;
}

/*
 * Runs in the faulting task, and may sleep.  Returns false, so that the signal
 * is sent, unless the fault was a valid rdpmc in a process that has a page
 * mapped.
 */
static bool pmc_trap_emulate(struct pt_regs *regs)
{
	struct pmc_cpu *cpu;
	u64 value = 0;
	bool exists;
	u16 opcode;

	if (!pmc_permit_held() || get_user(opcode, (u16 __user *)regs->ip) ||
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

void __init pmc_trap_init(void)
{
	int err = pmc_gp_watch(pmc_trap_emulate);

	if (err)
		pr_notice("denying rdpmc will kill the programs that use it: no ftrace hook (%d)\n",
			  err);
}

void pmc_trap_exit(void)
{
	pmc_gp_unwatch();
}
