// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the address and the call chain of a sample, for sample.c.  All of it
 * is about current, and is safe in an NMI.  User frames are found by frame
 * pointer.
 */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "count/frames.h"
#include "count/meter.h"
#include "count/stack.h"

/* The rest of a sample's PMC_MAX_FRAMES are kept for user frames. */
#define PMC_MAX_KERNEL_FRAMES	64

static unsigned int pmc_kernel_frames(u64 *frames, unsigned long ip, struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned int nr = 0;

	frames[nr++] = ip;
	if (!regs)
		return nr;
	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && nr < PMC_MAX_KERNEL_FRAMES; unwind_next_frame(&state)) {
		ip = unwind_get_return_address(&state);
		if (!ip)
			break;
		frames[nr++] = ip;
	}
	return nr;
}

/*
 * Reads the user frame at @at, which holds the address of the caller's frame
 * and then the return address.  @wide is for 64-bit code.  Returns false on a
 * fault.
 */
static __always_inline bool pmc_user_frame(unsigned long at, bool wide, u64 *next, u64 *ip)
{
	const void __user *frame = (void __user *)at;

	if (!user_access_begin(frame, wide ? 2 * sizeof(u64) : 2 * sizeof(u32)))
		return false;
	if (wide) {
		unsafe_get_user(*next, (const u64 __user *)frame, fault);
		unsafe_get_user(*ip, (const u64 __user *)frame + 1, fault);
	} else {
		unsafe_get_user(*next, (const u32 __user *)frame, fault);
		unsafe_get_user(*ip, (const u32 __user *)frame + 1, fault);
	}
	user_access_end();
	return true;
fault:
	user_access_end();
	return false;
}

static unsigned int pmc_user_frames(u64 *frames, unsigned int max, struct pt_regs *regs)
{
	bool wide = user_64bit_mode(regs);
	u64 at = wide ? regs->bp : (u32)regs->bp, next, ip;
	unsigned int nr = 0;
	char byte;

	frames[nr++] = regs->ip;
	/*
	 * The NMI may have interrupted a change of address space, and we would
	 * then read the wrong one.  This call is a module's only way to check.
	 */
	if (copy_from_user_nmi(&byte, (void __user *)at, 1))
		return nr;

	pagefault_disable();
	while (nr < max && pmc_user_frame(at, wide, &next, &ip)) {
		frames[nr++] = ip;
		if (next <= at)
			break;
		at = next;
	}
	pagefault_enable();
	return nr;
}

/**
 * pmc_user_regs() - find the registers that current last had in user mode
 * @meter: the meter that they are for
 * @regs: the registers that the NMI interrupted, or NULL outside an NMI
 *
 * Context: Interrupts off, or NMI.
 * Return: The registers; or NULL if it has none, or the holder of @meter may not
 * see them.
 */
struct pt_regs *pmc_user_regs(const struct pmc_meter *meter, struct pt_regs *regs)
{
	if (regs && user_mode(regs))
		return regs;
	regs = task_pt_regs(current);

	/* During an exec they may already be those of a privileged program. */
	if (current->in_execve && !meter->holder->privileged)
		return NULL;
	return !(current->flags & PF_KTHREAD) && user_mode(regs) &&
	       regs->ip < TASK_SIZE_MAX ? regs : NULL;
}

/**
 * pmc_sample_locate() - fill in a sample's address and call chain
 * @sample: the sample; for a call chain, room for PMC_MAX_FRAMES must follow it
 * @meter: the meter that it is for
 * @flags: the event's PMC_EVENT_*
 * @regs: the registers that the NMI interrupted, or NULL outside an NMI
 * @user: what pmc_user_regs() returns for those
 *
 * If the NMI of a user-only event has skidded into the kernel, the sample gets
 * the address at which the task left user mode.
 *
 * Context: Interrupts off, or NMI.
 * Return: The size of the sample with its frames, in bytes.
 */
size_t pmc_sample_locate(struct pmc_sample *sample, const struct pmc_meter *meter,
			 u32 flags, struct pt_regs *regs, struct pt_regs *user)
{
	bool in_kernel = !(regs && user_mode(regs)) && (flags & PMC_EVENT_KERNEL);
	unsigned long ip = in_kernel ? (regs ? regs->ip : _THIS_IP_) : user ? user->ip : 0;
	unsigned int nr_kernel = 0, nr_user = 0;
	u64 *frames = (u64 *)(sample + 1);

	if (flags & PMC_EVENT_CALLCHAIN) {
		if (in_kernel)
			nr_kernel = pmc_kernel_frames(frames, ip, regs);
		if (user && (!meter->stack_size || pmc_stack_exists(user)))
			nr_user = pmc_user_frames(frames + nr_kernel,
						  current->mm ? PMC_MAX_FRAMES - nr_kernel : 1,
						  user);
	}
	if (in_kernel)
		sample->entry.flags |= PMC_SAMPLE_KERNEL;
	sample->ip = ip;
	sample->nr_kernel = nr_kernel;
	sample->nr_user = nr_user;
	return sizeof(*sample) + (nr_kernel + nr_user) * sizeof(*frames);
}
