// SPDX-License-Identifier: GPL-2.0
/* Hearing of writes to the sysctl kernel.nmi_watchdog. */
#include <linux/kprobes.h>

#include "hooks/sysctl.h"

static void (*pmc_sysctl_callback)(bool on) __ro_after_init;

/* proc_nmi_watchdog(table, write, text, ...) */
static int pmc_sysctl_enter(struct kprobe *probe, struct pt_regs *regs)
{
	int value;

	if ((int)regs->si && sscanf((const char *)regs->dx, "%i", &value) == 1 &&
	    (!value || value == 1))
		pmc_sysctl_callback(value);
	return 0;
}

static struct kprobe pmc_sysctl_probe = {
	.symbol_name = "proc_nmi_watchdog",
	.pre_handler = pmc_sysctl_enter,
};

/* @written is called in the writer's task before the write takes effect, and may not sleep. */
int __init pmc_sysctl_watch(void (*written)(bool on))
{
	pmc_sysctl_callback = written;
	return register_kprobe(&pmc_sysctl_probe);
}

void pmc_sysctl_unwatch(void)
{
	unregister_kprobe(&pmc_sysctl_probe);
}
