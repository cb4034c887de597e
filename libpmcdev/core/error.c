// SPDX-License-Identifier: MIT
/*
 * Keeps each thread's message about its last failure.  Every layer sets it
 * through error.h, and programs read it with pmc_error().  The public
 * pmc_status_name() and pmc_version() are here too.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/cleanup.h"
#include "core/error.h"
#include "support/words.h"

/*
 * The message is a constant string, or is in @own_buffer.  That is allocated when
 * the thread first formats a message, and freed when the thread ends.
 */
static THREAD_LOCAL const char *last_message;
static THREAD_LOCAL char *own_buffer;

static void free_buffer(void)
{
	last_message = NULL;
	free(own_buffer);
	own_buffer = NULL;
}

static char *thread_buffer(void)
{
	if (!own_buffer &&
	    pmci_on_thread_exit(CLEANUP_THREAD_ERROR, free_buffer))
		own_buffer = malloc(PMC_MESSAGE_SIZE);
	return own_buffer;
}

int pmci_fail_literal(int error, const char *message)
{
	last_message = message;
	return -error;
}

int pmci_fail(int error, const char *format, ...)
{
	char *buffer = thread_buffer();
	va_list args;

	if (!buffer)
		return pmci_fail_literal(error, strerror(error));
	va_start(args, format);
	vsnprintf(buffer, PMC_MESSAGE_SIZE, format, args);
	va_end(args);

	/* The message may quote input or a command's name, and must stay one line. */
	pmcs_make_one_line(buffer);
	return pmci_fail_literal(error, buffer);
}

int pmci_fail_within(int error, const char *format, ...)
{
	char text[PMC_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	pmcs_append(text, sizeof(text), ": %s", pmc_error());
	return pmci_fail(error, "%s", text);
}

int pmci_fail_no_memory(void)
{
	return pmci_fail_literal(ENOMEM, "out of memory");
}

int pmci_fail_no_handle(void)
{
	if (last_message)
		return -EBADF;
	return pmci_fail_literal(
		EBADF, "the handle is NULL; check the result of pmc_open()");
}

int pmci_fail_inexact(uint32_t status)
{
	return pmci_fail(
		EIO,
		"the counts are not exact (%s); measure again, or leave strict mode off to accept them",
		pmc_status_name(status));
}

int pmci_fail_too_long(const char *name, size_t size)
{
	return pmci_fail(
		E2BIG,
		"event '%.32s...' is longer than %zu characters; shorten it",
		name, size - 1);
}

const char *pmc_error(void)
{
	return last_message ? last_message : "no error";
}

const char *pmc_status_name(uint32_t status)
{
	if (status & PMC_STATUS_NOT_COUNTED)
		return "not counted";
	if (status & PMC_STATUS_DISTURBED)
		return "disturbed";
	if (status & PMC_STATUS_REVOKED)
		return "revoked";
	/* A newer module's reasons count as incomplete, never as exact. */
	if (status & PMC_STATUS_INEXACT & ~PMC_STATUS_PARTIAL)
		return "incomplete";
	if (status & PMC_STATUS_PARTIAL)
		return "partly covered";
	return status & PMC_RESULT_ESTIMATED ? "estimated" : "exact";
}

const char *pmc_version(void)
{
	return PMCDEV_VERSION;
}
