// SPDX-License-Identifier: GPL-2.0
/*
 * Copying the user registers and stack of current into a sample, for sample.c, so
 * that the holder can unwind code that has no frame pointers.  All of it is safe
 * in an NMI.
 */
#include <linux/uaccess.h>

#include "count/meter.h"
#include "count/stack.h"

static_assert(sizeof(struct pmc_sample) + PMC_MAX_FRAMES * sizeof(u64) +
		      sizeof(struct pmc_stack) + PMC_MAX_STACK_SIZE <=
	      U16_MAX);

/*
 * How many bytes lie between @sp and the start of its stack, or very many if that
 * is unknown.  So a shallow stack costs little, and what lies beyond it, such as
 * the environment, stays out of the sample.
 *
 * The first thread's stack starts at start_stack.  The C libraries put any other
 * thread's control block, to which FS points, just above its stack.  An address
 * below @sp gives a huge difference, and so loses.
 */
static unsigned long pmc_stack_depth(unsigned long sp)
{
	return min(READ_ONCE(current->mm->start_stack) - sp, current->thread.fsbase - sp);
}

/*
 * Whether the NMI has come in the kernel's entry code, before that has saved all of
 * @user.  The kernel then still runs on the user's stack, or is pushing them.
 */
static bool pmc_is_entering(const struct pt_regs *regs, const struct pt_regs *user)
{
	return regs && regs != user &&
	       (regs->sp < TASK_SIZE_MAX ||
		(regs->sp > (unsigned long)user && regs->sp <= (unsigned long)(user + 1)));
}

/**
 * pmc_stack_room() - work out how much room a sample needs for its stack
 * @meter: the meter that the sample is for
 * @regs: the registers that the NMI interrupted, or NULL outside an NMI
 * @user: what pmc_user_regs() returned for those
 *
 * A task that has made itself undumpable, as holders of keys do, keeps its stack
 * from a holder without privilege, whatever was allowed at the grant.
 *
 * Context: Interrupts off, or NMI.
 * Return: The most bytes that its struct pmc_stack can take, or 0 if it gets none.
 */
size_t pmc_stack_room(const struct pmc_meter *meter, struct pt_regs *regs, struct pt_regs *user)
{
	unsigned long size;

	if (!meter->stack_size || !user || !pmc_stack_exists(user) || pmc_is_entering(regs, user))
		return 0;
	if (!meter->holder->privileged && !pmc_current_dumpable())
		return 0;
	size = min_t(unsigned long, pmc_stack_depth(user->sp), meter->stack_size);
	return sizeof(struct pmc_stack) + ALIGN(size, sizeof(u64));
}

/*
 * Returns the bytes up to the end of the last page that it could read.
 *
 * A page in the middle can be missing, as under a large array that was never touched.
 * We go on past one only if @is_whole says that all this is stack.  Otherwise it may be
 * a guard page, with a device's registers beyond it.
 */
static size_t pmc_stack_read(u8 *to, unsigned long from, size_t size, bool is_whole)
{
	size_t done, part, present = 0;

	for (done = 0; done < size; done += part) {
		part = min_t(size_t, size - done, PAGE_SIZE - offset_in_page(from + done));
		if (!copy_from_user_nmi(to + done, (void __user *)from + done, part))
			present = done + part;
		else if (is_whole)
			memset(to + done, 0, part);
		else
			break;
	}
	return present;
}

/**
 * pmc_stack_copy() - fill in a sample's struct pmc_stack
 * @stack: where it goes.  That is in the ring, where the holder can write too, so
 *	nothing is read back from it
 * @room: what pmc_stack_room() returned, which is not 0
 * @user: what that was given
 *
 * Context: That of pmc_stack_room(), which must not have been left meanwhile.
 * Return: The bytes that it took, a multiple of 8.
 */
size_t pmc_stack_copy(struct pmc_stack *stack, size_t room, struct pt_regs *user)
{
	const u64 registers[PMC_NR_REGISTERS] = {
		user->ax, user->dx, user->cx, user->bx, user->si, user->di, user->bp, user->sp,
		user->r8, user->r9, user->r10, user->r11, user->r12, user->r13, user->r14,
		user->r15, user->ip,
	};
	unsigned long depth = pmc_stack_depth(user->sp);
	size_t size = room - sizeof(*stack), present;

	present = pmc_stack_read(stack->bytes, user->sp, size, size >= depth);
	memcpy(stack->registers, registers, sizeof(registers));
	stack->flags = (user_64bit_mode(user) ? 0 : PMC_STACK_32_BIT) |
		       (present >= depth ? PMC_STACK_WHOLE : 0);
	size = round_down(present, sizeof(u64));
	stack->size = size;
	return sizeof(*stack) + size;
}
