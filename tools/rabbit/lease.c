// SPDX-License-Identifier: GPL-2.0
/* From the options to a lease, and to the sockets' counters. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "rabbit.h"

/* Adds @name to *@list, which starts as NULL. */
static void list_add(char **list, const char *name)
{
	char *longer = *list ? must_format("%s, %s", *list, name) :
			       must_format("%s", name);

	free(*list);
	*list = longer;
}

/* The sockets' events are not the plan's. */
static void add_named_events(struct meter *meter, const char *list)
{
	const char *braces = NULL, *joined = NULL;
	char name[PMC_NAME_SIZE];

	while (list) {
		int event;

		must(pmc_plan_next(&list, &braces, name, sizeof(name)));
		event = socket_event_find(name);
		if (event >= 0) {
			meter->socket_mask |= SOCKET_BIT(event);
			continue;
		}
		must(pmc_plan_add_events(
			meter->plan, name,
			braces && braces == joined ? PMC_PLAN_JOIN : 0));
		joined = braces;
	}
}

static bool plan_has(const pmc_plan_t *plan, const char *name, bool metric)
{
	for (unsigned int i = 0; i < pmc_plan_items(plan); i++)
		if (!!pmc_plan_is_metric(plan, i) == metric &&
		    !strcasecmp(pmc_plan_name(plan, i), name))
			return true;
	return false;
}

static void add_if_present(pmc_plan_t *plan, const char *list, bool metrics)
{
	char name[PMC_NAME_SIZE];

	while (list) {
		must(pmc_event_next(&list, name, sizeof(name)));
		if (!plan_has(plan, name, metrics))
			must((metrics ? pmc_plan_add_metrics :
					pmc_plan_add_events)(
				plan, name,
				PMC_PLAN_OPTIONAL | PMC_PLAN_KEEP_ABSENT));
	}
}

/* Returns the sockets' events that they would like. */
static unsigned int add_groups(pmc_plan_t *plan, unsigned int mask)
{
	unsigned int sockets = 0;

	for (size_t i = 0; i < nr_groups; i++) {
		if (!(mask & 1U << i))
			continue;
		add_if_present(plan, groups[i].events, false);
		add_if_present(plan, groups[i].metrics, true);
		sockets |= groups[i].sockets;
	}
	return sockets;
}

static void open_sockets(struct meter *meter, unsigned int optional,
			 struct run *run)
{
	unsigned int wanted = meter->socket_mask | optional;

	if (!wanted)
		return;
	meter->sockets = sockets_open(SYSFS, wanted);
	for (int i = 0; i < NR_SOCKET_EVENTS; i++) {
		const char *name = socket_events[i].name, *why;

		if (!(wanted & SOCKET_BIT(i)))
			continue;
		why = sockets_why(meter->sockets, i);
		if (!why)
			meter->socket_mask |= SOCKET_BIT(i);
		else if (meter->socket_mask & SOCKET_BIT(i))
			die("cannot count %s: %s", name, why);
		else
			texts_add(&run->notes,
				  must_format("left out %s: %s", name, why));
	}
}

/* The first @named items were asked for by name, so they cannot be left out. */
static void note_left_out(const pmc_plan_t *plan, unsigned int named,
			  struct run *run)
{
	char *absent = NULL;

	for (unsigned int i = 0; i < pmc_plan_items(plan); i++) {
		if (pmc_plan_set(plan, i) != PMC_SET_NONE)
			continue;
		if (i < named)
			die("cannot count %s: %s", pmc_plan_name(plan, i),
			    pmc_plan_why(plan, i));
		if (!pmc_plan_formula(plan, i))
			list_add(&absent, pmc_plan_name(plan, i));
	}
	if (absent)
		texts_add(&run->notes,
			  must_format("left out what this CPU lacks: %s",
				      absent));
	if (pmc_plan_notice(plan))
		texts_add(&run->notes,
			  must_format("%s", pmc_plan_notice(plan)));
	free(absent);
}

static void choose_target(struct meter *meter, const struct options *options,
			  struct run *run)
{
	static const char why[] =
		"counting only the command, since the whole machine needs CAP_PERFMON; run as root, or add -command-only";

	meter->whole_machine = !options->command_only;
	if (options->command_only || options->machine || options->cpus_text ||
	    (meter->info.out_state & PMC_INFO_PRIVILEGED))
		return;
	meter->whole_machine = false;
	complain("%s", why);
	texts_add(&run->notes, must_format("%s", why));
}

static void take(struct meter *meter, const struct options *options,
		 pid_t child, uint32_t flags)
{
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.target = PMC_TARGET_CPUS,
	};

	if (options->cpus_text) {
		request.cpus = (uintptr_t)&options->cpus;
		request.cpus_size = sizeof(options->cpus);
	} else if (!meter->whole_machine) {
		request.target = PMC_TARGET_PROCESS;
		request.flags = PMC_LEASE_INHERIT | PMC_LEASE_ON_EXEC;
		request.pid = child;
	}
	if (!pmc_plan_take(meter->plan, meter->fd, &request, flags))
		return;
	if (request.out_reason == PMC_REASON_LEASED && meter->whole_machine &&
	    request.out_holder.target <= PMC_TARGET_PROCESS)
		die("%s, or add -command-only", pmc_error());
	die("%s", pmc_error());
}

void meter_open(struct meter *meter, const struct options *options, pid_t child,
		struct run *run)
{
	uint32_t flags = options->rotate ? PMC_PLAN_SELECT : PMC_PLAN_ROTATE;
	unsigned int mask = options->groups, named, sockets;

	meter->fd = open_device(&meter->info);
	must(pmc_check_pmu(&meter->info));
	meter->plan = pmc_plan_new(&meter->info);
	if (!meter->plan)
		die("out of memory");
	for (size_t i = 0; i < options->events.count; i++)
		add_named_events(meter, options->events.at[i]);
	for (size_t i = 0; i < options->metrics.count; i++)
		must(pmc_plan_add_metrics(meter->plan, options->metrics.at[i],
					  0));
	named = pmc_plan_items(meter->plan);

	/* The default list stays exact: it shrinks rather than rotates. */
	if (!named && !mask && !meter->socket_mask) {
		mask = DEFAULT_GROUP;
		flags = 0;
	}
	sockets = add_groups(meter->plan, mask);
	/* A lease needs an event, and a run needs the lease's times. */
	if (!pmc_plan_items(meter->plan))
		must(pmc_plan_add_events(meter->plan, "instructions", 0));

	choose_target(meter, options, run);
	take(meter, options, child, mask ? flags | PMC_PLAN_SHRINK : flags);
	note_left_out(meter->plan, named, run);
	open_sockets(meter, sockets, run);
	if (options->rotate && pmc_plan_sets(meter->plan) > 1)
		meter->nr_sets = pmc_plan_sets(meter->plan);
}
