// SPDX-License-Identifier: GPL-2.0
/*
 * CPU hotplug, suspend, reboot and kexec, through callbacks that main.c has us
 * register.  Each may lose what is in the registers, or hand them to firmware
 * or another kernel.  So we leave them clean, and set them up again on demand.
 */
#include <linux/cpu.h>
#include <linux/random.h>
#include <linux/reboot.h>
#include <linux/syscore_ops.h>

#include "base/kick.h"
#include "count/context.h"
#include "count/cpu.h"
#include "count/rotate.h"
#include "count/tamper.h"
#include "count/update.h"
#include "hw/hw.h"
#include "hw/pmu.h"
#include "lease/lease.h"
#include "lease/power.h"
#include "task/members.h"
#include "task/prime.h"

static enum cpuhp_state pmc_cpuhp_state;

/* Saves the counts of all that is loaded on this CPU, and cleans its registers. */
static void pmc_power_down(struct pmc_cpu *cpu)
{
	pmc_cpu_unload_all(cpu);
	pmc_rotate_halt(cpu);
	pmc_pmu_clean(&cpu->pmu);
}

/*
 * Runs on a CPU that is @leaving or has come online.  Only the contexts of CPU
 * leases are blocked while it is away.  Tasks still run here after the offline
 * callback and before the online one, and those keep counting.
 */
static void pmc_power_hotplug(bool leaving)
{
	struct pmc_context *ctx;
	struct pmc_cpu *cpu;

	cpu = pmc_cpu_enter_irq();
	pmc_power_down(cpu);
	pmc_cpu_identify(cpu);

	cpu->leaving = leaving;
	pmc_for_each_context_in(ctx, &cpu->contexts) {
		ctx->blocked = leaving ? PMC_BLOCK_OFFLINE : 0;
		if (leaving && pmc_tasks_outstay_hotplug())
			ctx->row.status |= PMC_STATUS_INCOMPLETE;
	}
	pmc_cpu_load_all(cpu);
	pmc_cpu_leave_irq(cpu);
}

/*
 * A lease of every CPU has no row for one that comes online after the grant, so
 * its total falls short and is marked as partial.  We run under the hotplug
 * lock, which keeps pmc_attach_cpus() from changing the lease meanwhile.
 */
static void pmc_power_note_new_cpu(unsigned int id)
{
	struct pmc_lease *lease;

	if (!cpumask_test_cpu(id, pmc_housekeeping_cpus()))
		return;

	rcu_read_lock();
	list_for_each_entry_rcu(lease, &pmc_wide_members, members.wide_node)
		if (lease->members.every_cpu && !cpumask_test_cpu(id, lease->meter.cpus))
			WRITE_ONCE(lease->exited_sum->partial, true);
	rcu_read_unlock();
}

static int pmc_power_online(unsigned int id)
{
	bool safe = pmc_prime_new_cpu(id);

	pmc_power_note_new_cpu(id);
	pmc_power_hotplug(false);
	/*
	 * The CPU could not be primed, so the kernel may yet zero its counters.
	 * Report that only here, because it takes the CPU's type to tell which
	 * leases own them.
	 */
	if (!safe)
		pmc_tamper_report(id, U64_MAX);
	return 0;
}

static int pmc_power_offline(unsigned int id)
{
	pmc_power_hotplug(true);
	return 0;
}

/* For the boot CPU, which suspend does not take offline as it does the others. */
static int pmc_power_suspend(PMC_SYSCORE_ARGS)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_power_down(cpu);
	pmc_cpu_leave(cpu);
	return 0;
}

static void pmc_power_resume(PMC_SYSCORE_ARGS)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_cpu_load_all(cpu);
	pmc_cpu_leave(cpu);
}

PMC_DEFINE_SYSCORE(pmc_syscore, .suspend = pmc_power_suspend,
		   .resume = pmc_power_resume);

/*
 * The next kernel would take a counter that is left enabled for the firmware's.
 * So clean the registers, and give the CPU the type that counts nothing.
 */
static void pmc_power_halt(void *unused)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_power_down(cpu);
	cpu->pmu.type = pmc_hw.nr_types;
	pmc_cpu_load_all(cpu);
	pmc_cpu_leave(cpu);
}

static int pmc_power_reboot(struct notifier_block *nb, unsigned long action,
			    void *data)
{
	on_each_cpu(pmc_power_halt, NULL, true);
	return NOTIFY_DONE;
}

static struct notifier_block pmc_reboot_notifier = {
	.notifier_call = pmc_power_reboot,
};

int __init pmc_power_init(void)
{
	int id, state;

	for_each_possible_cpu(id) {
		per_cpu(pmc_cpus, id).id = id;
		/* See pmc_pmu_next_generation(), which keeps them apart. */
		per_cpu(pmc_cpus, id).pmu.generation = nr_cpu_ids + id;
		per_cpu(pmc_cpus, id).pmu.type = pmc_hw.nr_types;
		prandom_seed_state(&per_cpu(pmc_cpus, id).random, get_random_u64());
	}

	/*
	 * Identify the online CPUs by IPI.  The online callback would run in
	 * their hotplug threads, which any real-time task can keep waiting.
	 */
	cpus_read_lock();
	for_each_online_cpu(id)
		smp_call_function_single(id, pmc_cpu_identify_here, NULL, 1);
	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "pmcdev:online",
						     pmc_power_online, pmc_power_offline);
	cpus_read_unlock();
	if (state < 0)
		return state;
	pmc_cpuhp_state = state;

	register_syscore(&pmc_syscore);
	register_reboot_notifier(&pmc_reboot_notifier);
	return 0;
}

void pmc_power_exit(void)
{
	unregister_reboot_notifier(&pmc_reboot_notifier);
	unregister_syscore(&pmc_syscore);
	cpuhp_remove_state_nocalls(pmc_cpuhp_state);
}
