// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev watch: holds a lease on every task, which fills /proc/<pid>/pmc for
 * everyone. It reads no counts itself.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "../lib/measure/records.h"
#include "../lib/measure/sharing.h"
#include "../lib/wait.h"

#define CHECK_PERIOD NS_PER_S

static struct {
	struct event_list events;
	struct target target;
	uint32_t flags; /* PMC_LEASE_* */
	bool wait;
	uint64_t timeout;
} options = { .target.kind = PMC_TARGET_ALL_TASKS };

static struct selection selection;
static struct leases leases;

static void add_events(const char *list)
{
	task_events_parse(&options.events, list);
}

static const struct option_spec table[] = {
	{ 'e', "event", "LIST",
	  "These events, all or none. The default is as many of `instructions:u`, `cycles:u` and `branch-misses:u` as a third of the counters can hold",
	  OPT_CALL(add_events), .complete = COMPLETE_CORE_EVENTS },
	ONLY_CPUS_OPTION(options.target.cpus),
	{ 0, "publish", NULL,
	  "Let anyone who may read a process's file see its kernel-mode counts too",
	  OPT_BITS(options.flags, PMC_LEASE_PUBLISH) },
	{ 0, "wait", NULL,
	  "If a lease or perf has the counters, try again until they are free",
	  OPT_FLAG(options.wait) },
	{ 0, "timeout", "TIME", "Stop after counting this long",
	  OPT_DURATION(options.timeout) },
};

static const struct command_line command_line = {
	.name = "pmcdev watch",
	.usage = "[OPTION...]",
	.about =
		"Holds a lease on every task until SIGINT, SIGTERM or SIGHUP, so that `/proc/<pid>/pmc` and `pmcdev top` work for any process. It needs `CAP_PERFMON`.\n\n"
		"While it runs, perf and the NMI watchdog work on the other counters. perf then has no precise sampling or branch records.",
	OPTIONS(table),
};

static int default_share(int fd)
{
	return background_share(fd, general_counters(fd) / 3);
}

static bool pause_unless_stopped(void *context __attribute__((unused)),
				 uint64_t deadline)
{
	poll_until(NULL, 0, deadline);
	return !stop_signal();
}

/* Returns false if a signal ended --wait. */
static bool take(void)
{
	const struct lease_options how = {
		.target = &options.target,
		.flags = options.flags,
		.holder = WATCH_COMM,
		.max_general = default_share,
		.pause = options.wait ? pause_unless_stopped : NULL,
	};
	int ret = task_lease_take(&leases, &selection, &options.events, how);

	if (ret == -EINTR && stop_signal())
		return false;
	return !must(ret);
}

static uint64_t lease_id(void)
{
	return leases.request.out_holder.id;
}

/* The module knows nothing of sums, so a reader of /proc has to add them up. */
static void note_sums(const pmc_plan_t *plan, struct pmcs_notes *notes)
{
	for (size_t i = 0; i < selection.events.count; i++) {
		const struct event_spec *event = &selection.events.at[i];
		const pmc_formula_t *formula = pmc_plan_formula(plan,
								event->item);

		if (pmc_formula_events(formula) > 1 ||
		    pmc_formula_weight(formula, 0) != 1)
			must_add_note(
				notes,
				"the file shows the parts of %s, which is %s",
				event->name, pmc_formula_definition(formula));
	}
}

static void announce(const pmc_plan_t *plan)
{
	char names[PMC_SET_EVENTS * (PMC_NAME_SIZE + 2)] = "";
	struct pmcs_notes notes = { 0 };
	uint32_t modes = 0;

	for (unsigned int i = 0; i < pmc_plan_events(plan); i++) {
		pmcs_append(names, sizeof(names), "%s%s", i ? ", " : "",
			    pmc_plan_event(plan, i)->name);
		modes |= pmc_plan_event(plan, i)->flags;
	}
	complain("counting %s in /proc/<pid>/pmc, under lease %" PRIu64, names,
		 lease_id());
	note_sums(plan, &notes);
	selection_note_all(&selection, &notes);
	complain_of_notes(&notes);
	if ((modes & PMC_EVENT_KERNEL) && !(options.flags & PMC_LEASE_PUBLISH))
		complain(
			"only readers with CAP_PERFMON see events that include kernel mode; add :u to them, or --publish");
	complain("%s until this ends", cost_to_perf());
}

/* Tells the user of each bit of the lease's @status once. A revocation is fatal. */
static void tell_of_status(uint32_t status)
{
	static uint32_t told;
	uint32_t news = status & ~told;

	told |= status;
	if (news & PMC_STATUS_DISTURBED)
		complain(
			"disturbed: something else wrote to the counters' registers, and the counts are marked so; stop that program and start the watch again");
	if (news & PMC_STATUS_INCOMPLETE)
		complain(
			"incomplete: a task could not be followed, and the counts are marked so; start the watch again for exact ones");
	if (news & PMC_STATUS_REVOKED)
		die("an administrator revoked lease %" PRIu64
		    ", so its counts have left /proc/<pid>/pmc; start the watch again when the counters can be spared",
		    lease_id());
}

/*
 * Returns false if the lease has ended. It takes the status from the list of
 * leases, since a read would interrupt every CPU.
 */
static bool check_lease(void)
{
	size_t count, i = 0;
	struct pmc_lease_info *list = list_leases(leases.fds[0], &count);

	while (i < count && list[i].id != lease_id())
		i++;
	if (i < count)
		tell_of_status(list[i].status);
	free(list);
	return i < count;
}

static void hold(void)
{
	struct pollfd ended = { .fd = leases.fds[0] };
	uint64_t end = deadline_after(options.timeout);

	while (!stop_signal() && now_ns() < end && check_lease())
		poll_until(&ended, 1,
			   earlier(deadline_after(CHECK_PERIOD), end));
}

static void release(void)
{
	struct records total = RECORDS(leases.nr_events);

	must(pmc_lease_release(leases.fds[0]));
	records_read(&total, leases.fds[0], PMC_READ_TOTAL);
	tell_of_status(records_at(&total, 0)->row.status);
	records_free(&total);
	leases_close(&leases);
}

int watch_main(int argc, char **argv)
{
	command_line_parse(&command_line, argc, argv);
	selection_open(&selection);
	if (!(selection.info.out_state & PMC_INFO_PROC_PID))
		die("the module does not provide /proc/<pid>/pmc here, so a watch would show nothing; see the kernel's log for why, or use 'pmcdev top'");

	stop_on_signals();
	if (!take())
		return 128 + stop_signal();
	announce(selection.plan);
	hold();
	release();
	return 0;
}
