/* SPDX-License-Identifier: MIT */
/* The samples of a lease whose events have a period. See <linux/pmc.h>. */
#ifndef PMCDEV_RING_H
#define PMCDEV_RING_H

#include <stdint.h>

#include <linux/pmc.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A ring for each CPU. One thread at a time may use it. */
typedef struct pmc_rings pmc_rings_t;

/*
 * Maps the rings of the lease @fd, which should not have been started yet.
 * @pages, the size of each, is a power of 2, or 0 for one that suits the
 * machine. poll() on @fd gives POLLIN when a ring is a quarter full.
 */
int pmc_rings_open(int fd, uint32_t pages, pmc_rings_t **rings);

/* The rings keep the lease in force until this is called. Accepts NULL. */
void pmc_rings_close(pmc_rings_t *rings);

/*
 * The next entry, valid until the next call. It never waits: NULL ends a pass
 * over the CPUs, and the call after that begins another. Entries come CPU by
 * CPU, so sort them by time where their order matters.
 */
const struct pmc_entry *pmc_rings_next(pmc_rings_t *rings);

/* The CPU whose ring held the entry last returned. */
uint32_t pmc_rings_cpu(const pmc_rings_t *rings);

/* The samples, and the other entries, that have found a ring full so far. */
uint64_t pmc_rings_lost_samples(const pmc_rings_t *rings);
uint64_t pmc_rings_lost_others(const pmc_rings_t *rings);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_RING_H */
