// SPDX-License-Identifier: MIT
/*
 * Makes a pmc_formula_t from the name of an event or from a metric, and has the
 * public calls that query one.  expand.c fills it in.
 *
 * On a hybrid CPU the events must all cover the same cores, or a ratio would mean
 * nothing.  So a definition is tried on every core, then on the performance cores
 * alone, then on the efficient ones.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "formula/builder.h"
#include "support/words.h"

/* Returns a copy of @text, or of an empty string for NULL. */
static char *copy_of(const char *text)
{
	return strdup(text ?: "");
}

/* What is being built: one of our metrics, one of the vendor's, or a sum. */
struct goal {
	const char *name;
	enum cores cores; /* the only ones to try, unless it is CORES_ALL */
	bool is_metric, is_vendors;
	/* A vendor's is found anew for each choice of cores. */
	struct metric metric;
};

/*
 * Tries each choice of cores in turn.  If none has the events, the message is that
 * of the first choice for which there is a definition.
 */
static int build(struct builder *builder, struct goal *goal)
{
	char first[PMC_MESSAGE_SIZE] = "";
	unsigned int tried = 0;

	for (enum cores cores = 0; cores < NR_CORES; cores++) {
		unsigned int types = pmci_types(builder->info, cores);
		int ret;

		if (!types || tried & 1U << types ||
		    (goal->cores && cores != goal->cores))
			continue;
		tried |= 1U << types;
		if (goal->is_vendors &&
		    pmci_vendor_metric(builder->info, types, goal->name,
				       &goal->metric))
			continue;
		builder->cores = cores;
		roll_back(builder->formula, (struct checkpoint){ 0 });
		ret = goal->is_metric ?
			      pmci_add_metric(builder, &goal->metric) :
			      pmci_add_name(builder, goal->name);
		if (ret != -EOPNOTSUPP)
			return ret;
		if (!*first)
			pmcs_append(first, sizeof(first), "%s", pmc_error());
	}
	if (!tried)
		return pmci_fail_literal(
			EOPNOTSUPP,
			"it is for a kind of core that this CPU does not have");
	return *first ? pmci_fail(EOPNOTSUPP, "%s", first) : -EOPNOTSUPP;
}

/*
 * A sum is linear, so an event's weight is the value of the sum when that event's
 * count is 1 and all the others are 0.
 */
static void find_weights(pmc_formula_t *formula)
{
	for (unsigned int i = 0; i < formula->nr_events; i++) {
		double counts[PMC_SET_EVENTS] = { 0 }, value = 0;

		counts[i] = 1;
		pmci_program_run(&formula->program, counts, 0, &value);
		formula->weights[i] = (int64_t)value;
	}
}

/* Takes the outcome @ret of building *@formula from @definition. */
static int finish(int ret, pmc_formula_t **formula, const char *definition)
{
	if (!ret) {
		(*formula)->definition = copy_of(definition);
		if (!(*formula)->definition || !(*formula)->program.text)
			ret = pmci_fail_no_memory();
	}
	if (ret) {
		pmc_formula_free(*formula);
		*formula = NULL;
	}
	return ret;
}

int pmc_formula_event(const struct pmc_info *info, const char *name,
		      pmc_formula_t **formula)
{
	struct builder builder = { .info = info };
	const struct preset *preset;
	struct spelling spelling;
	struct pmc_event event;
	pmc_formula_t *new;
	bool everywhere;
	int ret = pmci_check_info(info) ?:
			  pmci_spelling_parse(info, name, &spelling);

	*formula = NULL;
	if (ret)
		return ret;
	*formula = builder.formula = new = calloc(1, sizeof(*new));
	if (!new)
		return pmci_fail_no_memory();
	memcpy(new->name, spelling.label, sizeof(new->name));
	preset = pmci_preset_find(spelling.base);
	if (!spelling.has_terms &&
	    pmci_find_sum(info, spelling.cores, preset, &everywhere)) {
		ret = build(&builder, &(struct goal){ .name = name });
	} else {
		ret = pmci_encode(info, &spelling, &event);
		ret = ret ?: pmci_add_count(&builder, name);
		ret = ret   ?:
			      pmci_formula_add_caveats(new, info,
						       spelling.cores, preset);
	}
	if (!ret)
		find_weights(new);
	return finish(ret, formula, builder.text ?: new->events[0]);
}

/* Copies to @formula what @metric has besides its arithmetic. */
static int describe(pmc_formula_t *formula, const struct builder *builder,
		    const struct metric *metric)
{
	/* A plan can time a vendor's formula that has no events, as perf does. */
	if (!formula->nr_events && !metric->is_vendors)
		return pmci_fail(EINVAL,
				 "%s:%u: metric '%s' has no event; add one",
				 metric->file, metric->line, metric->name);
	if (!formula->nr_events && !builder->use.is_for_plan)
		return pmci_fail(EOPNOTSUPP,
				 "metric '%s' has no event on this CPU",
				 formula->name);
	pmcs_append(formula->unit, sizeof(formula->unit), "%s",
		    metric->unit ?: "");
	formula->info = *builder->info;
	formula->cores = builder->cores;
	formula->is_vendors = metric->is_vendors;
	formula->locator = metric->locator;
	formula->threshold = copy_of(metric->threshold);
	return formula->threshold ? pmci_threshold_check(builder, metric) :
				    pmci_fail_no_memory();
}

int pmci_formula_of_metric(const struct pmc_info *info,
			   const struct metrics *metrics,
			   const struct metric_name *asked,
			   const struct formula_use *use,
			   pmc_formula_t **formula)
{
	const struct metric *own =
		asked->is_vendors ? NULL :
				    pmci_metrics_find(metrics, asked->name);
	struct goal goal = { .name = asked->name,
			     .cores = asked->cores,
			     .is_metric = true,
			     .is_vendors = !own };
	unsigned int tries[2] = { 0 };
	struct builder builder = { .info = info,
				   .metrics = metrics,
				   .use = *use,
				   .modes = pmci_modes_of(asked->modes),
				   .tries = tries };
	pmc_formula_t *new = calloc(1, sizeof(*new));
	int ret;

	*formula = builder.formula = new;
	if (!new)
		return pmci_fail_no_memory();
	if (own)
		goal.metric = *own;
	pmcs_append(new->name, sizeof(new->name), "%s", asked->typed);
	ret = build(&builder, &goal);
	if (ret == -EOPNOTSUPP)
		pmci_fail_within(EOPNOTSUPP, "metric '%s' is not available",
				 asked->typed);
	ret = ret ?: describe(new, &builder, &goal.metric);
	return finish(ret, formula, builder.text);
}

void pmc_formula_free(pmc_formula_t *formula)
{
	if (!formula)
		return;
	pmci_program_free(&formula->program);
	free(formula->definition);
	free(formula->threshold);
	free(formula);
}

const char *pmc_formula_name(const pmc_formula_t *formula)
{
	return formula->name;
}

const char *pmc_formula_unit(const pmc_formula_t *formula)
{
	return formula->unit;
}

const char *pmc_formula_text(const pmc_formula_t *formula)
{
	return formula->program.text;
}

const char *pmc_formula_definition(const pmc_formula_t *formula)
{
	return formula->definition;
}

unsigned int pmc_formula_events(const pmc_formula_t *formula)
{
	return formula->nr_events;
}

const char *pmc_formula_event_name(const pmc_formula_t *formula,
				   unsigned int index)
{
	return index < formula->nr_events ? formula->events[index] : NULL;
}

int pmc_formula_is_outside(const pmc_formula_t *formula, unsigned int index)
{
	return index < formula->nr_events &&
	       pmci_is_outside(formula->events[index]);
}

const char *pmc_formula_locator(const pmc_formula_t *formula)
{
	return formula->locator ?: "";
}

int64_t pmc_formula_weight(const pmc_formula_t *formula, unsigned int index)
{
	return index < formula->nr_events && index < PMC_SET_EVENTS ?
		       formula->weights[index] :
		       0;
}

int pmc_formula_value(const pmc_formula_t *formula, const double *counts,
		      double seconds, double *value)
{
	int ret = pmci_program_run(&formula->program, counts, seconds, value);

	if (!ret)
		return 0;
	return pmci_fail(-ret, "'%s' has no value, as it %s", formula->name,
			 ret == -EDOM ? "divides by zero" : "overflows");
}
