// SPDX-License-Identifier: GPL-2.0
/* Opens the device and lists its leases. device.h describes each call. */
#include "common.h"
#include "diagnosis/diagnosis.h"

/* Room for the leases that are granted between one call and the next. */
#define SPARE 16

int must_open_device(void)
{
	int fd = pmc_device_open();

	if (fd < 0)
		die("%s", why_no_device(fd));
	return fd;
}

int open_device(struct pmc_info *info)
{
	int fd = must_open_device();

	*info = (struct pmc_info){ .size = sizeof(*info) };
	must(pmc_device_info(fd, info));
	return fd;
}

struct pmc_lease_info *list_leases(int fd, size_t *count)
{
	struct pmc_lease_info *leases = NULL;
	size_t capacity;

	*count = 0;
	do {
		capacity = *count + SPARE;
		leases = must_realloc(leases, capacity, sizeof(*leases));
		*count = must(pmc_device_list(fd, leases, capacity));
	} while (*count > capacity);
	return leases;
}
