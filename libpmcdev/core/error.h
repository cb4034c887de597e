/* SPDX-License-Identifier: MIT */
/*
 * How the library's functions report a failure.  Each thread has a message, which
 * pmc_error() returns: one line with the cause, a semicolon and the remedy.
 *
 * The calls here, all in error.c, set that message and return a negative errno,
 * so that a function can end with "return pmci_fail(...)".  @error is a positive
 * errno.
 */
#ifndef PMCDEV_CORE_ERROR_H
#define PMCDEV_CORE_ERROR_H

#include "support/base.h"

/*
 * Formats the message, up to PMC_MESSAGE_SIZE.  No argument may be pmc_error()
 * itself, since this overwrites it: use pmci_fail_within() for that.
 */
int pmci_fail(int error, const char *format, ...) PRINTF(2);

/*
 * Makes a constant string the message.  It keeps the pointer and allocates
 * nothing, so the child of a raw fork may call it.
 */
int pmci_fail_literal(int error, const char *message);

/* Puts some context, such as a file's name, and a colon before the last message. */
int pmci_fail_within(int error, const char *format, ...) PRINTF(2);

/* Returns -ENOMEM, and allocates nothing. */
int pmci_fail_no_memory(void);

/*
 * Returns -EBADF, for a NULL handle.  If the thread has a message already, that
 * stays: it most likely says why pmc_open() failed, which is of more use.
 */
int pmci_fail_no_handle(void);

/* Returns -EIO, for strict mode.  @status has the PMC_STATUS_* bits of the counts. */
int pmci_fail_inexact(uint32_t status);

/* Returns -E2BIG, for the name of an event that does not fit in @size bytes. */
int pmci_fail_too_long(const char *name, size_t size);

#endif /* PMCDEV_CORE_ERROR_H */
