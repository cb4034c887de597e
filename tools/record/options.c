// SPDX-License-Identifier: GPL-2.0
/* The command line of pmcdev record. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/options.h"
#include "record.h"

#define DEFAULT_EVENT "cycles"
#define DEFAULT_FREQUENCY 4000

static const char usage[] =
	"Usage: pmcdev record [OPTION...] [--] COMMAND [ARG...]\n"
	"       pmcdev record [OPTION...] -p PIDS|-t TIDS|-a|-C CPUS [[--] COMMAND [ARG...]]\n"
	"\n"
	"Samples a command, or other tasks or CPUs until the command ends or Ctrl-C.\n"
	"'pmcdev report' and 'perf report' read the recording.\n"
	"\n"
	"What to sample:\n"
	"  -e, --event LIST     events from 'pmcdev list' (default cycles)\n"
	"  -p, --pid LIST       running processes\n"
	"  -t, --tid LIST       running threads\n"
	"  -a, --all-cpus       every CPU, except nohz_full ones\n"
	"  -C, --cpu LIST       these CPUs, as in 0-3,8\n"
	"  -i, --no-inherit     leave out the children that the target starts\n"
	"\n"
	"How (a TIME is milliseconds, or has a unit: 250us, 0.5s, 2m, 1h):\n"
	"  -F, --freq N         about N samples a second of running time (default 4000)\n"
	"  -c, --count N        a sample every N events\n"
	"      --jitter         vary each period, so as not to keep step with a loop\n"
	"  -g, --call-graph fp  add call chains, by frame pointers\n"
	"  -D, --delay TIME     start sampling this late\n"
	"      --duration TIME  sample this long, and leave the command running\n"
	"  -m, --mmap-pages N   pages in each CPU's ring, a power of 2 (default 128)\n"
	"\n"
	"The recording:\n"
	"  -o, --output FILE    not perf.data; an earlier FILE becomes FILE.old\n"
	"  -q, --quiet          print only what went wrong\n"
	"      --strict         exit with status 125 if a sample was lost or throttled,\n"
	"                       or a count is not exact\n";

enum {
	OPT_CALL_GRAPH = UCHAR_MAX + 1,
	OPT_DURATION,
	OPT_JITTER,
	OPT_STRICT,
};

static const char shorts[] = "+:ac:C:D:e:F:ghim:o:p:qt:";
static const struct option longs[] = {
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "count", required_argument, NULL, 'c' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "delay", required_argument, NULL, 'D' },
	{ "duration", required_argument, NULL, OPT_DURATION },
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "help", no_argument, NULL, 'h' },
	{ "jitter", no_argument, NULL, OPT_JITTER },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "pid", required_argument, NULL, 'p' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "strict", no_argument, NULL, OPT_STRICT },
	{ "tid", required_argument, NULL, 't' },
	{ 0 },
};

static void add_events(struct record_options *options, const char *list)
{
	while (list) {
		if (options->nr_events == MAX_SAMPLED)
			die("more than %d events; sample fewer at a time",
			    MAX_SAMPLED);
		must(pmc_event_next(&list,
				    options->events[options->nr_events++],
				    PMC_NAME_SIZE));
	}
}

static void set_rate(struct record_options *options, uint32_t kind,
		     uint64_t period)
{
	if (options->period &&
	    (options->event_flags & PMC_EVENT_FREQUENCY) != kind)
		die("both a period and a frequency; choose -c or -F");
	options->event_flags |= kind;
	options->period = period;
}

static bool take_how(struct record_options *options, int option,
		     const char *value)
{
	switch (option) {
	case 'c':
		set_rate(options, 0,
			 parse_number("period", value, 1, PMC_MAX_PERIOD));
		break;
	case 'F':
		set_rate(
			options, PMC_EVENT_FREQUENCY,
			parse_number("frequency", value, 1, PMC_MAX_FREQUENCY));
		break;
	case OPT_JITTER:
		options->event_flags |= PMC_EVENT_JITTER;
		break;
	case OPT_CALL_GRAPH:
		if (strcmp(value, "fp"))
			die("no call chains by '%s'; use -g, and compile with -fno-omit-frame-pointer",
			    value);
		/* fall through */
	case 'g':
		options->event_flags |= PMC_EVENT_CALLCHAIN;
		break;
	case 'D':
		options->delay = parse_duration("--delay", value);
		break;
	case OPT_DURATION:
		options->duration = parse_nonzero_duration("--duration", value);
		break;
	case 'm':
		options->pages = parse_number("number of pages", value, 1,
					      PMC_MAX_RING_PAGES);
		break;
	default:
		return false;
	}
	return true;
}

static void take_option(struct record_options *options, int option,
			const char *value)
{
	if (target_take_option(&options->target, option, value) ||
	    take_how(options, option, value))
		return;
	switch (option) {
	case 'e':
		add_events(options, value);
		break;
	case 'o':
		must(pmc_output_name(value, options->output,
				     sizeof(options->output)));
		break;
	case 'q':
		options->quiet = true;
		break;
	case OPT_STRICT:
		options->strict = true;
		break;
	default:
		exit_with_usage(usage);
	}
}

void record_parse_options(struct record_options *options, int argc, char **argv)
{
	int option;

	options->target.kind = PMC_TARGET_PROCESS;
	take_option(options, 'o', DEFAULT_RECORDING);
	while ((option = next_option(argc, argv, shorts, longs)) != -1)
		take_option(options, option, optarg);
	if (optind < argc)
		options->command = argv + optind;

	target_check(&options->target, options->command, "sample");
	if (!options->nr_events)
		add_events(options, DEFAULT_EVENT);
	if (!options->period)
		set_rate(options, PMC_EVENT_FREQUENCY, DEFAULT_FREQUENCY);
}
