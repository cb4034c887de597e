// SPDX-License-Identifier: GPL-2.0
/* What pmcdev, perf_events and PAPI cost. See docs/performance.md. */
#include <pmcdev.h>

#include "bench.h"

#define USAGE \
	"usage: bench [--tsc] [--baseline] [--alone] [--only START-OF-TITLE]..."

/* Leases go first: they are refused until perf's last event has been freed. */
enum place {
	PMCDEV,
	SERVED,
	PERF,
	PAPI,
	NR_PLACES
};

static const struct contestant *const contestants[NR_PLACES] = {
	[PMCDEV] = &pmcdev_contestant,
	[SERVED] = &served_contestant,
	[PERF] = &perf_contestant,
	[PAPI] = &papi_contestant,
};

static struct result bare[NR_PARTNERS];

/* One for each scenario. */
static struct row {
	bool wanted;
	struct result results[NR_PLACES];
} *rows;

/* Leave out what does not run through the module. */
static bool alone;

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

static void want(const char *start)
{
	bool found = false;

	for (size_t s = 0; s < nr_scenarios; s++)
		if (!strncmp(scenarios[s].title, start, strlen(start)))
			found = rows[s].wanted = true;
	if (!found)
		refuse("no title starts like that");
}

static bool takes_part(size_t s, enum place place)
{
	const struct scenario *scenario = &scenarios[s];
	bool about_serving = scenario->comparison == NO_MORE_THAN_NATIVE;

	if (!rows[s].wanted || !contestants[place])
		return false;
	if (place == PMCDEV || place == SERVED)
		return about_serving == (place == SERVED);
	if (place == PAPI &&
	    (about_serving || scenario->under || scenario->tenant))
		return false;
	return !alone;
}

static struct result run(const struct scenario *scenario,
			 const struct contestant *who)
{
	struct result result = scenario_run(scenario, who);
	struct cost baseline = bare[scenario->partner].cost;

	machine_await_idle_pmu();
	if (scenario->action == SWITCH || scenario->action == FORK) {
		result.cost = cost_minus(result.cost, baseline);
		result.least = cost_minus(result.least, baseline);
		result.most = cost_minus(result.most, baseline);
	}
	return result;
}

static void run_baselines(void)
{
	machine_settle();
	for (int kind = 0; kind < NR_PARTNERS; kind++) {
		bare[kind] = scenario_run(&baselines[kind], NULL);
		MUST(bare[kind].outcome == MEASURED);
	}
}

/* Returns whether everything could be measured. */
static bool run_contestant(enum place place)
{
	const struct contestant *who = contestants[place];
	bool began = false, sound = true;

	for (size_t s = 0; s < nr_scenarios; s++) {
		if (!takes_part(s, place))
			continue;
		if (!began)
			fprintf(stderr, "bench: measuring %s\n", who->name);
		began = true;
		rows[s].results[place] = run(&scenarios[s], who);
		sound &= rows[s].results[place].outcome != FAILED;
	}
	if (began && place != PMCDEV)
		machine_settle();
	return sound;
}

static void report_contestants(void)
{
	for (size_t s = 0; s < nr_scenarios; s++) {
		const struct result *results = rows[s].results;

		if (!rows[s].wanted)
			continue;
		table_title(&scenarios[s]);
		for (int place = 0; place < NR_PLACES; place++)
			if (takes_part(s, place))
				table_row(&scenarios[s], contestants[place],
					  &results[place], &results[PERF]);
	}
}

static void report_baselines(void)
{
	for (int kind = 0; kind < NR_PARTNERS; kind++) {
		table_title(&baselines[kind]);
		table_row(&baselines[kind], NULL, &bare[kind], NULL);
	}
}

int main(int argc, char **argv)
{
	bool use_oracle = rig_present(), contest = true, picked = false;
	bool sound = true;

	if (argc == 3 && !strcmp(argv[1], WORKLOAD_OPTION)) {
		workload_run(workload_map(atoi(argv[2])));
		return 0;
	}

	rows = calloc(nr_scenarios, sizeof(*rows));
	MUST(rows);
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--tsc")) {
			use_oracle = false;
		} else if (!strcmp(argv[i], "--baseline")) {
			contest = false;
		} else if (!strcmp(argv[i], "--alone")) {
			alone = true;
		} else if (!strcmp(argv[i], "--only") && i + 1 < argc) {
			want(argv[++i]);
			picked = true;
		} else {
			refuse(USAGE);
		}
	}
	if (!picked)
		want("");
	if (geteuid())
		refuse("it sets sysctls and real-time priority; run it as root");
	if (contest)
		check_module();
	/* The oracle's totals are per CPU. Children inherit this. */
	pin(0, sched_getcpu());
	meter_init(use_oracle);

	machine_prepare();
	run_baselines();
	for (int place = 0; contest && place < NR_PLACES; place++)
		sound &= run_contestant(place);
	machine_restore();

	table_begin();
	if (contest)
		report_contestants();
	report_baselines();
	return !sound;
}
