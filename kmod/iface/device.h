/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/pmc. */
#ifndef PMC_IFACE_DEVICE_H
#define PMC_IFACE_DEVICE_H

int pmc_device_init(void);
void pmc_device_exit(void);

#endif /* PMC_IFACE_DEVICE_H */
