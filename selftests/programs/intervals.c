// SPDX-License-Identifier: GPL-2.0
/* Counts two loops of different lengths with one counter, and reports it. */
#include <pmcdev.h>

#include "lib/common.h"

int main(int argc, char **argv)
{
	pmc_counter_t counter;
	pmc_control_t ctl;
	pmc_data_t t0, t1;
	pmc_t *pmc;

	MUST(!pmc_getargs(&ctl, &argc, argv));
	pmc = pmc_open(&ctl);
	MUST(pmc && !pmc_counter_init(&counter, &ctl, 0));
	MUST(!pmc_select(pmc, &counter));
	for (unsigned long i = 1; i <= 2; i++) {
		pmc_read(pmc, &t0);
		spin(i * 100000);
		pmc_read(pmc, &t1);
		MUST(!pmc_accumulate(&counter, &t0, &t1));
	}
	MUST(!pmc_counter_report(&counter, "loops", &ctl));
	return pmc_close(pmc) != 0;
}
