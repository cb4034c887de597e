// SPDX-License-Identifier: GPL-2.0
/*
 * Tests the metrics of a report against their thresholds.  A threshold may name other
 * metrics, and is judged on those that the same line has.  Counting more of them for
 * its sake would turn exact numbers into estimates.
 */
#include <string.h>

#include "stat.h"

/* The metric whose threshold is being tested. */
struct trial {
	const struct session *session;
	const struct line *line;
	const struct event_spec *event;
	enum bound bound;
};

/* Whether the label @typed is of the metric @name, with any prefix and mode. */
static bool is_called(const char *typed, const char *name)
{
	const char *slash = strchr(typed, '/'), *colons = strstr(typed, "::");

	typed = colons ? colons + 2 : slash ? slash + 1 : typed;
	return !strncasecmp(typed, name, strlen(name)) &&
	       strchr("/:", typed[strlen(name)]);
}

/* Returns a mask of the kinds of core that a metric's events cover. */
static unsigned int cores_of(const struct pmc_info *info,
			     const pmc_formula_t *formula)
{
	unsigned int types = 0, i = 0;
	struct pmc_event event;

	while (pmc_formula_is_outside(formula, i))
		i++;
	if (i == pmc_formula_events(formula) ||
	    pmc_event_parse(info, pmc_formula_event_name(formula, i), &event,
			    sizeof(event)))
		return 0;
	for (unsigned int type = 0; type < info->out_nr_types; type++)
		types |= (event.encoding[type].counters != 0) << type;
	return types;
}

static bool count_alike(const struct pmc_info *info, const struct event_spec *a,
			const struct event_spec *b)
{
	return a == b ||
	       (a->mode == b->mode &&
		(info->out_nr_types == 1 ||
		 cores_of(info, a->formula) == cores_of(info, b->formula)));
}

static int find_value(const char *name, double *value, void *context)
{
	const struct trial *trial = context;
	const struct selection *selection = &trial->session->selection;

	for (size_t i = 0; i < selection->events.count; i++) {
		const struct event_spec *other = &selection->events.at[i];

		if (other->is_metric && other->formula &&
		    is_called(other->name, name) &&
		    trial->line->results[i].value.runs &&
		    count_alike(&selection->info, trial->event, other)) {
			*value = aggregate_bound(&trial->line->results[i],
						 trial->bound);
			return 0;
		}
	}
	return -1;
}

int judge_threshold(const struct session *session, const struct line *line,
		    size_t index, enum bound bound)
{
	struct trial trial = { session, line,
			       &session->selection.events.at[index], bound };

	if (!trial.event->formula || !line->results[index].value.runs)
		return PMC_THRESHOLD_NONE;
	return pmc_formula_judge(trial.event->formula, find_value, &trial);
}

void judge_thresholds(const struct session *session, struct line *line)
{
	for (size_t i = 0; i < session->selection.events.count; i++)
		line->results[i].threshold = judge_threshold(session, line, i,
							     BOUND_MEAN);
}
