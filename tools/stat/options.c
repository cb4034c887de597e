// SPDX-License-Identifier: GPL-2.0
/* The command line of pmcdev stat. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "../lib/options.h"
#include "stat.h"

#define DEFAULT_EXITED_ROWS 4096
#define MAX_REPEAT 1000000
#define MAX_CACHE_LEVEL 4
/* An event that this machine lacks is reported as not counted. */
#define LIST_FLAGS (EVENTS_SOCKETS | EVENTS_SOFTWARE | PMC_PLAN_KEEP_ABSENT)

static struct stat_options options = {
	.target.kind = PMC_TARGET_PROCESS,
	.repeat = 1,
	.log_fd = STDERR_FILENO,
	.exited_rows = DEFAULT_EXITED_ROWS,
};

/* The index of the first event of the latest -e. */
static size_t last_list;

static void add_events(const char *list)
{
	last_list = options.events.count;
	event_list_parse(&options.events, list, LIST_FLAGS);
}

static void add_metrics(const char *list)
{
	event_list_parse(&options.metrics, list, LIST_FLAGS | EVENTS_METRICS);
}

/* As in perf, it is for the tracepoint before it: here, for all of the last -e. */
static void set_filter(const char *filter)
{
	bool is_used = false;

	for (size_t i = last_list; i < options.events.count; i++) {
		struct event_spec *event = &options.events.at[i];

		if (event->source != SOURCE_KERNEL ||
		    !strchr(event->spelling, ':'))
			continue;
		event->filter = event->filter ?
					must_format("(%s) && (%s)",
						    event->filter, filter) :
					filter;
		is_used = true;
	}
	if (!is_used)
		die("--filter has no tracepoint to apply to; put it after the -e of one");
}

static void count_nothing(const char *unused)
{
	(void)unused;
	add_events("duration_time");
}

static void set_td_level(const char *text)
{
	options.td_level = parse_number("level", text, 0, MAX_TD_LEVEL) ?:
				   MAX_TD_LEVEL;
}

static void set_delay(const char *text)
{
	options.delay = parse_delay(text);
}

static void set_cache_level(const char *level)
{
	options.split = SPLIT_CACHE;
	if (*level)
		options.cache_level = parse_number(
			"level of cache", level + (pmcs_lower(*level) == 'l'),
			1, MAX_CACHE_LEVEL);
}

static void set_slice(const char *text)
{
	uint64_t us = parse_duration("--slice", text) / 1000;

	if (us < PMC_MIN_SLICE_US || us > PMC_MAX_SLICE_US)
		die("bad --slice '%s'; give a time from %dus to %ds", text,
		    PMC_MIN_SLICE_US, PMC_MAX_SLICE_US / 1000000);
	options.slice_us = us;
}

#define ROW_FOR_EACH(kind) \
	OPT_CONSTANT(options.split, kind), .one_of = "kind of row"

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "What to count" },
	{ 'e', "event", "LIST",
	  "Events from `pmcdev list`, or raw ones such as `r412e`, each with `:u`, `:k` or `:uk` for its mode; software events, tracepoints, `duration_time`, and perf's `msr`, `power` and uncore events. `{a,b}` keeps events in one set. May be repeated",
	  OPT_CALL(add_events),
	  .complete = COMPLETE_EVENTS(
	  "task-clock,context-switches,cpu-migrations,page-faults,cpu-clock,minor-faults,major-faults,duration_time,user_time,system_time") },
	{ 0, "filter", "TEXT", "Count the tracepoints of the last `-e` only where this holds, as in `fd == 1`",
	  OPT_CALL(set_filter) },
	{ 'd', "detailed", NULL,
	  "Add the loads and misses of L1D and LLC. Twice, those of L1I and the TLBs too; three times, prefetches",
	  OPT_COUNT(options.detail) },
	{ 'n', "null", NULL, "Only time the command, and take no counter",
	  OPT_CALL(count_nothing) },
	ALL_MODE_OPTIONS(options.all_mode),
	{ 'M', "metrics", "LIST",
	  "Metrics from `pmcdev list`, groups of them such as `topdown`, and `memory-bandwidth`. Their events are counted but not shown. May be repeated",
	  OPT_CALL(add_metrics),
	  .complete = COMPLETE_METRICS("memory-bandwidth") },
	{ 0, "topdown", NULL,
	  "Find the bottleneck: show where the core's slots go, to level 2 and deeper under whatever is past its threshold",
	  OPT_FLAG(options.topdown) },
	{ 0, "td-level", "N", "The same, but show every node down to level N, or with 0 all",
	  OPT_CALL(set_td_level) },
	TARGET_OPTIONS(options.target),
	{ 0, "for-each-cgroup", "LIST",
	  "As `-G`, with a row for each cgroup. LIST may have regular expressions, such as `system.slice/.*`",
	  OPT_CALL_WITH(target_add_cgroup_patterns, &options.target) },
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
	{ 0, "metric-no-group", NULL,
	  "Let a metric's events be in different sets, so that there are fewer",
	  OPT_FLAG(options.no_grouping) },

	{ .heading = "When" },
	{ 'D', "delay", "TIME", "Start counting this late",
	  OPT_CALL(set_delay) },
	CONTROL_OPTION(options.control),
	{ 0, "duration", "TIME",
	  "Count this long, then report and give up the counters. The command runs on, and is waited for",
	  OPT_DURATION(options.duration) },
	{ 0, "timeout", "TIME",
	  "This long after the start, stop counting and send the command SIGTERM",
	  OPT_DURATION(options.timeout) },
	{ 'I', "interval-print", "TIME",
	  "Report what each interval added, at most every 100us. The intervals add up to the whole",
	  OPT_INTERVAL(options.interval), .noun = "interval" },
	{ 0, "interval-count", "N", "Stop after N intervals",
	  OPT_NUMBER(options.nr_intervals, 1, UINT_MAX), .noun = "number of intervals" },
	{ 'r', "repeat", "N",
	  "Run the command N times, and report the mean and the standard deviation. With 0, report each run, until Ctrl-C",
	  OPT_NUMBER(options.repeat, 0, MAX_REPEAT), .noun = "number of runs" },
	{ 0, "pre", "LINE", "Have the shell run this before each run, uncounted",
	  OPT_TEXT(options.pre) },
	{ 0, "post", "LINE", "The same after each run", OPT_TEXT(options.post) },
	{ 'S', "sync", NULL, "Write the page cache out before each run",
	  OPT_FLAG(options.sync) },

	{ .heading = "Output" },
	{ 0, "per-thread", NULL,
	  "A row for each thread, exited ones too. With `-a` or `-C`, for every one that ran",
	  ROW_FOR_EACH(SPLIT_THREAD) },
	{ 0, "per-process", NULL, "The same for each process",
	  ROW_FOR_EACH(SPLIT_PROCESS) },
	{ 'A', "per-cpu", NULL, "A row for each CPU of `-a` or `-C`. Also `--no-aggr`",
	  ROW_FOR_EACH(SPLIT_CPU) },
	{ 0, "per-core", NULL, "The same for each core", ROW_FOR_EACH(SPLIT_CORE) },
	{ 0, "per-cluster", NULL, "For each cluster of cores", ROW_FOR_EACH(SPLIT_CLUSTER) },
	{ 0, "per-cache", "=LEVEL", "For the CPUs of each cache, such as `L2`; by default the last",
	  OPT_CALL(set_cache_level), .implied = "", .one_of = "kind of row" },
	{ 0, "per-die", NULL, "For each die", ROW_FOR_EACH(SPLIT_DIE) },
	{ 0, "per-socket", NULL, "For each socket", ROW_FOR_EACH(SPLIT_SOCKET) },
	{ 0, "per-node", NULL, "For each NUMA node", ROW_FOR_EACH(SPLIT_NODE) },
	{ 0, "metric-only", NULL, "Show the metrics, and no counts",
	  OPT_FLAG(options.metric_only) },
	{ 0, "summary", NULL, "After the intervals of `-I`, report the whole run",
	  OPT_FLAG(options.summary) },
	{ 0, "interval-clear", NULL, "Clear the screen before each interval's table",
	  OPT_FLAG(options.clears) },
	{ 0, "table", NULL, "List the elapsed time of each run of `-r`",
	  OPT_FLAG(options.each_run) },
	{ 0, "exited-rows", "N",
	  "Queue this many rows of exited tasks: " STRINGIZE(DEFAULT_EXITED_ROWS) " by default, and at most " STRINGIZE(PMC_MAX_EXITED_ROWS),
	  OPT_NUMBER(options.exited_rows, 1, PMC_MAX_EXITED_ROWS),
	  .noun = "number of rows" },
	CSV_OPTION(options.format),
	JSON_OPTION(options.format, "Write one line of JSON for each report"),
	{ 'o', "output", "FILE",
	  "Write there, not to standard error. `-` is standard output. `%h`, `%p`, `%r` and `%j` stand for the host, pid, rank and job",
	  OPT_TEXT(options.output), .complete = COMPLETE_FILE },
	{ 0, "log-fd", "N", "Write to this descriptor instead",
	  OPT_NUMBER(options.log_fd, 0, INT_MAX) },
	{ 0, "append", NULL,
	  "Add to that file, which must have the same format and columns",
	  OPT_FLAG(options.append) },
	{ 0, "strict", NULL,
	  "Exit with status 125 if a number is not exact or a row was lost",
	  OPT_FLAG(options.strict) },

	/* perf's other names for those, and its options for what we do anyway. */
	{ 0, "no-aggr", ALIAS_OF("per-cpu") },
	{ 0, "no-merge", ALIAS_OF("per-cpu") },
	{ 0, "json-output", ALIAS_OF("json") },
	{ 0, "pfm-events", ALIAS_OF("event") },
	{ 'B', "big-num", OPT_IGNORED },
	{ 'v', "verbose", OPT_IGNORED },
	{ 0, "scale", OPT_IGNORED },
	{ 0, "hybrid-merge", OPT_IGNORED },
	{ 0, "metric-no-merge", OPT_IGNORED },
	{ 0, "metric-no-threshold", OPT_IGNORED },
};
/* clang-format on */

static const struct command_line command_line = {
	.name = "pmcdev stat",
	.usage = TARGET_USAGE,
	.about =
		"Counts a command and its children, and reports on standard error. With another target, the command only sets how long to count. With no command, counting goes on until the target has exited, a time is up or Ctrl-C is pressed.",
	OPTIONS(table),
	.refusals = stat_refusals,
	.operands = COMPLETE_COMMAND,
};

static void check_rows(void)
{
	if (options.split < SPLIT_CPU)
		return;
	if (options.target.cgroups.count)
		die("a cgroup is counted by its tasks, not by CPU; leave out the --per- option, or count one part of the machine with -C");
	if (!target_is_machine_wide(&options.target))
		die("%s is for counting CPUs; add -a or -C",
		    options.split == SPLIT_CPU ? "--per-cpu" :
						 "that --per- option");
}

static void check_intervals(void)
{
	if (!options.interval &&
	    (options.nr_intervals || options.summary || options.clears))
		die("--interval-count, --interval-clear and --summary are for intervals; add -I");
	if (options.summary && options.rerun)
		die("--summary is of one run; leave out --rerun");
	if (options.clears && options.format.kind != PMC_FORMAT_TEXT)
		die("--interval-clear is for the table; leave it out, or -x and -j");
}

static void check_repeats(void)
{
	if (options.each_run &&
	    (options.repeat < 2 || options.format.kind != PMC_FORMAT_TEXT))
		die("--table lists the runs of -r in the table; add -r, and leave out -x and -j");
	if (options.repeat == 1)
		return;
	if (!options.command)
		die("-r has nothing to repeat; give a command");
	if (options.interval)
		die("-r reports once, over all runs; leave out -I or -r");
	if (options.repeat && split_is_by_task(options.split))
		die("each run of -r has other tasks; leave out --per-thread and --per-process, or -r");
	if (!options.repeat && options.topdown && options.rerun)
		die("--topdown --rerun reports only at its end; give -r a number of runs");
}

static void check_combination(void)
{
	target_check(&options.target, options.command, "count");
	control_check(&options.control, options.delay);
	check_rows();
	check_intervals();
	if (options_given("log-fd") && options.output)
		die("--log-fd and -o are two places for the report; choose one");
	if (fcntl(options.log_fd, F_GETFD) < 0)
		die("descriptor %d of --log-fd is not open; open it, as in '%d>FILE'",
		    options.log_fd, options.log_fd);
	if (options.append && !options.output)
		die("--append needs a file; add -o FILE");
	if (options.timeout && options.delay != NEVER &&
	    options.delay >= options.timeout)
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
	check_repeats();
}

void stat_parse_options(struct stat_options *parsed, int argc, char **argv)
{
	options.command = command_line_parse(&command_line, argc, argv);
	options.topdown |= options.td_level;
	if (options.split == SPLIT_NONE && (options.target.cgroups.count > 1 ||
					    options_given("for-each-cgroup")))
		options.split = SPLIT_CGROUP;
	check_combination();
	/*
	 * A lease of CPUs has no rows for tasks, but one of every task on those
	 * CPUs has.
	 */
	if (split_is_by_task(options.split) &&
	    options.target.kind == PMC_TARGET_CPUS)
		options.target.kind = PMC_TARGET_ALL_TASKS;
	/* perf's users repeat an event for each cgroup, and we count all in all. */
	for (size_t i = 0;
	     options.target.cgroups.count && i < options.events.count; i++)
		options.events.at[i].flags |= EVENTS_ONCE;
	options.is_endless = !options.repeat;
	options.repeat = options.repeat ?: 1;
	*parsed = options;
}

bool stat_stderr_is_data(const struct stat_options *parsed)
{
	return parsed->format.kind != PMC_FORMAT_TEXT && !parsed->output &&
	       parsed->log_fd == STDERR_FILENO;
}
