// SPDX-License-Identifier: MIT
/* Counts one call. Try it with --pmc-events=instructions:u,cycles or --pmc-help. */
#include <inttypes.h>
#include <stdio.h>

#include <pmcdev.h>

int main(int argc, char **argv)
{
	pmc_control_t ctl; /* what to measure */
	pmc_counter_t work; /* an event set and its totals */
	pmc_data_t t0, t1; /* two moments */
	pmc_t *pmc;

	if (pmc_getargs(&ctl, &argc, argv) == PMC_HELP_SHOWN)
		return 0;
	pmc = pmc_open(&ctl);
	if (!pmc) {
		fprintf(stderr, "%s\n", pmc_error());
		return 1;
	}
	pmc_counter_init(&work, &ctl, 0);
	pmc_select(pmc, &work);

	pmc_read(pmc, &t0);
	puts("hello");
	pmc_read(pmc, &t1);
	pmc_accumulate(&work, &t0, &t1);

	for (unsigned int i = 0; i < pmc_counter_events(&work); i++)
		printf("%" PRIu64 " %s (%s)\n", pmc_count(&work, i),
		       pmc_counter_name(&work, i),
		       pmc_status_name(pmc_counter_status(&work)));
	return pmc_close(pmc) != 0;
}
