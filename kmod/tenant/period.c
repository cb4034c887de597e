// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the count and the period of one of perf's events, and handing perf its
 * samples.  serve.c calls all of this on the event's CPU, by the rules of struct
 * pmc_cpu.  Nothing here touches a register.
 */
#include <linux/sched/task_stack.h>

#include "tenant/claim.h"
#include "tenant/native.h"
#include "tenant/period.h"

/* Adds @gain to the event's count, and notes if that ends its period. */
void pmc_period_count(struct perf_event *event, u64 gain)
{
	local64_add(gain, &event->count);
	if (is_sampling_event(event) && local64_sub_return(gain, &event->hw.period_left) <= 0)
		event->hw.state |= PMC_HES_OVERDUE;
}

/*
 * Begins the next period if this one is over, without a sample.  perf asks for a
 * whole new one by setting period_left to 0.  Events past the end count towards
 * the next, unless they would use it up.
 */
void pmc_period_renew(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	s64 left = local64_read(&hw->period_left), period = hw->sample_period;

	hw->state &= ~PMC_HES_OVERDUE;
	if (left > 0)
		return;
	local64_set(&hw->period_left, left + period > 0 ? left + period : period);
	hw->last_period = period;
}

/* Gives perf the sample, and begins the next period. */
static noinline void pmc_period_report(struct perf_event *event, struct pt_regs *regs)
{
	struct perf_sample_data data;
	struct pt_regs here;

	if (!regs) {
		regs = memset(&here, 0, sizeof(here));
		perf_fetch_caller_regs(regs);
	}
	perf_sample_data_init(&data, 0, event->hw.last_period);
	pmc_period_renew(event);
	if (static_call(pmc_perf_event_overflow)(event, &data, regs))
		event->hw.state |= PERF_HES_STOPPED;
}

/**
 * pmc_period_sample() - take an event's sample, if one is due
 * @event: the event, whose count is up to date
 * @regs: the registers that the NMI interrupted; or NULL if it found the CPU busy,
 *	and the sample is then of this module
 *
 * perf may call the event's read, stop and start from here.  If it throttles the
 * event, that is left with PERF_HES_STOPPED.
 *
 * Context: With pmc_cpu.busy set; perhaps in an NMI.
 */
void pmc_period_sample(struct perf_event *event, struct pt_regs *regs)
{
	if ((event->hw.state & (PMC_HES_OVERDUE | PERF_HES_STOPPED)) != PMC_HES_OVERDUE)
		return;

	/*
	 * An event of user mode must not show a kernel address.  It gets the
	 * place where the task left user mode, or waits for a task that has one.
	 */
	if (event->attr.exclude_kernel && !(regs && user_mode(regs))) {
		regs = task_pt_regs(current);
		if ((current->flags & PF_KTHREAD) || !user_mode(regs))
			return;
	}
	pmc_period_report(event, regs);

	/* The watchdog hides its throttling from perf, which would never end it. */
	if (pmc_claim_of(event)->watchdog)
		event->hw.state &= ~PERF_HES_STOPPED;
}
