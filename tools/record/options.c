// SPDX-License-Identifier: GPL-2.0
/* The command line of pmcdev record. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "../lib/options.h"
#include "record.h"

#define DEFAULT_EVENT "cycles"
#define DEFAULT_FREQUENCY 4000
#define MAX_PRIORITY 99

static struct record_options options = { .target.kind = PMC_TARGET_PROCESS };
static uint64_t frequency;
static bool wants_most, adds_time;

static void add_events(const char *list)
{
	event_list_parse(&options.events, list, EVENTS_SAMPLED);
	if (options.events.count > MAX_SAMPLED)
		die("more than %d events; sample fewer at a time", MAX_SAMPLED);
}

/* Takes all that perf does, but for the branch records, which a lease excludes. */
static void set_call_graph(const char *method)
{
	const char *const sized = "dwarf,";

	options.event_flags |= PMC_EVENT_CALLCHAIN;
	if (!strcmp(method, "dwarf"))
		options.stack_size = PMC_MAX_STACK_SIZE;
	else if (!strcmp(method, "fp"))
		options.stack_size = 0;
	else if (!strncmp(method, sized, strlen(sized)))
		options.stack_size =
			MIN(round_to_words(parse_number("size of stack",
							method + strlen(sized),
							1, UINT16_MAX)),
			    PMC_MAX_STACK_SIZE);
	else
		die("no call chains by '%s'; use -g, or choose fp or dwarf[,SIZE]",
		    method);
}

/* As in perf, -g does not undo a --call-graph that came before it. */
static void add_call_graph(const char *unused)
{
	(void)unused;
	if (!(options.event_flags & PMC_EVENT_CALLCHAIN))
		set_call_graph("dwarf");
}

static void set_output(const char *name)
{
	must(pmc_output_name(name, options.output, sizeof(options.output)));
}

static void set_frequency(const char *text)
{
	wants_most = !strcmp(text, "max");
	frequency = wants_most ? PMC_MAX_FREQUENCY :
				 parse_number("frequency", text, 1,
					      PMC_MAX_FREQUENCY);
}

/* As in perf, it is rounded up to a power of 2, and what follows a comma is for tracing. */
static void set_pages(const char *both)
{
	const char *text = strndupa(both, strcspn(both, ","));
	uint64_t pages = text[strspn(text, "0123456789")] ?
				 (parse_size("size of ring", text) - 1) /
						 getpagesize() +
					 1 :
				 parse_number("number of pages", text, 1,
					      PMC_MAX_RING_PAGES);

	if (pages > PMC_MAX_RING_PAGES)
		die("bad size of ring '%s'; give at most %dM", text,
		    PMC_MAX_RING_PAGES * getpagesize() >> 20);
	for (options.pages = 1; options.pages < pages;)
		options.pages *= 2;
}

/* perf also takes spans of time, such as 10-20. */
static void set_delay(const char *text)
{
	const char *dash = strchr(text, '-');
	uint64_t end;

	if (!dash || dash == text) {
		options.delay = parse_delay(text);
		return;
	}
	if (strchr(text, ','))
		die("--delay takes only one span of time; for more, use --control");
	options.delay = parse_duration("--delay", strndupa(text, dash - text));
	end = parse_duration("--delay", dash + 1);
	if (end <= options.delay)
		die("the span '%s' of --delay ends before it begins; give START-END",
		    text);
	options.duration = end - options.delay;
}

static void set_max_size(const char *text)
{
	options.max_size = parse_size("--max-size", text);
}

static void check_clock(const char *name)
{
	if (!pmcs_has_word("mono monotonic clock_monotonic 1", name))
		die("no clock '%s'; samples always go by CLOCK_MONOTONIC, so give that or leave out -k",
		    name);
}

/* As perf has it, to a hundredth of a second. */
static void add_time_to_output(void)
{
	struct timespec now;
	char day[32];

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(day, sizeof(day), "%Y%m%d%H%M%S", localtime(&now.tv_sec));
	pmcs_append(options.output, sizeof(options.output), ".%s%02ld", day,
		    now.tv_nsec / 10000000);
}

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "What to sample" },
	{ 'e', "event", "LIST",
	  "Up to " STRINGIZE(MAX_SAMPLED) " hardware events from `pmcdev list`; `" DEFAULT_EVENT
	  "` by default",
	  OPT_CALL(add_events), .complete = COMPLETE_CORE_EVENTS },
	ALL_MODE_OPTIONS(options.all_mode),
	TARGET_OPTIONS(options.target),

	{ .heading = "How" },
	{ 'F', "freq", "N",
	  "About N samples for each second that a task or CPU runs; " STRINGIZE(DEFAULT_FREQUENCY) " by default. `max` is the most that the module allows",
	  OPT_CALL(set_frequency) },
	{ 'c', "count", "N", "A sample every N events",
	  OPT_NUMBER(options.period, 1, PMC_MAX_PERIOD), .noun = "period" },
	{ 0, "jitter", NULL,
	  "Vary each period by up to an eighth, so that samples do not keep step with a loop",
	  OPT_BITS(options.event_flags, PMC_EVENT_JITTER) },
	{ 'g', NULL, NULL,
	  "Add call chains. Stacks are unwound as they come, so they need no frame pointers, and none of their memory is stored",
	  OPT_CALL(add_call_graph) },
	{ 0, "call-graph", "HOW",
	  "`dwarf` is `-g`, and `dwarf,SIZE` looks at SIZE bytes of each stack, not " STRINGIZE(PMC_MAX_STACK_SIZE) ". `fp` is cheaper, but needs code built with `-fno-omit-frame-pointer`",
	  OPT_CALL(set_call_graph), .complete = COMPLETE_WORD("fp,dwarf") },
	{ 'D', "delay", "TIME", "Start sampling this late. `START-END` also stops it",
	  OPT_CALL(set_delay) },
	CONTROL_OPTION(options.control),
	{ 0, "duration", "TIME",
	  "Sample this long, and leave the command running",
	  OPT_DURATION(options.duration) },
	{ 'm', "mmap-pages", "N",
	  "Pages in each CPU's ring, or a size such as `8M`; rounded up to a power of 2. The default is 128, or 2048 with `-g`, and less with many CPUs",
	  OPT_CALL(set_pages) },
	{ 'r', "realtime", "N", "Empty the rings at this real-time priority. The command keeps its own",
	  OPT_NUMBER(options.priority, 1, MAX_PRIORITY), .noun = "priority" },
	{ 0, "dry-run", NULL, "Only check the options and the events",
	  OPT_FLAG(options.dry_run) },

	{ .heading = "Output" },
	{ 'o', "output", "FILE",
	  "Write there, not to `" DEFAULT_RECORDING
	  "`. It cannot be a pipe. `%h`, `%p`, `%r` and `%j` stand for the host, pid, rank and job",
	  OPT_CALL(set_output), .complete = COMPLETE_FILE },
	{ 0, "timestamp-filename", NULL, "Add the date and time to that name",
	  OPT_FLAG(adds_time) },
	{ 0, "max-size", "SIZE", "Stop sampling once the file is about this large, as in `500M`",
	  OPT_CALL(set_max_size) },
	{ 'N', "no-buildid-cache", NULL,
	  "Do not keep copies of the sampled binaries in `~/.debug`",
	  OPT_FLAG(options.no_cache) },
	{ 'q', "quiet", NULL, "Print only what went wrong",
	  OPT_FLAG(options.quiet) },
	{ 0, "strict", NULL,
	  "Exit with status 125 if a sample was lost or throttled, or a count is not exact, as when the command leaves processes running",
	  OPT_FLAG(options.strict) },

	/* perf's other names for those, and its options for what we do anyway. */
	{ 0, "pfm-events", ALIAS_OF("event") },
	{ 'B', "no-buildid", ALIAS_OF("no-buildid-cache") },
	{ 'k', "clockid", "mono", OPT_CALL(check_clock) },
	{ 'P', "period", OPT_IGNORED },
	{ 'T', "timestamp", OPT_IGNORED },
	{ 'v', "verbose", OPT_IGNORED },
	{ 0, "sample-cpu", OPT_IGNORED },
	{ 0, "sample-identifier", OPT_IGNORED },
	{ 0, "buildid-mmap", OPT_IGNORED },
	{ 0, "no-bpf-event", OPT_IGNORED },
	{ 0, "strict-freq", OPT_IGNORED },
};
/* clang-format on */

static const struct command_line command_line = {
	.name = "pmcdev record",
	.usage = TARGET_USAGE,
	.about =
		"Samples a command and its children into a file, which `pmcdev report` and `perf report` read. With another target, the command only sets how long to sample. With no command, sampling goes on until the target has exited, the time is up or Ctrl-C is pressed.",
	OPTIONS(table),
	.refusals = record_refusals,
	.operands = COMPLETE_COMMAND,
};

void record_parse_options(struct record_options *parsed, int argc, char **argv)
{
	set_output(DEFAULT_RECORDING);
	options.command = command_line_parse(&command_line, argc, argv);
	if (options.period && frequency)
		die("both a period and a frequency; choose -c or -F");
	if (!options.dry_run)
		target_check(&options.target, options.command, "sample");
	control_check(&options.control, options.delay);
	if (!options.events.count)
		add_events(DEFAULT_EVENT);
	/* The module's limit is on all the events together. */
	if (wants_most)
		frequency /= options.events.count;
	if (adds_time)
		add_time_to_output();
	if (!options.period) {
		options.period = frequency ?: DEFAULT_FREQUENCY;
		options.event_flags |= PMC_EVENT_FREQUENCY;
	}
	*parsed = options;
}
