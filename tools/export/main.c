// SPDX-License-Identifier: GPL-2.0
/* pmcdev export: keeps its leases by the clock, and answers meanwhile. */
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../lib/cgroup.h"
#include "export.h"

/* How soon a new CPU is counted, and a short-lived cgroup's path is learnt. */
#define TICK (2 * NS_PER_S)

static struct exporter exporter;

static uint64_t sooner(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static void credit_tasks(const struct records *gains)
{
	if (options.max_cgroups)
		credit_cgroups(gains);
	if (options.max_processes)
		credit_processes(gains);
}

static struct lease *add_lease(const char *name, uint32_t target,
			       void (*credit)(const struct records *gains),
			       const struct pmc_info *info)
{
	struct lease *lease = &exporter.leases[exporter.nr_leases++];

	lease->name = name;
	lease->target = target;
	lease->credit = credit;
	lease_init(lease, info);
	return lease;
}

static void add_scope(struct scope *scope, const struct lease *lease)
{
	scope->lease = lease;
	exporter.scopes[exporter.nr_scopes++] = scope;
}

/* Tasks go first, for the fixed counters: a short one is hard to estimate. */
static void plan_leases(void)
{
	struct lease *tasks = NULL;
	struct pmc_info info;

	close(open_device(&info));
	must(pmc_check_pmu(&info));
	if (!(info.out_state & PMC_INFO_PRIVILEGED))
		die("counting the whole machine needs CAP_PERFMON; start pmcdev-export.service, or run as root");
	if (options.max_cgroups && !cgroup_exists("/"))
		die("there is no unified hierarchy of cgroups; mount cgroup2 on /sys/fs/cgroup, or leave out --per-cgroup");
	if (options.max_cgroups || options.max_processes)
		tasks = add_lease("tasks", PMC_TARGET_ALL_TASKS, credit_tasks,
				  &info);
	add_scope(&cpu_scope,
		  add_lease("cpus", PMC_TARGET_CPUS, credit_cpus, &info));
	if (options.max_cgroups)
		add_scope(&cgroup_scope, tasks);
	if (options.max_processes)
		add_scope(&process_scope, tasks);
}

static void open_sockets(void)
{
	struct rlimit files;

	/* AMD's energy takes a descriptor for each core. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	exporter.sockets = sockets_open(SYSFS, options.socket_events);
	for (int event = 0; options.chosen && event < NR_SOCKET_EVENTS; event++)
		if (options.socket_events & SOCKET_BIT(event) &&
		    sockets_why(exporter.sockets, event))
			die("cannot count %s: %s", socket_events[event].name,
			    sockets_why(exporter.sockets, event));
}

/* One line for neighbours that lack for the same reason. */
static void announce_sockets(void)
{
	char names[128] = "", *end = names;

	for (int event = 0; event < NR_SOCKET_EVENTS; event++) {
		const char *why = sockets_why(exporter.sockets, event);
		const char *next = event + 1 < NR_SOCKET_EVENTS ?
					   sockets_why(exporter.sockets,
						       event + 1) :
					   NULL;

		if (!why)
			continue;
		end = stpcpy(stpcpy(end, end > names ? ", " : ""),
			     socket_events[event].name);
		if (next && !strcmp(why, next))
			continue;
		complain("no %s: %s", names, why);
		end = names;
	}
}

static void announce_caveats(const pmc_plan_t *plan)
{
	const char *caveat = NULL;

	for (unsigned int i = 0; plan && pmc_plan_caveat(plan, i); i++)
		complain("%s", pmc_plan_caveat(plan, i));
	for (int event = 0; !caveat && event < NR_SOCKET_EVENTS; event++)
		caveat = sockets_caveat(exporter.sockets, event);
	if (caveat)
		complain("%s", caveat);
}

static void announce(void)
{
	const pmc_plan_t *plan = exporter.leases[0].plan;

	for (unsigned int i = 0; plan && i < pmc_plan_items(plan); i++)
		if (!pmc_plan_formula(plan, i))
			complain("no %s: %s", pmc_plan_name(plan, i),
				 pmc_plan_why(plan, i));
	if (!options.chosen)
		announce_sockets();
	announce_caveats(plan);
	if (options.period)
		complain(
			"perf's hardware events and the NMI watchdog are off for %g s of every %g s",
			(double)options.window / NS_PER_S,
			(double)options.period / NS_PER_S);
	else if (plan)
		complain(
			"perf's hardware events and the NMI watchdog are off until this ends; --duty 5s/60s returns the PMU between windows");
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

/* Takes those that are missing; returns when to try again. */
static uint64_t take_leases(void)
{
	uint64_t next = NEVER;

	for (int i = 0; i < exporter.nr_leases; i++) {
		struct lease *lease = &exporter.leases[i];

		if (lease->fd < 0 && now_ns() >= lease->retry_at)
			lease_take(lease, exporter.nr_leases);
		if (lease->fd < 0)
			next = sooner(next, lease->retry_at);
	}
	return next;
}

/* Holds the leases in --duty's windows; returns when to call it again. */
static uint64_t keep_leases(void)
{
	static uint64_t opens, closes;
	uint64_t now = now_ns();

	if (!options.period)
		return take_leases();
	if (now < closes)
		return sooner(take_leases(), closes);
	release_leases();
	if (now < opens)
		return opens;
	if (!opens || now - opens >= options.period)
		opens = now;
	opens += options.period;
	take_leases();
	/* From now, since taking the PMU is slow. */
	closes = deadline_after(options.window);
	return now;
}

/* A lease of CPUs has only those that were online at its grant. */
static void tick(void)
{
	bool more_cpus = cpus_have_come() && !options.cpus;

	for (int i = 0; i < exporter.nr_leases; i++)
		if (exporter.leases[i].target == PMC_TARGET_ALL_TASKS)
			lease_sample(&exporter.leases[i]);
		else if (more_cpus)
			lease_release(&exporter.leases[i]);
}

/* Until @deadline, a request, the end of a lease, or many exits. */
static void await(int server, uint64_t deadline)
{
	struct pollfd fds[1 + ARRAY_SIZE(exporter.leases)] = {
		{ .fd = server, .events = POLLIN },
	};

	for (int i = 0; i < exporter.nr_leases; i++)
		fds[1 + i] = (struct pollfd){ .fd = exporter.leases[i].fd,
					      .events = POLLPRI };
	poll_until(fds, 1 + exporter.nr_leases, deadline);
	for (int i = 0; i < exporter.nr_leases; i++)
		if (fds[1 + i].revents)
			lease_sample(&exporter.leases[i]);
}

static void run(int server)
{
	uint64_t end = deadline_after(options.timeout);
	uint64_t next_tick = deadline_after(TICK);
	uint64_t next_write = options.output ?
				      deadline_after(options.interval) :
				      NEVER;

	while (!stop_signal() && now_ns() < end) {
		uint64_t next = server < 0 ? NEVER : http_serve();

		if (now_ns() >= next_tick) {
			tick();
			next_tick = deadline_after(TICK);
		}
		if (now_ns() >= next_write) {
			file_write(options.output, &exporter);
			next_write = deadline_after(options.interval);
		}
		next = sooner(next, keep_leases());
		await(server,
		      sooner(sooner(next, end), sooner(next_tick, next_write)));
	}
}

int main(int argc, char **argv)
{
	int server = -1;

	hold_standard_streams();
	parse_options(argc, argv);
	/* A watch knows our leases by it, whatever this file is called. */
	prctl(PR_SET_NAME, EXPORT_COMM);
	signal(SIGPIPE, SIG_IGN);
	stop_on_signals();

	if (options.events)
		plan_leases();
	open_sockets();
	if (options.listen)
		server = http_start(options.listen, &exporter);
	cpus_have_come();
	keep_leases();
	if (options.output)
		file_write(options.output, &exporter);
	announce();

	run(server);

	release_leases();
	if (options.output)
		file_write(options.output, &exporter);
	if (options.listen)
		http_stop();
	sockets_close(exporter.sockets);
	return 0;
}
