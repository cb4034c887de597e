/* SPDX-License-Identifier: GPL-2.0 */
/* Hotplug, suspend, reboot and kexec. */
#ifndef PMC_LEASE_POWER_H
#define PMC_LEASE_POWER_H

int pmc_power_init(void);
void pmc_power_exit(void);

#endif /* PMC_LEASE_POWER_H */
