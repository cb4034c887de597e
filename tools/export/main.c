// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev export: its main loop, which takes and releases the leases on time, writes
 * the file and answers requests.
 */
#include <signal.h>
#include <sys/prctl.h>

#include "../lib/measure/cgroup.h"
#include "export.h"

/*
 * How often we look for new CPUs, and read the tasks so as to learn the paths of
 * short-lived cgroups.
 */
#define CHECK_PERIOD (2 * NS_PER_S)

static struct exporter exporter;

static void tasks_add_gains(struct records *gains)
{
	if (options.max_processes)
		processes_add_gains(gains);
	if (options.max_cgroups)
		cgroups_add_gains(gains);
}

static struct lease *add_lease(const char *name, uint32_t target,
			       struct selection *selection,
			       void (*add_gains)(struct records *gains))
{
	struct lease *lease = &exporter.leases[exporter.nr_leases++];

	*lease = (struct lease){ .name = name,
				 .target = target,
				 .selection = selection,
				 .add_gains = add_gains };
	lease_init(lease);
	return lease;
}

static void add_scope(struct scope *scope, const struct lease *lease)
{
	scope->lease = lease;
	exporter.scopes[exporter.nr_scopes++] = scope;
}

/*
 * The tasks' lease is taken first, so that it gets the fixed counters. Estimates
 * are poor for a task that runs only briefly.
 */
static void plan_leases(void)
{
	struct lease *tasks = NULL;

	selection_open(&exporter.selection);
	if (!(exporter.selection.info.out_state & PMC_INFO_PRIVILEGED))
		die("counting the whole machine needs CAP_PERFMON; start pmcdev-export.service, or run as root");
	if (options.max_cgroups && !cgroup_id_of("/"))
		die("there is no unified hierarchy of cgroups; mount cgroup2 on /sys/fs/cgroup, or leave out --per-cgroup");
	if (options.max_cgroups || options.max_processes) {
		selection_open(&exporter.task_selection);
		tasks = add_lease("tasks", PMC_TARGET_ALL_TASKS,
				  &exporter.task_selection, tasks_add_gains);
	}
	add_scope(&cpu_scope, add_lease("cpus", PMC_TARGET_CPUS,
					&exporter.selection, cpus_add_gains));
	if (options.max_cgroups)
		add_scope(&cgroup_scope, tasks);
	if (options.max_processes)
		add_scope(&process_scope, tasks);
}

static void announce(void)
{
	struct pmcs_notes notes = { 0 };

	selection_note_absent(&exporter.selection, SOURCE_COUNTER, &notes);
	selection_note_absent(&exporter.selection, SOURCE_SOCKET, &notes);
	selection_note_caveats(&exporter.selection, &notes);
	complain_of_notes(&notes);
	if (options.period)
		complain("%s for %g s of every %g s", cost_to_perf(),
			 (double)options.window / NS_PER_S,
			 (double)options.period / NS_PER_S);
	else if (options.needs_lease)
		complain(
			"%s until this ends; --duty 5s/60s returns the PMU between windows",
			cost_to_perf());
	if (options.output)
		complain("writing %s every %g s", options.output,
			 (double)options.interval / NS_PER_S);
	if (options.listen)
		http_announce();
}

static void release_leases(void)
{
	for (int i = 0; i < exporter.nr_leases; i++)
		lease_release(&exporter.leases[i]);
}

/*
 * Each series ends with its lease. Giving the PMU back is slow, and that time must
 * not lower the coverage on the last page.
 */
static void finish_leases(void)
{
	for (int i = 0; i < exporter.nr_leases; i++) {
		lease_release(&exporter.leases[i]);
		exporter.leases[i].is_finished = true;
	}
}

/* Takes the leases that we lack. Returns when to try again. */
static uint64_t take_leases(void)
{
	uint64_t next = NEVER;

	for (int i = 0; i < exporter.nr_leases; i++) {
		struct lease *lease = &exporter.leases[i];

		if (!lease->held.count && now_ns() >= lease->retry_at)
			lease_take(lease);
		if (!lease->held.count)
			next = earlier(next, lease->retry_at);
	}
	return next;
}

/*
 * Holds the leases, or with --duty holds them in each window. Returns when to call
 * it again.
 */
static uint64_t keep_leases(void)
{
	static struct ticker opens;
	static uint64_t closes;
	uint64_t now = now_ns();

	if (!options.period)
		return take_leases();
	if (now < closes)
		return earlier(take_leases(), closes);
	release_leases();
	if (now < opens.due)
		return opens.due;
	if (!opens.period)
		opens = ticker_from(now, options.period);
	ticker_advance(&opens);
	take_leases();
	/* The window is measured from here, since taking the PMU is slow. */
	closes = deadline_after(options.window);
	return now;
}

/*
 * A lease has only the CPUs that were online when it was granted, so another needs
 * a new lease.
 */
static void check_machine(void)
{
	bool more_cpus = cpus_came_online() && !options.cpus;

	for (int i = 0; i < exporter.nr_leases; i++)
		if (exporter.leases[i].target == PMC_TARGET_ALL_TASKS)
			lease_sample(&exporter.leases[i]);
		else if (more_cpus)
			lease_release(&exporter.leases[i]);
}

/*
 * Sleeps until @deadline or a request. It also wakes to read a lease that has
 * ended, or whose queue of exited tasks is filling.
 */
static void sleep_until(int server, uint64_t deadline)
{
	struct pollfd fds[1 + ARRAY_SIZE(exporter.leases)] = {
		{ .fd = server, .events = POLLIN },
	};

	for (int i = 0; i < exporter.nr_leases; i++)
		fds[1 + i] = (struct pollfd){
			.fd = exporter.leases[i].held.count ?
				      exporter.leases[i].held.fds[0] :
				      -1,
			.events = POLLPRI
		};
	poll_until(fds, 1 + exporter.nr_leases, deadline);
	for (int i = 0; i < exporter.nr_leases; i++)
		if (fds[1 + i].revents)
			lease_sample(&exporter.leases[i]);
}

static void run(int server)
{
	struct ticker checks = ticker_from(now_ns(), CHECK_PERIOD);
	struct ticker writes =
		ticker_from(now_ns(), options.output ? options.interval : 0);
	uint64_t end = deadline_after(options.timeout);

	while (!stop_signal() && now_ns() < end) {
		uint64_t next = server < 0 ? NEVER : http_serve();

		if (now_ns() >= checks.due) {
			check_machine();
			ticker_advance(&checks);
		}
		if (now_ns() >= writes.due) {
			file_write(options.output, &exporter);
			ticker_advance(&writes);
		}
		next = earlier(next, keep_leases());
		sleep_until(server, earlier(earlier(next, end),
					    earlier(checks.due, writes.due)));
	}
}

int main(int argc, char **argv)
{
	int server = -1;

	hold_standard_streams();
	parse_options(argc, argv);
	/*
	 * A watch recognises our leases by this name, whatever the program's file
	 * is called.
	 */
	prctl(PR_SET_NAME, EXPORT_COMM);
	signal(SIGPIPE, SIG_IGN);
	stop_on_signals();

	if (options.needs_lease)
		plan_leases();
	else
		selection_add(&exporter.selection, &options.events);
	selection_open_sockets(&exporter.selection);
	if (options.listen)
		server = http_start(options.listen, &exporter);
	cpus_came_online();
	keep_leases();
	if (options.output)
		file_write(options.output, &exporter);
	announce();

	run(server);

	finish_leases();
	if (options.output)
		file_write(options.output, &exporter);
	if (options.listen)
		http_stop();
	selection_close(&exporter.selection);
	selection_close(&exporter.task_selection);
	return 0;
}
