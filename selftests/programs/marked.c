// SPDX-License-Identifier: GPL-2.0
/*
 * marked N [STATUS]: runs N instructions in the region "work", and so does its
 * child. With a STATUS, it exits with that from inside the region "open".
 */
#include <stdlib.h>
#include <sys/wait.h>

#include <pmcdev.h>

#include "lib/common.h"

int main(int argc, char **argv)
{
	pid_t child = fork();

	MUST(argc > 1 && child >= 0);
	pmc_region_begin("work");
	spin(strtoul(argv[1], NULL, 10));
	pmc_region_end("work");
	if (!child)
		return 0;
	MUST(waitpid(child, NULL, 0) == child);
	if (argc == 2)
		return 0;
	pmc_region_begin("open");
	return (int)strtol(argv[2], NULL, 10);
}
