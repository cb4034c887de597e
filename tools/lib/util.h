/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Failing, allocating, and other small things that every command needs. A function
 * called must_*() ends the program with a message if it cannot succeed, so that its
 * callers need not check.
 */
#ifndef TOOLS_LIB_UTIL_H
#define TOOLS_LIB_UTIL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "support/base.h"
#include "support/words.h"

/* The exit status for our own failures. Lower ones belong to a measured command. */
#define EXIT_PMCDEV 125

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

extern const char *program_name; /* "pmcdev", unless main() sets another */

/* Prints that name and the message on standard error, as one line. */
void complain(const char *format, ...) PRINTF(1);
/* Does the same, and exits with EXIT_PMCDEV. */
_Noreturn void die(const char *format, ...) PRINTF(1);

/* Returns @ret, from a call of libpmcdev. If that failed, dies with pmc_error(). */
int must(int ret);
/* As pmcs_notes_add(), but dies if memory is short. */
#define must_add_note(notes, ...) \
	(pmcs_notes_add(notes, __VA_ARGS__) ? (void)0 : die("out of memory"))
/* Flushes @out, and dies if anything that was written to it is lost. */
void must_flush(FILE *out);
/* As calloc() and reallocarray(). A @count of 0 still gives memory to free. */
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_realloc(void *array, size_t count, size_t size)
	__attribute__((returns_nonnull));
/* Returns what printf() would print, in a string to free. */
char *must_format(const char *format, ...) PRINTF(1)
	__attribute__((returns_nonnull));
/*
 * Opens a stream that writes to memory, and cannot seek. After fflush() or
 * must_close_text(), *@text is a string of *@size bytes, which the caller frees.
 */
FILE *must_open_text(char **text, size_t *size);
void must_close_text(FILE *out);

/* Orders two numbers, for qsort() and its kin. */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* The time by CLOCK_MONOTONIC. */
uint64_t now_ns(void);
/* Returns the process that has thread @tid, or @tid if there is no such thread. */
uint32_t process_of(uint32_t tid);
/* Whether the file was removed while open, so that what is written to it is lost. */
bool file_has_no_name(int fd);
/* Locks the file until it is closed. Returns false if another run has the lock. */
bool file_lock(int fd);
/*
 * Call it first in main(). If a standard stream is closed, a file of ours could get
 * its number, and then our messages. This opens a stand-in there, which takes no
 * I/O. A measured command still finds the stream closed.
 */
void hold_standard_streams(void);

#endif /* TOOLS_LIB_UTIL_H */
