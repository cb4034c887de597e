/* SPDX-License-Identifier: GPL-2.0 */
/* Announcements by generic netlink. */
#ifndef PMC_IFACE_NETLINK_H
#define PMC_IFACE_NETLINK_H

int pmc_netlink_init(void);
void pmc_netlink_exit(void);

#endif /* PMC_IFACE_NETLINK_H */
