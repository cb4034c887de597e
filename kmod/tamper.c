// SPDX-License-Identifier: GPL-2.0
/*
 * Foreign writes to our registers.  Reads and releases audit the controls, and
 * kprobes watch the msr driver, whose write a switch could undo unseen.  Either
 * reports here from any context but NMI; the blame is assigned under pmc_mutex.
 */
#include <linux/kprobes.h>
#include <linux/workqueue.h>

#include "cpu.h"

/* Time for a write that a kprobe saw coming to be made. */
#define PMC_REPAIR_DELAY	msecs_to_jiffies(20)

static DEFINE_PER_CPU(atomic64_t, pmc_tampered);
static struct cpumask pmc_suspect_cpus;

/* Equal while nothing is unassigned.  The second is written under pmc_mutex. */
static atomic_t pmc_nr_reported;
static int pmc_nr_assigned;

static void pmc_tamper_blame(unsigned int id, u64 counters)
{
	unsigned int type = READ_ONCE(per_cpu(pmc_cpus, id).type);
	struct pmc_lease *lease;

	if (type >= pmc_hw.nr_types)
		return;

	list_for_each_entry(lease, &pmc_leases, node) {
		if (!(lease->counters[type] & counters) ||
		    !cpumask_test_cpu(id, lease->cpus) ||
		    (atomic_read(&lease->status) & PMC_STATUS_DISTURBED))
			continue;
		mutex_lock(&lease->mutex);
		pmc_lease_mark(lease, PMC_STATUS_DISTURBED);
		mutex_unlock(&lease->mutex);
		pmc_announce(lease, PMC_CMD_DISTURBED);
		pr_warn_ratelimited("lease %llu disturbed by a foreign write on CPU %u\n",
				    lease->id, id);
	}
}

/* Marks the leases that own what has been reported so far. */
void pmc_tamper_assign(void)
{
	int reported = atomic_read_acquire(&pmc_nr_reported);
	int id;

	lockdep_assert_held(&pmc_mutex);
	if (reported == pmc_nr_assigned)
		return;

	for_each_possible_cpu(id) {
		u64 counters = atomic64_xchg(per_cpu_ptr(&pmc_tampered, id), 0);

		if (counters)
			pmc_tamper_blame(id, counters);
	}
	/* Pairs with pmc_tamper_pending(), whose caller then trusts the marks. */
	smp_store_release(&pmc_nr_assigned, reported);
}

bool pmc_tamper_pending(void)
{
	/* Pairs with pmc_tamper_assign(). */
	int assigned = smp_load_acquire(&pmc_nr_assigned);

	return atomic_read(&pmc_nr_reported) != assigned;
}

/* pmc_tamper_assign() for a caller without locks; free unless there is a report. */
void pmc_tamper_flush(void)
{
	if (likely(!pmc_tamper_pending()))
		return;
	mutex_lock(&pmc_mutex);
	pmc_tamper_assign();
	mutex_unlock(&pmc_mutex);
}

static void pmc_tamper_repair(void *unused)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_cpu_audit(cpu, U64_MAX);
	pmc_cpu_leave(cpu);
}

/* Repairs promptly, so that the next lease does not inherit the damage. */
static void pmc_tamper_work_fn(struct work_struct *work)
{
	int id;

	for_each_cpu(id, &pmc_suspect_cpus) {
		cpumask_clear_cpu(id, &pmc_suspect_cpus);
		smp_call_function_single(id, pmc_tamper_repair, NULL, 1);
	}
	pmc_tamper_flush();
}

static DECLARE_DELAYED_WORK(pmc_tamper_work, pmc_tamper_work_fn);

void pmc_tamper_report(unsigned int cpu, u64 counters)
{
	atomic64_or(counters, per_cpu_ptr(&pmc_tampered, cpu));
	atomic_inc_return(&pmc_nr_reported);
	queue_delayed_work(pmc_wq, &pmc_tamper_work, PMC_REPAIR_DELAY);
}

static void pmc_tamper_write(unsigned int id, u32 msr)
{
	unsigned int type;
	u64 counters;

	if (id >= nr_cpu_ids || !cpu_possible(id) ||
	    !(pmc_owner_state() & PMC_INFO_OWNED))
		return;
	type = READ_ONCE(per_cpu(pmc_cpus, id).type);
	if (type >= pmc_hw.nr_types)
		return;

	counters = pmc_hw_counters_at(&pmc_hw.types[type], msr);
	if (counters) {
		cpumask_set_cpu(id, &pmc_suspect_cpus);
		pmc_tamper_report(id, counters);
	}
}

/* (cpu, msr, ...) */
static int pmc_tamper_wrmsr(struct kprobe *probe, struct pt_regs *regs)
{
	pmc_tamper_write(regs->di, regs->si);
	return 0;
}

/* (cpu, registers), of which the second is ECX */
static int pmc_tamper_wrmsr_regs(struct kprobe *probe, struct pt_regs *regs)
{
	pmc_tamper_write(regs->di, ((const u32 *)regs->si)[1]);
	return 0;
}

/* A change of the policy on rdpmc can have the kernel zero counters in mid-slice. */
static int pmc_tamper_policy(struct kretprobe_instance *call, struct pt_regs *regs)
{
	int id;

	if (pmc_owner_state() & PMC_INFO_OWNED)
		for_each_online_cpu(id)
			if (!pmc_pce_swept(id))
				pmc_tamper_report(id, U64_MAX);
	return 0;
}

/* A kernel has one of the first two. */
static struct kprobe pmc_tamper_probes[] = {
	{ .symbol_name = "wrmsr_safe_on_cpu", .pre_handler = pmc_tamper_wrmsr },
	{ .symbol_name = "wrmsrq_safe_on_cpu", .pre_handler = pmc_tamper_wrmsr },
	{ .symbol_name = "wrmsr_safe_regs_on_cpu",
	  .pre_handler = pmc_tamper_wrmsr_regs },
};

/* On return too, since it sleeps first, and a lease may be granted meanwhile. */
static struct kretprobe pmc_policy_probe = {
	.kp.symbol_name = "set_attr_rdpmc",
	.entry_handler = pmc_tamper_policy,
	.handler = pmc_tamper_policy,
};

static unsigned long pmc_tamper_registered;
static bool pmc_policy_registered;

void __init pmc_tamper_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pmc_tamper_probes); i++)
		if (!register_kprobe(&pmc_tamper_probes[i]))
			__set_bit(i, &pmc_tamper_registered);
	pmc_policy_registered = !register_kretprobe(&pmc_policy_probe);
	if (!(pmc_tamper_registered & (BIT(0) | BIT(1))))
		pr_notice("no kprobes: a write through /dev/cpu/*/msr is noticed only if it lasts\n");
}

void pmc_tamper_exit(void)
{
	unsigned int i;

	for_each_set_bit(i, &pmc_tamper_registered, BITS_PER_LONG)
		unregister_kprobe(&pmc_tamper_probes[i]);
	if (pmc_policy_registered)
		unregister_kretprobe(&pmc_policy_probe);
	cancel_delayed_work_sync(&pmc_tamper_work);
}
