/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzzers share. Each defines fuzz(), which is given every input. */
#ifndef ANALYSIS_HARNESS_H
#define ANALYSIS_HARNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pmcdev.h>

/* @text is a copy, with a NUL after its @size bytes. */
void fuzz(char *text, size_t size);

_Noreturn void broken(const char *file, int line, const char *promise);
#define CHECK(promise) \
	((promise) ? (void)0 : broken(__FILE__, __LINE__, #promise))

/* Whether a library call succeeded. If not, it must have said why. */
bool succeeded(int ret);
/* Whether @step of a command came back. If not, it must have ended in die(). */
bool survives(void (*step)(void *context), void *context);
/* Calls @step, which has to free all that it allocates. */
void without_leaks(void (*step)(char *text, size_t size), char *text,
		   size_t size);

/* The path of file number @which, of 2, now with these contents. */
const char *file_with(unsigned int which, const void *data, size_t size);
/* Output that nobody reads. */
FILE *nowhere(void);
bool is_json(const char *text);

/* One of a dozen CPUs, which the first byte of an input chooses. */
struct pmc_info cpu_for(char choice);

#endif /* ANALYSIS_HARNESS_H */
