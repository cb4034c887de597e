// SPDX-License-Identifier: MIT
/*
 * The calls of <pmcdev/plan.h> that describe a plan's items, and
 * pmc_plan_result(), which works out an item from the counts that were read.
 * estimate.c scales each event, this file combines them into sums, and metric.c
 * into metrics.
 */
#include <alloca.h>
#include <errno.h>

#include "core/error.h"
#include "plan/plan.h"

#define NS_PER_S 1e9

/* The record that pmc_plan_result() was given.  @spreads may be NULL. */
struct reading {
	const pmc_plan_t *plan;
	const struct pmc_row *row;
	const struct pmc_value *values;
	const struct pmc_spread *spreads;
};

/* Returns an empty item if @index is out of range, so that callers need not check. */
static const struct item *item_at(const pmc_plan_t *plan, unsigned int index)
{
	static const struct item none = { .set = PMC_SET_NONE };

	return index < plan->nr_items ? &plan->items[index] : &none;
}

unsigned int pmc_plan_items(const pmc_plan_t *plan)
{
	return plan->nr_items;
}

const char *pmc_plan_name(const pmc_plan_t *plan, unsigned int item)
{
	return item < plan->nr_items ? plan->items[item].name : NULL;
}

const char *pmc_plan_unit(const pmc_plan_t *plan, unsigned int item)
{
	const pmc_formula_t *formula = pmc_plan_formula(plan, item);

	if (formula)
		return pmc_formula_unit(formula);
	return item < plan->nr_items ? "" : NULL;
}

int pmc_plan_is_metric(const pmc_plan_t *plan, unsigned int item)
{
	return item_at(plan, item)->is_metric;
}

/* The mode that an absent event would have had. */
static uint32_t mode_by_name(const pmc_plan_t *plan, const char *name)
{
	if (pmci_event_names_mode(name))
		return pmci_modes_of(name + pmci_suffix_start(name));
	return pmci_default_modes(&plan->info);
}

uint32_t pmc_plan_mode(const pmc_plan_t *plan, unsigned int item)
{
	const struct item *found = item_at(plan, item);
	uint32_t mode = 0;

	for (unsigned int i = 0; i < found->nr_terms; i++)
		mode |= found->terms[i].event.flags &
			(PMC_EVENT_USER | PMC_EVENT_KERNEL);
	return mode || item >= plan->nr_items ? mode :
						mode_by_name(plan, found->name);
}

const char *pmc_plan_why(const pmc_plan_t *plan, unsigned int item)
{
	return item_at(plan, item)->why;
}

uint32_t pmc_plan_set(const pmc_plan_t *plan, unsigned int item)
{
	return item_at(plan, item)->set;
}

const pmc_formula_t *pmc_plan_formula(const pmc_plan_t *plan, unsigned int item)
{
	return item_at(plan, item)->formula;
}

/* Whether an item before @item, and not left out, has the same caveat. */
static bool is_repeat(const pmc_plan_t *plan, const struct item *item,
		      const char *sentence)
{
	for (const struct item *other = plan->items; other < item; other++)
		if (!other->why &&
		    pmci_formula_has_caveat(other->formula, sentence))
			return true;
	return false;
}

const char *pmc_plan_caveat(const pmc_plan_t *plan, unsigned int index)
{
	for (unsigned int i = 0; i < plan->nr_items; i++) {
		const struct item *item = &plan->items[i];
		const char *sentence;

		for (unsigned int n = 0;
		     !item->why &&
		     (sentence = pmc_formula_caveat(item->formula, n));
		     n++)
			if (!is_repeat(plan, item, sentence) && !index--)
				return sentence;
	}
	return NULL;
}

int pmc_plan_index(const pmc_plan_t *plan, unsigned int item, unsigned int term)
{
	const struct item *found = item_at(plan, item);

	for (unsigned int i = 0;
	     found->set != PMC_SET_NONE && i < found->nr_terms; i++)
		if (found->terms[i].operand == term)
			return (int)found->terms[i].index;
	return pmci_fail_literal(
		EINVAL,
		"the lease has no such event; check pmc_plan_set() and pmc_formula_events()");
}

/* The result of one event of an item. */
static struct pmc_result estimate(const struct reading *reading,
				  const struct term *term)
{
	const struct pmc_value *value = &reading->values[term->index];
	const struct pmc_spread whole = { .time_eligible =
						  value->time_running };
	struct pmc_result result = { .size = sizeof(result) };
	const struct pmc_spread *spread = NULL;

	/*
	 * An event that takes no turns is off its counter only on cores that lack
	 * it.  So even without spreads we know that it must not be scaled up.
	 */
	if (reading->spreads)
		spread = &reading->spreads[term->index];
	else if (reading->plan->nr_sets == 1 ||
		 reading->plan->events[term->index].set == PMC_SET_EVERY)
		spread = &whole;
	pmc_estimate(reading->row, value, spread, &result);
	return result;
}

/*
 * Takes the result of one event into its item's.  The item gets the status bits
 * of all its events, and the lowest coverage and the fewest slices of any.
 */
static void merge(struct pmc_result *result, const struct pmc_result *part)
{
	result->status |= part->status;
	if (part->why)
		result->why = part->why;
	if (part->coverage < result->coverage)
		result->coverage = part->coverage;
	if (part->slices && (!result->slices || part->slices < result->slices))
		result->slices = part->slices;
}

static uint64_t clamp(__int128 sum)
{
	if (sum < 0)
		return 0;
	return sum > UINT64_MAX ? UINT64_MAX : (uint64_t)sum;
}

/*
 * The result of an event or a sum.  The ends of the events' intervals are added
 * as if the events all erred in the same direction, which they may well do.
 */
static void add_up(const struct reading *reading, const struct item *item,
		   struct pmc_result *result)
{
	__int128 raw = 0, sum = 0, low = 0, high = 0;
	/* An interval would not allow for the error of the formula itself. */
	bool has_interval = !pmc_formula_is_estimate(item->formula);

	for (unsigned int i = 0; i < item->nr_terms; i++) {
		struct pmc_result part = estimate(reading, &item->terms[i]);
		__int128 weight = pmc_formula_weight(item->formula, i);

		merge(result, &part);
		if (!(part.status & PMC_RESULT_ESTIMATED))
			part.low = part.high = part.estimate;
		else if (!(part.flags & PMC_RESULT_INTERVAL))
			has_interval = false;
		raw += weight * part.raw;
		sum += weight * part.estimate;
		low += weight * (weight > 0 ? part.low : part.high);
		high += weight * (weight > 0 ? part.high : part.low);
	}
	if (result->status & PMC_RESULT_NOT_COUNTED)
		return;
	result->flags = PMC_RESULT_VALUE;
	result->raw = clamp(raw);
	result->estimate = clamp(sum);
	result->value = (double)result->estimate;
	if (!has_interval || !(result->status & PMC_RESULT_ESTIMATED))
		return;
	result->flags |= PMC_RESULT_INTERVAL;
	result->low = clamp(low);
	result->high = clamp(high);
}

/*
 * The result of a metric, from its events' estimates.  Events of one set are
 * scaled by the same factor, so their ratio is still that of the raw counts.
 */
static void evaluate(const struct reading *reading, const struct item *item,
		     struct pmc_result *result)
{
	uint64_t ns = result->elapsed ? result->elapsed :
					reading->row->time_enabled;
	const pmc_plan_t *plan = reading->plan;
	const struct term *term = item->terms;
	/* No more than it needs, since the caller's thread may have a small stack. */
	struct operand *operands = alloca(
		(pmc_formula_events(item->formula) + 1) * sizeof(*operands));

	for (unsigned int i = 0; i < pmc_formula_events(item->formula); i++) {
		struct operand *operand = &operands[i];

		if (term < item->terms + item->nr_terms && term->operand == i) {
			*operand = (struct operand){
				estimate(reading, term),
				plan->events[term->index].set
			};
			term++;
		} else {
			*operand = (struct operand){ .result.size =
							     sizeof(*result) };
			plan->use.count_outside(
				pmc_formula_event_name(item->formula, i),
				reading->row, &operand->result,
				plan->use.outside_context);
		}
		merge(result, &operand->result);
	}
	if (!(result->status & PMC_RESULT_NOT_COUNTED))
		pmci_evaluate(item->formula, operands, (double)ns / NS_PER_S,
			      result);
}

int pmc_plan_result(const pmc_plan_t *plan, unsigned int item,
		    const struct pmc_row *row, const struct pmc_value *values,
		    const struct pmc_spread *spreads, struct pmc_result *result)
{
	const struct reading reading = { plan, row, values, spreads };
	const struct item *found = item_at(plan, item);
	int ret = pmci_result_reset(result);

	if (ret)
		return ret;
	if (item >= plan->nr_items)
		return pmci_fail(EINVAL, "the plan has no item %u; it has %u",
				 item, plan->nr_items);
	result->mode = pmc_plan_mode(plan, item);
	/* A metric may have no event that the lease counts. */
	if (found->set == PMC_SET_NONE &&
	    (found->nr_terms || !found->formula)) {
		result->status = PMC_RESULT_NOT_COUNTED;
		result->why =
			found->why ?
				found->why :
				"it is in no lease; call pmc_plan_take() after adding it";
		return 0;
	}
	result->coverage = 1;
	if (pmc_formula_is_estimate(found->formula))
		result->status = PMC_RESULT_ESTIMATED;
	if (found->is_metric)
		evaluate(&reading, found, result);
	else
		add_up(&reading, found, result);
	return 0;
}
