/* SPDX-License-Identifier: MIT */
/*
 * Direct access to /dev/pmc, for programs that take leases themselves. A lease is
 * the exclusive use of some counters on some tasks or CPUs. Most of these calls
 * are one ioctl each, and <linux/pmc.h> describes their requests and errors.
 *
 * Unless it says otherwise, a call returns 0 or a negative errno, and after a
 * failure pmc_error() has the cause. The caller sets every size in a request, so
 * that a program keeps working when the structs grow.
 */
#ifndef PMCDEV_DEVICE_H
#define PMCDEV_DEVICE_H

#include <stddef.h>
#include <stdint.h>

#include <linux/pmc.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Opens the device. Returns a descriptor for the caller to close, or a negative
 * errno. The descriptor is close-on-exec, and never has the number of a standard
 * stream. Each one can become one lease.
 */
int pmc_device_open(void);

/* Describes the module and the CPU's counters. Set @info->size first. */
int pmc_device_info(int fd, struct pmc_info *info);

/*
 * Fails with -ENODEV if @info shows no usable PMU. The module loads on such a
 * machine too, so opening the device does not prove that it can count.
 */
int pmc_check_pmu(const struct pmc_info *info);

/*
 * Fills @leases with up to @capacity of the leases in force, whoever holds them.
 * Returns how many are in force, which may exceed @capacity.
 */
int pmc_device_list(int fd, struct pmc_lease_info *leases, uint32_t capacity);

/* Gets the events of any lease. Unless it is machine-wide, that needs CAP_PERFMON. */
int pmc_device_events(int fd, struct pmc_events_request *request);

/* Ends the lease with this @id, whoever holds it. Needs CAP_SYS_ADMIN. */
int pmc_device_revoke(int fd, uint64_t id);

/*
 * Makes @fd a lease. After a refusal, pmc_error() explains it and names whoever
 * has the counters, and @fd can be used to ask again.
 */
int pmc_lease_take(int fd, struct pmc_lease_request *request);

/* These start and stop counting, and have taken effect on every CPU on return. */
int pmc_lease_start(int fd);
int pmc_lease_stop(int fd);

/* Chooses which of the lease's event sets counts. @flags are PMC_SELECT_*. */
int pmc_lease_select(int fd, uint32_t set, uint32_t flags);

/* Reads the counts so far into the buffer that @request names. */
int pmc_lease_read(int fd, struct pmc_read_request *request);

/* Gives the counters back. @fd stays open, and its counts can still be read. */
int pmc_lease_release(int fd);

/* Leave out events that find no free counter, as long as one remains. */
#define PMC_FIT_SHRINK (1U << 0)

/*
 * Like pmc_lease_take(), but settles for less if it has to. The events must come
 * from pmc_event_parse(). An event whose name has no mode suffix falls back to
 * user mode if kernel mode is refused. @flags is 0 or PMC_FIT_SHRINK. The mode is
 * looked for in &pmc_event.name, where a label from name= has none.
 *
 * With PMC_LEASE_LEAVE_ROOM and PMC_FIT_SHRINK, any event but the first may be
 * left out to leave that room. If there is still none, the flag is cleared.
 *
 * The call edits the request and its events, so that on success they are what was
 * granted. @notice, unless NULL, then says which events were left out, or is
 * empty.
 */
int pmc_lease_fit(int fd, struct pmc_lease_request *request, uint32_t flags,
		  char *notice, size_t notice_size);

/* Writes a mask of counters as "general 0-1,3 and fixed 0"; returns @text. */
char *pmc_format_counters(uint64_t counters, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_DEVICE_H */
