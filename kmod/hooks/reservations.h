/* SPDX-License-Identifier: GPL-2.0 */
/* Refusing perf's requests to reserve a counter. */
#ifndef PMC_HOOKS_RESERVATIONS_H
#define PMC_HOOKS_RESERVATIONS_H

#include <linux/types.h>

int pmc_reservations_watch(bool (*refuses)(u32 msr));
void pmc_reservations_unwatch(void);

#endif /* PMC_HOOKS_RESERVATIONS_H */
