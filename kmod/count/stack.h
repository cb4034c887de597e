/* SPDX-License-Identifier: GPL-2.0 */
/* The copy of a task's registers and stack that a sample can carry. */
#ifndef PMC_COUNT_STACK_H
#define PMC_COUNT_STACK_H

#include <linux/pmc.h>
#include <linux/ptrace.h>
#include <linux/sched.h>

struct pmc_meter;

size_t pmc_stack_room(const struct pmc_meter *meter, struct pt_regs *regs, struct pt_regs *user);
size_t pmc_stack_copy(struct pmc_stack *stack, size_t room, struct pt_regs *user);

/*
 * Whether @user, the last registers of current in user mode, lead to a stack.  In
 * an exec they may belong to the other program, and after an exit to none.  The
 * workers of io_uring have an mm, but never run in user mode.
 */
static inline bool pmc_stack_exists(const struct pt_regs *user)
{
	return current->mm && !current->in_execve && user->ip;
}

#endif /* PMC_COUNT_STACK_H */
