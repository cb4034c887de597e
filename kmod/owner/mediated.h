/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping out KVM guests that would be handed the PMU's registers. */
#ifndef PMC_OWNER_MEDIATED_H
#define PMC_OWNER_MEDIATED_H

int pmc_mediated_block(void);
void pmc_mediated_unblock(void);
int pmc_mediated_init(void);
void pmc_mediated_exit(void);

#endif /* PMC_OWNER_MEDIATED_H */
