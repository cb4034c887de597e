// SPDX-License-Identifier: MIT
/*
 * The hooks that code compiled with -finstrument-functions calls at the start and
 * end of each function.  They count each function as a region, always by the
 * thread's net counts.  A hook may run in a signal handler, or inside malloc().
 *
 * longjmp() skips exit hooks.  So each open call records its stack address, and a
 * hook that runs at a higher address knows that the call is over.  The stack grows
 * down, so "below" here means called later.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "region/objects.h"
#include "region/setup.h"
#include "region/thread.h"

#define HOOK __attribute__((visibility("default"), no_instrument_function))

HOOK void __cyg_profile_func_enter(void *function, void *caller);
HOOK void __cyg_profile_func_exit(void *function, void *caller);

/*
 * One call of a hook.  Functions that were inlined into the same function have the
 * same @stack and @caller, and differ in @site.
 */
struct frame {
	const void *function;
	const void *caller;
	uintptr_t stack;
	const void *site; /* where the hook returns to */
};

/* Returns an open call, counting from 0 for the innermost, or NULL past the last. */
static struct frame *frame_at(const struct thread *thread, size_t from_top)
{
	size_t offset = (from_top + 1) * sizeof(struct frame);

	if (offset > thread->frames.used)
		return NULL;
	return (struct frame *)(thread->frames.base + thread->frames.used -
				offset);
}

/*
 * Whether we are on an alternate signal stack.  Its addresses cannot be compared
 * with those of the calls that the signal interrupted.
 */
static bool on_signal_stack(void)
{
	stack_t stack;

	return !sigaltstack(NULL, &stack) && (stack.ss_flags & SS_ONSTACK);
}

static void abandon(struct thread *thread)
{
	thread->frames.used -= sizeof(struct frame);
	pmci_nesting_abandon(thread, KIND_FUNCTION, thread->net_counts);
}

/*
 * Returns how many of the innermost open calls must be over, given that @call is
 * beginning.  A call below it is over.  One at the same address is still open only
 * if @call was inlined into it, which means the same caller and another site.
 */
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
		thread->nr_skipped = 0;
	while (dead--)
		abandon(thread);
	function = pmci_function_at(thread, (void *)call->function);
	region = pmci_region_get(thread->store, KIND_FUNCTION,
				 (const char *)&function, sizeof(function));
	frame = region && !thread->nr_skipped ?
			pmci_stack_push(&thread->frames, sizeof(*frame)) :
			NULL;
	if (frame) {
		*frame = *call;
		frame->stack = stack;
		if (pmci_nesting_enter(thread, KIND_FUNCTION, region,
				       thread->net_counts))
			return;
		thread->frames.used -= sizeof(*frame);
	}
	/* There is no room for this call, so it and its caller are incomplete. */
	thread->nr_skipped++;
	thread->nestings[KIND_FUNCTION].top->totals->status |=
		PMC_STATUS_INCOMPLETE;
	if (region)
		region->totals->status |= PMC_STATUS_INCOMPLETE;
}

/*
 * Returns which open call the exit hook @call ends, as an index for frame_at(), or
 * -1 if none.  Of several open calls of the function, it is the innermost one that
 * is not below the hook.  But if the function jumped to the hook as a tail call,
 * its own frame is already gone, and it is the outermost one that is below.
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

	if (thread->nr_skipped) {
		thread->nr_skipped--;
		return;
	}
	/* There is no open call if the function began before regions were set up. */
	above = find_ending(thread, call);
	if (above < 0)
		return;
	while (above--)
		abandon(thread);
	thread->frames.used -= sizeof(struct frame);
	pmci_nesting_leave(thread, KIND_FUNCTION, thread->net_counts);
}

/*
 * Whether the hooks should count: the environment names an output, or the program
 * has set regions up itself.  Otherwise they take no lease.
 */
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

/* Sets the thread up for the hooks.  Returns NULL if they are not to count. */
static struct thread *prepare(void)
{
	struct thread *thread = NULL;
	int saved_errno = errno;

	if (is_wanted() && !pmci_thread_set_up())
		thread = pmci_thread;
	if (thread && !thread->calibrated[ENTRY_HOOK])
		pmci_thread_calibrate(thread, ENTRY_HOOK,
				      __cyg_profile_func_enter,
				      __cyg_profile_func_exit);
	errno = saved_errno;
	return thread;
}

/*
 * Called when a hook finds pmci_library_frame set.  Returns true if the library
 * really is running further up the stack, as when a signal handler has interrupted
 * it; the call then goes uncounted.  Otherwise such a handler has left the library
 * by longjmp(), and the thread's counts are incomplete.
 */
static bool is_nested(const struct frame *call)
{
	if (call->stack < pmci_library_frame || on_signal_stack())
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

	if (pmci_library_frame && is_nested(call))
		return;
	pmci_library_frame = call->stack;
	if (!thread || !thread->calibrated[ENTRY_HOOK] ||
	    (thread->needs_set_up && action == enter))
		thread = prepare();
	if (thread) {
		pmci_read_on_entry(thread, ENTRY_HOOK);
		if (!thread->calibrating)
			action(thread, call);
		pmci_read_on_return(thread);
	}
	pmci_library_frame = 0;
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
