// SPDX-License-Identifier: GPL-2.0
/*
 * A program with one bottleneck, for a guest with --penalties:
 *
 *   bound memory N     N loads, none of which a cache holds
 *   bound branches N   N branches, each of which goes the other way than before
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "rig/oracle.h"

#define LINE 64

/* Each line is gone from the LLC by the time that its turn comes again. */
static void miss_caches(unsigned long loads)
{
	static volatile char lines[2 * RIG_LLC_BYTES];

	for (unsigned long i = 0; i < loads; i++)
		(void)lines[i * LINE % sizeof(lines)];
}

static void miss_branches(unsigned long branches)
{
	asm volatile("1:	test $1, %0\n"
		     "	jz 2f\n"
		     "	nop\n"
		     "2:	dec %0\n"
		     "	jnz 1b"
		     : "+r"(branches));
}

int main(int argc, char **argv)
{
	unsigned long count = argc == 3 ? strtoul(argv[2], NULL, 0) : 0;

	if (count && !strcmp(argv[1], "memory"))
		miss_caches(count);
	else if (count && !strcmp(argv[1], "branches"))
		miss_branches(count);
	else
		errx(2, "usage: bound memory|branches N");
	return 0;
}
