/* SPDX-License-Identifier: MIT */
/*
 * The device, as <linux/pmc.h> describes it. The caller sets every size in a
 * request, so that a program keeps working when the structs grow.
 */
#ifndef PMCDEV_DEVICE_H
#define PMCDEV_DEVICE_H

#include <stddef.h>
#include <stdint.h>

#include <linux/pmc.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns a close-on-exec descriptor. */
int pmc_device_open(void);
int pmc_device_info(int fd, struct pmc_info *info);

/* The module loads without a PMU too. This fails with -ENODEV if it did. */
int pmc_check_pmu(const struct pmc_info *info);

/* Returns the number of leases in force, which may exceed @capacity. */
int pmc_device_list(int fd, struct pmc_lease_info *leases, uint32_t capacity);
int pmc_device_events(int fd, struct pmc_events_request *request);
int pmc_device_revoke(int fd, uint64_t id);

/* After a refusal pmc_error() explains it, and names who is in the way. */
int pmc_lease_take(int fd, struct pmc_lease_request *request);
int pmc_lease_start(int fd);
int pmc_lease_stop(int fd);
int pmc_lease_select(int fd, uint32_t set, uint32_t flags);
int pmc_lease_read(int fd, struct pmc_read_request *request);
int pmc_lease_release(int fd);

/* Leave out events that find no free counter, as long as one remains. */
#define PMC_FIT_SHRINK (1U << 0)

/*
 * pmc_lease_take() for events from pmc_event_parse(). Those that name no mode
 * fall back to user mode if the kernel's is refused. On success the request
 * and its events are what was granted, and @notice, unless NULL, is empty or
 * says what was left out.
 */
int pmc_lease_fit(int fd, struct pmc_lease_request *request, uint32_t flags,
		  char *notice, size_t notice_size);

/* Writes a mask of counters as "general 0-1,3 and fixed 0"; returns @text. */
char *pmc_format_counters(uint64_t counters, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_DEVICE_H */
