// SPDX-License-Identifier: GPL-2.0
/*
 * Stopping a CPU's counters while it runs a KVM guest.  hooks/kvm.c calls this
 * before and after each run, and KVM keeps interrupts off between the two
 * calls.
 *
 * Only the registers change.  The contexts stay loaded, so their times run on,
 * and struct pmc_cpu still says what to start again.  The whole run lies
 * between pmc_cpu_enter() and pmc_cpu_leave(), which keeps the NMI from
 * restarting a counter under the guest.
 */
#include "count/context.h"
#include "count/cpu.h"
#include "count/guest.h"
#include "hooks/kvm.h"
#include "hw/hw.h"
#include "hw/pmu.h"

/* The counters that are stopped for a guest.  The rules of struct pmc_cpu apply. */
DEFINE_PER_CPU(u64, pmc_guest_stopped);

static void pmc_guest_mark_among(struct hlist_head *contexts)
{
	struct pmc_context *ctx;

	pmc_for_each_context_in(ctx, contexts) {
		if (!ctx->program || (READ_ONCE(ctx->counts->status) & PMC_STATUS_DISTURBED))
			continue;
		atomic_or(PMC_STATUS_DISTURBED, &ctx->meter->status);
		pmc_context_mark(ctx, PMC_STATUS_DISTURBED);
	}
}

/* Marks as inexact every lease that is counting on this CPU. */
static noinline void pmc_guest_mark(struct pmc_cpu *cpu)
{
	if (cpu->task)
		pmc_guest_mark_among(&cpu->task->contexts);
	pmc_guest_mark_among(&cpu->contexts);
}

static __always_inline bool pmc_guest_samples_among(struct hlist_head *contexts)
{
	struct pmc_context *ctx;

	pmc_for_each_context_in(ctx, contexts)
		if (ctx->samplers)
			return true;
	return false;
}

/* The counters that must not count a guest.  The firmware's run too, but are never armed. */
static __always_inline u64 pmc_guest_excluded(const struct pmc_cpu *cpu)
{
	return cpu->pmu.ctrl & cpu->pmu.armed & ~cpu->lent_in_guests;
}

/**
 * pmc_guest_mode_enter() - stop the counters, as a guest is about to run
 *
 * It does nothing if they are stopped already.
 *
 * Context: Interrupts are off, and stay so until pmc_guest_mode_leave().
 */
static void pmc_guest_mode_enter(void)
{
	struct pmc_cpu *cpu = this_cpu_ptr(&pmc_cpus);
	u64 running = pmc_guest_excluded(cpu);

	if (!running || pmc_guest_mode_active())
		return;
	/* Stop coasting counters once, so that no later run pays for them. */
	if (unlikely(pmc_cpu_coasting(cpu))) {
		pmc_cpu_enter();
		pmc_cpu_stop_coasting(cpu);
		pmc_cpu_leave(cpu);
		running = pmc_guest_excluded(cpu);
		if (!running)
			return;
	}
	/* We would not hear when to restart them, so let them count the guest. */
	if (PMC_KVM_NEEDS_HOOKS && unlikely(READ_ONCE(pmc_kvm_exits_unseen))) {
		pmc_guest_mark(cpu);
		return;
	}

	pmc_cpu_enter();
	pmc_pmu_write_ctrl(&cpu->pmu, running, cpu->pmu.ctrl & ~running);
	__this_cpu_write(pmc_guest_stopped, running);
}

/**
 * pmc_guest_mode_leave() - start the counters that were stopped for a guest, if any
 *
 * Context: Interrupts have been off since pmc_guest_mode_enter().
 */
static void pmc_guest_mode_leave(void)
{
	u64 stopped = __this_cpu_read(pmc_guest_stopped), wrapped;
	struct pmc_cpu *cpu;

	if (!stopped)
		return;
	cpu = this_cpu_ptr(&pmc_cpus);

	/* The end of an SMI can enable every counter, and so count the guest. */
	if (likely(pmc_hw.ctrl_msr) && unlikely(pmc_rdmsr(pmc_hw.ctrl_msr) & stopped))
		pmc_guest_mark(cpu);

	__this_cpu_write(pmc_guest_stopped, 0);
	pmc_pmu_write_ctrl(&cpu->pmu, stopped, cpu->pmu.ctrl);

	/*
	 * If a period ended just before the entry, its late NMI is what ended
	 * the guest's run, and KVM may have yet to pass that NMI on.  Take the
	 * sample now, or it would get the address at which KVM does so.
	 */
	if (unlikely(pmc_guest_samples_among(&cpu->contexts) ||
		     (cpu->task && pmc_guest_samples_among(&cpu->task->contexts)))) {
		wrapped = pmc_pmu_wrapped(&cpu->pmu) & ~cpu->lent;
		if (wrapped)
			pmc_cpu_rearm(cpu, wrapped, NULL);
	}
	pmc_cpu_leave(cpu);
}

/**
 * pmc_guest_mode_recover() - start the counters after an entry that had no exit
 * @cpu: the calling CPU
 *
 * They have missed some of the host's work, so their leases are marked as
 * disturbed.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
noinline void pmc_guest_mode_recover(struct pmc_cpu *cpu)
{
	u64 stopped = __this_cpu_read(pmc_guest_stopped);

	__this_cpu_write(pmc_guest_stopped, 0);
	pmc_guest_mark(cpu);
	if (cpu->pmu.ready)
		pmc_pmu_write_ctrl(&cpu->pmu, stopped, cpu->pmu.ctrl);
}

/*
 * KVM sets out to run a guest.  It may do so straight after an entry that
 * failed, with the counters still stopped.
 */
static void pmc_guest_mode_begin(void)
{
	if (unlikely(pmc_guest_mode_active())) {
		struct pmc_cpu *cpu = pmc_cpu_enter();

		pmc_guest_mode_recover(cpu);
		pmc_cpu_leave(cpu);
	}
	pmc_guest_mode_enter();
}

int __init pmc_guest_init(void)
{
	static const struct pmc_kvm_ops ops __initconst = {
		.begin = pmc_guest_mode_begin,
		.enter = pmc_guest_mode_enter,
		.leave = pmc_guest_mode_leave,
	};

	return pmc_kvm_init(&ops);
}

void pmc_guest_exit(void)
{
	pmc_kvm_exit();
}
