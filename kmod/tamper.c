// SPDX-License-Identifier: GPL-2.0
/*
 * Foreign writes to our registers.  Reads and releases audit the controls, and
 * kprobes watch the msr driver, whose write a switch could undo unseen.  Either
 * reports here from any context but NMI; the blame is assigned under pmc_mutex.
 * An rdpmc that a hypervisor has stopped allowing is reported in the same way.
 */
#include <linux/irq_work.h>
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/module.h>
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

/* Foreign writes between a probe's entry and its return, owned PMU or not. */
static atomic_t pmc_nr_writing;

static void pmc_tamper_mark(struct pmc_lease *lease)
{
	mutex_lock(&lease->mutex);
	pmc_lease_mark(lease, PMC_STATUS_DISTURBED);
	mutex_unlock(&lease->mutex);
	pmc_announce(lease, PMC_CMD_DISTURBED);
}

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
		pmc_tamper_mark(lease);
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

/*
 * A write that began before the grant may yet land, and be read before its
 * return is reported.  Call after the grant's last pmc_tamper_assign().
 */
void pmc_tamper_vet_grant(struct pmc_lease *lease)
{
	lockdep_assert_held(&pmc_mutex);
	/* A writer sees the PMU owned, or we see it: the grant has taken locks since. */
	if (likely(!atomic_read(&pmc_nr_writing)))
		return;
	pmc_tamper_mark(lease);
	pr_warn_ratelimited("lease %llu granted during a foreign write\n", lease->id);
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
	/* A caller that is being killed will show its counts to nobody. */
	if (likely(!pmc_tamper_pending()) || mutex_lock_killable(&pmc_mutex))
		return;
	pmc_tamper_assign();
	mutex_unlock(&pmc_mutex);
}

static void pmc_tamper_repair(void *unused)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_cpu_audit(cpu, U64_MAX);
	pmc_cpu_zero_extras(cpu);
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

static void pmc_tamper_note(unsigned int cpu, u64 counters)
{
	atomic64_or(counters, per_cpu_ptr(&pmc_tampered, cpu));
	atomic_inc_return(&pmc_nr_reported);
}

void pmc_tamper_report(unsigned int cpu, u64 counters)
{
	pmc_tamper_note(cpu, counters);
	queue_delayed_work(pmc_wq, &pmc_tamper_work, PMC_REPAIR_DELAY);
}

static void pmc_fault_work_fn(struct irq_work *work)
{
	pr_warn_once("rdpmc has begun to fault; reload the module to find the counters that work\n");
	queue_delayed_work(pmc_wq, &pmc_tamper_work, PMC_REPAIR_DELAY);
}

static struct irq_work pmc_fault_work;

/* For the read that is under way, which has already looked for reports. */
static void pmc_tamper_mark_loaded(struct hlist_head *contexts)
{
	struct pmc_context *ctx;

	pmc_for_each_hosted(ctx, contexts)
		if (ctx->program)
			ctx->row.status |= PMC_STATUS_DISTURBED;
}

/*
 * rdpmc worked when the module was loaded, but a virtual machine can move to a
 * host that forbids it.  The kernel asks here before it makes an oops of a #GP.
 * Unlike an exception table entry, this can mark the counts, and it adds
 * nothing to the hot paths.  They run with interrupts off, or in the NMI.
 */
static int pmc_tamper_fault(struct notifier_block *nb, unsigned long what, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	struct pmc_cpu *cpu;

	if (what != DIE_GPF || user_mode(regs) || !within_module(regs->ip, THIS_MODULE) ||
	    *(const u16 *)regs->ip != PMC_RDPMC_OPCODE)
		return NOTIFY_DONE;

	cpu = this_cpu_ptr(&pmc_cpus);
	if (!in_nmi()) {
		if (cpu->task)
			pmc_tamper_mark_loaded(&cpu->task->contexts);
		pmc_tamper_mark_loaded(&cpu->contexts);
	}
	pmc_tamper_note(cpu->id, U64_MAX);
	irq_work_queue(&pmc_fault_work);

	regs->ax = 0;
	regs->dx = 0;
	regs->ip += sizeof(PMC_RDPMC_OPCODE);
	return NOTIFY_STOP;
}

static struct notifier_block pmc_fault_notifier = {
	.notifier_call = pmc_tamper_fault,
};

/*
 * A write is reported on the way in, for a reader who could see its effect, and
 * again on the way out, to repair it.
 */
struct pmc_msr_write {
	unsigned int cpu;
	u64 counters;
};

static void pmc_tamper_report_write(const struct pmc_msr_write *write)
{
	if (!(pmc_owner_state() & PMC_INFO_OWNED))
		return;
	cpumask_set_cpu(write->cpu, &pmc_suspect_cpus);
	pmc_tamper_report(write->cpu, write->counters);
}

/* Returns non-zero if the register is not ours, so that the return goes unprobed. */
static int pmc_tamper_begin_write(struct kretprobe_instance *call, unsigned int id, u32 msr)
{
	struct pmc_msr_write *write = (void *)call->data;
	unsigned int type;

	if (id >= nr_cpu_ids || !cpu_possible(id))
		return 1;
	type = READ_ONCE(per_cpu(pmc_cpus, id).type);
	if (type >= pmc_hw.nr_types)
		return 1;

	write->cpu = id;
	write->counters = pmc_hw_counters_at(&pmc_hw.types[type], msr);
	if (!write->counters)
		return 1;
	atomic_inc_return(&pmc_nr_writing);
	pmc_tamper_report_write(write);
	return 0;
}

static int pmc_tamper_end_write(struct kretprobe_instance *call, struct pt_regs *regs)
{
	pmc_tamper_report_write((void *)call->data);
	atomic_dec_return(&pmc_nr_writing);
	return 0;
}

/* (cpu, msr, ...) */
static int pmc_tamper_wrmsr(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return pmc_tamper_begin_write(call, regs->di, regs->si);
}

/* (cpu, registers), of which the second is ECX */
static int pmc_tamper_wrmsr_regs(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return pmc_tamper_begin_write(call, regs->di, ((const u32 *)regs->si)[1]);
}

/* A change of the policy on rdpmc can have the kernel zero counters in mid-slice. */
static void pmc_tamper_report_policy(void)
{
	int id;

	if (pmc_owner_state() & PMC_INFO_OWNED)
		for_each_online_cpu(id)
			if (!pmc_pce_swept(id))
				pmc_tamper_report(id, U64_MAX);
}

/* (device, attribute, text, ...) */
static int pmc_tamper_begin_policy(struct kretprobe_instance *call, struct pt_regs *regs)
{
	/* The kernel zeroes only for a task that has the right, and 0 leaves none. */
	if (sysfs_streq((const char *)regs->dx, "0"))
		return 1;
	atomic_inc_return(&pmc_nr_writing);
	pmc_tamper_report_policy();
	return 0;
}

static int pmc_tamper_end_policy(struct kretprobe_instance *call, struct pt_regs *regs)
{
	pmc_tamper_report_policy();
	atomic_dec_return(&pmc_nr_writing);
	return 0;
}

#define PMC_WRITE_PROBE(name, on_entry) {			\
	.kp.symbol_name = name,					\
	.entry_handler = on_entry,				\
	.handler = pmc_tamper_end_write,			\
	.data_size = sizeof(struct pmc_msr_write),		\
}

/* A kernel has one of the first two.  The last sleeps before it does its harm. */
static struct kretprobe pmc_tamper_probes[] = {
	PMC_WRITE_PROBE("wrmsr_safe_on_cpu", pmc_tamper_wrmsr),
	PMC_WRITE_PROBE("wrmsrq_safe_on_cpu", pmc_tamper_wrmsr),
	PMC_WRITE_PROBE("wrmsr_safe_regs_on_cpu", pmc_tamper_wrmsr_regs),
	{
		.kp.symbol_name = "set_attr_rdpmc",
		.entry_handler = pmc_tamper_begin_policy,
		.handler = pmc_tamper_end_policy,
	},
};

static unsigned long pmc_tamper_registered;

void __init pmc_tamper_init(void)
{
	unsigned int i;

	pmc_fault_work = IRQ_WORK_INIT_HARD(pmc_fault_work_fn);
	register_die_notifier(&pmc_fault_notifier);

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
	unregister_die_notifier(&pmc_fault_notifier);
	irq_work_sync(&pmc_fault_work);
	cancel_delayed_work_sync(&pmc_tamper_work);
}
