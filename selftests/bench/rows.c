// SPDX-License-Identifier: GPL-2.0
/* The rows of the report, and their targets. */
#include "bench.h"

#define TARGETS(name, ...) \
	static const struct target name[] = { __VA_ARGS__, {} }

TARGETS(for_read, { "skylake", 50, SYSCALLS, 0 });
TARGETS(for_region, { "skylake", 180, SYSCALLS, 0 });
TARGETS(for_ioctl, { "skylake", 800, SYSCALLS, 1 });
TARGETS(for_toggle, { "skylake", 1450, MSR_WRITES, 2 });
TARGETS(for_no_page, { "skylake", 250, MSR_WRITES, 0 },
	{ "zen2", 300, MSR_WRITES, 0 });
TARGETS(for_page, { "skylake", 300, MSR_WRITES, 0 });
TARGETS(for_unprivileged, { "skylake", 300, MSR_WRITES, 2 });
TARGETS(for_same_lease, { "skylake", 375, MSR_WRITES, 0 });
TARGETS(for_ten, { "skylake", 600, MSR_WRITES, 2 });
TARGETS(for_watched, { "skylake", 700, MSR_WRITES, 0 });
TARGETS(for_record, { "skylake", 700, MSR_WRITES, 4 });
TARGETS(for_bystander, { "skylake", 20, MSR_WRITES, 0 });

const struct scenario baselines[NR_PARTNERS] = {
	[ALONE] = { "Baseline: a fork, an exit and a wait", FORK,
		    .uncounted = true },
	[STRANGER] = { "Baseline: a switch to another process and back", SWITCH,
		       .partner = STRANGER, .uncounted = true },
	[SIBLING] = { "Baseline: a switch to another thread and back", SWITCH,
		      .partner = SIBLING, .uncounted = true },
	[CHILD] = { "Baseline: a switch to a child and back", SWITCH,
		    .partner = CHILD, .uncounted = true },
};

/* These six are measured both without a tenant and beside one. */
#define COMPARED .action = SWITCH, .comparison = HALF_OF_PERF
#define NO_PAGE COMPARED, .partner = STRANGER, .mode = UNMAPPED
#define UNPRIVILEGED \
	COMPARED, .partner = STRANGER, .mode = MAPPED, .unprivileged = true
#define UNDER(command) COMPARED, .partner = CHILD, .under = (command)

#define BOTH_MODES(command) \
	SWITCH, .partner = CHILD, .under = (command), .kernel_too = true

const struct scenario scenarios[] = {
	{ "Read in process", READ, MAPPED, .targets = for_read },
	{ "Read by system call", READ, UNMAPPED, .targets = for_ioctl },
	{ "Region, begin and end", REGION, MAPPED, .targets = for_region },
	{ "Stop and start", STOP_AND_START, UNMAPPED, .targets = for_toggle },
	{ "Close, open and start, with the PMU already held", REOPEN, UNMAPPED,
	  .sleepers = 1 },
	{ "Close, open and start, on an idle PMU", REOPEN, .mode = UNMAPPED },
	{ "Added to a switch out and in: root, no page mapped", NO_PAGE,
	  .targets = for_no_page },
	{ "Added to a switch out and in: root, page mapped", SWITCH, MAPPED,
	  STRANGER, .targets = for_page },
	{ "Added to a switch out and in: unprivileged, page mapped",
	  UNPRIVILEGED, .targets = for_unprivileged },
	{ "Added to a switch out and in: root, page mapped, 5,000 other leases",
	  SWITCH, MAPPED, STRANGER, .sleepers = 5000, .targets = for_page },
	{ "Added to a switch to another thread of the lease and back", SWITCH,
	  THREADS, SIBLING, .targets = for_same_lease },
	{ "Added to a switch between two unprivileged users' leases and back",
	  SWITCH, MAPPED, STRANGER, .unprivileged = true, .rival = true },
	{ "Added to an unmeasured task's switch out and in, a lease elsewhere",
	  SWITCH, .partner = STRANGER, .uncounted = true, .sleepers = 1,
	  .targets = for_bystander },
	{ "Added to a fork and exit under inheritance, with a read of the total",
	  FORK, .mode = INHERITED },
	{ "A whole stat -- true", COMMAND, .mode = UNMAPPED },

	{ "Under stat, four events: added to a switch to a child and back",
	  UNDER(STAT_FOUR), .targets = for_same_lease },
	{ "Under stat, ten events: added to a switch to a child and back",
	  UNDER(STAT_TEN), .targets = for_ten },
	{ "Under record: added to a switch to a child and back", UNDER(RECORD),
	  .targets = for_record },
	{ "Under stat and a watch: added to a switch to a child and back",
	  UNDER(STAT_FOUR), .watched = true, .targets = for_watched },

	{ "In both modes, under stat, four events: added to a switch to a child and back",
	  BOTH_MODES(STAT_FOUR) },
	{ "In both modes, under stat, ten events: added to a switch to a child and back",
	  BOTH_MODES(STAT_TEN) },
	{ "In both modes, under record: added to a switch to a child and back",
	  BOTH_MODES(RECORD) },

	{ "Beside a tenant, root, no page mapped: added to a switch out and in",
	  NO_PAGE, .tenant = true },
	{ "Beside a tenant, unprivileged, page mapped: added to a switch out and in",
	  UNPRIVILEGED, .tenant = true },
	{ "Beside a tenant, under stat, four events: added to a switch to a child and back",
	  UNDER(STAT_FOUR), .tenant = true },
	{ "Beside a tenant, under stat, ten events: added to a switch to a child and back",
	  UNDER(STAT_TEN), .tenant = true },
	{ "Beside a tenant, under record: added to a switch to a child and back",
	  UNDER(RECORD), .tenant = true },
	{ "Beside a tenant, under stat and a watch: added to a switch to a child and back",
	  UNDER(STAT_FOUR), .watched = true, .tenant = true },

	{ "Tenant's own group: added to a switch out and in", SWITCH, UNMAPPED,
	  STRANGER, .comparison = NO_MORE_THAN_NATIVE },
	{ "Tenant's own inherited group: added to a switch to a child and back",
	  SWITCH, INHERITED, CHILD, .comparison = NO_MORE_THAN_NATIVE },
};

const size_t nr_scenarios = LENGTH(scenarios);
