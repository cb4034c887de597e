// SPDX-License-Identifier: GPL-2.0
/* Decides what rabbit counts and where, and takes the lease. */
#include "rabbit.h"

/* Whatever a ready-made list names may be absent, or find no counter. */
#define GROUP_FLAGS (PMC_PLAN_OPTIONAL | PMC_PLAN_KEEP_ABSENT)

static bool uses_default(const struct options *options)
{
	return !options->events.count && !options->metrics.count &&
	       !options->groups;
}

static void select_events(struct selection *selection,
			  const struct options *options)
{
	unsigned int mask = uses_default(options) ? DEFAULT_GROUP :
						    options->groups;

	selection_open(selection);
	selection_add(selection, &options->events);
	selection_add(selection, &options->metrics);
	for (size_t i = 0; i < nr_groups; i++) {
		if (!(mask & 1U << i))
			continue;
		selection_add_text(selection, groups[i].events,
				   GROUP_FLAGS | EVENTS_SOCKETS);
		selection_add_text(selection, groups[i].metrics,
				   GROUP_FLAGS | EVENTS_METRICS);
	}
	/*
	 * Even a run of the sockets alone needs a lease for its times, and so an
	 * event.
	 */
	if (!pmc_plan_items(selection->plan))
		selection_add_text(selection, "instructions", 0);
}

static void choose_target(struct meter *meter, const struct options *options,
			  struct run *run)
{
	static const char why[] =
		"counting only the command, since the whole machine needs CAP_PERFMON; run as root, or add -command-only";

	if (options->command_only)
		return;
	if (options->cgroups.count) {
		meter->target = (struct target){ .kind = PMC_TARGET_ALL_TASKS,
						 .cgroups = options->cgroups };
		return;
	}
	if (options->machine || options->cpus ||
	    (meter->selection.info.out_state & PMC_INFO_PRIVILEGED)) {
		meter->target = (struct target){ .kind = PMC_TARGET_CPUS,
						 .cpus = options->cpus };
		return;
	}
	complain("%s", why);
	must_add_note(&run->notes, "%s", why);
}

/* The default list stays exact: it shrinks, and never rotates. */
static uint32_t plan_flags(const struct options *options)
{
	if (uses_default(options))
		return PMC_PLAN_SHRINK;
	return (options->rotate ? PMC_PLAN_SELECT : PMC_PLAN_ROTATE) |
	       (options->groups ? PMC_PLAN_SHRINK : 0);
}

static void take(struct meter *meter, const struct options *options)
{
	struct leases *leases = &meter->measurement.leases;
	const struct lease_options how = {
		.target = &meter->target,
		.child = meter->measurement.child.pid,
		.plan_flags = plan_flags(options),
	};

	if (!leases_take(leases, &meter->selection, &how))
		return;
	/*
	 * A lease on other tasks is in the way of the whole machine, but not of our
	 * command.
	 */
	if (leases->request.out_reason == PMC_REASON_LEASED &&
	    target_is_machine_wide(&meter->target) &&
	    leases->request.out_holder.target <= PMC_TARGET_PROCESS)
		die("%s, or add -command-only", pmc_error());
	die("%s", pmc_error());
}

/*
 * A CPU may lack much of a ready-made list, so these get one note, without reasons.
 */
static void note_absent_items(const pmc_plan_t *plan, struct run *run)
{
	char names[2 * PMC_MESSAGE_SIZE] = "";

	for (unsigned int i = 0; i < pmc_plan_items(plan); i++)
		if (!pmc_plan_formula(plan, i))
			pmcs_append(names, sizeof(names), "%s%s",
				    *names ? ", " : "", pmc_plan_name(plan, i));
	if (*names)
		must_add_note(&run->notes, "left out what this CPU lacks: %s",
			      names);
}

void meter_open(struct meter *meter, const struct options *options,
		struct run *run)
{
	struct selection *selection = &meter->selection;

	meter->target.kind = PMC_TARGET_PROCESS;
	meter->measurement = (struct measurement){
		.command = options->command,
		.target = &meter->target,
		.interval = options->sample ? NS_PER_S / options->sample : 0,
	};
	measurement_fork(&meter->measurement);
	select_events(selection, options);
	choose_target(meter, options, run);
	selection_open_sockets(selection);
	take(meter, options);

	note_absent_items(selection->plan, run);
	selection_note_absent(selection, SOURCE_SOCKET, &run->notes);
	selection_note_all(selection, &run->notes);
	meter->measurement.collector.sockets = selection->sockets;
	for (int i = 0; selection->sockets && i < NR_SOCKET_EVENTS; i++)
		if (!sockets_why(selection->sockets, i))
			meter->socket_mask |= SOCKET_BIT(i);
	if (options->rotate && pmc_plan_sets(selection->plan) > 1)
		meter_rotate_sets(meter);
}
