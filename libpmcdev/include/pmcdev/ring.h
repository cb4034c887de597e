/* SPDX-License-Identifier: MIT */
/*
 * Reads the samples of a lease whose events have a period. The module writes them
 * to a ring buffer for each CPU. <linux/pmc.h> describes the entries.
 */
#ifndef PMCDEV_RING_H
#define PMCDEV_RING_H

#include <stdint.h>

#include <linux/pmc.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All the rings of one lease. One thread at a time may use them. */
typedef struct pmc_rings pmc_rings_t;

/*
 * Maps the rings of the lease @fd, which should not have been started yet. @pages
 * is the size of each ring: a power of 2, or 0 for a size that suits the machine.
 * poll() on @fd then gives POLLIN when a ring is a quarter full.
 *
 * Returns 0, and *@rings for the caller to close; or a negative errno, with
 * *@rings set to NULL.
 */
int pmc_rings_open(int fd, uint32_t pages, pmc_rings_t **rings);

/*
 * Unmaps and frees @rings, which may be NULL. Until then they keep the lease in
 * force, even if its descriptor is closed.
 */
void pmc_rings_close(pmc_rings_t *rings);

/*
 * Returns the next entry, which is valid until the next call. It never waits:
 * NULL means that every CPU's ring has been visited, and the call after that
 * begins again with the first. Entries come CPU by CPU, so sort them by time
 * where their order matters.
 */
const struct pmc_entry *pmc_rings_next(pmc_rings_t *rings);

/* The CPU whose ring held the entry last returned. */
uint32_t pmc_rings_cpu(const pmc_rings_t *rings);

/* How many samples, and how many other entries, were lost to full rings so far. */
uint64_t pmc_rings_lost_samples(const pmc_rings_t *rings);
uint64_t pmc_rings_lost_others(const pmc_rings_t *rings);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_RING_H */
