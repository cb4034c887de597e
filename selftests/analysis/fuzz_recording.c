// SPDX-License-Identifier: GPL-2.0
/*
 * A recording, through all of pmcdev report but its symbols. The input is a
 * byte of options, the summary with two events, and the records: the rest of
 * the prologue would only dilute them.
 */
#include <search.h>
#include <stdarg.h>

#include "harness.h"
/* NOLINTNEXTLINE(bugprone-suspicious-include): its tables have to be emptied. */
#include "../../tools/report/tasks.c"

#define HEAD_SIZE (sizeof(struct summary) + 2 * sizeof(struct summary_event))

static struct report report;

void note(const char *format, ...)
{
	char text[PMC_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	CHECK(pmcs_notes_add(&report.notes, "%s", text));
}

/* These two keep it from opening whatever path an input holds. */
struct image *image_for(const struct map_record *record)
{
	static struct image image;

	image.path = intern(record->path);
	return &image;
}

const char *image_function(struct image *image, uint64_t offset)
{
	return offset & 0x100 ? NULL :
	       offset & 0x10  ? image->path :
				intern("f");
}

/* The product leaves this to its exit. */
static void forget(struct table *table)
{
	tdestroy(table->tree, free);
	free((void *)table->values);
	*table = (struct table){ .value_size = table->value_size };
}

static void forget_all(void)
{
	for (size_t i = 0; i < spaces.count; i++)
		set_space(
			*(const uint32_t *)table_key(&spaces, spaces.values[i]),
			NULL);
	forget(&spaces);
	forget(&names);
	pmcs_notes_free(&report.notes);
	for (size_t i = 0; i < MAX_SAMPLED; i++)
		forget(&report.tallies[i].rows);
	fclose(report.recording.file);
	memset(&report, 0, sizeof(report));
}

/* With a sound checksum, or nothing would get past that. */
static const char *recording_of(const char *input, size_t size)
{
	size_t body = size - HEAD_SIZE;
	struct prologue *prologue = must_calloc(1, sizeof(*prologue) + body);
	const char *path;

	memcpy(prologue->header.magic, PERF_MAGIC,
	       sizeof(prologue->header.magic));
	memcpy((char *)prologue + offsetof(struct prologue, summary), input,
	       HEAD_SIZE);
	memcpy(prologue + 1, input + HEAD_SIZE, body);
	prologue->header.data.size = prologue->summary.body_size & ~15ULL;
	prologue->summary.prologue_sum = prologue_sum(*prologue);
	path = file_with(0, prologue, sizeof(*prologue) + body);
	free(prologue);
	return path;
}

static void open_recording(void *path)
{
	recording_open(&report.recording, path);
}

/* No sample is lost, or in two rows. */
static void check_rows(const struct tally *tally)
{
	uint64_t samples = 0, weight = 0;

	for (size_t i = 0; i < tally->rows.count; i++) {
		const struct row *row = tally->rows.values[i];

		samples += row->samples;
		weight += row->weight;
	}
	CHECK(samples == tally->samples && weight == tally->weight);
}

static void print_rows(void)
{
	char *json = NULL;
	size_t size;
	FILE *out = must_open_text(&json, &size);

	for (size_t i = 0; i < MAX_SAMPLED; i++)
		check_rows(&report.tallies[i]);
	print_report_table(nowhere(), &report);
	print_report_csv(nowhere(), &report);
	print_report_json(out, &report);
	must_close_text(out);
	CHECK(is_json(json));
	free(json);
}

static struct report_options options_of(char byte)
{
	struct report_options options = { .keys = byte & 0x3f,
					  .format.separator = ',' };

	if (!options.keys) {
		options.folded = true;
		options.keys = KEY_FUNCTION;
	}
	/* As on the command line, these come in pairs. */
	options.keys |= options.keys & KEY_FUNCTION ? KEY_LIBRARY : 0;
	options.keys |= options.keys & KEY_THREAD ? KEY_PROCESS : 0;
	return options;
}

void fuzz(char *text, size_t size)
{
	if (size < 1 + HEAD_SIZE)
		return;
	report.options = options_of(*text);
	if (survives(open_recording,
		     (void *)recording_of(text + 1, size - 1))) {
		for (size_t i = 0;
		     i < report.recording.prologue.summary.nr_events; i++)
			report.tallies[i].wanted = true;
		report_tally(&report);
		if (report.options.folded)
			print_report_folded(nowhere(), &report);
		else
			print_rows();
	}
	forget_all();
}
