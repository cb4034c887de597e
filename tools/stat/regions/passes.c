// SPDX-License-Identifier: GPL-2.0
/*
 * Turns -e and -M into the lists that the command's processes count.
 *
 * A process has one set of events, and works out the metrics of those. A metric that
 * needs more, from a socket or from another run, is left to us. The processes are
 * then given its events in its place. regions.h describes each call.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "regions.h"

static void append_name(char **list, const char *name)
{
	char *longer = must_format("%s%s%s", *list ?: "",
				   *list && **list ? "," : "", name);

	free(*list);
	*list = longer;
}

/* Returns whether some event is a socket's. */
static bool check_sources(const struct event_list *events)
{
	bool has_socket = false;

	for (size_t i = 0; i < events->count; i++) {
		const struct event_spec *event = &events->at[i];

		if (event->source == SOURCE_SOCKET)
			has_socket = true;
		else if (event->source != SOURCE_COUNTER)
			die("a region has its time and the events of cores and sockets, but not '%s'; leave it out",
			    event->name);
	}
	return has_socket;
}

/* A machine without a PMU is no error, since the command still has times. */
static bool has_pmu(void)
{
	struct pmc_info info = { .size = sizeof(info) };
	int fd = pmc_device_open();
	bool has = fd >= 0 && !pmc_device_info(fd, &info) &&
		   !pmc_check_pmu(&info);

	if (fd >= 0)
		close(fd);
	return has;
}

/*
 * Packs @plan into sets, and refuses events that could never be counted. Counters
 * that are only busy may be free by the time that the command asks.
 */
static void check_fit(pmc_plan_t *plan, bool reruns)
{
	struct pmc_lease_request request = { .size = sizeof(request),
					     .flags = PMC_LEASE_DRY_RUN };
	int fd = must_open_device();
	int ret = pmc_plan_take(plan, fd, &request,
				reruns ? PMC_PLAN_SELECT : 0);

	close(fd);
	if (ret == -ENOSPC && !reruns)
		die("a region's events cannot take turns, and %s, or add --rerun",
		    pmc_error());
	if (ret && ret != -EOPNOTSUPP && reruns)
		die("%s", pmc_error());
}

static bool has_outside_event(const pmc_formula_t *formula)
{
	for (unsigned int i = 0; i < pmc_formula_events(formula); i++)
		if (pmc_formula_is_outside(formula, i))
			return true;
	return false;
}

static bool needs_us(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct event_spec *event = &events->at[i];

		if (event->is_metric &&
		    (!event->formula || has_outside_event(event->formula)))
			return true;
	}
	return false;
}

static void add_once(pmc_plan_t *plan, struct strings *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (!strcmp(names->at[i], name))
			return;
	strings_add(names, name);
	must(pmc_plan_add_events(plan, name, PMC_PLAN_KEEP_ABSENT));
}

/* Makes a plan of the cores' events alone, whose items have @names. */
static pmc_plan_t *plan_events(const struct selection *selection,
			       struct strings *names)
{
	pmc_plan_t *plan = pmc_plan_new(&selection->info);

	if (!plan)
		die("%s", pmc_error());
	for (size_t i = 0; i < selection->events.count; i++) {
		const struct event_spec *event = &selection->events.at[i];
		const pmc_formula_t *formula = event->formula;

		if (event->source == SOURCE_COUNTER && !event->is_metric)
			add_once(plan, names, event->spelling);
		for (unsigned int t = 0; event->is_metric && formula &&
					 t < pmc_formula_events(formula);
		     t++)
			if (!pmc_formula_is_outside(formula, t))
				add_once(plan, names,
					 pmc_formula_event_name(formula, t));
	}
	return plan;
}

static void divide_events(struct passes *passes, bool reruns)
{
	struct strings names = { 0 };
	pmc_plan_t *plan = plan_events(&passes->session.selection, &names);

	check_fit(plan, reruns);
	passes->count = pmc_plan_sets(plan) ?: 1;
	for (unsigned int i = 0; i < names.count; i++) {
		uint32_t set = pmc_plan_set(plan, i);

		if (spans_passes(plan, i))
			die("'%s' is a sum of more events than one run can count; give -M a metric of it, or -e its events, which 'pmcdev list' shows",
			    names.at[i]);
		append_name(&passes->events[set < passes->count ? set : 0],
			    names.at[i]);
	}
	strings_free(&names);
	pmc_plan_free(plan);
}

/* Hands all of @list over, in one pass. */
static void hand_over(struct passes *passes, const struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct event_spec *event = &list->at[i];

		if (event->source != SOURCE_COUNTER)
			continue;
		if (!event->is_metric)
			append_name(&passes->events[0], event->spelling);
		else
			append_name(&passes->metrics,
				    event->formula ?
					    pmc_formula_name(event->formula) :
					    event->spelling);
	}
}

void passes_plan(struct passes *passes, const struct stat_options *options)
{
	struct selection *selection = &passes->session.selection;
	bool has_socket = check_sources(&options->events);

	has_socket |= check_sources(&options->metrics);
	*passes = (struct passes){ .session.options = *options, .count = 1 };
	/* The library has its own default, which is not ours to check. */
	if ((!options->events.count && !options->metrics.count) ||
	    (!has_socket && !has_pmu())) {
		hand_over(passes, &options->events);
		hand_over(passes, &options->metrics);
		return;
	}
	session_select(&passes->session);
	if (options->rerun || needs_us(&selection->events)) {
		divide_events(passes, options->rerun);
		return;
	}
	check_fit(selection->plan, false);
	hand_over(passes, &selection->events);
}

/* Returns the formula of a metric that we can work out, or else adds a note. */
static const pmc_formula_t *formula_of(const struct selection *selection,
				       const struct event_spec *metric,
				       struct results *results)
{
	const pmc_formula_t *formula = metric->formula;
	const char *why = selection_why(selection, metric);

	for (unsigned int i = 0; formula && i < pmc_formula_events(formula);
	     i++)
		if (pmc_formula_is_outside(formula, i) &&
		    socket_event_find(pmc_formula_event_name(formula, i)) < 0)
			why = "it has an msr event, which a region cannot have; leave out --regions";
	if (why)
		results_add_note(results, "%s is not counted: %s", metric->name,
				 why);
	return why ? NULL : formula;
}

void passes_finish(const struct passes *passes, struct results *results)
{
	const struct selection *selection = &passes->session.selection;
	struct pmcs_notes notes = { 0 };

	for (size_t i = 0; !passes->metrics && i < selection->events.count;
	     i++) {
		const struct event_spec *event = &selection->events.at[i];

		if (event->is_metric)
			results_add_metric(
				results, event->name,
				formula_of(selection, event, results));
	}
	/* The processes have told of the caveats of what they worked out. */
	if (!passes->metrics)
		selection_note_caveats(selection, &notes);
	selection_note_absent(selection, SOURCE_SOCKET, &notes);
	for (size_t i = 0; i < notes.count; i++)
		results_add_note(results, "%s", notes.at[i]);
	pmcs_notes_free(&notes);
	if (passes->count > 1)
		results_add_note(
			results,
			"the command was run once for each of %u sets of events, and the times are those of the first run",
			passes->count);
}
