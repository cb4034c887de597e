// SPDX-License-Identifier: GPL-2.0
/* Ratios do not add up, so a metric of several threads comes from the sums. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "print.h"
#include "results_data.h"

/* The reports' CPU, not this one. It need only spell events, not count them. */
static struct pmc_info info_of(const struct machine *machine)
{
	struct pmc_info info = {
		.size = sizeof(info),
		.out_family = machine->family,
		.out_model = machine->model,
		.out_nr_types = 1,
		.out_types[0] = { .counters = PMC_ALL_GENERAL | PMC_ALL_FIXED,
				  .config_mask = ~0ULL,
				  .arch_events = ~0U,
				  .sides = ~0ULL },
	};

	for (uint32_t v = PMC_VENDOR_INTEL; v <= PMC_VENDOR_AMD; v++)
		if (!strcmp(machine->vendor, pmci_vendor_name(v)))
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
		if (!strcmp(amount->mode, pmci_mode_name(wanted.flags)) &&
		    !pmc_event_parse(info, amount->name, &event,
				     sizeof(event)) &&
		    !memcmp(event.encoding, wanted.encoding,
			    sizeof(event.encoding)))
			return amount;
	}
	return NULL;
}

/* Fails, and leaves @metric alone, if one of its events has no sum. */
static bool work_out(const struct results *results, const struct scope *scope,
		     const struct pmc_info *info, const pmc_formula_t *formula,
		     struct ratio *metric)
{
	double seconds = (double)scope->amounts[AMOUNT_TIME].sum / NS_PER_S;
	enum exactness exactness = IS_EXACT;
	double counts[PMC_MAX_EVENTS];

	for (unsigned int i = 0; i < pmc_formula_events(formula); i++) {
		const struct amount *amount = find_event(
			info, scope, pmc_formula_event_name(formula, i));

		if (!amount ||
		    amount_exactness(results, amount) == IS_NOT_COUNTED)
			return false;
		exactness = MAX(exactness, amount_exactness(results, amount));
		counts[i] = (double)amount->sum;
	}
	metric->exactness = exactness;
	if (pmc_formula_value(formula, counts, seconds, &metric->value))
		metric->value = NAN;
	return true;
}

struct ratio metric_of_sums(const struct results *results,
			    const struct scope *scope, size_t index)
{
	struct pmc_info info = info_of(&results->origins[0]->machine);
	struct ratio metric = scope->metrics[index];
	pmc_formula_t *formula;

	if (!metric.stale)
		return metric;
	metric.value = NAN;
	metric.exactness = IS_NOT_COUNTED;
	/* One model's formula need not be another's. */
	if (results_odd_machine(results) ||
	    pmc_formula_metric(&info, metric.name, &formula))
		return metric;
	/* With no suffix it meant both modes, or else user mode. */
	info.out_state = PMC_INFO_PRIVILEGED;
	if (!work_out(results, scope, &info, formula, &metric)) {
		info.out_state = 0;
		work_out(results, scope, &info, formula, &metric);
	}
	pmc_formula_free(formula);
	return metric;
}
