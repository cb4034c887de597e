// SPDX-License-Identifier: GPL-2.0
/* Failing, allocating and telling the time. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common.h"

const char *program_name = "pmcdev";

static void print_line(const char *format, va_list args)
{
	char line[2 * PMC_MESSAGE_SIZE];

	vsnprintf(line, sizeof(line), format, args);
	/* It may quote input, and has to stay one line. */
	for (char *c = line; *c; c++)
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			*c = '?';
	fprintf(stderr, "%s: %s\n", program_name, line);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
	exit(EXIT_PMCDEV);
}

int must(int ret)
{
	if (ret < 0)
		die("%s", pmc_error());
	return ret;
}

void must_flush(FILE *out)
{
	if (fflush(out) || ferror(out))
		die("cannot write the output: %s", strerror(errno));
}

void *must_calloc(size_t count, size_t size)
{
	void *array = calloc(count ? count : 1, size);

	if (!array)
		die("out of memory");
	return array;
}

void *must_realloc(void *array, size_t count, size_t size)
{
	void *moved = reallocarray(array, count ? count : 1, size);

	if (!moved)
		die("out of memory");
	return moved;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}
