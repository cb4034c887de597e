// SPDX-License-Identifier: GPL-2.0
/*
 * marked N [STATUS]: runs N instructions in the region "work", and so does its
 * child. With a STATUS, it exits with that from inside the region "open". With the
 * word "inherit" instead, the child only ends the region, before its parent works.
 */
#include <stdlib.h>
#include <sys/wait.h>

#include <pmcdev.h>

#include "lib/common.h"

static int work_after_child(unsigned long instructions)
{
	pid_t child;

	pmc_region_begin("work");
	child = spawn();
	if (child) {
		MUST(!reap(child));
		spin(instructions);
	}
	return pmc_region_end("work");
}

int main(int argc, char **argv)
{
	pid_t child;

	MUST(argc > 1);
	if (argc > 2 && !strcmp(argv[2], "inherit"))
		return work_after_child(strtoul(argv[1], NULL, 10));
	child = fork();
	MUST(child >= 0);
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
