/* SPDX-License-Identifier: MIT */
/*
 * The sentence that pmc_error() returns: the cause of a failure, a semicolon and
 * the remedy.  Each thread has its own.  The calls here set it and return -@error,
 * so that a function can end with "return pmci_fail(...)".
 */
#ifndef PMCDEV_CORE_ERROR_H
#define PMCDEV_CORE_ERROR_H

#include "support/base.h"

int pmci_fail(int error, const char *format, ...) PRINTF(2);
/* Keeps the pointer and allocates nothing, so the child of a raw fork may call it. */
int pmci_fail_literal(int error, const char *sentence);
/* Puts some words and a colon before the sentence that the thread has. */
int pmci_fail_within(int error, const char *format, ...) PRINTF(2);

int pmci_fail_no_memory(void);
/* For a NULL handle.  It keeps the sentence of the pmc_open() that gave that. */
int pmci_fail_no_handle(void);
/* For strict mode, with the PMC_STATUS_* bits of counts that are not exact. */
int pmci_fail_inexact(uint32_t status);
/* For the name of an event that does not fit in @size bytes. */
int pmci_fail_too_long(const char *name, size_t size);

#endif /* PMCDEV_CORE_ERROR_H */
