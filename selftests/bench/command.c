// SPDX-License-Identifier: GPL-2.0
/* Runs the real stat and record commands, and checks what they report. */
#include <limits.h>

#include "bench.h"
#include "lib/lease.h"
#include "recording.h"

/*
 * Six more events of branches and of the pipeline. No two have the same
 * selector, and none makes the rig follow the caches, which would slow it.
 */
#define INTEL_SIX(m) \
	",r01c4" m ",r10c4" m ",r20c4" m ",r01c5" m ",r010e" m ",r02c2" m
#define AMD_SIX(m) \
	",r00c1" m ",r00c4" m ",r00c5" m ",r00c8" m ",r00d1" m ",r00a9" m
#define TEN_EVENTS(m) \
	(is_intel() ? FOUR_EVENTS(m) INTEL_SIX(m) : FOUR_EVENTS(m) AMD_SIX(m))
#define NR_TEN_EVENTS 10

/* Both tools take 4,000 a second, and the workload runs for tenths of one. */
#define LEAST_SAMPLES 100

/* In a new directory, since perf record renames a file that is in its way. */
static char *output_create(void)
{
	char directory[] = "/tmp/bench-XXXXXX", *output;

	MUST(mkdtemp(directory));
	MUST(asprintf(&output, "%s/output", directory) > 0);
	return output;
}

static void output_remove(char *output)
{
	unlink(output);
	*strrchr(output, '/') = '\0';
	rmdir(output);
	free(output);
}

struct cost command_measure_whole(const struct tool *tool)
{
	static const char *const nothing[3] = { "true" };
	char *output = output_create();
	const char *report;
	struct cost cost;

	meter_few();
	cost = MEASURE(tool_stat(tool, EVENT_LIST, output, nothing));
	report = read_text(output);
	output_remove(output);
	MUST(report && strstr(report, "instructions:u") &&
	     !strstr(report, "not "));
	return cost;
}

static const char *events_of(enum command command, bool kernel_too)
{
	if (command == RECORD)
		return kernel_too ? "cycles:uk" : "cycles:u";
	if (command == STAT_FOUR)
		return kernel_too ? FOUR_EVENTS(":uk") : EVENT_LIST;
	return kernel_too ? TEN_EVENTS(":uk") : TEN_EVENTS(":u");
}

/*
 * An estimate is scaled by time, and an emulator's speed is far from even. It
 * can show only that both tasks' loops were seen, not how exactly. Nor can a
 * count of both modes, which has the switches and the interrupts in it too.
 */
static void prove_tally(struct tally tally, unsigned int per_count,
			unsigned int loops, bool kernel_too)
{
	uint64_t got = tally.count * per_count;
	uint64_t want = loops * PROOF_INSTRUCTIONS;

	if (tally.estimated)
		MUST(got >= want / 3 && got <= want * 3);
	else if (kernel_too)
		MUST(got >= want && got <= want * 2);
	else
		prove_loops(got, loops);
}

/* Returns whether the events took turns. */
static bool prove_report(const struct tool *tool, enum command command,
			 const char *report, unsigned int loops,
			 bool kernel_too)
{
	int nr_events = command == STAT_TEN ? NR_TEN_EVENTS : NR_EVENTS;
	bool took_turns = false;

	MUST(report);
	for (int i = 0; i < nr_events; i++) {
		struct tally tally = tool->tally(report, i);

		took_turns |= tally.estimated;
		if (i == INSTRUCTIONS || i == BRANCHES)
			prove_tally(tally, i == BRANCHES ? 2 : 1, loops,
				    kernel_too);
		else if (i < NR_EVENTS)
			MUST(tally.count);
	}
	/* Two of the ten can go on fixed counters. */
	if (command == STAT_TEN)
		MUST(took_turns || __builtin_popcountll(general_counters()) >=
					   NR_TEN_EVENTS - 2);
	return took_turns;
}

struct result command_measure_switch(const struct tool *tool,
				     enum command command, bool kernel_too)
{
	const char *events = events_of(command, kernel_too);
	char self[PATH_MAX], number[16], *output = output_create();
	const char *const argv[3] = { self, WORKLOAD_OPTION, number };
	int fd = memfd_create("workload", 0);
	struct workload *workload;
	struct result result;

	MUST(fd >= 0 && !ftruncate(fd, sizeof(*workload)));
	workload = workload_map(fd);
	workload->use_oracle = meter_uses_oracle();
	MUST(realpath("/proc/self/exe", self));
	snprintf(number, sizeof(number), "%d", fd);

	if (command == RECORD)
		tool_record(tool, events, output, argv);
	else
		tool_stat(tool, events, output, argv);
	MUST(workload->loops);
	result = (struct result){ .cost = workload->median,
				  .least = workload->least,
				  .most = workload->most };
	if (command == RECORD)
		MUST(count_samples(output) >= LEAST_SAMPLES);
	else
		result.took_turns = prove_report(tool, command,
						 read_text(output),
						 workload->loops, kernel_too);
	output_remove(output);
	return result;
}
