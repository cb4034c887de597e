// SPDX-License-Identifier: GPL-2.0
/*
 * What one more sample costs pmcdev record and perf record, in instructions.
 *
 * Each records the same work at two periods, so that starting and ending
 * cancel out. The work runs on one CPU and the tool on another, and the oracle
 * counts all that either CPU does meanwhile. --alone leaves perf out.
 *
 * perf is measured once more as a tenant: while a lease that has nothing to do
 * with it holds the PMU, so that the module takes its samples.
 */
#include <limits.h>

#include "../../lib/lease.h"
#include "../machine.h"
#include "../recording.h"

#define WORK 200000000UL
#define LONG_PERIOD "400000"
#define SHORT_PERIOD "10000"
#define DEPTH 8
#define RECORDING "/tmp/sample-bench.data"

enum cpu {
	SAMPLED_CPU,
	TOOL_CPU,
};

struct contestant {
	const char *name, *program, *option;
};

/* Leases go first: they are refused until perf's last event has been freed. */
enum place {
	PMCDEV,
	SERVED,
	PERF,
	PERF_NO_IDS,
	NR_PLACES
};

static const struct contestant contestants[NR_PLACES] = {
	[PMCDEV] = { "pmcdev record", "pmcdev", "-qN" },
	[SERVED] = { "perf record -B, served", "perf", "-qNB" },
	/* -N: it is not to copy every binary into the home directory. */
	[PERF] = { "perf record", "perf", "-qN" },
	/* Without its second pass over the samples, so without build ids. */
	[PERF_NO_IDS] = { "perf record -B", "perf", "-qNB" },
};

struct cost {
	double samples;
	double sampled; /* the NMI, and what it leads to on that CPU */
	double tool_user, tool_kernel;
	double msr_writes; /* on the sampled CPU */
};

static __attribute__((noinline)) void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		spin(WORK);
}

static struct cost totals(void)
{
	struct cost now = { 0 };

	pin(0, SAMPLED_CPU);
	now.sampled = rig_user_instructions() + rig_kernel_instructions();
	now.msr_writes = rig_msr_writes();
	pin(0, TOOL_CPU);
	now.tool_user = rig_user_instructions();
	now.tool_kernel = rig_kernel_instructions();
	return now;
}

static struct cost minus(struct cost a, struct cost b)
{
	return (struct cost){ a.samples - b.samples, a.sampled - b.sampled,
			      a.tool_user - b.tool_user,
			      a.tool_kernel - b.tool_kernel,
			      a.msr_writes - b.msr_writes };
}

static struct cost record(const struct contestant *who, const char *period,
			  bool chains)
{
	char self[PATH_MAX];
	const char *argv[] = { who->program,
			       "record",
			       who->option,
			       "-e",
			       "instructions:u",
			       "-c",
			       period,
			       "-o",
			       RECORDING,
			       chains ? "--call-graph=fp" : "-q",
			       "--",
			       self,
			       "work",
			       NULL };
	struct cost before, cost;
	pid_t pid;

	MUST(realpath("/proc/self/exe", self));
	before = totals();
	pid = spawn();
	if (!pid)
		MUST(!execvp(argv[0], (char **)argv));
	MUST(!reap(pid));
	cost = minus(totals(), before);
	cost.samples = count_samples(RECORDING);
	MUST(!unlink(RECORDING));
	return cost;
}

static struct cost per_sample(const struct contestant *who, bool chains)
{
	struct cost few = record(who, LONG_PERIOD, chains);
	struct cost more = minus(record(who, SHORT_PERIOD, chains), few);

	MUST(more.samples > few.samples);
	more.sampled /= more.samples;
	more.tool_user /= more.samples;
	more.tool_kernel /= more.samples;
	more.msr_writes /= more.samples;
	return more;
}

static double whole(struct cost cost)
{
	return cost.sampled + cost.tool_user + cost.tool_kernel;
}

static void print_verdict(double share)
{
	printf("  %.2f of perf record's; target %s: at most a third", share,
	       share <= 1.0 / 3 ? "met" : "MISSED");
}

/*
 * The tool does the same either way, so only the sampled CPU is compared. The
 * timer's ticks leave a fraction in the count of writes.
 */
static void print_rows(const char *title, const struct cost *costs, int count)
{
	puts(title);
	for (int i = 0; i < count; i++) {
		printf("  %-22s%14.0f%13.0f%12.0f%14.0f%7.1f%9.0f",
		       contestants[i].name, whole(costs[i]), costs[i].sampled,
		       costs[i].tool_user, costs[i].tool_kernel,
		       costs[i].msr_writes, costs[i].samples);
		if (i == PMCDEV && count > PERF)
			print_verdict(whole(costs[i]) / whole(costs[PERF]));
		if (i == SERVED)
			printf("  %.2f of native on the sampled CPU",
			       costs[i].sampled / costs[PERF_NO_IDS].sampled);
		putchar('\n');
	}
}

static void prepare(void)
{
	if (!rig_present() || sysconf(_SC_NPROCESSORS_ONLN) <= TOOL_CPU) {
		fputs("sample: this needs the rig, with two CPUs; run 'make bench-sample'\n",
		      stderr);
		exit(1);
	}
	machine_prepare();
}

int main(int argc, char **argv)
{
	struct cost costs[2][NR_PLACES];
	int count = NR_PLACES;

	if (argc > 1 && !strcmp(argv[1], "work")) {
		pin(0, SAMPLED_CPU);
		descend(DEPTH);
		return 0;
	}
	if (argc > 1 && !strcmp(argv[1], "--alone"))
		count = 1;
	prepare();
	for (int i = 0; i < count; i++) {
		/* It is on this thread alone, which sleeps meanwhile. */
		int lease = i == SERVED ? lease_self() : -1;

		fprintf(stderr, "sample: measuring %s\n", contestants[i].name);
		/* The first run reads the tool from the disk. */
		record(&contestants[i], LONG_PERIOD, false);
		costs[0][i] = per_sample(&contestants[i], false);
		costs[1][i] = per_sample(&contestants[i], true);
		if (lease >= 0)
			close(lease);
		machine_await_idle_pmu();
	}
	machine_restore();

	printf("EMULATED PMU (%s), Linux %s. These figures say nothing about time.\n",
	       getenv("RIG_CPU"), getenv("RIG_KERNEL"));
	puts("One user-mode event. The difference between two periods, for each sample.\n");
	printf("%-24s%14s%13s%12s%14s%7s%9s\n", "", "instructions",
	       "sampled CPU", "tool, user", "tool, kernel", "wrmsr", "samples");
	print_rows("A sample", costs[0], count);
	print_rows("A sample with a call chain of about a dozen frames",
		   costs[1], count);
	return 0;
}
