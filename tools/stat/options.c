// SPDX-License-Identifier: GPL-2.0
/* The command line of pmcdev stat. */
#include "../lib/options.h"
#include "stat.h"

#define DEFAULT_EXITED_ROWS 4096
#define MAX_REPEAT 1000000
/* An event that this machine lacks is reported as not counted. */
#define LIST_FLAGS (EVENTS_SOCKETS | EVENTS_SOFTWARE | PMC_PLAN_KEEP_ABSENT)

static struct stat_options options = {
	.target.kind = PMC_TARGET_PROCESS,
	.repeat = 1,
	.exited_rows = DEFAULT_EXITED_ROWS,
};

static void add_events(const char *list)
{
	event_list_parse(&options.events, list, LIST_FLAGS);
}

static void add_metrics(const char *list)
{
	event_list_parse(&options.metrics, list, LIST_FLAGS | EVENTS_METRICS);
}

static void set_slice(const char *text)
{
	uint64_t us = parse_duration("--slice", text) / 1000;

	if (us < PMC_MIN_SLICE_US || us > PMC_MAX_SLICE_US)
		die("bad --slice '%s'; give a time from %dus to %ds", text,
		    PMC_MIN_SLICE_US, PMC_MAX_SLICE_US / 1000000);
	options.slice_us = us;
}

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "What to count" },
	{ 'e', "event", "LIST",
	  "Events from `pmcdev list`, or raw ones such as `r412e`, each with `:u`, `:k` or `:uk` for its mode; and `task-clock`, `context-switches`, `cpu-migrations` and `page-faults`. `{a,b}` keeps events in one set. May be repeated",
	  OPT_CALL(add_events),
	  .complete = COMPLETE_EVENTS(
	  "task-clock,context-switches,cpu-migrations,page-faults") },
	{ 'M', "metrics", "LIST",
	  "Metrics from `pmcdev list`, groups of them such as `topdown`, and `memory-bandwidth`. Their events are counted but not shown. May be repeated",
	  OPT_CALL(add_metrics),
	  .complete = COMPLETE_METRICS("memory-bandwidth") },
	{ 0, "topdown", NULL,
	  "Find the bottleneck: show where the core's slots go, to level 2 and deeper under whatever is past its threshold",
	  OPT_FLAG(options.topdown) },
	{ 0, "td-level", "N", "The same, but show every node down to level N",
	  OPT_NUMBER(options.td_level, 1, MAX_TD_LEVEL), .noun = "level" },
	TARGET_OPTIONS(options.target),
	{ 0, "whole-pmu", NULL,
	  "Own every counter on the target, so that nobody else counts there",
	  OPT_FLAG(options.whole_pmu) },
	{ 0, "wait", NULL,
	  "If a lease or perf has the counters, try again until they are free. Waiters are not queued",
	  OPT_FLAG(options.wait) },
	{ 0, "regions", NULL,
	  "Have the command count the regions that it marks, and report those",
	  OPT_FLAG(options.regions) },
	{ 0, "no-aslr", NULL,
	  "Run the command without address randomisation, which steadies its counts",
	  OPT_FLAG(options.no_aslr) },

	{ .heading = "More events than counters" },
	{ 0, "slice", "TIME",
	  "By default the events take turns, and are estimated. This is the mean length of a turn: from 250us to 10s, and 2ms by default, or 500us with `--topdown`",
	  OPT_CALL(set_slice) },
	{ 0, "rerun", NULL,
	  "Run the command once for each set of events instead. Each count is exact",
	  OPT_FLAG(options.rerun) },
	{ 0, "no-multiplex", NULL,
	  "Refuse instead, and name the first event that does not fit",
	  OPT_FLAG(options.no_multiplex) },

	{ .heading = "When" },
	{ 'D', "delay", "TIME", "Start counting this late",
	  OPT_TIME(options.delay) },
	{ 0, "duration", "TIME",
	  "Count this long, then report and give up the counters. The command runs on, and is waited for",
	  OPT_DURATION(options.duration) },
	{ 0, "timeout", "TIME",
	  "This long after the start, stop counting and send the command SIGTERM",
	  OPT_DURATION(options.timeout) },
	{ 'I', "interval-print", "TIME",
	  "Report what each interval added, at most every 100us. The intervals add up to the whole",
	  OPT_INTERVAL(options.interval), .noun = "interval" },
	{ 'r', "repeat", "N",
	  "Run the command N times, and report the mean and the standard deviation",
	  OPT_NUMBER(options.repeat, 1, MAX_REPEAT), .noun = "number of runs" },

	{ .heading = "Output" },
	{ 0, "per-thread", NULL,
	  "A row for each thread, exited ones too. With `-a` or `-C`, for every one that ran",
	  OPT_CONSTANT(options.split, SPLIT_THREAD), .one_of = "kind of row" },
	{ 0, "per-process", NULL, "The same for each process",
	  OPT_CONSTANT(options.split, SPLIT_PROCESS), .one_of = "kind of row" },
	{ 0, "per-cpu", NULL, "A row for each CPU of `-a` or `-C`",
	  OPT_CONSTANT(options.split, SPLIT_CPU), .one_of = "kind of row" },
	{ 0, "exited-rows", "N",
	  "Queue this many rows of exited tasks: " STRINGIZE(DEFAULT_EXITED_ROWS) " by default, and at most " STRINGIZE(PMC_MAX_EXITED_ROWS),
	  OPT_NUMBER(options.exited_rows, 1, PMC_MAX_EXITED_ROWS),
	  .noun = "number of rows" },
	CSV_OPTION(options.format),
	JSON_OPTION(options.format, "Write one line of JSON for each report"),
	{ 'o', "output", "FILE",
	  "Write there, not to standard error. `-` is standard output. `%h`, `%p`, `%r` and `%j` stand for the host, pid, rank and job",
	  OPT_TEXT(options.output), .complete = COMPLETE_FILE },
	{ 0, "append", NULL,
	  "Add to that file, which must have the same format and columns",
	  OPT_FLAG(options.append) },
	{ 0, "strict", NULL,
	  "Exit with status 125 if a number is not exact or a row was lost",
	  OPT_FLAG(options.strict) },
};
/* clang-format on */

static const struct command_line command_line = {
	.name = "pmcdev stat",
	.usage = TARGET_USAGE,
	.about =
		"Counts a command and its children, and reports on standard error. With another target, the command only sets how long to count. With no command, counting goes on until the target has exited, a time is up or Ctrl-C is pressed.",
	OPTIONS(table),
	.operands = COMPLETE_COMMAND,
};

static void check_combination(bool by_task)
{
	target_check(&options.target, options.command, "count");
	if (options.split == SPLIT_CPU &&
	    !target_is_machine_wide(&options.target))
		die("--per-cpu is for counting CPUs; add -a or -C");
	if (options.append && !options.output)
		die("--append needs a file; add -o FILE");
	if (options.timeout && options.delay >= options.timeout)
		die("--timeout would come before --delay is over; make it longer");
	if (options.slice_us && (options.rerun || options.no_multiplex))
		die("nothing takes turns with --rerun or --no-multiplex; leave out --slice");
	if (options.rerun && options.no_multiplex)
		die("--rerun and --no-multiplex are two answers to too many events; choose one");
	if (!options.command && (options.rerun || options.no_aslr))
		die("%s has nothing to run; give a command",
		    options.rerun ? "--rerun" : "--no-aslr");
	if (options.topdown && options.rerun &&
	    (options.interval || options.split != SPLIT_NONE))
		die("--topdown --rerun has only a total; leave out --rerun, or -I and the --per- options");
	if (options.repeat == 1)
		return;
	if (!options.command)
		die("-r has nothing to repeat; give a command");
	if (options.interval)
		die("-r reports once, over all runs; leave out -I or -r");
	if (by_task)
		die("each run of -r has other tasks; leave out --per-thread and --per-process, or -r");
}

void stat_parse_options(struct stat_options *parsed, int argc, char **argv)
{
	bool by_task;

	options.command = command_line_parse(&command_line, argc, argv);
	options.topdown |= options.td_level;
	by_task = options.split == SPLIT_THREAD ||
		  options.split == SPLIT_PROCESS;
	check_combination(by_task);
	/*
	 * A lease of CPUs has no rows for tasks, but one of every task on those
	 * CPUs has.
	 */
	if (by_task && options.target.kind == PMC_TARGET_CPUS)
		options.target.kind = PMC_TARGET_ALL_TASKS;
	*parsed = options;
}

bool stat_stderr_is_data(const struct stat_options *parsed)
{
	return parsed->format.kind != PMC_FORMAT_TEXT && !parsed->output;
}
