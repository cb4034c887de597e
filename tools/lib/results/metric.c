// SPDX-License-Identifier: GPL-2.0
/* Ratios do not add up, so a metric of several threads comes from the sums. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "../print.h"
#include "data.h"

/* The reports' CPU, not this one. It need only spell events, not count them. */
static struct pmc_info info_of(const struct machine *machine)
{
	struct pmc_info info = {
		.size = sizeof(info),
		.out_state = machine->has_smt ? PMC_INFO_SMT : 0,
		.out_family = machine->family,
		.out_model = machine->model,
		.out_nr_types = 1,
		.out_types[0] = { .counters = PMC_ALL_GENERAL | PMC_ALL_FIXED,
				  .config_mask = ~0ULL,
				  .arch_events = ~0U,
				  .sides = ~0ULL },
	};

	for (uint32_t v = PMC_VENDOR_INTEL; v <= PMC_VENDOR_AMD; v++)
		if (!strcmp(machine->vendor, pmcs_vendor_name(v)))
			info.out_vendor = v;
	return info;
}

/* An event that was asked for in another spelling serves the metric too. */
static const struct amount *find_event(const struct pmc_info *info,
				       const struct scope *scope,
				       const char *name)
{
	const struct amount *amount = scope_find(scope, name);
	struct pmc_event wanted, event;

	if (amount || pmc_event_parse(info, name, &wanted, sizeof(wanted)))
		return amount;
	for (size_t i = FIRST_EVENT; i < scope->nr_amounts; i++) {
		amount = &scope->amounts[i];
		if (!strcmp(amount->mode, pmcs_mode_name(wanted.flags)) &&
		    !pmc_event_parse(info, amount->name, &event,
				     sizeof(event)) &&
		    !memcmp(event.encoding, wanted.encoding,
			    sizeof(event.encoding)))
			return amount;
	}
	return NULL;
}

/* A formula, and the amounts that it takes. */
struct recipe {
	const char *text;
	const struct amount *operands[PMC_MAX_EVENTS];
	unsigned int nr_operands;
	bool is_estimate;
};

/* Fails, and leaves @metric alone, if one of its events has no sum. */
static bool work_out(const struct results *results, const struct scope *scope,
		     const struct recipe *recipe, struct ratio *metric)
{
	bool is_estimate = recipe->is_estimate;
	enum exactness exactness = IS_EXACT;
	double counts[PMC_MAX_EVENTS], seconds = 0;

	for (unsigned int i = 0; i < recipe->nr_operands; i++) {
		const struct amount *amount = recipe->operands[i];

		if (!amount ||
		    amount_exactness(results, amount) == IS_NOT_COUNTED)
			return false;
		exactness = MAX(exactness, amount_exactness(results, amount));
		counts[i] = (double)amount->sum;
	}
	if (strstr(recipe->text, "seconds"))
		seconds = periods_seconds(&scope->periods, &is_estimate);
	metric->exactness = MAX(exactness,
				is_estimate ? IS_ESTIMATED : IS_EXACT);
	if (pmc_formula_compute(recipe->text, counts, recipe->nr_operands,
				seconds, &metric->value))
		metric->value = NAN;
	return true;
}

static void by_stored_formula(const struct results *results,
			      const struct scope *scope,
			      const struct ratio *stored, struct ratio *metric)
{
	struct recipe recipe = { .text = stored->formula,
				 .nr_operands = stored->operands.count,
				 .is_estimate = stored->is_estimate };

	for (unsigned int i = 0; i < recipe.nr_operands; i++)
		recipe.operands[i] = scope_find(scope, stored->operands.at[i]);
	work_out(results, scope, &recipe, metric);
}

static void by_own_formula(const struct results *results,
			   const struct scope *scope, struct pmc_info *info,
			   const pmc_formula_t *formula, struct ratio *metric)
{
	struct recipe recipe = { .text = pmc_formula_text(formula),
				 .nr_operands = pmc_formula_events(formula),
				 .is_estimate =
					 pmc_formula_is_estimate(formula) };

	/* With no suffix it meant both modes, or else user mode. */
	for (int privileged = 1; privileged >= 0; privileged--) {
		info->out_state &= PMC_INFO_SMT;
		info->out_state |= privileged ? PMC_INFO_PRIVILEGED : 0;
		for (unsigned int i = 0; i < recipe.nr_operands; i++)
			recipe.operands[i] =
				find_event(info, scope,
					   pmc_formula_event_name(formula, i));
		if (work_out(results, scope, &recipe, metric))
			return;
	}
}

static const struct ratio *find_stored(const struct results *results,
				       const char *name)
{
	const struct scope *total = results->scopes[0];

	for (size_t i = 0; i < total->nr_metrics; i++)
		if (total->metrics[i].formula &&
		    !strcmp(total->metrics[i].name, name))
			return &total->metrics[i];
	return NULL;
}

struct ratio metric_of_sums(const struct results *results,
			    const struct scope *scope, size_t index)
{
	struct pmc_info info = info_of(&results->origins[0]->machine);
	struct ratio metric = scope->metrics[index];
	const struct ratio *stored = find_stored(results, metric.name);
	pmc_formula_t *formula = NULL;

	if (!stored && (metric.stale || metric.over_summed_time) &&
	    !pmc_formula_metric(&info, metric.name, &formula))
		metric.stale |= strstr(pmc_formula_text(formula), "seconds") !=
				NULL;
	if (metric.stale) {
		metric.value = NAN;
		metric.exactness = IS_NOT_COUNTED;
	} else if (results->outcome.nr_missing && !scope->whole) {
		metric.exactness = MAX(metric.exactness, IS_INCOMPLETE);
	}
	/* One model's formula need not be another's. */
	if (metric.stale && !results->odd_machine) {
		if (stored && !stored->has_rival)
			by_stored_formula(results, scope, stored, &metric);
		else if (formula)
			by_own_formula(results, scope, &info, formula, &metric);
	}
	pmc_formula_free(formula);
	return metric;
}
