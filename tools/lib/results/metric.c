// SPDX-License-Identifier: GPL-2.0
/*
 * Computes a metric again from summed counts, since the values of several
 * threads or reports do not add up.  It uses the formula that the reports give,
 * or else this library's formula of that name.
 */
#include <math.h>
#include <string.h>

#include "support/cpu.h"
#include "support/output/text.h"

#include "scope.h"

/*
 * Describes the CPU that the reports came from, which need not be this one.  It
 * is used only to look up events and formulas, so it claims to have every
 * counter.
 */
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

/*
 * Returns the event @name, or NULL.  It may have been counted under another name
 * that has the same encoding and mode.
 */
static const struct amount *find_event(const struct pmc_info *info,
				       const struct scope *scope,
				       const char *name)
{
	const struct amount *amount = scope_find_event(scope, name);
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

/* A formula, and the amounts that are its operands. */
struct expression {
	const char *text;
	const struct amount *operands[PMC_MAX_EVENTS];
	unsigned int nr_operands;
	bool is_estimate;
};

/*
 * Sets the value and status of @metric.  If an operand is NULL or has no sum, it
 * returns false and changes nothing.
 */
static bool compute(const struct results *results, const struct scope *scope,
		    const struct expression *expression, struct metric *metric)
{
	bool is_estimate = expression->is_estimate;
	uint32_t status = 0;
	double counts[PMC_MAX_EVENTS], seconds = 0;

	for (unsigned int i = 0; i < expression->nr_operands; i++) {
		const struct amount *amount = expression->operands[i];

		if (!amount)
			return false;
		status |= amount_status(results, amount);
		if (status & PMC_STATUS_NOT_COUNTED)
			return false;
		counts[i] = (double)amount->sum;
	}
	if (strstr(expression->text, "seconds"))
		seconds = periods_seconds(&scope->periods, &is_estimate);
	metric->status = status | (is_estimate ? PMC_RESULT_ESTIMATED : 0);
	if (pmc_formula_compute(expression->text, counts,
				expression->nr_operands, seconds,
				&metric->value))
		metric->value = NAN;
	return true;
}

static void compute_by_stored_formula(const struct results *results,
				      const struct scope *scope,
				      const struct metric *stored,
				      struct metric *metric)
{
	struct expression expression = { .text = stored->formula,
					 .nr_operands = stored->operands.count,
					 .is_estimate = stored->is_estimate };

	for (unsigned int i = 0; i < expression.nr_operands; i++)
		expression.operands[i] =
			scope_find_event(scope, stored->operands.at[i]);
	compute(results, scope, &expression, metric);
}

static void compute_by_own_formula(const struct results *results,
				   const struct scope *scope,
				   struct pmc_info *info,
				   const pmc_formula_t *formula,
				   struct metric *metric)
{
	struct expression expression = {
		.text = pmc_formula_text(formula),
		.nr_operands = pmc_formula_events(formula),
		.is_estimate = pmc_formula_is_estimate(formula)
	};

	/*
	 * An event without :u or :k was counted in both modes if the user was
	 * privileged, and in user mode if not.  The reports do not say which, so
	 * try both.
	 */
	for (int privileged = 1; privileged >= 0; privileged--) {
		info->out_state &= PMC_INFO_SMT;
		info->out_state |= privileged ? PMC_INFO_PRIVILEGED : 0;
		for (unsigned int i = 0; i < expression.nr_operands; i++)
			expression.operands[i] =
				find_event(info, scope,
					   pmc_formula_event_name(formula, i));
		if (compute(results, scope, &expression, metric))
			return;
	}
}

/*
 * Returns the totals' metric @name if it has a formula, which serves every
 * scope.
 */
static const struct metric *find_stored(const struct results *results,
					const char *name)
{
	const struct scope *total = results->scopes[0];

	for (size_t i = 0; i < total->nr_metrics; i++)
		if (total->metrics[i].formula &&
		    !strcmp(total->metrics[i].name, name))
			return &total->metrics[i];
	return NULL;
}

struct metric metric_as_reported(const struct results *results,
				 const struct scope *scope, size_t index)
{
	struct pmc_info info = info_of(&results->origins[0]->machine);
	struct metric metric = scope->metrics[index];
	const struct metric *stored = find_stored(results, metric.name);
	pmc_formula_t *formula = NULL;

	/* This library's formula also tells whether the metric is a rate. */
	if (!stored && (metric.is_outdated || metric.over_summed_time) &&
	    !pmc_formula_metric(&info, metric.name, &formula))
		metric.is_outdated |= strstr(pmc_formula_text(formula),
					     "seconds") != NULL;
	if (metric.is_outdated) {
		metric.value = NAN;
		metric.noise = (struct noise){ 0 };
		metric.status = PMC_STATUS_NOT_COUNTED;
	} else if (results->outcome.nr_missing && !scope->region) {
		metric.status |= PMC_STATUS_INCOMPLETE;
	}
	/* CPU models have different formulas, so none fits a mix of them. */
	if (metric.is_outdated && !results->other_model) {
		if (stored && !stored->formulas_differ)
			compute_by_stored_formula(results, scope, stored,
						  &metric);
		else if (formula)
			compute_by_own_formula(results, scope, &info, formula,
					       &metric);
	}
	pmc_formula_free(formula);
	return metric;
}
