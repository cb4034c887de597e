/* SPDX-License-Identifier: GPL-2.0 */
/* Sharing the machine with KVM's guests. */
#ifndef PMC_GUEST_H
#define PMC_GUEST_H

#include <linux/pmc.h>

int pmc_guest_init(void);
void pmc_guest_exit(void);
int pmc_guest_take(void);
void pmc_guest_return(void);

#endif /* PMC_GUEST_H */
