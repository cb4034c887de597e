// SPDX-License-Identifier: GPL-2.0
/* The command line of pmcdev stat. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/options.h"
#include "stat.h"

#define DEFAULT_EXITED_ROWS 4096
#define MAX_REPEAT 1000000

static const char usage[] =
	"Usage: pmcdev stat [OPTION...] [--] COMMAND [ARG...]\n"
	"       pmcdev stat [OPTION...] -p PIDS|-t TIDS|-a|-C CPUS [[--] COMMAND [ARG...]]\n"
	"\n"
	"Counts a command, or other tasks or CPUs until the command ends or Ctrl-C.\n"
	"\n"
	"What to count:\n"
	"  -e, --event LIST     events from 'pmcdev list', rNNN or cpu/event=N,umask=N/,\n"
	"                       each with :u, :k or :uk; {a,b} keeps them in one set;\n"
	"                       task-clock, context-switches, cpu-migrations, page-faults;\n"
	"                       the whole socket's memory-traffic, energy-pkg and others\n"
	"  -M, --metrics LIST   metrics from 'pmcdev list', and memory-bandwidth\n"
	"  -p, --pid LIST       running processes\n"
	"  -t, --tid LIST       running threads\n"
	"  -a, --all-cpus       every CPU, except nohz_full ones\n"
	"  -C, --cpu LIST       these CPUs, as in 0-3,8\n"
	"  -i, --no-inherit     leave out the children that the target starts\n"
	"      --whole-pmu      own every counter on the target, used or not\n"
	"      --wait           wait for counters that are in use\n"
	"      --regions        have the command count its own regions, and report them\n"
	"      --no-aslr        run the command without address randomisation\n"
	"\n"
	"Events that outnumber the free counters take turns, and are estimated:\n"
	"      --slice TIME     the mean length of a turn (default 2 ms)\n"
	"      --rerun          run the command once for each set instead, exactly\n"
	"      --no-multiplex   refuse instead\n"
	"\n"
	"When (a TIME is milliseconds, or has a unit: 250us, 0.5s, 2m, 1h):\n"
	"  -D, --delay TIME     start counting this late\n"
	"      --duration TIME  count this long, and leave the command running\n"
	"      --timeout TIME   stop this long after the start, and end the command\n"
	"  -I, --interval-print TIME\n"
	"                       report each interval\n"
	"  -r, --repeat N       run the command N times; report mean and spread\n"
	"\n"
	"The report:\n"
	"      --per-thread, --per-process, --per-cpu\n"
	"      --exited-rows N  queue this many rows of exited tasks (default 4096)\n"
	"  -x, --field-separator CHAR\n"
	"                       write CSV\n"
	"  -j, --json           write one line of JSON for each report\n"
	"  -o, --output FILE    write there, not to standard error; - is standard output\n"
	"      --append         add to that file\n"
	"      --strict         exit with status 125 unless every number is exact\n";

enum {
	OPT_APPEND = UCHAR_MAX + 1,
	OPT_DURATION,
	OPT_EXITED_ROWS,
	OPT_NO_ASLR,
	OPT_NO_MULTIPLEX,
	OPT_PER_CPU,
	OPT_PER_PROCESS,
	OPT_PER_THREAD,
	OPT_REGIONS,
	OPT_RERUN,
	OPT_SLICE,
	OPT_STRICT,
	OPT_TIMEOUT,
	OPT_WAIT,
	OPT_WHOLE_PMU,
};

static const char shorts[] = "+:aC:D:e:hiI:jM:o:p:r:t:x:";
static const struct option longs[] = {
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "append", no_argument, NULL, OPT_APPEND },
	{ "cpu", required_argument, NULL, 'C' },
	{ "delay", required_argument, NULL, 'D' },
	{ "duration", required_argument, NULL, OPT_DURATION },
	{ "event", required_argument, NULL, 'e' },
	{ "exited-rows", required_argument, NULL, OPT_EXITED_ROWS },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "help", no_argument, NULL, 'h' },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "json", no_argument, NULL, 'j' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "no-aslr", no_argument, NULL, OPT_NO_ASLR },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "no-multiplex", no_argument, NULL, OPT_NO_MULTIPLEX },
	{ "output", required_argument, NULL, 'o' },
	{ "per-cpu", no_argument, NULL, OPT_PER_CPU },
	{ "per-process", no_argument, NULL, OPT_PER_PROCESS },
	{ "per-thread", no_argument, NULL, OPT_PER_THREAD },
	{ "pid", required_argument, NULL, 'p' },
	{ "regions", no_argument, NULL, OPT_REGIONS },
	{ "repeat", required_argument, NULL, 'r' },
	{ "rerun", no_argument, NULL, OPT_RERUN },
	{ "slice", required_argument, NULL, OPT_SLICE },
	{ "strict", no_argument, NULL, OPT_STRICT },
	{ "tid", required_argument, NULL, 't' },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ "wait", no_argument, NULL, OPT_WAIT },
	{ "whole-pmu", no_argument, NULL, OPT_WHOLE_PMU },
	{ 0 },
};

bool stat_stderr_is_data(const struct stat_options *options)
{
	return options->format != FORMAT_TABLE && !options->output;
}

static void set_split(struct stat_options *options, enum split split)
{
	if (options->split != SPLIT_NONE && options->split != split)
		die("more than one kind of row; choose --per-thread, --per-process or --per-cpu");
	options->split = split;
}

static void set_format(struct stat_options *options, enum format format)
{
	if (options->format != FORMAT_TABLE && options->format != format)
		die("more than one format; choose -x or -j");
	options->format = format;
}

static bool take_what(struct stat_options *options, int option,
		      const char *value)
{
	switch (option) {
	case 'e':
		stat_events_parse(&options->events, value, false);
		break;
	case 'M':
		stat_events_parse(&options->metrics, value, true);
		break;
	case OPT_WHOLE_PMU:
		options->whole_pmu = true;
		break;
	case OPT_WAIT:
		options->wait = true;
		break;
	default:
		return false;
	}
	return true;
}

static uint32_t parse_slice(const char *text)
{
	uint64_t us = parse_duration("--slice", text) / 1000;

	if (us < PMC_MIN_SLICE_US || us > PMC_MAX_SLICE_US)
		die("bad --slice '%s'; give a time from %dus to %ds", text,
		    PMC_MIN_SLICE_US, PMC_MAX_SLICE_US / 1000000);
	return us;
}

static bool take_how(struct stat_options *options, int option,
		     const char *value)
{
	switch (option) {
	case OPT_NO_ASLR:
		options->no_aslr = true;
		break;
	case OPT_NO_MULTIPLEX:
		options->no_multiplex = true;
		break;
	case OPT_REGIONS:
		options->regions = true;
		break;
	case OPT_RERUN:
		options->rerun = true;
		break;
	case OPT_SLICE:
		options->slice_us = parse_slice(value);
		break;
	default:
		return false;
	}
	return true;
}

static bool take_when(struct stat_options *options, int option,
		      const char *value)
{
	switch (option) {
	case 'D':
		options->delay = parse_duration("--delay", value);
		break;
	case OPT_DURATION:
		options->duration = parse_nonzero_duration("--duration", value);
		break;
	case OPT_TIMEOUT:
		options->timeout = parse_nonzero_duration("--timeout", value);
		break;
	case 'I':
		options->interval = parse_interval("interval", value);
		break;
	case 'r':
		options->repeat = parse_number("number of runs", value, 1,
					       MAX_REPEAT);
		break;
	default:
		return false;
	}
	return true;
}

static bool take_report(struct stat_options *options, int option,
			const char *value)
{
	switch (option) {
	case OPT_PER_THREAD:
		set_split(options, SPLIT_THREAD);
		break;
	case OPT_PER_PROCESS:
		set_split(options, SPLIT_PROCESS);
		break;
	case OPT_PER_CPU:
		set_split(options, SPLIT_CPU);
		break;
	case OPT_EXITED_ROWS:
		options->exited_rows = parse_number("number of rows", value, 1,
						    PMC_MAX_EXITED_ROWS);
		break;
	case 'x':
		set_format(options, FORMAT_CSV);
		options->separator = parse_separator(value);
		break;
	case 'j':
		set_format(options, FORMAT_JSON);
		break;
	case 'o':
		options->output = value;
		break;
	case OPT_APPEND:
		options->append = true;
		break;
	case OPT_STRICT:
		options->strict = true;
		break;
	default:
		return false;
	}
	return true;
}

static void take_option(struct stat_options *options, int option,
			const char *value)
{
	if (target_take_option(&options->target, option, value) ||
	    take_what(options, option, value) ||
	    take_how(options, option, value) ||
	    take_when(options, option, value) ||
	    take_report(options, option, value))
		return;
	exit_with_usage(usage);
}

static void check_combination(const struct stat_options *options, bool by_task)
{
	target_check(&options->target, options->command, "count");
	if (options->split == SPLIT_CPU &&
	    !target_is_machine_wide(&options->target))
		die("--per-cpu is for counting CPUs; add -a or -C");
	if (options->append && !options->output)
		die("--append needs a file; add -o FILE");
	if (options->timeout && options->delay >= options->timeout)
		die("--timeout would come before --delay is over; make it longer");
	if (options->slice_us && (options->rerun || options->no_multiplex))
		die("nothing takes turns with --rerun or --no-multiplex; leave out --slice");
	if (options->rerun && options->no_multiplex)
		die("--rerun and --no-multiplex are two answers to too many events; choose one");
	if (!options->command && (options->rerun || options->no_aslr))
		die("%s has nothing to run; give a command",
		    options->rerun ? "--rerun" : "--no-aslr");
	if (options->repeat == 1)
		return;
	if (!options->command)
		die("-r has nothing to repeat; give a command");
	if (options->interval)
		die("-r reports once, over all runs; leave out -I or -r");
	if (by_task)
		die("each run of -r has other tasks; leave out --per-thread and --per-process, or -r");
}

void stat_parse_options(struct stat_options *options, int argc, char **argv)
{
	bool by_task;
	int option;

	options->target.kind = PMC_TARGET_PROCESS;
	options->repeat = 1;
	options->exited_rows = DEFAULT_EXITED_ROWS;
	while ((option = next_option(argc, argv, shorts, longs)) != -1)
		take_option(options, option, optarg);
	if (optind < argc)
		options->command = argv + optind;

	by_task = options->split == SPLIT_THREAD ||
		  options->split == SPLIT_PROCESS;
	check_combination(options, by_task);
	if (by_task && options->target.kind == PMC_TARGET_CPUS)
		options->target.kind = PMC_TARGET_ALL_TASKS;
}
