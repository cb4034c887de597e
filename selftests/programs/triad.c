// SPDX-License-Identifier: GPL-2.0
/*
 * triad HOW ELEMENTS PASSES: a[i] = b[i] + s * c[i] in four OpenMP threads, with one
 * pair of marks around all the passes. Each element is 2 FLOPs. Once the arrays are
 * well past the cache, it is also 32 bytes: three lines are read, and one written.
 *
 * HOW is "all" for a region of the whole process, or "plain". With "uneven" it is the
 * former, and thread 2 does its quarter three times. With "each", that is so too, but
 * every thread has a plain region of its own.
 */
#include <pmcdev.h>

#include "lib/common.h"

#define THREADS 4

static double *a, *b, *c;

static void run_quarter(size_t elements, size_t quarter)
{
	for (size_t i = quarter * elements / THREADS;
	     i < (quarter + 1) * elements / THREADS; i++)
		a[i] = b[i] + 3 * c[i];
	__asm__ volatile("" ::: "memory");
}

static void run(size_t elements, bool is_uneven, bool marks_each)
{
#pragma omp parallel for num_threads(THREADS) schedule(static)
	for (size_t quarter = 0; quarter < THREADS; quarter++) {
		if (marks_each)
			pmc_region_begin("triad");
		for (int i = 0; i < (is_uneven && quarter == 2 ? 3 : 1); i++)
			run_quarter(elements, quarter);
		if (marks_each)
			pmc_region_end("triad");
	}
}

int main(int argc, char **argv)
{
	bool is_plain, marks_each;
	size_t elements;

	MUST(argc == 4);
	is_plain = !strcmp(argv[1], "plain");
	marks_each = !strcmp(argv[1], "each");
	elements = strtoul(argv[2], NULL, 10);
	/* The gaps keep the three from competing for the same lines of a cache. */
	a = malloc(3 * (elements + 1000) * sizeof(*a));
	MUST(a);
	memset(a, 1, 3 * (elements + 1000) * sizeof(*a));
	b = a + elements + 1000;
	c = b + elements + 1000;
	run(elements, false, false);

	if (!marks_each)
		MUST(!(is_plain ? pmc_region_begin :
				  pmc_region_begin_all)("triad"));
	for (long pass = strtol(argv[3], NULL, 10); pass--;)
		run(elements, marks_each || !strcmp(argv[1], "uneven"),
		    marks_each);
	if (!marks_each)
		MUST(!(is_plain ? pmc_region_end :
				  pmc_region_end_all)("triad"));
	return 0;
}
