// SPDX-License-Identifier: GPL-2.0
/* Adds up the samples of a recording in rows.  report.h describes each call. */
#include <stdlib.h>
#include <string.h>

#include "report.h"

/* Code without source is worth a remark from this share of the samples on. */
#define SOURCELESS_PERCENT 5

bool report_has_totals(const struct report *report)
{
	return report->recording.call_chains &&
	       (report->options.keys & KEYS_OF_FRAME) &&
	       report->options.children != CHILDREN_NONE;
}

static struct row_key key_of(unsigned int keys, const struct sample *sample,
			     const struct frame *frame)
{
	const struct sample_record *record = sample->record;

	if ((keys & KEY_FILE) && !frame->file)
		keys |= keys & KEY_LINE ? KEY_FUNCTION | KEY_LIBRARY :
					  KEY_LIBRARY;
	return (struct row_key){
		.function = keys & KEY_FUNCTION ? frame->function : NULL,
		.is_inlined = (keys & KEY_FUNCTION) && frame->host,
		.library = keys & KEY_LIBRARY ? frame->library : NULL,
		.file = keys & KEY_FILE ? frame->file : NULL,
		.line = keys & KEY_LINE ? frame->line : 0,
		.comm = keys & KEY_COMM ? sample->comm : NULL,
		.pid = keys & KEY_PROCESS ? record->pid : 0,
		.tid = keys & KEY_THREAD ? record->tid : 0,
		.cpu = keys & KEY_CPU ? (uint32_t)record->cpu : 0,
	};
}

static void add_to_row(struct report *report, const struct sample *sample,
		       const struct frame *frame, bool is_own)
{
	unsigned int keys = report->options.keys;
	const struct row_key key = key_of(keys, sample, frame);
	struct row *row = table_get(&report->rows, &key, sizeof(key));
	struct cell *cell = &row->cells[sample->event];
	uint64_t number = report->recording.sums[sample->event].samples;

	row->key = key;
	/* A task is shown with the last name that it had in a sample. */
	if (keys & (KEY_COMM | KEY_PROCESS))
		row->comm = keys & (KEY_COMM | KEY_THREAD) ?
				    sample->comm :
				    sample->process_comm;
	if (is_own)
		sum_add(&cell->self, sample->record);
	/* A recursive function is on the stack many times, but counts once. */
	if (cell->last_sample != number)
		sum_add(&cell->total, sample->record);
	cell->last_sample = number;
}

static void take_sample(void *context, const struct sample *sample)
{
	struct report *report = context;
	const struct frame *own = sample->stack[0].frame;
	size_t depth = report_has_totals(report) ? sample->depth : 0;

	if (!(report->options.keys & KEYS_OF_SOURCE))
		own = chosen_host(own);
	if (own->is_chosen)
		add_to_row(report, sample, own, true);
	for (size_t i = 0; i < depth; i++)
		if (sample->stack[i].frame->is_chosen)
			add_to_row(report, sample, sample->stack[i].frame,
				   false);
}

static enum detail detail_for(const struct report *report)
{
	unsigned int keys = report->options.keys;

	if ((keys & KEYS_OF_SOURCE) || reading.functions.count)
		return DETAIL_SOURCE;
	if (!(keys & KEY_FUNCTION))
		return DETAIL_LIBRARY;
	return report_has_totals(report) && !reading.no_inline ?
		       DETAIL_SOURCE :
		       DETAIL_FUNCTION;
}

static void remark_on_sourceless(const struct report *report)
{
	uint32_t event = report->event == ALL_EVENTS ? 0 : report->event;
	struct table libraries = TABLE(uint64_t);

	for (size_t i = 0; i < report->rows.count; i++) {
		const struct row *row = report->rows.values[i];
		const char *library = row->key.library;
		uint64_t *weight;

		if (row->key.file || library[0] != '/' || is_jit_path(library))
			continue;
		weight = table_get(&libraries, library, strlen(library));
		*weight += row->cells[event].self.weight;
		if (percent(*weight, report->recording.sums[event].weight) >=
		    SOURCELESS_PERCENT)
			remark("source lines are missing in '%s'; " NO_SOURCE_REMEDY,
			       library);
	}
	table_free(&libraries);
}

void report_tally(struct report *report)
{
	report->rows.value_size = sizeof(struct row) +
				  report->recording.prologue.summary.nr_events *
					  sizeof(struct cell);
	read_samples(&(struct reader){
		.recording = &report->recording,
		.event = report->event,
		.detail = detail_for(report),
		.wants_callers = report_has_totals(report),
		.take = take_sample,
		.context = report,
	});
	if (report->options.keys & KEY_FILE)
		remark_on_sourceless(report);
}

const struct sum *ranked_sum(const struct report *report, const struct row *row,
			     uint32_t event)
{
	const struct cell *cell = &row->cells[event];

	return report->options.children == CHILDREN_FIRST ? &cell->total :
							    &cell->self;
}

/* The texts are from intern(), or NULL. */
static int order_text(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

static int by_key(const struct row_key *x, const struct row_key *y)
{
	return order_text(x->function, y->function)	   ?:
		       order_text(x->library, y->library)  ?:
		       order_text(x->file, y->file)	   ?:
		       order(x->line, y->line)		   ?:
		       order(x->is_inlined, y->is_inlined) ?:
		       order_text(x->comm, y->comm)	   ?:
		       order(x->pid, y->pid)		   ?:
		       order(x->tid, y->tid)		   ?:
		       order(x->cpu, y->cpu);
}

/* Which rows are wanted: those of the events from @first up to @end. */
struct ranking {
	const struct report *report;
	uint32_t first, end;
};

static int by_weight(const void *a, const void *b, void *context)
{
	const struct row *x = *(const struct row *const *)a;
	const struct row *y = *(const struct row *const *)b;
	const struct ranking *ranking = context;
	int result = 0;

	for (uint32_t i = ranking->first; !result && i < ranking->end; i++)
		result = order(ranked_sum(ranking->report, y, i)->weight,
			       ranked_sum(ranking->report, x, i)->weight) ?:
			 order(y->cells[i].total.weight, x->cells[i].total.weight);
	return result ?: by_key(&x->key, &y->key);
}

static bool is_within_limit(const struct ranking *ranking,
			    const struct row *row)
{
	const struct report *report = ranking->report;
	/* A table of several events has no room for a second sum of each. */
	bool shows_total = ranking->end - ranking->first == 1;

	for (uint32_t i = ranking->first; i < ranking->end; i++) {
		const struct sum *sum = ranked_sum(report, row, i);

		if ((shows_total ? &row->cells[i].total : sum)->samples &&
		    percent(sum->weight, report->recording.sums[i].weight) >=
			    report->options.limit)
			return true;
	}
	return false;
}

const struct row **report_rows(const struct report *report, uint32_t event,
			       size_t *count)
{
	struct ranking ranking = { report, event, event + 1 };
	const struct row **rows = must_calloc(report->rows.count,
					      sizeof(struct row *));

	if (event == ALL_EVENTS)
		ranking = (struct ranking){
			report, 0, report->recording.prologue.summary.nr_events
		};
	*count = 0;
	for (size_t i = 0; i < report->rows.count; i++)
		if (is_within_limit(&ranking, report->rows.values[i]))
			rows[(*count)++] = report->rows.values[i];
	qsort_r(rows, *count, sizeof(struct row *), by_weight, &ranking);
	if (report->options.lines && report->options.lines < *count)
		*count = report->options.lines;
	return rows;
}
