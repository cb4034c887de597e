// SPDX-License-Identifier: GPL-2.0
/* Decides what pmcdev stat counts, and how it asks for its leases. */
#include <stdlib.h>

#include "topdown.h"

#define DEFAULT_EVENTS \
	"task-clock,context-switches,cpu-migrations,page-faults," PMC_DEFAULT_EVENTS
/* These need no counter beyond those of the default events. */
#define DEFAULT_METRICS "ipc,branch-miss-ratio,branch-mpki"

/* What each -d adds. A pair is in one set, so that its ratio is of one time. */
static const char *const detailed_events[] = {
	"{L1-dcache-loads,L1-dcache-load-misses}:W,{LLC-loads,LLC-load-misses}:W",
	"{L1-icache-loads,L1-icache-load-misses}:W,{dTLB-loads,dTLB-load-misses}:W,{iTLB-loads,iTLB-load-misses}:W",
	"{L1-dcache-prefetches,L1-dcache-prefetch-misses}:W",
};

/* What each adds with --metric-only. */
static const char *const detailed_metrics[] = {
	"l1d-miss-ratio,llc-miss-ratio",
	"l1i-miss-ratio,dtlb-miss-ratio",
};

/* The tree takes tens of sets, and each needs many turns for a narrow interval. */
#define TOPDOWN_SLICE_US 500

static bool uses_default(const struct stat_options *options)
{
	return !options->events.count && !options->metrics.count &&
	       !options->topdown;
}

/* A metric may have nothing but outside events. */
static bool needs_counter(const struct event_spec *event)
{
	for (unsigned int i = 0;
	     event->formula && i < pmc_formula_events(event->formula); i++)
		if (!pmc_formula_is_outside(event->formula, i))
			return true;
	return false;
}

static void decide_on_lease(struct session *session)
{
	struct selection *selection = &session->selection;
	bool any = false, any_counter = false;

	/* Only a lease has rows, and tells when the tasks of -p or -t have exited. */
	session->needs_lease = session->options.target.nr_pids ||
			       session->options.split != SPLIT_NONE;
	for (size_t i = 0; i < selection->events.count; i++) {
		const struct event_spec *event = &selection->events.at[i];

		if (selection_why(selection, event))
			continue;
		any = true;
		any_counter |= needs_counter(event);
		session->needs_lease |= event->source == SOURCE_COUNTER ||
					event->source >= SOURCE_TASK_CLOCK;
	}
	if (!any)
		die("nothing can be counted: %s",
		    selection_why(selection, selection->events.at));
	if (session->options.regions)
		return;
	/* A lease needs an event, so give it one that is not reported. */
	if (session->needs_lease && !any_counter)
		must(pmc_plan_add_events(selection->plan, "instructions:u", 0));
}

static void begin_selection(struct session *session)
{
	selection_open_in_mode(&session->selection, session->options.all_mode);
	outside_offer(&session->outside, &session->selection,
		      session->selection.plan);
	session->outside.rows_are_tasks =
		split_is_by_task(session->options.split);
}

static void end_selection(struct session *session)
{
	struct selection *selection = &session->selection;

	selection_open_sockets(selection);
	if (session->outside.has_socket_event)
		must_add_note(
			&session->notes,
			"a socket's events in a metric count all that ran on the machine");
	decide_on_lease(session);
}

static bool has_metric(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->at[i].is_metric)
			return true;
	return false;
}

void session_select(struct session *session)
{
	const struct stat_options *options = &session->options;
	struct selection *selection = &session->selection;

	begin_selection(session);
	selection_add(selection, &options->events);
	selection_add(selection, &options->metrics);
	if (uses_default(options))
		selection_add_text(selection, DEFAULT_EVENTS,
				   EVENTS_SOFTWARE | PMC_PLAN_KEEP_ABSENT);
	for (size_t i = 0; i < options->detail; i++)
		if (options->metric_only && i < ARRAY_SIZE(detailed_metrics))
			selection_add_text(selection, detailed_metrics[i],
					   EVENTS_METRICS | PMC_PLAN_OPTIONAL);
		else if (!options->metric_only &&
			 i < ARRAY_SIZE(detailed_events))
			selection_add_text(selection, detailed_events[i],
					   EVENTS_ONCE | PMC_PLAN_KEEP_ABSENT);
	/* Every row of CSV has a count, unless an option asks for something else. */
	if (uses_default(options) &&
	    (options->format.kind != PMC_FORMAT_CSV || options->metric_only))
		selection_add_text(selection, DEFAULT_METRICS,
				   EVENTS_METRICS | PMC_PLAN_OPTIONAL);
	if (options->topdown)
		tree_select(session);
	if (options->metric_only && !has_metric(&selection->events))
		die("--metric-only has no metric to show; add -M, as in -M ipc");
	if (options->split >= SPLIT_CPU)
		session->places = places_find(options);
	end_selection(session);
}

struct session *session_deeper(const struct session *session,
			       struct report *report)
{
	struct session *deeper = must_calloc(1, sizeof(*deeper));

	*deeper = (struct session){ .options = session->options,
				    .is_deeper = true,
				    .exit_status = session->exit_status,
				    .ending = session->ending,
				    .first_pass_status =
					    session->first_pass_status,
				    .first_nr_cpus = session->first_nr_cpus };
	begin_selection(deeper);
	if (tree_select_deeper(session, report, deeper)) {
		end_selection(deeper);
		return deeper;
	}
	selection_close(&deeper->selection);
	free(deeper);
	return NULL;
}

/*
 * Later runs must have the sets of the first, or their counts could not be
 * combined.
 */
static uint32_t plan_flags(const struct session *session)
{
	const struct stat_options *options = &session->options;
	uint32_t flags = session->selection.is_granted ? PMC_PLAN_AGAIN : 0;
	bool shrinks = uses_default(options) && !options->detail;

	if (shrinks)
		flags |= PMC_PLAN_SHRINK;
	if (options->rerun)
		flags |= PMC_PLAN_SELECT;
	else if (!shrinks && !options->no_multiplex)
		flags |= PMC_PLAN_ROTATE;
	/* The tree's nodes have many events in common, and each turn is precious. */
	if ((options->topdown && !options->rerun) || options->no_grouping)
		flags |= PMC_PLAN_SHARE;
	return flags;
}

static int take(struct session *session, struct measurement *measurement)
{
	const struct stat_options *options = &session->options;
	/* 0 leaves it to the module. */
	uint32_t default_slice_us = options->topdown ? TOPDOWN_SLICE_US : 0;
	/* A target of cgroups has its own default. */
	bool has_queue = options->target.cgroups.count ?
				 options_given("exited-rows") :
				 split_is_by_task(options->split);
	const struct lease_options how = {
		.target = &session->options.target,
		.child = measurement->child.pid,
		.flags = options->whole_pmu ? PMC_LEASE_WHOLE_PMU : 0,
		.plan_flags = plan_flags(session),
		.slice_us = options->slice_us ?: default_slice_us,
		.max_exited = has_queue ? options->exited_rows : 0,
		.pause = options->wait ? measurement_pause : NULL,
		.context = measurement,
		.is_quiet = stat_stderr_is_data(options),
	};

	return leases_take(&measurement->leases, &session->selection, &how);
}

bool spans_passes(const pmc_plan_t *plan, unsigned int item)
{
	const pmc_formula_t *formula = pmc_plan_formula(plan, item);

	for (unsigned int i = 0; formula && i < pmc_formula_events(formula);
	     i++) {
		int index = pmc_plan_index(plan, item, i);

		if (index >= 0 &&
		    pmc_plan_event(plan, index)->set < pmc_plan_set(plan, item))
			return true;
	}
	return false;
}

static void check_reruns(const struct session *session)
{
	const struct stat_options *options = &session->options;
	const pmc_plan_t *plan = session->selection.plan;

	for (unsigned int i = 0; i < pmc_plan_items(plan); i++)
		if (spans_passes(plan, i) &&
		    (options->interval || options->split != SPLIT_NONE))
			die("'%s' takes more than one run, so it has only a total; leave out --rerun, or -I and the --per- options",
			    pmc_plan_name(plan, i));
}

static void note_sets(struct session *session)
{
	unsigned int sets = pmc_plan_sets(session->selection.plan);

	/* Only at the end is it known how many runs the tree took. */
	if (session->options.topdown && session->options.rerun)
		return;
	if (session_passes(session) > 1)
		must_add_note(
			&session->notes,
			"the command was run once for each of %u sets of events",
			sets);
	else if (sets > 1)
		must_add_note(
			&session->notes,
			"the events took turns on the free counters, in %u sets; fewer events or --rerun would be exact",
			sets);
}

bool session_take_leases(struct session *session,
			 struct measurement *measurement, unsigned int pass)
{
	if (session->needs_lease && take(session, measurement)) {
		if (measurement->interrupted)
			return false;
		if (!session->selection.is_granted && !session->is_deeper)
			die("%s", pmc_error());
		complain("the runs end early: %s", pmc_error());
		return false;
	}
	if (session_passes(session) > 1)
		check_reruns(session);
	if (pass)
		leases_select(&measurement->leases, pass);
	if (session->tree)
		tree_find_events(session->tree, &session->selection);
	target_note_gone(&session->options.target, &session->notes);
	selection_note_all(&session->selection, &session->notes);
	note_sets(session);
	return true;
}

unsigned int session_passes(const struct session *session)
{
	return session->options.rerun && session->selection.is_granted ?
		       pmc_plan_sets(session->selection.plan) :
		       1;
}

unsigned int event_pass(const struct session *session,
			const struct event_spec *event)
{
	uint32_t set;

	if (!session->options.rerun || event->source != SOURCE_COUNTER)
		return 0;
	set = pmc_plan_set(session->selection.plan, event->item);
	return set < PMC_MAX_SETS ? set : 0;
}
