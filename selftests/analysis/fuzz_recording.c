// SPDX-License-Identifier: GPL-2.0
/*
 * A recording, through all of pmcdev report but its symbols. The input is a
 * byte of options, the summary with two events, and the records: the rest of
 * the prologue would only dilute them.
 */
#include "../../tools/report/report.h"
#include "harness.h"

#define HEAD_SIZE (sizeof(struct summary) + 2 * sizeof(struct summary_event))

static struct report report;

/* This keeps it from opening whatever path an input holds. */
const struct frame *frame_at(const struct mapping *mapping, uint64_t offset,
			     enum detail detail)
{
	static struct frame frames[3];
	struct frame *frame = &frames[(offset >> 4) % ARRAY_SIZE(frames)];

	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		frames[i] = (struct frame){
			.function = i ? mapping->name : intern(UNKNOWN),
			.library = mapping->name,
			.file = i ? mapping->name : NULL,
			.line = i,
			.is_chosen = true,
			.host = i == 2 ? &frames[1] : NULL,
			.image = mapping->image,
		};
	return frame;
}

/* The product leaves this to its exit. */
static void forget_all(void)
{
	pmcs_notes_free(&notes);
	table_free(&report.rows);
	table_free(&report.calls);
	free(report.root);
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
static void check_rows(uint32_t event)
{
	struct sum sum = { 0 };

	for (size_t i = 0; i < report.rows.count; i++) {
		const struct row *row = report.rows.values[i];

		sum.samples += row->cells[event].self.samples;
		sum.weight += row->cells[event].self.weight;
	}
	CHECK(!memcmp(&sum, &report.recording.sums[event], sizeof(sum)));
}

static void print_rows(void)
{
	char *json = NULL;
	size_t size;
	FILE *out = must_open_text(&json, &size);

	report.event = ALL_EVENTS;
	report_tally(&report);
	for (uint32_t i = 0; report_shows(&report, i); i++)
		check_rows(i);
	print_report_table(nowhere(), &report);
	print_report_csv(nowhere(), &report);
	print_report_json(out, &report);
	must_close_text(out);
	CHECK(is_json(json));
	free(json);
}

static void print_calls(void)
{
	report_gather_calls(&report);
	CHECK(report.root->total.weight == report.recording.sums[0].weight);
	if (report.options.view >= VIEW_CALLER)
		print_report_tree(nowhere(), &report);
	else if (report.options.view == VIEW_FOLDED)
		print_report_folded(nowhere(), &report);
	else
		print_flame_graph(nowhere(), &report);
}

static struct report_options options_of(uint8_t byte)
{
	struct report_options options = {
		.keys = byte,
		.format = { PMC_FORMAT_CSV, ',' },
	};

	/* With no key but these two, they choose a view of stacks. */
	if (!(byte & ~(KEY_FILE | KEY_LINE)))
		options.view = VIEW_FOLDED + byte / KEY_FILE;
	/* As on the command line, these come in pairs. */
	options.keys |= options.keys & KEY_FUNCTION ? KEY_LIBRARY : 0;
	options.keys |= options.keys & KEY_THREAD ? KEY_PROCESS : 0;
	options.keys |= options.keys & KEY_LINE ? KEY_FILE : 0;
	return options;
}

void fuzz(char *text, size_t size)
{
	if (size < 1 + HEAD_SIZE)
		return;
	report.options = options_of(*text);
	if (survives(open_recording, (void *)recording_of(text + 1, size - 1)))
		(report.options.view == VIEW_ROWS ? print_rows : print_calls)();
	forget_all();
}
