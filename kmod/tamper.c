// SPDX-License-Identifier: GPL-2.0
/*
 * Foreign writes to our registers.  Reads and releases audit the controls, and
 * kprobes watch the msr driver, whose write a switch could undo unseen.  Either
 * reports here from any context but NMI; the blame is assigned under pmc_mutex.
 */
#include <linux/kprobes.h>
#include <linux/workqueue.h>

#include "cpu.h"

/*
 * Jiffies, for which a mapped page is none the wiser.  Not 0: the scheduler
 * reports too, and can set a timer but wake nobody.
 */
#define PMC_REPAIR_DELAY	1

/* Calls that a probe can follow at once, beyond one for each CPU. */
#define PMC_MAX_WRITERS		64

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

/*
 * A write is reported on the way in, for a reader who could see its effect, and
 * again on the way out, for a lease that was granted in between.
 */
struct pmc_msr_write {
	unsigned int cpu;
	u32 msr;
};

static int pmc_tamper_write(struct kretprobe_instance *call, struct pt_regs *regs)
{
	const struct pmc_msr_write *write = (void *)call->data;
	unsigned int id = write->cpu;
	unsigned int type;
	u64 counters;

	if (id >= nr_cpu_ids || !cpu_possible(id) ||
	    !(pmc_owner_state() & PMC_INFO_OWNED))
		return 0;
	type = READ_ONCE(per_cpu(pmc_cpus, id).type);
	if (type >= pmc_hw.nr_types)
		return 0;

	counters = pmc_hw_counters_at(&pmc_hw.types[type], write->msr);
	if (counters) {
		cpumask_set_cpu(id, &pmc_suspect_cpus);
		pmc_tamper_report(id, counters);
	}
	return 0;
}

/* (cpu, msr, ...) */
static int pmc_tamper_wrmsr(struct kretprobe_instance *call, struct pt_regs *regs)
{
	*(struct pmc_msr_write *)call->data = (struct pmc_msr_write){ regs->di, regs->si };
	return pmc_tamper_write(call, regs);
}

/* (cpu, registers), of which the second is ECX */
static int pmc_tamper_wrmsr_regs(struct kretprobe_instance *call, struct pt_regs *regs)
{
	u32 msr = ((const u32 *)regs->si)[1];

	*(struct pmc_msr_write *)call->data = (struct pmc_msr_write){ regs->di, msr };
	return pmc_tamper_write(call, regs);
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

#define PMC_WRITE_PROBE(name, on_entry) {			\
	.kp.symbol_name = name,					\
	.entry_handler = on_entry,				\
	.handler = pmc_tamper_write,				\
	.data_size = sizeof(struct pmc_msr_write),		\
}

/* A kernel has one of the first two.  The last sleeps before it does its harm. */
static struct kretprobe pmc_tamper_probes[] = {
	PMC_WRITE_PROBE("wrmsr_safe_on_cpu", pmc_tamper_wrmsr),
	PMC_WRITE_PROBE("wrmsrq_safe_on_cpu", pmc_tamper_wrmsr),
	PMC_WRITE_PROBE("wrmsr_safe_regs_on_cpu", pmc_tamper_wrmsr_regs),
	{
		.kp.symbol_name = "set_attr_rdpmc",
		.entry_handler = pmc_tamper_policy,
		.handler = pmc_tamper_policy,
	},
};

static unsigned long pmc_tamper_registered;

void __init pmc_tamper_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pmc_tamper_probes); i++) {
		pmc_tamper_probes[i].maxactive = PMC_MAX_WRITERS + num_possible_cpus();
		if (!register_kretprobe(&pmc_tamper_probes[i]))
			__set_bit(i, &pmc_tamper_registered);
	}
	if (!(pmc_tamper_registered & (BIT(0) | BIT(1))))
		pr_notice("no kprobes: a write through /dev/cpu/*/msr is noticed only if it lasts\n");
}

void pmc_tamper_exit(void)
{
	unsigned int i;

	for_each_set_bit(i, &pmc_tamper_registered, BITS_PER_LONG)
		unregister_kretprobe(&pmc_tamper_probes[i]);
	cancel_delayed_work_sync(&pmc_tamper_work);
}
