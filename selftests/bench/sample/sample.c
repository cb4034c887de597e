// SPDX-License-Identifier: GPL-2.0
/*
 * What one more sample costs pmcdev record and perf record, in instructions.
 *
 * Each records the same work at two periods, so that starting and ending
 * cancel out. The work runs on one CPU and the tool on another, and the oracle
 * counts all that either CPU does meanwhile. --alone leaves perf out.
 */
#include <limits.h>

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

static const struct contestant contestants[] = {
	{ "pmcdev record", "pmcdev", "-q" },
	/* -N: it is not to copy every binary into the home directory. */
	{ "perf record", "perf", "-qN" },
	/* Without its second pass over the samples, so without build ids. */
	{ "perf record -B", "perf", "-qNB" },
};

struct cost {
	double samples;
	double sampled; /* the NMI, and what it leads to on that CPU */
	double tool_user, tool_kernel;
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
	pin(0, TOOL_CPU);
	now.tool_user = rig_user_instructions();
	now.tool_kernel = rig_kernel_instructions();
	return now;
}

static struct cost minus(struct cost a, struct cost b)
{
	return (struct cost){ a.samples - b.samples, a.sampled - b.sampled,
			      a.tool_user - b.tool_user,
			      a.tool_kernel - b.tool_kernel };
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
			       chains ? "-g" : "-q",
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

static void print_rows(const char *title, const struct cost *costs,
		       size_t count)
{
	puts(title);
	for (size_t i = 0; i < count; i++) {
		printf("  %-16s%14.0f%13.0f%12.0f%14.0f%9.0f",
		       contestants[i].name, whole(costs[i]), costs[i].sampled,
		       costs[i].tool_user, costs[i].tool_kernel,
		       costs[i].samples);
		if (!i && count > 1)
			print_verdict(whole(costs[0]) / whole(costs[1]));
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
	/* Emulated NMIs are slow, and perf would throttle itself for that. */
	MUST(write_text("/proc/sys/kernel/perf_cpu_time_max_percent", "0"));
}

int main(int argc, char **argv)
{
	struct cost costs[2][LENGTH(contestants)];
	size_t count = LENGTH(contestants);

	if (argc > 1 && !strcmp(argv[1], "work")) {
		pin(0, SAMPLED_CPU);
		descend(DEPTH);
		return 0;
	}
	if (argc > 1 && !strcmp(argv[1], "--alone"))
		count = 1;
	prepare();
	/* pmcdev goes first: it is refused until perf's events are freed. */
	for (size_t i = 0; i < count; i++) {
		fprintf(stderr, "sample: measuring %s\n", contestants[i].name);
		/* The first run reads the tool from the disk. */
		record(&contestants[i], LONG_PERIOD, false);
		costs[0][i] = per_sample(&contestants[i], false);
		costs[1][i] = per_sample(&contestants[i], true);
	}

	printf("EMULATED PMU (%s), Linux %s. These figures say nothing about time.\n",
	       getenv("RIG_CPU"), getenv("RIG_KERNEL"));
	puts("One user-mode event. The difference between two periods, for each sample.\n");
	printf("%-18s%14s%13s%12s%14s%9s\n", "", "instructions", "sampled CPU",
	       "tool, user", "tool, kernel", "samples");
	print_rows("A sample", costs[0], count);
	print_rows("A sample with a call chain of about a dozen frames",
		   costs[1], count);
	return 0;
}
