/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a lease by ioctl. */
#ifndef PMC_LEASE_READ_H
#define PMC_LEASE_READ_H

#include <linux/pmc.h>
#include <linux/poll.h>

struct pmc_lease;

int pmc_put_struct(char __user **to, size_t user_size, const void *from, size_t size);
int pmc_lease_read(struct pmc_lease *lease, struct pmc_read_request *req,
		   struct pmc_read_request __user *user);
__poll_t pmc_lease_poll(const struct pmc_lease *lease);

#endif /* PMC_LEASE_READ_H */
