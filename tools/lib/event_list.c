// SPDX-License-Identifier: GPL-2.0
/* For the commands whose events each take one counter, and so need no plan. */
#include <stdlib.h>
#include <string.h>

#include "common.h"

void events_parse(const struct pmc_info *info,
		  const char (*names)[PMC_NAME_SIZE], uint32_t count,
		  struct pmc_event *events)
{
	pmc_plan_t *plan = pmc_plan_new(info);

	if (!plan)
		die("%s", pmc_error());
	for (uint32_t i = 0; i < count; i++) {
		must(pmc_event_parse(info, names[i], &events[i],
				     sizeof(*events)));
		/* The plan checks the labels. */
		must(pmc_plan_add_events(plan, names[i], 0));
	}
	pmc_plan_free(plan);
}

char *events_caveats(const struct pmc_info *info,
		     const struct pmc_event *events, uint32_t count)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_open_text(&text, &size);

	for (uint32_t i = 0; i < count; i++) {
		pmc_formula_t *formula;
		const char *caveat;

		if (pmc_formula_event(info, events[i].name, &formula))
			continue;
		for (unsigned int n = 0;
		     (caveat = pmc_formula_caveat(formula, n)); n++)
			if (!fflush(out) && !strstr(text, caveat))
				fprintf(out, "%s%s", size ? ". " : "", caveat);
		pmc_formula_free(formula);
	}
	must_close_text(out);
	return text;
}
