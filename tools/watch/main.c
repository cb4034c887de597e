// SPDX-License-Identifier: GPL-2.0
/* pmcdev watch: holds the lease that fills /proc/<pid>/pmc for everyone. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../lib/options.h"
#include "../lib/watch.h"

#define CHECK_PERIOD NS_PER_S

/* A refusal on account of perf costs a search of every task. */
#define RETRY_PERIOD (100 * NS_PER_MS)
#define RETRY_PERF_PERIOD (500 * NS_PER_MS)

struct watch {
	struct all_tasks lease;
	bool wait;
	uint64_t timeout;
	uint32_t told; /* the PMC_STATUS_* that the user knows of */
};

static struct watch state;

static void add_events(const char *list)
{
	all_tasks_add_events(&state.lease, list);
}

static const struct option_spec table[] = {
	{ 'e', "event", "LIST",
	  "These events, all or none. The default is as many of `instructions:u`, `cycles:u` and `branch-misses:u` as a third of the counters can hold",
	  OPT_CALL(add_events), .complete = COMPLETE_CORE_EVENTS },
	ONLY_CPUS_OPTION(state.lease.cpus),
	{ 0, "publish", NULL,
	  "Let anyone who may read a process's file see its kernel-mode counts too",
	  OPT_BITS(state.lease.flags, PMC_LEASE_PUBLISH) },
	{ 0, "wait", NULL,
	  "If a lease or perf has the counters, try again until they are free",
	  OPT_FLAG(state.wait) },
	{ 0, "timeout", "TIME", "Stop after counting this long",
	  OPT_DURATION(state.timeout) },
};

static const struct command_line command_line = {
	.name = "pmcdev watch",
	.usage = "[OPTION...]",
	.about =
		"Holds a lease on every task until SIGINT, SIGTERM or SIGHUP, so that `/proc/<pid>/pmc` and `pmcdev top` work for any process. It needs `CAP_PERFMON`.\n\n"
		"While it runs, perf's hardware events and the NMI watchdog are off.",
	OPTIONS(table),
};

/* The lease keeps the name that we had; killall needs the usual one back. */
static int take_as_watch(struct all_tasks *lease)
{
	int share = monitor_share(lease->fd, &lease->info,
				  general_counters(&lease->info) / 3);
	char name[PMC_COMM_SIZE];
	int ret;

	prctl(PR_GET_NAME, name);
	prctl(PR_SET_NAME, WATCH_COMM);
	ret = all_tasks_take(lease, share);
	prctl(PR_SET_NAME, name);
	return ret;
}

/* False if a signal ended the wait. */
static bool take(struct watch *watch)
{
	struct all_tasks *lease = &watch->lease;
	int ret;

	for (bool first = true; (ret = take_as_watch(lease)); first = false) {
		if (ret != -EBUSY || !watch->wait)
			die("%s", pmc_error());
		if (first)
			complain("waiting: %s", pmc_error());
		poll_until(NULL, 0,
			   deadline_after(lease->reason == PMC_REASON_PERF ?
						  RETRY_PERF_PERIOD :
						  RETRY_PERIOD));
		if (stop_signal())
			return false;
	}
	return true;
}

static void announce(const struct all_tasks *lease)
{
	char names[PMC_SET_EVENTS * (PMC_NAME_SIZE + 2)] = "", *end = names;
	uint32_t modes = 0;

	for (uint32_t i = 0; i < lease->nr_events; i++) {
		end = stpcpy(stpcpy(end, i ? ", " : ""), lease->events[i].name);
		modes |= lease->events[i].flags;
	}
	complain("counting %s in /proc/<pid>/pmc, under lease %" PRIu64, names,
		 lease->id);
	if (*lease->note)
		complain("%s", lease->note);
	if ((modes & PMC_EVENT_KERNEL) && !(lease->flags & PMC_LEASE_PUBLISH))
		complain(
			"only readers with CAP_PERFMON see events that include kernel mode; add :u to them, or --publish");
	complain(
		"perf's hardware events and the NMI watchdog are off until this ends");
}

static void tell(struct watch *watch, uint32_t status)
{
	uint32_t news = status & ~watch->told;

	watch->told |= status;
	if (news & PMC_STATUS_DISTURBED)
		complain(
			"disturbed: something else wrote to the counters' registers, and the counts are marked so; stop that program and start the watch again");
	if (news & PMC_STATUS_INCOMPLETE)
		complain(
			"incomplete: a task could not be followed, and the counts are marked so; start the watch again for exact ones");
	if (news & PMC_STATUS_REVOKED)
		die("an administrator revoked lease %" PRIu64
		    ", so its counts have left /proc/<pid>/pmc; start the watch again when the counters can be spared",
		    watch->lease.id);
}

/* Asks the list for the status, since a read would interrupt every CPU. */
static void hold(struct watch *watch)
{
	struct pollfd ended = { .fd = watch->lease.fd };
	uint64_t end = deadline_after(watch->timeout);
	struct pmc_lease_info now;

	while (!stop_signal() && now_ns() < end &&
	       find_lease(watch->lease.fd, watch->lease.id, &now)) {
		uint64_t check = deadline_after(CHECK_PERIOD);

		tell(watch, now.status);
		poll_until(&ended, 1, check < end ? check : end);
	}
}

static void release(struct watch *watch)
{
	struct records total = RECORDS(watch->lease.nr_events);

	must(pmc_lease_release(watch->lease.fd));
	records_read(&total, watch->lease.fd, PMC_READ_TOTAL);
	tell(watch, records_at(&total, 0)->row.status);
	records_free(&total);
	close(watch->lease.fd);
}

int watch_main(int argc, char **argv)
{
	struct all_tasks *lease = &state.lease;

	command_line_parse(&command_line, argc, argv);
	lease->fd = open_device(&lease->info);
	must(pmc_check_pmu(&lease->info));
	if (!(lease->info.out_state & PMC_INFO_PROC_PID))
		die("the module does not provide /proc/<pid>/pmc here, so a watch would show nothing; see the kernel's log for why, or use 'pmcdev top'");

	stop_on_signals();
	if (!take(&state))
		return 128 + stop_signal();
	announce(lease);
	hold(&state);
	release(&state);
	return 0;
}
