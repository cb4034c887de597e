// SPDX-License-Identifier: GPL-2.0
/*
 * selfcount N: prints its pid, and measures a loop of N instructions with
 * libpmcdev, stopping itself before it. It prints the count and its status, and
 * is a stepper of N instructions from then on.
 */
#include <err.h>

#include <pmcdev.h>

#include "lib/stepper.h"

int main(int argc, char **argv)
{
	unsigned long instructions;
	pmc_counter_t work;
	pmc_control_t ctl;
	pmc_data_t t0, t1;
	pmc_t *pmc;

	pmc_getargs(&ctl, &argc, argv);
	if (argc != 2)
		errx(2, "give the number of instructions");
	instructions = strtoul(argv[1], NULL, 10);
	pmc = pmc_open(&ctl);
	/* A thread's first read is the slow one. */
	if (!pmc || pmc_counter_init(&work, &ctl, 0) || pmc_read(pmc, &t0))
		errx(1, "%s", pmc_error());
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	kill(getpid(), SIGSTOP);

	pmc_read(pmc, &t0);
	spin(instructions);
	if (pmc_read(pmc, &t1) || pmc_accumulate(&work, &t0, &t1))
		errx(1, "%s", pmc_error());
	dprintf(STDOUT_FILENO, "%llu %s\n",
		(unsigned long long)pmc_count(&work, 0),
		pmc_status_name(pmc_counter_status(&work)));
	step_for_ever(instructions);
}
