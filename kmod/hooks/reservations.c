// SPDX-License-Identifier: GPL-2.0
/*
 * Refusing perf's requests to reserve a counter, for owner/reserve.c.
 *
 * Holding the kernel's reservations is normally enough to keep perf off the
 * PMU.  But the kernel keeps no record for some register addresses, and grants
 * those to all who ask.  A kretprobe on reserve_perfctr_nmi() turns that into a
 * refusal.
 */
#include <linux/kprobes.h>

#include "hooks/ftrace.h"
#include "hooks/reservations.h"

static bool (*pmc_reservation_callback)(u32 msr) __ro_after_init;

/* At the entry to reserve_perfctr_nmi(msr): saves the argument for the return. */
static int pmc_reservation_enter(struct kretprobe_instance *call, struct pt_regs *regs)
{
	*(u32 *)call->data = regs->di;
	return 0;
}

static int pmc_reservation_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	if (pmc_reservation_callback(*(u32 *)call->data))
		regs_set_return_value(regs, 0);
	return 0;
}

static struct kretprobe pmc_reservation_probe = {
	.kp.symbol_name = "reserve_perfctr_nmi",
	.entry_handler = pmc_reservation_enter,
	.handler = pmc_reservation_return,
	.data_size = sizeof(u32),
};

/**
 * pmc_reservations_watch() - let a callback veto reservations of counters
 * @refuses: called with the counter's address as each request returns, and may
 *	not sleep.  If it returns true, the request fails
 *
 * Context: Module load.
 * Return: 0, -EOPNOTSUPP with full LTO, or an error from register_kretprobe().
 */
int __init pmc_reservations_watch(bool (*refuses)(u32 msr))
{
	/*
	 * owner/reserve.c takes a perf event that it can create despite this
	 * probe as proof that perf is in use.  If an inlined call could bypass
	 * the probe, perf would always seem to be, and no lease could be
	 * granted.
	 */
	if (PMC_HOOKS_MAY_MISS)
		return -EOPNOTSUPP;
	pmc_reservation_callback = refuses;
	return register_kretprobe(&pmc_reservation_probe);
}

/* Only after pmc_reservations_watch() has succeeded.  Sleeps. */
void pmc_reservations_unwatch(void)
{
	unregister_kretprobe(&pmc_reservation_probe);
}
