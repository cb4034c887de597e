// SPDX-License-Identifier: GPL-2.0
/* What the names of -e and -M stand for, and where each is counted. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stat.h"

#define DEFAULT_EVENTS \
	"task-clock,context-switches,cpu-migrations,page-faults," PMC_DEFAULT_EVENTS
/* These need no counter beyond those of the default events. */
#define DEFAULT_METRICS "ipc,branch-miss-ratio,branch-mpki"
#define BANDWIDTH "memory-bandwidth"

static const struct {
	const char *name;
	enum source source;
} software[] = {
	{ "task-clock", SOURCE_TASK_CLOCK },
	{ "context-switches", SOURCE_SWITCHES },
	{ "cs", SOURCE_SWITCHES },
	{ "cpu-migrations", SOURCE_MIGRATIONS },
	{ "migrations", SOURCE_MIGRATIONS },
	{ "page-faults", SOURCE_FAULTS },
	{ "faults", SOURCE_FAULTS },
};

static void find_source(struct stat_event *event, const char *base)
{
	int socket = socket_event_find(base);

	if (!strcasecmp(base, BANDWIDTH)) {
		event->source = SOURCE_SOCKET;
		event->socket = SOCKET_MEMORY_TRAFFIC;
		event->is_metric = true;
		event->unit = "MB/s";
	} else if (socket >= 0) {
		event->source = SOURCE_SOCKET;
		event->socket = socket;
		event->is_metric = false;
		event->unit = strcmp(socket_events[socket].unit, "joules") ?
				      socket_events[socket].unit :
				      "uJ";
	}
	for (size_t i = 0; i < ARRAY_SIZE(software); i++)
		if (!strcasecmp(base, software[i].name)) {
			event->source = software[i].source;
			event->is_metric = false;
		}
	if (event->source == SOURCE_TASK_CLOCK)
		event->unit = "ns";
}

static void classify(struct stat_event *event)
{
	int length = (int)strcspn(event->name, ":");
	char base[PMC_NAME_SIZE];

	snprintf(base, sizeof(base), "%.*s", length, event->name);
	find_source(event, base);
	if (event->source != SOURCE_COUNTER && event->name[length])
		die("event '%s' cannot be counted by mode; write %s",
		    event->name, base);
	event->mode = PMC_EVENT_USER | PMC_EVENT_KERNEL;
}

static struct stat_event *append(struct stat_events *events,
				 const struct stat_event *event)
{
	events->at = must_realloc(events->at, events->count + 1,
				  sizeof(*event));
	events->at[events->count] = *event;
	return &events->at[events->count++];
}

void stat_events_parse(struct stat_events *events, const char *list,
		       bool metrics)
{
	const char *group = NULL, *last_group = NULL;

	while (list) {
		struct stat_event event = { .is_metric = metrics };

		must(pmc_plan_next(&list, &group, event.name,
				   sizeof(event.name)));
		classify(&event);
		if (event.source == SOURCE_COUNTER) {
			event.is_joined = group && group == last_group;
			last_group = group;
		}
		append(events, &event);
	}
}

/* A group of metrics, such as topdown, becomes several. */
static void plan_event(struct session *session, const struct stat_event *asked,
		       uint32_t flags)
{
	pmc_plan_t *plan = session->plan;
	unsigned int item = pmc_plan_items(plan);
	int ret;

	if (asked->source != SOURCE_COUNTER) {
		append(&session->events, asked);
		return;
	}
	ret = (asked->is_metric ? pmc_plan_add_metrics : pmc_plan_add_events)(
		plan, asked->name,
		flags | (asked->is_joined ? PMC_PLAN_JOIN : 0));
	/* The library knows nothing of our own events. */
	if (ret == -ENOENT)
		die("%s, or see 'pmcdev stat --help'", pmc_error());
	must(ret);
	for (; item < pmc_plan_items(plan); item++) {
		struct stat_event *event = append(&session->events, asked);
		const char *unit = pmc_plan_unit(plan, item);

		snprintf(event->name, sizeof(event->name), "%s",
			 pmc_plan_name(plan, item));
		event->index = item;
		event->mode = pmc_plan_mode(plan, item);
		event->unit = *unit ? unit : NULL;
	}
}

static void plan_events(struct session *session,
			const struct stat_events *asked, uint32_t flags)
{
	for (size_t i = 0; i < asked->count; i++)
		plan_event(session, &asked->at[i], flags);
}

static void plan_defaults(struct session *session, const char *list,
			  bool metrics)
{
	struct stat_events defaults = { 0 };

	stat_events_parse(&defaults, list, metrics);
	plan_events(session, &defaults,
		    metrics ? PMC_PLAN_OPTIONAL : PMC_PLAN_KEEP_ABSENT);
	free(defaults.at);
}

/* The plan does this for its own events, but knows nothing of the others. */
static void check_labels(const struct stat_events *events)
{
	for (size_t i = 0; i < events->count; i++)
		for (size_t j = 0; j < events->count; j++)
			if (events->at[i].source != SOURCE_COUNTER &&
			    events->at[j].source == SOURCE_COUNTER &&
			    events->at[i].is_metric ==
				    events->at[j].is_metric &&
			    !strcmp(events->at[i].name, events->at[j].name))
				die("two events are labelled '%s'; give name= another label",
				    events->at[i].name);
}

static void open_sockets(struct session *session)
{
	const char *caveat = NULL;
	unsigned int wanted = 0;

	for (size_t i = 0; i < session->events.count; i++)
		if (session->events.at[i].source == SOURCE_SOCKET)
			wanted |= SOCKET_BIT(session->events.at[i].socket);
	if (!wanted)
		return;
	session->sockets = sockets_open(SYSFS, wanted);
	/* Reads, writes and their sum all have the same one. */
	for (int event = 0; !caveat && event < NR_SOCKET_EVENTS; event++)
		caveat = sockets_caveat(session->sockets, event);
	if (caveat)
		session_add_note(session, must_format("%s", caveat));
}

static const char *why_absent(const struct session *session,
			      const struct stat_event *event)
{
	if (event->source == SOURCE_SOCKET)
		return sockets_why(session->sockets, event->socket);
	if (event->source == SOURCE_COUNTER)
		return pmc_plan_why(session->plan, event->index);
	return NULL;
}

static void decide_on_lease(struct session *session)
{
	const struct stat_options *options = &session->options;
	bool any = false, any_counter = false;

	session->needs_lease = options->target.nr_pids;
	for (size_t i = 0; i < session->events.count; i++) {
		const struct stat_event *event = &session->events.at[i];

		if (why_absent(session, event))
			continue;
		any = true;
		any_counter |= event->source == SOURCE_COUNTER;
		session->needs_lease |= event->source != SOURCE_SOCKET;
	}
	if (!any)
		die("nothing can be counted: %s",
		    why_absent(session, &session->events.at[0]));
	/* The module follows tasks only for a lease, which needs an event. */
	if (session->needs_lease && !any_counter)
		must(pmc_plan_add_events(session->plan, "instructions:u", 0));
}

void session_plan(struct session *session)
{
	const struct stat_options *options = &session->options;

	close(open_device(&session->info));
	session->plan = pmc_plan_new(&session->info);
	if (!session->plan)
		die("%s", pmc_error());
	plan_events(session, &options->events, PMC_PLAN_KEEP_ABSENT);
	plan_events(session, &options->metrics, PMC_PLAN_KEEP_ABSENT);
	if (!session->events.count) {
		plan_defaults(session, DEFAULT_EVENTS, false);
		/* Every row of a CSV file has a count, unless -M asks. */
		if (options->format.kind != PMC_FORMAT_CSV)
			plan_defaults(session, DEFAULT_METRICS, true);
	}
	check_labels(&session->events);
	open_sockets(session);
	decide_on_lease(session);
}

static bool spans_passes(const pmc_plan_t *plan, unsigned int item)
{
	int index;

	for (unsigned int i = 0; (index = pmc_plan_index(plan, item, i)) >= 0;
	     i++)
		if (pmc_plan_event(plan, index)->set < pmc_plan_set(plan, item))
			return true;
	return false;
}

static void settle_reruns(struct session *session)
{
	const struct stat_options *options = &session->options;
	const pmc_plan_t *plan = session->plan;

	for (unsigned int i = 0; i < pmc_plan_items(plan); i++)
		if (spans_passes(plan, i) &&
		    (options->interval || options->split != SPLIT_NONE))
			die("'%s' takes more than one run, so it has only a total; leave out --rerun, or -I and the --per- options",
			    pmc_plan_name(plan, i));
	session_add_note(
		session,
		must_format(
			"the command was run once for each of %u sets of events",
			pmc_plan_sets(plan)));
}

void session_settle(struct session *session)
{
	struct stat_events *events = &session->events;
	const pmc_plan_t *plan = session->plan;
	size_t kept = 0;

	for (size_t i = 0; i < events->count; i++) {
		struct stat_event event = events->at[i];

		if (event.source == SOURCE_COUNTER) {
			/* Left out of the default, as the notice says. */
			if (pmc_plan_formula(plan, event.index) &&
			    pmc_plan_why(plan, event.index))
				continue;
			event.mode = pmc_plan_mode(plan, event.index);
		}
		events->at[kept++] = event;
	}
	events->count = kept;
	session->is_settled = true;
	for (unsigned int i = 0; pmc_plan_caveat(plan, i); i++)
		session_add_note(session,
				 must_format("%s", pmc_plan_caveat(plan, i)));
	if (pmc_plan_notice(plan))
		session_add_note(session,
				 must_format("%s", pmc_plan_notice(plan)));
	if (session_passes(session) > 1)
		settle_reruns(session);
	else if (pmc_plan_sets(plan) > 1)
		session_add_note(
			session,
			must_format(
				"the events took turns on the free counters, in %u sets; fewer events or --rerun would be exact",
				pmc_plan_sets(plan)));
}

unsigned int session_passes(const struct session *session)
{
	return session->options.rerun && session->is_settled ?
		       pmc_plan_sets(session->plan) :
		       1;
}

unsigned int event_pass(const struct session *session,
			const struct stat_event *event)
{
	uint32_t set;

	if (!session->options.rerun || event->source != SOURCE_COUNTER)
		return 0;
	set = pmc_plan_set(session->plan, event->index);
	return set < PMC_MAX_SETS ? set : 0;
}
