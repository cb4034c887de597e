// SPDX-License-Identifier: GPL-2.0
/*
 * Writes functions for people: first the source in its own order, and then the
 * instructions in theirs.  Optimised code mixes lines too much for one listing.
 */
#include <stdlib.h>
#include <string.h>

#include "../lib/print.h"
#include "annotate.h"

/* Up to this many lines that have no code are shown between two that have. */
#define LONGEST_GAP 5
#define TAB_WIDTH 8

static void print_share(FILE *out, const struct function *function,
			struct sum sum)
{
	if (sum.samples)
		fprintf(out, "%7.2f%%",
			percent(sum.weight, function->sum.weight));
	else
		fprintf(out, "%8s", "");
}

/* Ends the line with @text, if there is any, and turns its tabs into spaces. */
static void print_code(FILE *out, const char *text)
{
	char *copy = must_format("%s", text ?: ""), *rest = copy;

	fputs(*copy ? "  " : "", out);
	while (rest) {
		const char *part = strsep(&rest, "\t");

		pmcs_plain_text(out, part);
		if (rest)
			fprintf(out, "%*s",
				TAB_WIDTH - (int)(strlen(part) % TAB_WIDTH),
				"");
	}
	fputc('\n', out);
	free(copy);
}

static void print_line(FILE *out, const struct function *function,
		       struct line line)
{
	print_share(out, function, line.sum);
	fprintf(out, " %8u", line.number);
	print_code(out, source_line(line.file, line.number));
}

/* Prints what lies between two lines of one file. */
static void print_gap(FILE *out, const struct function *function,
		      struct line last, uint32_t next)
{
	if (next - last.number > LONGEST_GAP + 1) {
		fprintf(out, "%17s\n", "...");
		return;
	}
	last.sum = (struct sum){ 0 };
	for (last.number++;
	     last.number < next && source_line(last.file, last.number);
	     last.number++)
		print_line(out, function, last);
}

/* Takes the lines of one file.  One of inlined code is left out if it has no sample. */
static void print_file(FILE *out, const struct function *function,
		       const struct line *lines, size_t count)
{
	bool is_wanted = lines->file == function->frame->file;

	for (size_t i = 0; i < count; i++)
		is_wanted |= lines[i].sum.samples != 0;
	if (!is_wanted)
		return;
	fprintf(out, "\n%8s %8s", "Share", "Line");
	print_code(out, short_path(lines->file));
	for (size_t i = 0; i < count; i++) {
		if (i)
			print_gap(out, function, lines[i - 1], lines[i].number);
		print_line(out, function, lines[i]);
	}
}

static void print_source(FILE *out, const struct function *function)
{
	size_t count, first = 0;
	struct line *lines = function_lines(function, &count);

	for (size_t end = 1; end <= count; end++) {
		if (end < count && lines[end].file == lines[first].file)
			continue;
		print_file(out, function, lines + first, end - first);
		first = end;
	}
	free(lines);
}

static void print_instructions(FILE *out, const struct function *function)
{
	const struct frame *last = NULL;

	fprintf(out, "\n%8s %8s  Instruction\n", "Share", "Address");
	for (size_t i = 0; i < function->instructions.count; i++) {
		const struct instruction *instruction =
			function->instructions.values[i];
		const struct frame *frame = instruction->frame;

		if (frame->file && (!last || last->file != frame->file ||
				    last->line != frame->line)) {
			fprintf(out, "%17s", "");
			print_code(out,
				   intern_format(
					   "# %s:%u%s%s", basename(frame->file),
					   frame->line,
					   frame->host ? ", inlined from " : "",
					   frame->host ? frame->function : ""));
		}
		last = frame;
		print_share(out, function, instruction->sum);
		fprintf(out, " %8" PRIx64, frame->address);
		print_code(out, instruction->text);
	}
}

static void print_title(FILE *out, const struct annotation *annotation,
			const struct function *function)
{
	const struct recording *recording = &annotation->recording;
	char samples[PMCS_GROUPED_SIZE];

	pmcs_plain_text(
		out, intern_format(
			     "%s in %s: %.2f%% of %s, from %s sample%s",
			     function->frame->function,
			     basename(function->frame->library),
			     percent(function->sum.weight,
				     recording->sums[annotation->event].weight),
			     recording->prologue.events[annotation->event].name,
			     pmcs_grouped(function->sum.samples, samples),
			     pmcs_plural(function->sum.samples)));
	fputc('\n', out);
}

void print_annotation_text(FILE *out, const struct annotation *annotation)
{
	print_notes(out);
	for (size_t i = 0; i < annotation->count; i++) {
		const struct function *function = annotation->functions[i];

		if (i || notes.count)
			fputc('\n', out);
		print_title(out, annotation, function);
		if (!annotation->no_source)
			print_source(out, function);
		if (!annotation->no_instructions)
			print_instructions(out, function);
	}
	fputs("\nA real CPU's samples land a little late: look for the cause at or just before a hot line.\n",
	      out);
	print_if_virtual(out, &annotation->recording.prologue);
}
