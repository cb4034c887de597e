// SPDX-License-Identifier: GPL-2.0
/* The command line of pmcdev record. */
#include <string.h>
#include <sys/param.h>

#include "../lib/options.h"
#include "record.h"

#define DEFAULT_EVENT "cycles"
#define DEFAULT_FREQUENCY 4000

static struct record_options options = { .target.kind = PMC_TARGET_PROCESS };
static uint64_t frequency;

static void add_events(const char *list)
{
	event_list_parse(&options.events, list, 0);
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

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "What to sample" },
	{ 'e', "event", "LIST",
	  "Up to " STRINGIZE(MAX_SAMPLED) " hardware events from `pmcdev list`; `" DEFAULT_EVENT
	  "` by default",
	  OPT_CALL(add_events), .complete = COMPLETE_CORE_EVENTS },
	TARGET_OPTIONS(options.target),

	{ .heading = "How" },
	{ 'F', "freq", "N",
	  "About N samples for each second that a task or CPU runs; " STRINGIZE(DEFAULT_FREQUENCY) " by default",
	  OPT_NUMBER(frequency, 1, PMC_MAX_FREQUENCY),
	  .noun = "frequency" },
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
	{ 'D', "delay", "TIME", "Start sampling this late",
	  OPT_TIME(options.delay) },
	{ 0, "duration", "TIME",
	  "Sample this long, and leave the command running",
	  OPT_DURATION(options.duration) },
	{ 'm', "mmap-pages", "N",
	  "Pages in each CPU's ring, a power of 2. The default is 128, or 2048 with `-g`, and less with many CPUs",
	  OPT_NUMBER(options.pages, 1, PMC_MAX_RING_PAGES),
	  .noun = "number of pages" },

	{ .heading = "Output" },
	{ 'o', "output", "FILE",
	  "Write there, not to `" DEFAULT_RECORDING
	  "`. It cannot be a pipe. `%h`, `%p`, `%r` and `%j` stand for the host, pid, rank and job",
	  OPT_CALL(set_output), .complete = COMPLETE_FILE },
	{ 'N', "no-buildid-cache", NULL,
	  "Do not keep copies of the sampled binaries in `~/.debug`",
	  OPT_FLAG(options.no_cache) },
	{ 'q', "quiet", NULL, "Print only what went wrong",
	  OPT_FLAG(options.quiet) },
	{ 0, "strict", NULL,
	  "Exit with status 125 if a sample was lost or throttled, or a count is not exact, as when the command leaves processes running",
	  OPT_FLAG(options.strict) },
};
/* clang-format on */

static const struct command_line command_line = {
	.name = "pmcdev record",
	.usage = TARGET_USAGE,
	.about =
		"Samples a command and its children into a file, which `pmcdev report` and `perf report` read. With another target, the command only sets how long to sample. With no command, sampling goes on until the target has exited, the time is up or Ctrl-C is pressed.",
	OPTIONS(table),
	.operands = COMPLETE_COMMAND,
};

void record_parse_options(struct record_options *parsed, int argc, char **argv)
{
	set_output(DEFAULT_RECORDING);
	options.command = command_line_parse(&command_line, argc, argv);
	if (options.period && frequency)
		die("both a period and a frequency; choose -c or -F");
	target_check(&options.target, options.command, "sample");
	if (!options.events.count)
		add_events(DEFAULT_EVENT);
	if (!options.period) {
		options.period = frequency ?: DEFAULT_FREQUENCY;
		options.event_flags |= PMC_EVENT_FREQUENCY;
	}
	*parsed = options;
}
