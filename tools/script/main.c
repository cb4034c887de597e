// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev script: prints each sample of a recording as perf script does, since that is
 * the text which flame-graph tools, speedscope and the Firefox Profiler read.
 */
#include <string.h>

#include "../lib/print.h"
#include "../lib/samples/samples.h"

#define NS_PER_US 1000

static struct recording recording;
static bool shows_pid;

/* The Firefox Profiler's instructions have this one. */
static void set_fields(const char *list)
{
	if (strcmp(list, "+pid") != 0)
		die("cannot choose the fields '%s'; give -F +pid or no -F, or run 'perf script' on the same file",
		    list);
	shows_pid = true;
}

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "What to print" },
	INPUT_OPTION,
	EVENT_OPTION("Only this event, spelt as it was recorded"),
	FILTER_OPTIONS,
	WHEN_AND_WHERE_OPTIONS,

	{ .heading = "Output" },
	{ 'F', "fields", "+pid", "Print `PID/TID` in place of the thread's id alone",
	  OPT_CALL(set_fields), .complete = COMPLETE_WORD("+pid") },
	OUTPUT_OPTION(reading.output),
	STRICT_OPTION,

	SYMBOL_OPTIONS,
	NO_INLINE_OPTION,

	{ 'f', "force", OPT_IGNORED },
	{ 'v', "verbose", OPT_IGNORED },
	{ 0, "inline", OPT_IGNORED },
	{ 0, "demangle", OPT_IGNORED },
	{ 0, "demangle-kernel", OPT_IGNORED },
};
/* clang-format on */

static const struct refusal refusals[] = {
	{ "--header --header-only -I --show-info --ns --reltime --deltatime -G --hide-call-graph --max-stack -s --script -g --gen-script -l --list -D --dump-raw-trace -k --vmlinux --kallsyms",
	  "use 'perf script', which reads our recordings" },
	{ 0 },
};

static const struct command_line command_line = {
	.name = "pmcdev script",
	.usage = "[OPTION...] [FILE]",
	.about =
		"Prints each sample of `pmcdev record` with its stack, in the order of time and in the form of `perf script`.",
	OPTIONS(table),
	.refusals = refusals,
	.operands = COMPLETE_FILE,
	.take_operand = choose_input,
};

static void print_level(FILE *out, const struct level *level)
{
	const struct frame *frame = level->frame;

	fprintf(out, "\t%16" PRIx64 " ", level->address);
	pmcs_escaped_text(out, frame->function);
	if (frame->end)
		fprintf(out, "+0x%" PRIx64, frame->address - frame->start);
	fputs(" (", out);
	/* Those tools know these two kinds of frame by perf's words for them. */
	if (frame->host)
		fputs("inlined", out);
	else if (!strcmp(frame->library, KERNEL_LIBRARY))
		fputs(KERNEL_PATH, out);
	else
		pmcs_escaped_text(out, frame->library);
	fputs(")\n", out);
}

/* A sample without a call chain gets a stack too, as not all those tools do without. */
static void print_sample(void *out, const struct sample *sample)
{
	const struct sample_record *record = sample->record;
	/* To them, a line that begins with a blank is a frame, and with '#' a comment. */
	const char *comm = sample->comm + strspn(sample->comm, " #");

	pmcs_escaped_text(out, *comm ? comm : UNKNOWN);
	if (shows_pid)
		fprintf(out, " %7u/%-7u", record->pid, record->tid);
	else
		fprintf(out, " %7u", record->tid);
	fprintf(out, " [%03" PRIu64 "] %5llu.%06llu: %10" PRIu64 " ",
		record->cpu, record->time / NS_PER_S,
		record->time % NS_PER_S / NS_PER_US, record->period);
	pmcs_escaped_text(out, recording.prologue.events[sample->event].name);
	fputs(": \n", out);
	for (size_t i = 0; i < sample->depth; i++)
		print_level(out, &sample->stack[i]);
	fputc('\n', out);
}

static void print(FILE *out)
{
	read_samples(&(struct reader){
		.recording = &recording,
		.event = reading.event ?
				 recording_event(&recording, reading.event) :
				 ALL_EVENTS,
		.detail = reading.no_inline ? DETAIL_FUNCTION : DETAIL_SOURCE,
		.wants_callers = true,
		.take = print_sample,
		.context = out,
	});
	remark_on_frame_pointers(&recording);
	remark_on_filters();
}

int main(int argc, char **argv)
{
	hold_standard_streams();
	command_line_parse(&command_line, argc, argv);
	recording_open(&recording, reading.input);
	write_output(print, false);
	return 0;
}
