// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev annotate: shows a function's source and instructions, with the share of
 * each.  This file chooses the functions, and adds up their samples.
 */
#include <stdlib.h>
#include <unistd.h>

#include "annotate.h"

static struct annotation annotation;
static struct table functions = TABLE(struct function);

static void set_function(const char *name)
{
	if (reading.functions.count)
		die("more than one function ('%s' and '%s'); give one, in quotes if it has a space, and a recording with -i",
		    reading.functions.names->text, name);
	choice_add(&reading.functions, name);
}

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "What to show" },
	INPUT_OPTION,
	EVENT_OPTION("This event, spelt as it was recorded, and not the first"),
	COMM_OPTION('c'),
	LIBRARY_OPTION,
	/* As perf takes it. */
	{ 's', "symbol", "FUNCTION", OPT_CALL(set_function) },
	{ 'f', "force", NULL, "Show source that is newer than the binary",
	  OPT_FLAG(annotation.force) },
	{ 0, "no-source", NULL, "Leave out the source", OPT_FLAG(annotation.no_source),
	  .one_of = "part to leave out" },
	{ 0, "no-asm", NULL, "Leave out the instructions", OPT_FLAG(annotation.no_instructions),
	  .one_of = "part to leave out" },

	{ .heading = "Output" },
	CSV_OPTION(annotation.format),
	JSON_OPTION(annotation.format, "Write one line of JSON"),
	OUTPUT_OPTION(reading.output),
	STRICT_OPTION,

	SYMBOL_OPTIONS,

	{ 0, "stdio", OPT_IGNORED },
	{ 0, "stdio2", OPT_IGNORED },
	{ 0, "source", OPT_IGNORED },
	{ 'l', "print-line", OPT_IGNORED },
	{ 'v', "verbose", OPT_IGNORED },
	{ 0, "demangle", OPT_IGNORED },
	{ 0, "demangle-kernel", OPT_IGNORED },
};
/* clang-format on */

#define USE_PERF "use 'perf annotate', which reads our recordings"

static const struct refusal refusals[] = {
	{ "-n --show-nr-samples --show-total-period --percent-type --percent-limit -P --full-paths",
	  "-x and -j give every field; or " USE_PERF },
	{ "--tui --stdio-color -q --quiet -M --disassembler-style --asm-raw --objdump --addr2line --prefix --prefix-strip -k --vmlinux --ignore-vmlinux -m --modules -C --cpu -D --dump-raw-trace --group --skip-empty --skip-missing --itrace --data-type --type-stat --insn-stat",
	  USE_PERF },
	{ 0 },
};

static const struct command_line command_line = {
	.name = "pmcdev annotate",
	.usage = "[OPTION...] [FUNCTION]",
	.about =
		"Shows the source and the instructions of a function, with each line's share of its samples. The default is the function with the most.",
	OPTIONS(table),
	.refusals = refusals,
	.operands = COMPLETE_NOTHING,
	.take_operand = set_function,
};

static void take_sample(void *unused, const struct sample *sample)
{
	const struct frame *frame = sample->stack[0].frame;
	const uint64_t key[] = { (uintptr_t)frame->image, frame->start };
	struct function *function;

	(void)unused;
	if (!frame->end)
		return;
	function = table_get(&functions, key, sizeof(key));
	function->frame = sample->stack[sample->depth - 1].frame;
	function->instructions.value_size = sizeof(struct instruction);
	sum_add(&function->sum, sample->record);
	sum_add(&instruction_for(function, frame)->sum, sample->record);
}

static int by_weight(const void *a, const void *b)
{
	const struct function *x = *(struct function *const *)a;
	const struct function *y = *(struct function *const *)b;

	return order(y->sum.weight, x->sum.weight) ?:
		       order(x->frame->start, y->frame->start);
}

/* The notes may have the cause, as when the binary is gone. */
static _Noreturn void refuse(void)
{
	const char *name = reading.functions.count ?
				   reading.functions.names->text :
				   NULL;

	for (size_t i = 0; i < notes.count; i++)
		complain("%s", notes.at[i]);
	if (!name)
		die("no sample fell in a known function; see 'pmcdev report'");
	if (!access(name, F_OK))
		die("no sample fell in a function '%s'; if that is the recording, give it with -i",
		    name);
	die("no sample fell in '%s' itself, as against what it calls; 'pmcdev report --no-children' lists the functions that have some",
	    name);
}

/* A name can stand for several: overloads, clones, or the hosts of an inlined function. */
static void choose_functions(void)
{
	if (!functions.count)
		refuse();
	qsort((void *)functions.values, functions.count, sizeof(void *),
	      by_weight);
	annotation.functions = (struct function **)functions.values;
	annotation.count = reading.functions.count ? functions.count : 1;
}

static void print(FILE *out)
{
	if (annotation.format.kind == PMC_FORMAT_TEXT)
		print_annotation_text(out, &annotation);
	else
		print_annotation_data(out, &annotation);
}

int main(int argc, char **argv)
{
	hold_standard_streams();
	command_line_parse(&command_line, argc, argv);
	recording_open(&annotation.recording, reading.input);
	annotation.event = recording_one_event(&annotation.recording);
	read_samples(&(struct reader){ .recording = &annotation.recording,
				       .event = annotation.event,
				       .detail = DETAIL_SOURCE,
				       .take = take_sample });
	choose_functions();
	for (size_t i = 0; i < annotation.count; i++) {
		disassemble(annotation.functions[i]);
		if (!annotation.no_source &&
		    annotation.format.kind == PMC_FORMAT_TEXT)
			read_sources(annotation.functions[i], annotation.force);
	}
	write_output(print, annotation.format.kind != PMC_FORMAT_CSV);
	return 0;
}
