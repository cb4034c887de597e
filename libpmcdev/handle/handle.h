/* SPDX-License-Identifier: MIT */
/* pmc_t, a lease on the calling process, and the process's list of them. */
#ifndef PMCDEV_HANDLE_HANDLE_H
#define PMCDEV_HANDLE_HANDLE_H

#include <sys/queue.h>

#include "support/base.h"

/* A handle has one user of each kind at most. */
#define USER_PROGRAM (1U << 0)
#define USER_REGIONS (1U << 1)

struct pmc_handle {
	_Atomic int fd; /* use it through pmci_descriptor() */
	int mark; /* on its open file */
	bool by_ioctl;
	bool is_slowed; /* by_ioctl, since mapping a page timed out */
	bool is_bound; /* its lease has PMC_LEASE_BOUND */
	uint64_t epoch; /* of the process that opened it */
	uint64_t asked; /* pmci_control_hash() before the lease was taken */
	pmc_control_t ctl; /* as granted */
	char notice[PMC_MESSAGE_SIZE];

	/* Changed under pmci_lock(). */
	_Atomic uint32_t set;
	_Atomic uint32_t selections;
	uint32_t users;
	LIST_ENTRY(pmc_handle) link;
	LIST_HEAD(, view) views;
};

/* descriptor.c: none of these touches a file that is no longer the handle's. */
int pmci_descriptor_mark(pmc_t *pmc, uint64_t lease_id);
/* The number, or a negative errno and a sentence. */
int pmci_descriptor(const pmc_t *pmc);
void pmci_descriptor_release(const pmc_t *pmc);
void pmci_descriptor_close(pmc_t *pmc);

/* handle.c */
int pmci_open(pmc_control_t *ctl, uint32_t user, pmc_t **pmc);

/* calibrate.c */
int pmci_calibrate_control(pmc_t *pmc);

/* read.S: two calls in a row, with nothing between but their arguments. */
void pmci_call_twice(const void *first, const void *second, const void *a);
void pmci_call_twice_2(const void *first, const void *second, const void *a,
		       uintptr_t b_first, uintptr_t b_second);

/* process.c */
int pmci_process_init(void);
void pmci_lock(void);
void pmci_unlock(void);
void pmci_regions_lock(void);
void pmci_regions_unlock(void);
uint64_t pmci_process_epoch(void);
pmc_t *pmci_process_handles(void);
void pmci_process_add(pmc_t *pmc);
void pmci_process_remove(pmc_t *pmc);
void pmci_process_disown(pmc_t *pmc);
bool pmci_process_owns(const pmc_t *pmc);
int pmci_check_handle(const pmc_t *pmc);

#endif /* PMCDEV_HANDLE_HANDLE_H */
