// SPDX-License-Identifier: GPL-2.0
/* The report. */
#include <sys/utsname.h>

#include "bench.h"
#include "lib/perf.h"

static const char *const headings[NR_UNITS] = {
	"instructions", "rdmsr", "wrmsr",  "rdpmc",    "CR4",
	"APIC",		"IPIs",	 "locked", "syscalls",
};

static int nr_units;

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

void table_begin(void)
{
	bool use_oracle = meter_uses_oracle();

	nr_units = use_oracle ? NR_UNITS : 1;

	print_machine();
	printf("Four user-mode events, unless a title says otherwise. The NMI watchdog is %s.\n",
	       !access(WATCHDOG, R_OK) && watchdog_reads_on() ? "on" : "off");
	printf("Median of %d, user and kernel together.\n", SAMPLES);
	puts("A target is shown only on the rig with 6.12, and on the model that it is for.");
	if (!&papi_contestant)
		puts("PAPI is left out: libpapi was not found at build time.");

	printf("\n%-14s", "");
	for (int unit = 0; unit < nr_units; unit++)
		printf("%*s", width(unit),
		       use_oracle ? headings[unit] : "TSC cycles");
	putchar('\n');
}

static void print_target(const struct target *target, struct cost cost)
{
	bool met = cost.of[WORK] <= target->instructions &&
		   cost.of[target->also] <= target->also_most;

	printf("  %s: at most %ld and %ld %s",
	       met ? "target met" : "target MISSED", target->instructions,
	       target->also_most, headings[target->also]);
}

static void print_targets(const struct target *target, struct cost cost)
{
	if (!meter_uses_oracle() || strcmp(variable("RIG_KERNEL"), "6.12"))
		return;
	for (; target && target->model; target++)
		if (!strcmp(variable("RIG_CPU"), target->model))
			print_target(target, cost);
}

/* By the TSC there is no count of wrmsr, but their time is in the figure. */
static void print_comparison(enum comparison comparison, struct cost cost,
			     struct cost native)
{
	bool half = comparison == HALF_OF_PERF;
	bool met = cost.of[WORK] * (half ? 2 : 1) <= native.of[WORK] &&
		   cost.of[MSR_WRITES] <= native.of[MSR_WRITES];

	printf("%14s%.2f of native perf's; target %s: %s%s\n", "",
	       (double)cost.of[WORK] / (double)native.of[WORK],
	       met ? "met" : "MISSED",
	       half ? "at most half" : "no more than native",
	       meter_uses_oracle() ? ", and no more wrmsr" : "");
}

static void print_range(struct cost least, struct cost most)
{
	printf("%14sthe events took turns: from %ld to %ld", "", least.of[WORK],
	       most.of[WORK]);
	if (meter_uses_oracle())
		printf(", and from %ld to %ld wrmsr", least.of[MSR_WRITES],
		       most.of[MSR_WRITES]);
	putchar('\n');
}

void table_title(const struct scenario *scenario)
{
	puts(scenario->title);
}

void table_row(const struct scenario *scenario, const struct contestant *who,
	       const struct result *result, const struct result *native)
{
	bool ours = who == &pmcdev_contestant || who == &served_contestant;

	printf("  %-12s", who ? who->name : "");
	if (result->outcome != MEASURED) {
		printf("%*s\n", width(WORK),
		       result->outcome == FAILED ? "FAILED" : "n/a");
		return;
	}
	for (int unit = 0; unit < nr_units; unit++)
		printf("%*ld", width(unit), result->cost.of[unit]);
	if (ours)
		print_targets(scenario->targets, result->cost);
	putchar('\n');
	if (result->took_turns)
		print_range(result->least, result->most);
	if (ours && scenario->comparison && native->outcome == MEASURED)
		print_comparison(scenario->comparison, result->cost,
				 native->cost);
}
