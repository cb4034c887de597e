// SPDX-License-Identifier: GPL-2.0
/* A byte that chooses the CPU, then a file of metrics, of which "m" and group "g" are used. */
#include <math.h>

#include <pmcdev/event.h>

#include "harness.h"

#define SECONDS 1.5

/* The stored text has to give what the formula itself does. */
static void check_formula(const struct pmc_info *info,
			  const pmc_formula_t *formula)
{
	unsigned int nr = pmc_formula_events(formula);
	double counts[PMC_SET_EVENTS], value = 0, again = 0;
	struct pmc_event event;
	int ret;

	CHECK(nr && nr <= PMC_SET_EVENTS);
	for (unsigned int i = 0; i < nr; i++) {
		CHECK(!pmc_event_parse(info, pmc_formula_event_name(formula, i),
				       &event, sizeof(event)));
		counts[i] = 1000 + 37 * i;
	}
	ret = pmc_formula_value(formula, counts, SECONDS, &value);
	CHECK(ret == pmc_formula_compute(pmc_formula_text(formula), counts, nr,
					 SECONDS, &again));
	CHECK(!succeeded(ret) || (isfinite(value) && value == again));
}

static void parse(char *text, size_t size)
{
	static const double counts[] = { 0, 1, 1e300 };
	const struct pmc_info info = cpu_for(*text);
	pmc_formula_t *formula;
	char members[64];
	double value;

	if (!size)
		return;
	/* As a stored formula, too. */
	succeeded(pmc_formula_compute(text + 1, counts, 3, SECONDS, &value));

	setenv("PMC_METRICS_FILE", file_with(0, text + 1, size - 1), false);
	if (!succeeded(pmc_formula_metric(&info, "m", &formula))) {
		CHECK(!formula);
		return;
	}
	check_formula(&info, formula);
	pmc_formula_free(formula);
	succeeded(pmc_metric_members(&info, "g:u", members, sizeof(members)));
}

void fuzz(char *text, size_t size)
{
	without_leaks(parse, text, size);
}
