// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing of the two ways in which root can change the counters behind our
 * back: a write through the msr driver, and a change of the rdpmc policy in
 * sysfs, which can make the kernel zero them.  Kretprobes report the beginning
 * and the end of each to owner/foreign.c.
 */
#include <linux/kprobes.h>

#include "hooks/writes.h"

/* Writers sleep, so each probe has room for this many calls besides one per CPU. */
#define PMC_MAX_WRITERS		64

static const struct pmc_write_ops *pmc_write_ops __ro_after_init;

/* Returns as a kretprobe's entry handler does: non-zero to skip the return handler. */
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

/* At the entry to wrmsr_safe_on_cpu(cpu, msr, ...) or wrmsrq_safe_on_cpu(). */
static int pmc_writes_wrmsr(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return pmc_writes_begin_msr(call, regs->di, regs->si);
}

/* At the entry to wrmsr_safe_regs_on_cpu(cpu, regs).  regs[1] is ECX, the MSR. */
static int pmc_writes_wrmsr_regs(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return pmc_writes_begin_msr(call, regs->di, ((const u32 *)regs->si)[1]);
}

/* At the entry to set_attr_rdpmc(device, attribute, text, ...). */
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

/*
 * The msr driver's write() calls one of the first two, depending on the kernel,
 * and its ioctl calls the third.  set_attr_rdpmc() can sleep before it changes
 * the policy, so its return has to be reported as well as its entry.
 */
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

/* A bit for each entry of pmc_write_probes.  Constant after load. */
static unsigned long pmc_write_probes_registered;

/**
 * pmc_writes_watch() - set as many of the probes as this kernel allows
 * @ops: the callbacks, which must last until pmc_writes_unwatch()
 *
 * Call pmc_writes_unwatch() at unload, whatever the result.
 *
 * Context: Module load.
 * Return: true if a write() to the msr driver will be reported.
 */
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
