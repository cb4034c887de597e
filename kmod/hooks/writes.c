// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing of the two ways in which root can write to the counters behind our back:
 * the msr driver, and a change of the policy on rdpmc in sysfs.
 */
#include <linux/kprobes.h>

#include "hooks/writes.h"

/* Calls that a probe can follow at once, beyond one for each CPU. */
#define PMC_MAX_WRITERS		64

static const struct pmc_write_ops *pmc_write_ops __ro_after_init;

/* An entry handler returns non-zero to leave the return unprobed. */
static int pmc_writes_begin_msr(struct kretprobe_instance *call, unsigned int id, u32 msr)
{
	struct pmc_msr_write *write = (void *)call->data;

	if (id >= nr_cpu_ids || !cpu_possible(id))
		return 1;
	*write = (struct pmc_msr_write){ .cpu = id, .msr = msr };
	return !pmc_write_ops->begin_msr(write);
}

static int pmc_writes_end_msr(struct kretprobe_instance *call, struct pt_regs *regs)
{
	pmc_write_ops->end_msr((void *)call->data);
	return 0;
}

/* (cpu, msr, ...) */
static int pmc_writes_wrmsr(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return pmc_writes_begin_msr(call, regs->di, regs->si);
}

/* (cpu, registers), of which the second is ECX */
static int pmc_writes_wrmsr_regs(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return pmc_writes_begin_msr(call, regs->di, ((const u32 *)regs->si)[1]);
}

/* (device, attribute, text, ...) */
static int pmc_writes_begin_policy(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return !pmc_write_ops->begin_policy((const char *)regs->dx);
}

static int pmc_writes_end_policy(struct kretprobe_instance *call, struct pt_regs *regs)
{
	pmc_write_ops->end_policy();
	return 0;
}

#define PMC_WRITE_PROBE(name, on_entry) {			\
	.kp.symbol_name = name,					\
	.entry_handler = on_entry,				\
	.handler = pmc_writes_end_msr,				\
	.data_size = sizeof(struct pmc_msr_write),		\
}

/* A kernel has one of the first two.  The last sleeps before it does its harm. */
static struct kretprobe pmc_write_probes[] = {
	PMC_WRITE_PROBE("wrmsr_safe_on_cpu", pmc_writes_wrmsr),
	PMC_WRITE_PROBE("wrmsrq_safe_on_cpu", pmc_writes_wrmsr),
	PMC_WRITE_PROBE("wrmsr_safe_regs_on_cpu", pmc_writes_wrmsr_regs),
	{
		.kp.symbol_name = "set_attr_rdpmc",
		.entry_handler = pmc_writes_begin_policy,
		.handler = pmc_writes_end_policy,
	},
};

static unsigned long pmc_write_probes_registered;

/* Sets what probes it can.  Returns whether the msr driver's ordinary write is among them. */
bool __init pmc_writes_watch(const struct pmc_write_ops *ops)
{
	unsigned int i;

	pmc_write_ops = ops;
	for (i = 0; i < ARRAY_SIZE(pmc_write_probes); i++) {
		pmc_write_probes[i].maxactive = PMC_MAX_WRITERS + num_possible_cpus();
		if (!register_kretprobe(&pmc_write_probes[i]))
			__set_bit(i, &pmc_write_probes_registered);
	}
	return pmc_write_probes_registered & (BIT(0) | BIT(1));
}

void pmc_writes_unwatch(void)
{
	unsigned int i;

	for_each_set_bit(i, &pmc_write_probes_registered, BITS_PER_LONG)
		unregister_kretprobe(&pmc_write_probes[i]);
}
