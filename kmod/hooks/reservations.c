// SPDX-License-Identifier: GPL-2.0
/* Refusing perf's requests to reserve a counter, where the kernel would not. */
#include <linux/kprobes.h>

#include "hooks/ftrace.h"
#include "hooks/reservations.h"

static bool (*pmc_reservation_callback)(u32 msr) __ro_after_init;

/* reserve_perfctr_nmi(msr) */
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

/* @refuses is asked as each request returns, and may not sleep. */
int __init pmc_reservations_watch(bool (*refuses)(u32 msr))
{
	/* If perf could get past the probe, it would look active for ever. */
	if (PMC_HOOKS_MAY_MISS)
		return -EOPNOTSUPP;
	pmc_reservation_callback = refuses;
	return register_kretprobe(&pmc_reservation_probe);
}

void pmc_reservations_unwatch(void)
{
	unregister_kretprobe(&pmc_reservation_probe);
}
