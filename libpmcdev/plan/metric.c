// SPDX-License-Identifier: MIT
/*
 * Works out a metric from the results of its events, for result.c, and its 95%
 * interval from theirs.  "Metrics" in docs/multiplexing.md gives the reasons for the
 * method.
 */
#include <errno.h>

#include "plan/plan.h"

/* A metric at the estimates of its events. */
struct point {
	const pmc_formula_t *formula;
	const struct operand *operands;
	double counts[PMC_MAX_EVENTS], seconds, value;
	/* The ends of the events' intervals that make it least, and greatest. */
	double lowering[PMC_MAX_EVENTS], raising[PMC_MAX_EVENTS];
};

/* How far the metric falls and rises, or the squares of that. */
struct reach {
	double below, above;
};

/*
 * Moves event @index to each end of its interval, and adds what that does to the
 * metric to @reach.  Returns false if the metric has no value there, as when the
 * interval of a divisor goes down to 0.
 */
static bool add_reach(struct point *point, unsigned int index,
		      struct reach *reach)
{
	const struct pmc_result *part = &point->operands[index].result;
	const double ends[] = { (double)part->low, (double)part->high };
	struct reach most = { 0, 0 };
	bool has_value = true;

	for (size_t i = 0; i < ARRAY_SIZE(ends) && has_value; i++) {
		double value = point->value;

		point->counts[index] = ends[i];
		has_value = !pmci_program_run(&point->formula->program,
					      point->counts, point->seconds,
					      &value);
		if (point->value - value > most.below) {
			most.below = point->value - value;
			point->lowering[index] = ends[i];
		}
		if (value - point->value > most.above) {
			most.above = value - point->value;
			point->raising[index] = ends[i];
		}
	}
	point->counts[index] = part->value;
	reach->below += most.below;
	reach->above += most.above;
	return has_value;
}

/*
 * Returns the end that is @reach away from the metric, but no further than it gets with
 * every event at its @extreme.  That matters where a formula has a bound, as in
 * max(0, x).
 */
static double end_of(const struct point *point, double reach,
		     const double *extreme)
{
	double furthest;

	if (!pmci_program_run(&point->formula->program, extreme, point->seconds,
			      &furthest) &&
	    (furthest - point->value) * reach > 0 &&
	    __builtin_fabs(furthest - point->value) < __builtin_fabs(reach))
		return furthest;
	return point->value + reach;
}

/*
 * The events of one set had the same turns, so their errors may all work together,
 * and are added up.  Different sets had different turns, so their squares are.
 */
static void set_interval(struct point *point, struct pmc_result *result)
{
	struct reach sets[PMC_MAX_SETS] = { 0 }, squares = { 0, 0 };
	bool took_turns = false;

	for (unsigned int i = 0; i < point->formula->nr_events; i++) {
		const struct operand *operand = &point->operands[i];

		if (!(operand->result.status & PMC_RESULT_ESTIMATED))
			continue;
		if (!(operand->result.flags & PMC_RESULT_INTERVAL) ||
		    !add_reach(point, i, &sets[operand->set % PMC_MAX_SETS]))
			return;
		took_turns = true;
	}
	for (size_t set = 0; set < ARRAY_SIZE(sets); set++) {
		squares.below += sets[set].below * sets[set].below;
		squares.above += sets[set].above * sets[set].above;
	}
	if (!took_turns || !__builtin_isfinite(squares.below + squares.above))
		return;
	result->flags |= PMC_RESULT_VALUE_INTERVAL;
	result->low_value = end_of(point, -__builtin_sqrt(squares.below),
				   point->lowering);
	result->high_value = end_of(point, __builtin_sqrt(squares.above),
				    point->raising);
}

void pmci_evaluate(const pmc_formula_t *formula, const struct operand *operands,
		   double seconds, struct pmc_result *result)
{
	struct point point = { formula, operands, .seconds = seconds };
	int ret;

	for (unsigned int i = 0; i < formula->nr_events; i++)
		point.counts[i] = point.lowering[i] = point.raising[i] =
			operands[i].result.value;
	ret = pmc_formula_value(formula, point.counts, seconds, &point.value);
	if (ret == -ERANGE)
		result->flags = PMC_RESULT_OVERFLOW;
	if (ret)
		return;
	result->flags = PMC_RESULT_VALUE;
	result->value = point.value;
	if (result->size >= sizeof(*result))
		set_interval(&point, result);
}
