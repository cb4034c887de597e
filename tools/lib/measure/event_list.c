// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the lists of -e and -M, and finds where each name is counted. events.h
 * describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "support/generic.h"

#include "../kernel/names.h"
#include "events.h"
#include "modifiers.h"

/* What EVENTS_SOFTWARE allows, and we count without perf_event_open(). */
static const struct event_spec own_events[] = {
	{ "task-clock", .source = SOURCE_TASK_CLOCK, .unit = "ns" },
	{ "context-switches", .source = SOURCE_SWITCHES },
	{ "cs", .source = SOURCE_SWITCHES },
	{ "cpu-migrations", .source = SOURCE_MIGRATIONS },
	{ "migrations", .source = SOURCE_MIGRATIONS },
	{ "page-faults", .source = SOURCE_FAULTS },
	{ "faults", .source = SOURCE_FAULTS },
	{ "duration_time", .source = SOURCE_DURATION, .unit = "ns" },
	{ "user_time", .source = SOURCE_USER_TIME, .unit = "ns" },
	{ "system_time", .source = SOURCE_SYSTEM_TIME, .unit = "ns" },
	{ "memory-bandwidth", .source = SOURCE_SOCKET,
	  .socket = SOCKET_MEMORY_TRAFFIC, .is_metric = true, .unit = "MB/s" },
};

struct event_spec *event_list_add(struct event_list *list,
				  const struct event_spec *event)
{
	list->at = must_realloc(list->at, list->count + 1, sizeof(*event));
	list->at[list->count] = *event;
	return &list->at[list->count++];
}

/* @base is a name without modifiers. What we do not know is left to the plan. */
static struct event_spec find_source(const char *base, uint32_t mode,
				     uint32_t flags)
{
	int socket = flags & EVENTS_SOCKETS ? socket_event_find(base) : -1;
	struct event_spec event = { .is_metric = flags & EVENTS_METRICS };
	struct pmu_spelling spelling;

	if (socket >= 0)
		return (struct event_spec){
			.source = SOURCE_SOCKET,
			.socket = socket,
			.unit = socket_events[socket].count_unit
		};
	/* A lease does not know the mode of a fault or a switch, but perf does. */
	if (mode && software_event_find(base) && !event.is_metric)
		return (struct event_spec){ .source = SOURCE_KERNEL };
	for (size_t i = 0; i < ARRAY_SIZE(own_events); i++)
		if ((flags & EVENTS_SOFTWARE) &&
		    pmcs_same_name(base, own_events[i].name))
			return own_events[i];
	if (event.is_metric)
		return event;
	if (software_event_find(base) ||
	    (pmu_split(base, &spelling) && !strcmp(spelling.pmu, "msr")))
		event.source = SOURCE_KERNEL;
	else if (pmu_split(base, &spelling) && pmu_is_uncore(spelling.pmu))
		event = (struct event_spec){ .source = SOURCE_SOCKET,
					     .socket = SOCKET_SPELT };
	return event;
}

static void check_is_for_stat(const struct event_spec *event)
{
	if (event->flags & EVENTS_SOFTWARE)
		return;
	die("event '%s' is not of the cores, and only 'pmcdev stat' counts it; %s",
	    event->name,
	    event->flags & EVENTS_SAMPLED ?
		    "sample cycles, or use 'perf record', which works beside a lease" :
		    "choose from the presets of 'pmcdev list'");
}

/* The tracepoints that one name stands for. */
struct expansion {
	struct event_list *list;
	struct event_spec event;
};

static void add_tracepoint(void *context, const char *name)
{
	struct expansion *expansion = context;
	struct event_spec *event = event_list_add(expansion->list,
						  &expansion->event);

	event->source = SOURCE_KERNEL;
	if (strcmp(event->spelling, name) != 0) {
		snprintf(event->spelling, PMC_NAME_SIZE, "%s", name);
		memcpy(event->name, event->spelling, PMC_NAME_SIZE);
		append_mode(event->name, event->named_mode);
	}
	check_is_for_stat(event);
}

/* Adds what the @typed name stands for, which is one event unless it is a pattern. */
static void add_name(struct event_list *list, const char *typed, uint32_t flags)
{
	char base[PMC_NAME_SIZE], lower[PMC_NAME_SIZE];
	struct expansion expansion = { .list = list };
	struct event_spec *event = &expansion.event;
	struct modifiers modifiers;
	struct pmu_spelling spelling;

	snprintf(base, sizeof(base), "%s", typed);
	modifiers = modifiers_take(base, flags & EVENTS_SAMPLED);
	pmcs_copy_lower(lower, base);
	if (!(flags & EVENTS_METRICS))
		pmcs_respell_generic(lower);
	*event = find_source(lower, modifiers.mode, flags);
	event->flags = flags | modifiers.plan_flags;
	event->named_mode = modifiers.mode;
	event->mode = PMC_EVENT_USER | PMC_EVENT_KERNEL;
	snprintf(event->name, PMC_NAME_SIZE, "%s", typed);
	memcpy(event->spelling, event->source == SOURCE_COUNTER ? base : lower,
	       PMC_NAME_SIZE);

	if (event->source == SOURCE_COUNTER) {
		if (!event->is_metric &&
		    tracepoints_walk(base, add_tracepoint, &expansion))
			return;
		if (*modifiers.others)
			append_mode(event->spelling, modifiers.mode);
		else
			memcpy(event->spelling, event->name, PMC_NAME_SIZE);
	} else if (modifiers.mode && (event->source != SOURCE_KERNEL ||
				      pmu_split(base, &spelling))) {
		die("event '%s' cannot be counted by mode; write %s", typed,
		    base);
	} else if (pmu_split(base, &spelling) && *spelling.label) {
		memcpy(event->name, spelling.label, PMC_NAME_SIZE);
	}
	if (event->source == SOURCE_KERNEL || event->socket == SOCKET_SPELT)
		check_is_for_stat(event);
	event_list_add(list, event);
}

/*
 * Blanks out the modifiers after each group in @text, but for its mode, so that they
 * do not become a part of its events' names. Puts the plan's flags that each group
 * has into @flags, at the offset of its closing brace.
 */
static void take_group_modifiers(char *text, uint32_t *flags, bool is_sampled)
{
	for (char *brace = text; (brace = strstr(brace, "}:")); brace++) {
		size_t length = pmcs_trimmed(brace, strcspn(brace, ","));
		char group[PMC_NAME_SIZE] = "";
		struct modifiers modifiers;

		pmcs_append(group, sizeof(group), "{...%.*s", (int)length,
			    brace);
		modifiers = modifiers_take(group, is_sampled);
		if (!*modifiers.others)
			continue;
		flags[brace - text] = modifiers.plan_flags;
		append_mode(group, modifiers.mode);
		memset(brace, ' ', length);
		memcpy(brace, strchr(group, '}'), strlen(strchr(group, '}')));
	}
}

void event_list_parse(struct event_list *list, const char *text, uint32_t flags)
{
	const char *braces = NULL, *last_braces = NULL;
	uint32_t *group_flags = must_calloc(strlen(text), sizeof(*group_flags));
	char *copy = must_format("%s", text);

	take_group_modifiers(copy, group_flags, flags & EVENTS_SAMPLED);
	for (text = copy; text;) {
		char name[PMC_NAME_SIZE] = "";
		struct event_spec *event;

		must(pmc_plan_next(&text, &braces, name, sizeof(name)));
		add_name(list, name,
			 flags | (braces ? group_flags[braces - copy] : 0));
		event = &list->at[list->count - 1];
		if (event->source == SOURCE_COUNTER) {
			event->in_braces = braces;
			event->is_joined = braces && braces == last_braces;
			last_braces = braces;
		}
	}
	free(copy);
	free(group_flags);
}
