// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the instructions for programs, as CSV or JSON.  docs/commands/annotate.md
 * describes the fields.
 */
#include "../lib/print.h"
#include "annotate.h"

#define JSON_VERSION 1

/* Programs rely on the order of the columns, so add new ones at the end. */
static void put_row(struct pmcs_writer *writer, const struct function *function,
		    const struct instruction *instruction)
{
	const struct frame *frame = instruction->frame;
	char address[sizeof("0x") + 2 * sizeof(frame->address)];

	snprintf(address, sizeof(address), "0x%" PRIx64, frame->address);
	pmcs_begin_row(writer);
	pmcs_put_text(writer, "function", function->frame->function);
	pmcs_put_text(writer, "library", function->frame->library);
	pmcs_put_text(writer, "address", address);
	pmcs_put_text(writer, "instruction", instruction->text);
	pmcs_put_text(writer, "file", frame->file);
	pmcs_put_count(writer, "line", frame->file != NULL, frame->line);
	pmcs_put_number(writer, "percent", true, "%.4f",
			percent(instruction->sum.weight, function->sum.weight));
	pmcs_put_count(writer, "weight", true, instruction->sum.weight);
	pmcs_put_count(writer, "samples", true, instruction->sum.samples);
	pmcs_end_row(writer);
}

static void put_rows(struct pmcs_writer *writer,
		     const struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->count; i++) {
		const struct function *function = annotation->functions[i];

		for (size_t j = 0; j < function->instructions.count; j++)
			put_row(writer, function,
				function->instructions.values[j]);
	}
}

void print_annotation_data(FILE *out, const struct annotation *annotation)
{
	struct pmcs_writer writer = writer_for(out, annotation->format);
	const struct recording *recording = &annotation->recording;
	const struct function *first = annotation->functions[0];

	if (writer.format == PMC_FORMAT_CSV) {
		pmcs_begin_header(&writer);
		put_row(&writer, first, first->instructions.values[0]);
		put_rows(&writer, annotation);
		return;
	}
	pmcs_begin_object(&writer, NULL);
	pmcs_put_count(&writer, "version", true, JSON_VERSION);
	pmcs_put_text(&writer, "status", recording_status(recording));
	pmcs_put_text(&writer, "event",
		      recording->prologue.events[annotation->event].name);
	pmcs_put_texts(&writer, "notes", notes.at, notes.count);
	pmcs_begin_array(&writer, "rows");
	put_rows(&writer, annotation);
	pmcs_end_array(&writer);
	pmcs_end_object(&writer);
	pmcs_finish(&writer);
}
