// SPDX-License-Identifier: GPL-2.0
/* What pmcdev, perf_events and PAPI cost. See docs/performance.md. */
#include <pmcdev.h>

#include "bench.h"

static const struct target read_target = { 50, SYSCALLS, 0 };
static const struct target region_target = { 180, SYSCALLS, 0 };
static const struct target ioctl_target = { 800, SYSCALLS, 1 };
static const struct target toggle_target = { 1450, MSR_WRITES, 2 };
static const struct target switch_target = { 300, MSR_WRITES, 2 };
static const struct target bystander_target = { 20, MSR_WRITES, 0 };

/* By the partner of the scenarios that each is taken from. */
static const struct scenario baselines[] = {
	[ALONE] = { "Baseline: a fork, an exit and a wait", FORK,
		    .uncounted = true },
	[STRANGER] = { "Baseline: a switch to another process and back", SWITCH,
		       .partner = STRANGER, .uncounted = true },
	[SIBLING] = { "Baseline: a switch to another thread and back", SWITCH,
		      .partner = SIBLING, .uncounted = true },
};

static const struct scenario scenarios[] = {
	{ "Read in process", READ, MAPPED, .target = &read_target },
	{ "Read by system call", READ, UNMAPPED, .target = &ioctl_target },
	{ "Region, begin and end", REGION, MAPPED, .target = &region_target },
	{ "Stop and start", STOP_AND_START, UNMAPPED,
	  .target = &toggle_target },
	{ "Close, open and start, with the PMU already held", REOPEN, UNMAPPED,
	  .sleepers = 1 },
	{ "Close, open and start, on an idle PMU", REOPEN, .mode = UNMAPPED },
	{ "Added to a switch out and in: root, no page mapped", SWITCH,
	  UNMAPPED, STRANGER, .target = &switch_target },
	{ "Added to a switch out and in: root, page mapped", SWITCH, MAPPED,
	  STRANGER, .target = &switch_target },
	{ "Added to a switch out and in: unprivileged, page mapped", SWITCH,
	  MAPPED, STRANGER, .unprivileged = true, .target = &switch_target },
	{ "Added to a switch out and in: root, page mapped, 5,000 other leases",
	  SWITCH, MAPPED, STRANGER, .sleepers = 5000,
	  .target = &switch_target },
	{ "Added to a switch to another thread of the lease and back", SWITCH,
	  THREADS, .partner = SIBLING },
	{ "Added to a switch between two unprivileged users' leases and back",
	  SWITCH, MAPPED, STRANGER, .unprivileged = true, .rival = true },
	{ "Added to an unmeasured task's switch out and in, a lease elsewhere",
	  SWITCH, .partner = STRANGER, .uncounted = true, .sleepers = 1,
	  .target = &bystander_target },
	{ "Added to a fork and exit under inheritance, with a read of the total",
	  FORK, .mode = INHERITED },
	{ "A whole stat -- true", COMMAND, .mode = UNMAPPED },
};

/* pmcdev goes first: it is refused until perf's last event has been freed. */
static const struct contestant *const contestants[] = {
	&pmcdev_contestant,
	&perf_contestant,
	&papi_contestant,
};

static struct result bare[LENGTH(baselines)];
static struct result results[LENGTH(contestants)][LENGTH(scenarios)];

/* Of a scenario's title. */
static const char *wanted_start = "";

static bool is_wanted(const struct scenario *scenario)
{
	return !strncmp(scenario->title, wanted_start, strlen(wanted_start));
}

static void refuse(const char *why)
{
	fprintf(stderr, "bench: %s\n", why);
	exit(1);
}

static void check_module(void)
{
	struct pmc_info info = { .size = sizeof(info) };
	int fd = pmc_device_open();

	if (fd < 0 || pmc_device_info(fd, &info) || pmc_check_pmu(&info))
		refuse(pmc_error());
	if (info.out_nr_leases)
		refuse("a lease is in force, so perf would not run natively; see pmcdev info");
	close(fd);
}

static struct result run(const struct scenario *scenario,
			 const struct contestant *who)
{
	struct result result = scenario_run(scenario, who);

	if (scenario->action == SWITCH || scenario->action == FORK)
		result.cost = cost_minus(result.cost,
					 bare[scenario->partner].cost);
	return result;
}

static void run_baselines(void)
{
	machine_settle();
	for (int kind = ALONE; kind <= SIBLING; kind++) {
		bare[kind] = scenario_run(&baselines[kind], NULL);
		MUST(bare[kind].outcome == MEASURED);
	}
}

/* Returns whether everything could be measured. */
static bool run_contestants(void)
{
	bool sound = true;

	for (size_t c = 0; c < LENGTH(contestants) && contestants[c]; c++) {
		fprintf(stderr, "bench: measuring %s\n", contestants[c]->name);
		for (size_t s = 0; s < LENGTH(scenarios); s++) {
			if (!is_wanted(&scenarios[s]))
				continue;
			results[c][s] = run(&scenarios[s], contestants[c]);
			sound &= results[c][s].outcome != FAILED;
		}
		machine_settle();
	}
	return sound;
}

static void report_contestants(void)
{
	for (size_t s = 0; s < LENGTH(scenarios); s++) {
		if (!is_wanted(&scenarios[s]))
			continue;
		table_title(&scenarios[s]);
		for (size_t c = 0; c < LENGTH(contestants) && contestants[c];
		     c++)
			table_row(&scenarios[s], contestants[c], results[c][s]);
	}
}

static void report_baselines(void)
{
	for (int kind = ALONE; kind <= SIBLING; kind++) {
		table_title(&baselines[kind]);
		table_row(&baselines[kind], NULL, bare[kind]);
	}
}

int main(int argc, char **argv)
{
	bool use_oracle = rig_present(), contest = true, sound;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--tsc"))
			use_oracle = false;
		else if (!strcmp(argv[i], "--baseline"))
			contest = false;
		else if (!strcmp(argv[i], "--only") && i + 1 < argc)
			wanted_start = argv[++i];
		else
			refuse("usage: bench [--tsc] [--baseline] [--only START-OF-TITLE]");
	}
	if (geteuid())
		refuse("it sets sysctls and real-time priority; run it as root");
	if (contest)
		check_module();
	/* The oracle's totals are per CPU. Children inherit this. */
	pin(0, sched_getcpu());
	meter_init(use_oracle);

	machine_prepare();
	run_baselines();
	sound = !contest || run_contestants();
	machine_restore();

	table_begin(use_oracle);
	if (contest)
		report_contestants();
	report_baselines();
	return !sound;
}
