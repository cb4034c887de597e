// SPDX-License-Identifier: GPL-2.0
/*
 * Counts two known loops under one lease, and between them waits for the end
 * of its input. Prints the count and its status.
 */
#include <inttypes.h>
#include <unistd.h>

#include <pmcdev.h>

/* A million instructions. */
static void loop(void)
{
	unsigned int steps = 500000;

	asm volatile("1: dec %0; jnz 1b" : "+r"(steps));
}

int main(void)
{
	static pmc_control_t control;
	static pmc_counter_t work;
	pmc_data_t before, after;
	pmc_t *pmc;
	char byte;

	pmc_control_init(&control);
	pmc_control_set_events(&control, "instructions:u");
	pmc = pmc_open(&control);
	if (!pmc || pmc_counter_init(&work, &control, 0) ||
	    pmc_select(pmc, &work) || pmc_read(pmc, &before))
		goto fail;
	loop();
	if (write(STDOUT_FILENO, "holding\n", 8) < 0 ||
	    read(STDIN_FILENO, &byte, 1) < 0)
		return 1;
	loop();
	if (pmc_read(pmc, &after) || pmc_accumulate(&work, &before, &after))
		goto fail;
	printf("%" PRIu64 " %s\n", work.events[0].total,
	       pmc_status_name(work.status));
	return pmc_close(pmc) != 0;

fail:
	fprintf(stderr, "holder: %s\n", pmc_error());
	return 1;
}
