// SPDX-License-Identifier: GPL-2.0
/* Runs one workload of rig/known.h. The answers are in docs/rig.md. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include "rig/known.h"

#define MAX_BYTES (1ul << 30)

static const char usage[] =
	"usage: known chase|code BYTES STEPS\n"
	"       known tlb|itlb PAGES STEPS\n"
	"       known read|write BYTES PASSES\n"
	"       known branch|flops|fma STEPS\n"
	"A number may end in K or M, for 1024 or 1048576 times as much.";

static uint64_t number(const char *text)
{
	unsigned int shift = 0;
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (*end == 'K' || *end == 'M')
		shift = *end++ == 'K' ? 10 : 20;
	if (!isdigit((unsigned char)*text) || *end || errno ||
	    value > UINT64_MAX >> shift)
		errx(2, "'%s' is not a whole number, such as 5000 or 64K",
		     text);
	return value << shift;
}

static size_t lines(const char *text)
{
	uint64_t bytes = number(text);

	if (!bytes || bytes % KNOWN_LINE || bytes > MAX_BYTES)
		errx(2, "%s is not a multiple of 64 bytes, up to 1024M", text);
	return bytes / KNOWN_LINE;
}

static size_t pages(const char *text)
{
	uint64_t count = number(text);

	if (!count || count > MAX_BYTES / KNOWN_PAGE)
		errx(2, "%s is not from 1 to 256K pages", text);
	return count;
}

static void *must(void *memory)
{
	if (!memory)
		err(1, "cannot map that much memory");
	return memory;
}

static void stream(size_t bytes, uint64_t passes, bool write)
{
	void *memory = must(known_memory(bytes, 0));

	while (passes--) {
		if (write)
			known_write(memory, bytes);
		else
			known_read(memory, bytes);
	}
}

static void run_sized(const char *name, const char *size, uint64_t steps)
{
	if (!strcmp(name, "chase"))
		known_chase(must(known_ring(lines(size), KNOWN_LINE)), steps);
	else if (!strcmp(name, "tlb"))
		known_chase(must(known_ring(pages(size), KNOWN_PAGE)), steps);
	else if (!strcmp(name, "code"))
		known_run(must(known_code(lines(size), KNOWN_LINE)), steps);
	else if (!strcmp(name, "itlb"))
		known_run(must(known_code(pages(size), KNOWN_PAGE)), steps);
	else if (!strcmp(name, "read") || !strcmp(name, "write"))
		stream(lines(size) * KNOWN_LINE, steps, *name == 'w');
	else
		errx(2, "no workload '%s' takes two numbers\n%s", name, usage);
}

static void run_plain(const char *name, uint64_t steps)
{
	if (!strcmp(name, "branch"))
		known_branch(steps);
	else if (!strcmp(name, "flops"))
		known_flops(steps);
	else if (strcmp(name, "fma"))
		errx(2, "no workload '%s' takes one number\n%s", name, usage);
	else if (__builtin_cpu_supports("fma"))
		known_fma(steps);
	else
		errx(1, "this CPU has no fused multiply-add; try 'flops'");
}

int main(int argc, char **argv)
{
	if (argc == 4)
		run_sized(argv[1], argv[2], number(argv[3]));
	else if (argc == 3)
		run_plain(argv[1], number(argv[2]));
	else
		errx(2, "needs a workload and its numbers\n%s", usage);
	return 0;
}
