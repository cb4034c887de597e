// SPDX-License-Identifier: GPL-2.0
/* The report. */
#include <sys/utsname.h>

#include "bench.h"

static const char *const headings[NR_UNITS] = {
	"instructions", "rdmsr", "wrmsr",  "rdpmc",    "CR4",
	"APIC",		"IPIs",	 "locked", "syscalls",
};

static int nr_units;
static bool targets_apply;

static int width(int unit)
{
	return (int)strlen(headings[unit]) + 2;
}

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "unknown";
}

static void print_machine(void)
{
	struct utsname host;

	uname(&host);
	if (rig_present())
		printf("EMULATED PMU (%s), Linux %s. These figures say nothing about time.\n",
		       variable("RIG_CPU"), host.release);
	else
		printf("This machine's PMU, CPU %d, Linux %s.\n",
		       sched_getcpu(), host.release);
}

void table_begin(bool use_oracle)
{
	nr_units = use_oracle ? NR_UNITS : 1;
	targets_apply = use_oracle && !strcmp(variable("RIG_CPU"), "skylake") &&
			!strcmp(variable("RIG_KERNEL"), "6.12");

	print_machine();
	printf("Four user-mode events. Median of %d, user and kernel together.\n",
	       SAMPLES);
	if (!targets_apply)
		puts("The targets are for the rig's skylake with 6.12, and are not shown.");
	if (!&papi_contestant)
		puts("PAPI is left out: libpapi was not found at build time.");

	printf("\n%-14s", "");
	for (int unit = 0; unit < nr_units; unit++)
		printf("%*s", width(unit),
		       use_oracle ? headings[unit] : "TSC cycles");
	putchar('\n');
}

static void print_verdict(const struct target *target, struct cost cost)
{
	bool met = cost.of[WORK] <= target->instructions &&
		   cost.of[target->also] <= target->also_most;

	printf("  %s: at most %ld and %ld %s",
	       met ? "target met" : "target MISSED", target->instructions,
	       target->also_most, headings[target->also]);
}

void table_title(const struct scenario *scenario)
{
	puts(scenario->title);
}

void table_row(const struct scenario *scenario, const struct contestant *who,
	       struct result result)
{
	printf("  %-12s", who ? who->name : "");
	if (result.outcome != MEASURED) {
		printf("%*s\n", width(WORK),
		       result.outcome == FAILED ? "FAILED" : "n/a");
		return;
	}
	for (int unit = 0; unit < nr_units; unit++)
		printf("%*ld", width(unit), result.cost.of[unit]);
	if (targets_apply && scenario->target && who == &pmcdev_contestant)
		print_verdict(scenario->target, result.cost);
	putchar('\n');
}
