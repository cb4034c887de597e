// SPDX-License-Identifier: MIT
/*
 * A formula's caveats: sentences that a report must show because a preset counts
 * more or less on this CPU than its name says.  formula.c adds those of each
 * preset that it meets, however deep in a sum or a metric.
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "formula/formula.h"
#include "support/words.h"

const char *pmc_formula_caveat(const pmc_formula_t *formula, unsigned int index)
{
	for (size_t at = 0; at < formula->caveats_size;
	     at += strlen(formula->caveats + at) + 1)
		if (!index--)
			return formula->caveats + at;
	return NULL;
}

int pmc_formula_is_estimate(const pmc_formula_t *formula)
{
	return formula->is_estimate;
}

bool pmci_formula_has_caveat(const pmc_formula_t *formula, const char *sentence)
{
	const char *caveat;

	for (unsigned int i = 0; (caveat = pmc_formula_caveat(formula, i)); i++)
		if (!strcmp(caveat, sentence))
			return true;
	return false;
}

static int add_caveat(pmc_formula_t *formula, const char *sentence)
{
	size_t size = strlen(sentence) + 1;

	if (pmci_formula_has_caveat(formula, sentence))
		return 0;
	if (size > sizeof(formula->caveats) - formula->caveats_size)
		return pmci_fail_literal(
			EINVAL, "the formula has too many presets; split it");
	memcpy(formula->caveats + formula->caveats_size, sentence, size);
	formula->caveats_size += size;
	return 0;
}

int pmci_formula_add_caveats(pmc_formula_t *formula,
			     const struct pmc_info *info, enum cores cores,
			     const struct preset *preset)
{
	int ret = 0;

	for_each_type(type, preset ? pmci_types(info, cores) : 0) {
		const struct meaning *row = pmci_preset_meaning(info, type,
								preset);
		char sentence[PMC_MESSAGE_SIZE] = "";

		if (!row->native || !row->note)
			continue;
		formula->is_estimate |= row->flags & ESTIMATE;
		pmcs_append(sentence, sizeof(sentence), "on %s, %s counts %s",
			    pmc_core_name(info, type), preset->name, row->note);
		ret = ret ?: add_caveat(formula, sentence);
	}
	return ret;
}
