// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing of writes to the sysctl kernel.nmi_watchdog.  While owner/watchdog.c
 * has the watchdog paused, the sysctl reads 0 already, so only this kprobe can
 * tell it that the administrator has turned the watchdog off too.
 */
#include <linux/kprobes.h>

#include "hooks/sysctl.h"

static void (*pmc_sysctl_callback)(bool on) __ro_after_init;

/* At the entry to proc_nmi_watchdog(table, write, text, ...).  Reports only 0 and 1. */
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

/**
 * pmc_sysctl_watch() - start reporting writes to kernel.nmi_watchdog
 * @written: called with the new value, in the writer's task, before the write
 *	takes effect.  It may not sleep
 *
 * Context: Module load.
 * Return: 0, or an error from register_kprobe().
 */
int __init pmc_sysctl_watch(void (*written)(bool on))
{
	pmc_sysctl_callback = written;
	return register_kprobe(&pmc_sysctl_probe);
}

/* Only after pmc_sysctl_watch() has succeeded.  Sleeps. */
void pmc_sysctl_unwatch(void)
{
	unregister_kprobe(&pmc_sysctl_probe);
}
