// SPDX-License-Identifier: MIT
/*
 * The hooks of -finstrument-functions: a region for each function.
 *
 * longjmp() skips exit hooks. So each open call notes where the stack stood,
 * and a hook that runs above that place knows the call to be over.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "region/region.h"

#define HOOK __attribute__((visibility("default"), no_instrument_function))

HOOK void __cyg_profile_func_enter(void *function, void *caller);
HOOK void __cyg_profile_func_exit(void *function, void *caller);

/* One call of a hook. Functions inlined into one share its stack and caller. */
struct frame {
	const void *function;
	const void *caller;
	uintptr_t stack;
	const void *site; /* where the hook returns to */
};

static struct frame *frame_at(const struct thread *thread, size_t from_top)
{
	size_t offset = (from_top + 1) * sizeof(struct frame);

	if (offset > thread->frames.used)
		return NULL;
	return (struct frame *)(thread->frames.base + thread->frames.used -
				offset);
}

/* There, addresses say nothing about the calls that were interrupted. */
static bool on_signal_stack(void)
{
	stack_t stack;

	return !sigaltstack(NULL, &stack) && (stack.ss_flags & SS_ONSTACK);
}

static void abandon(struct thread *thread)
{
	thread->frames.used -= sizeof(struct frame);
	pmci_track_abandon(thread, KIND_FUNCTION, thread->clock);
}

/* How many open calls cannot be around @call, which is beginning. */
static size_t count_dead(const struct thread *thread, const struct frame *call)
{
	const struct frame *frame;
	size_t dead = 0;

	for (size_t i = 0; (frame = frame_at(thread, i)); i++) {
		if (frame->stack > call->stack)
			break;
		if (frame->stack < call->stack ||
		    frame->caller != call->caller || frame->site == call->site)
			dead = i + 1;
	}
	return dead;
}

static void enter(struct thread *thread, const struct frame *call)
{
	size_t dead = count_dead(thread, call);
	uintptr_t stack = call->stack;
	struct function function;
	struct region *region;
	struct frame *frame;

	if (dead && on_signal_stack()) {
		stack = frame_at(thread, 0)->stack - 1;
		dead = 0;
	}
	if (dead)
		thread->unfollowed = 0;
	while (dead--)
		abandon(thread);
	function = pmci_function_at(thread, (void *)call->function);
	region = pmci_region_get(thread->ledger, KIND_FUNCTION,
				 (const char *)&function, sizeof(function));
	frame = region && !thread->unfollowed ?
			pmci_stack_push(&thread->frames, sizeof(*frame)) :
			NULL;
	if (frame) {
		*frame = *call;
		frame->stack = stack;
		if (pmci_track_enter(thread, KIND_FUNCTION, region,
				     thread->clock))
			return;
		thread->frames.used -= sizeof(*frame);
	}
	thread->unfollowed++;
	thread->tracks[KIND_FUNCTION].top->totals->status |=
		PMC_STATUS_INCOMPLETE;
	if (region)
		region->totals->status |= PMC_STATUS_INCOMPLETE;
}

/*
 * Of several open calls of one function, the one that is ending is the first
 * that is not below the hook. If the function jumped to the hook as its last
 * act, its frame is gone too, and it is the last one that is.
 */
static ptrdiff_t find_ending(const struct thread *thread,
			     const struct frame *call)
{
	bool jumped = call->site == call->caller;
	const struct frame *frame;
	ptrdiff_t found = -1;

	for (ptrdiff_t i = 0; (frame = frame_at(thread, i)); i++) {
		bool below = frame->stack < call->stack;

		if (!below && jumped && found >= 0)
			break;
		if (frame->function != call->function)
			continue;
		if (!below)
			return found >= 0 && on_signal_stack() ? 0 : i;
		found = i;
	}
	return found > 0 && on_signal_stack() ? 0 : found;
}

static void leave(struct thread *thread, const struct frame *call)
{
	ptrdiff_t above;

	if (thread->unfollowed) {
		thread->unfollowed--;
		return;
	}
	/* It may have begun before regions were set up. */
	above = find_ending(thread, call);
	if (above < 0)
		return;
	while (above--)
		abandon(thread);
	thread->frames.used -= sizeof(struct frame);
	pmci_track_leave(thread, KIND_FUNCTION, thread->clock);
}

/* With nowhere to report, the hooks take no counters. */
static bool is_wanted(void)
{
	static _Atomic int by_variables = -1;
	static pmc_control_t ctl;
	uintptr_t outer;

	if (by_variables < 0 && !pmci_process_init()) {
		outer = pmci_regions_enter();
		pmc_getargs(&ctl, NULL, NULL);
		by_variables = *ctl.output != '\0';
		pmci_regions_leave(outer);
	}
	return by_variables > 0 || pmci_regions.epoch;
}

static struct thread *prepare(void)
{
	struct thread *thread = NULL;
	int saved_errno = errno;

	if (is_wanted() && !pmci_thread_set_up())
		thread = pmci_thread;
	if (thread && !thread->calibrated[DOOR_HOOK])
		pmci_thread_calibrate(thread, DOOR_HOOK,
				      __cyg_profile_func_enter,
				      __cyg_profile_func_exit);
	errno = saved_errno;
	return thread;
}

/*
 * A signal handler that interrupts the library goes unseen, and runs further
 * down the stack. Anything else means that such a handler has jumped away.
 */
static bool is_nested(const struct frame *call)
{
	if (call->stack < pmci_inside || on_signal_stack())
		return true;
	if (pmci_thread_if_any())
		pmci_thread->status |= PMC_STATUS_INCOMPLETE;
	return false;
}

static NO_COPIES void hook(const struct frame *call,
			   void (*action)(struct thread *,
					  const struct frame *))
{
	struct thread *thread = pmci_thread_if_any();

	if (pmci_inside && is_nested(call))
		return;
	pmci_inside = call->stack;
	if (!thread || !thread->calibrated[DOOR_HOOK] ||
	    (thread->is_halted && action == enter))
		thread = prepare();
	if (thread) {
		pmci_thread_arrive(thread, DOOR_HOOK);
		if (!thread->calibrating)
			action(thread, call);
		pmci_thread_depart(thread);
	}
	pmci_inside = 0;
}

#define THIS_CALL(function, caller)                                           \
	(&(struct frame){ function, caller, (uintptr_t)__builtin_dwarf_cfa(), \
			  __builtin_return_address(0) })

void __cyg_profile_func_enter(void *function, void *caller)
{
	hook(THIS_CALL(function, caller), enter);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
	hook(THIS_CALL(function, caller), leave);
}
