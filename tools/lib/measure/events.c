// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a selection: hands each event to whatever counts it, which for those of the
 * cores is the library's plan. events.h describes each call.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../kernel/names.h"
#include "../programs.h"
#include "child.h"
#include "events.h"

#define MAY_BE_LEFT_OUT (PMC_PLAN_OPTIONAL | PMC_PLAN_KEEP_ABSENT)

void selection_open(struct selection *selection)
{
	selection_open_in_mode(selection, 0);
}

void selection_open_in_mode(struct selection *selection, uint32_t all)
{
	close(open_device(&selection->info));
	selection->info.out_state |= all;
	import_on_demand();
	selection->plan = pmc_plan_new(&selection->info);
	if (!selection->plan)
		die("%s", pmc_error());
}

/* The library's suggestions are only of the cores' events. */
static _Noreturn void refuse_unknown(const struct event_spec *event)
{
	const char *colon = strchr(event->spelling, ':');

	if (!strncmp(event->spelling, "mem:", 4))
		die("event '%s' is a breakpoint, which pmcdev does not count; use 'perf stat', which works beside a lease",
		    event->name);
	if (!colon || event->is_metric || strlen(colon) <= strlen(":uk"))
		die("%s, or see 'pmcdev stat --help'", pmc_error());
	if (!tracepoint_directory())
		die("%s. If it is a tracepoint: " TRACEFS_REMEDY, pmc_error());
	die("%s, or 'pmcdev list -k tracepoint'", pmc_error());
}

/*
 * The braces go back on, since they also hold the members of a group of metrics
 * together.
 */
static void add_to_plan(pmc_plan_t *plan, const struct event_spec *event)
{
	char *text = must_format(event->in_braces ? "{%s}" : "%s",
				 event->spelling);
	uint32_t flags = (event->flags &
			  (MAY_BE_LEFT_OUT | PMC_PLAN_WEAK | PMC_PLAN_PINNED)) |
			 (event->is_joined ? PMC_PLAN_JOIN : 0);
	int ret = event->is_metric ? pmc_plan_add_metrics(plan, text, flags) :
				     pmc_plan_add_events(plan, text, flags);

	free(text);
	if (ret == -ENOENT && (event->flags & EVENTS_SOFTWARE))
		refuse_unknown(event);
	must(ret);
}

/*
 * A group of metrics, such as topdown, becomes several, and an absent one may
 * become none.
 */
static void add_counted(struct selection *selection,
			const struct event_spec *asked)
{
	pmc_plan_t *plan = selection->plan;
	unsigned int item = pmc_plan_items(plan);

	add_to_plan(plan, asked);
	for (; item < pmc_plan_items(plan); item++) {
		struct event_spec *event = event_list_add(&selection->events,
							  asked);
		const char *unit = pmc_plan_unit(plan, item);

		/* The label keeps the modifiers that the plan was not told of. */
		if (strcmp(pmc_plan_name(plan, item), asked->spelling) != 0)
			snprintf(event->name, sizeof(event->name), "%s",
				 pmc_plan_name(plan, item));
		event->item = item;
		event->formula = pmc_plan_formula(plan, item);
		event->mode = pmc_plan_mode(plan, item);
		event->unit = *unit ? unit : NULL;
	}
}

static void add_kernels(struct selection *selection,
			const struct event_spec *asked)
{
	struct event_spec *event = event_list_add(&selection->events, asked);
	uint32_t state = selection->info.out_state, mode = asked->named_mode;
	const struct kernel_count *count;

	/* The msr PMU takes no mode at all. */
	if (!mode && !strchr(asked->spelling, '/'))
		mode = (state & PMC_INFO_ALL_USER ? PMC_EVENT_USER : 0) |
		       (state & PMC_INFO_ALL_KERNEL ? PMC_EVENT_KERNEL : 0);
	event->item = kernel_counts_add(&selection->kernel, asked->spelling,
					mode, asked->filter);
	count = &selection->kernel.at[event->item];
	event->mode = count->mode;
	event->unit = count->unit;
}

static bool have_same_name(const struct event_spec *a,
			   const struct event_spec *b)
{
	return a->is_metric == b->is_metric && pmcs_same_name(a->name, b->name);
}

static bool is_listed(const struct event_list *list,
		      const struct event_spec *event)
{
	for (size_t i = 0; i < list->count; i++)
		if (have_same_name(&list->at[i], event) &&
		    !strcmp(list->at[i].filter ?: "", event->filter ?: ""))
			return true;
	return false;
}

/* The plan compares the labels of its own events, but knows nothing of the others. */
static void check_labels(const struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		for (size_t j = 0; j < list->count; j++)
			if (list->at[i].source != SOURCE_COUNTER &&
			    list->at[j].source == SOURCE_COUNTER &&
			    have_same_name(&list->at[i], &list->at[j]))
				die("two events are labelled '%s'; give name= another label",
				    list->at[i].name);
}

void selection_add(struct selection *selection, const struct event_list *list)
{
	bool has_leader =
		false; /* some event of the present group has been added */

	for (size_t i = 0; i < list->count; i++) {
		struct event_spec copy = list->at[i], *event = &copy;
		bool is_skipped = (event->flags &
				   (PMC_PLAN_OPTIONAL | EVENTS_ONCE)) &&
				  is_listed(&selection->events, event);

		if (event->source == SOURCE_COUNTER) {
			event->is_joined &= has_leader;
			has_leader = event->is_joined || !is_skipped;
		}
		if (is_skipped)
			continue;
		if (event->source == SOURCE_COUNTER)
			add_counted(selection, event);
		else if (event->source == SOURCE_KERNEL)
			add_kernels(selection, event);
		else
			event_list_add(&selection->events, event);
		if (event->source == SOURCE_SOCKET)
			selection->socket_mask |= SOCKET_BIT(event->socket);
	}
	check_labels(&selection->events);
}

void selection_add_text(struct selection *selection, const char *text,
			uint32_t flags)
{
	struct event_list list = { 0 };

	event_list_parse(&list, text, flags);
	selection_add(selection, &list);
	free(list.at);
}

const char *selection_why(const struct selection *selection,
			  const struct event_spec *event)
{
	if (event->source == SOURCE_SOCKET)
		return selection->sockets ?
			       sockets_why(selection->sockets, event->socket) :
			       NULL;
	if (event->source == SOURCE_COUNTER)
		return pmc_plan_why(selection->plan, event->item);
	if (event->source == SOURCE_KERNEL)
		return selection->kernel.at[event->item].why;
	return NULL;
}

/* Dies if an event that may not be left out cannot be counted. */
static void check_required(const struct selection *selection)
{
	for (size_t i = 0; i < selection->events.count; i++) {
		const struct event_spec *event = &selection->events.at[i];
		const char *why = selection_why(selection, event);

		if (why && !(event->flags & MAY_BE_LEFT_OUT))
			die("cannot count %s: %s", event->name, why);
	}
}

void selection_open_sockets(struct selection *selection)
{
	if (!selection->socket_mask)
		return;
	/* AMD's energy takes a descriptor for each core. */
	raise_file_limit();
	selection->sockets = sockets_open(SYSFS, selection->socket_mask);
	for (size_t i = 0; i < selection->events.count; i++) {
		struct event_spec *event = &selection->events.at[i];

		if (event->socket != SOCKET_SPELT)
			continue;
		event->socket = sockets_add(selection->sockets, SYSFS,
					    event->spelling);
		event->unit = sockets_unit(selection->sockets, event->socket);
	}
	check_required(selection);
}

/* Whether the CPU has the item, but the lease had no room for it. */
static bool is_left_out(const pmc_plan_t *plan, unsigned int item)
{
	return pmc_plan_formula(plan, item) && pmc_plan_why(plan, item);
}

/* The plan's own notice would blame other leases for a limit that we set. */
static char *write_notice(const pmc_plan_t *plan, bool is_at_limit)
{
	char names[PMC_MESSAGE_SIZE] = "";

	for (unsigned int i = 0; is_at_limit && i < pmc_plan_items(plan); i++)
		if (is_left_out(plan, i))
			pmcs_append(names, sizeof(names), "%s%s",
				    *names ? ", " : "", pmc_plan_name(plan, i));
	if (*names)
		return must_format(
			"left out to keep counters free for others: %s; choose the events with -e",
			names);
	return pmc_plan_notice(plan) ?
		       must_format("%s", pmc_plan_notice(plan)) :
		       NULL;
}

static void update_mode(struct event_spec *event, uint32_t granted)
{
	if (granted != event->mode && (event->flags & EVENTS_KEEP_MODE))
		die("event '%s' counts kernel mode, which kernel lockdown forbids; count user mode with :u",
		    event->name);
	event->mode = granted;
}

void selection_update(struct selection *selection, bool is_at_limit)
{
	struct event_list *list = &selection->events;
	const pmc_plan_t *plan = selection->plan;
	size_t kept = 0;

	check_required(selection);
	for (size_t i = 0; i < list->count; i++) {
		struct event_spec event = list->at[i];

		if (event.source == SOURCE_COUNTER) {
			if (is_left_out(plan, event.item))
				continue;
			update_mode(&event, pmc_plan_mode(plan, event.item));
		}
		list->at[kept++] = event;
	}
	list->count = kept;
	free(selection->notice);
	selection->notice = write_notice(plan, is_at_limit);
	selection->is_granted = true;
}

void selection_close(struct selection *selection)
{
	free(selection->events.at);
	pmc_plan_free(selection->plan);
	kernel_counts_free(&selection->kernel);
	sockets_close(selection->sockets);
	free(selection->notice);
	*selection = (struct selection){ 0 };
}

void selection_note_caveats(const struct selection *selection,
			    struct pmcs_notes *notes)
{
	const pmc_plan_t *plan = selection->plan;

	for (unsigned int i = 0; plan && pmc_plan_caveat(plan, i); i++)
		must_add_note(notes, "%s", pmc_plan_caveat(plan, i));
	for (int i = 0; selection->sockets && i < NR_SOCKET_EVENTS; i++)
		if (sockets_caveat(selection->sockets, i))
			must_add_note(notes, "%s",
				      sockets_caveat(selection->sockets, i));
}

void selection_note_all(const struct selection *selection,
			struct pmcs_notes *notes)
{
	selection_note_caveats(selection, notes);
	if (selection->notice)
		must_add_note(notes, "%s", selection->notice);
}

/* Neighbours that are absent for the same reason share a note. */
void selection_note_absent(const struct selection *selection,
			   enum event_source source, struct pmcs_notes *notes)
{
	const struct event_list *list = &selection->events;
	char names[PMC_MESSAGE_SIZE] = "";

	for (size_t i = 0; i < list->count; i++) {
		const struct event_spec *event = &list->at[i];
		const char *why = selection_why(selection, event);

		if (!why || event->source != source)
			continue;
		pmcs_append(names, sizeof(names), "%s%s", *names ? ", " : "",
			    event->name);
		if (i + 1 < list->count &&
		    !strcmp(why, selection_why(selection, event + 1) ?: ""))
			continue;
		must_add_note(notes, "left out %s: %s", names, why);
		*names = '\0';
	}
}

const char *must_join_notes(struct pmcs_notes *notes)
{
	const char *joined = pmcs_notes_joined(notes);

	if (!joined)
		die("out of memory");
	return joined;
}

void complain_of_notes(struct pmcs_notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		complain("%s", notes->at[i]);
	pmcs_notes_free(notes);
}
