// SPDX-License-Identifier: GPL-2.0
/*
 * Adds up the samples of a recording: in rows or, with --folded, by call stack.
 * report.h describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "report.h"

/* A record's size has 16 bits, so no call chain can be longer than this. */
#define MAX_FRAMES (UINT16_MAX / sizeof(uint64_t))

/* A sample's frames, from the innermost outwards.  There is at least one. */
struct stack {
	size_t depth;
	struct frame {
		struct place place;
		bool kernel;
	} frames[MAX_FRAMES];
};

bool report_has_totals(const struct report *report)
{
	return report->recording.call_chains &&
	       (report->options.keys & KEY_LIBRARY);
}

static void unwind(const struct report *report,
		   const struct sample_record *sample, struct stack *stack)
{
	bool kernel = (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
		      PERF_RECORD_MISC_KERNEL;
	bool named = report->options.keys & KEY_FUNCTION;
	size_t length = report_has_totals(report) ? sample->chain[0] : 0;
	bool is_return = false;

	stack->frames[0] = (struct frame){
		locate(sample->pid, sample->ip, kernel, named), kernel
	};
	stack->depth = 1;
	for (size_t i = 0; i < length; i++) {
		uint64_t address = sample->chain[1 + i];

		/*
		 * This is no address, but a marker of the mode of those that
		 * follow.
		 */
		if (address >= PERF_CONTEXT_MAX) {
			kernel = address == PERF_CONTEXT_KERNEL;
			is_return = false;
			continue;
		}
		/*
		 * The chain usually begins with the sample's own address, which
		 * we have already.  A return address can lie just past the end
		 * of the function that made the call, so we look up the byte
		 * before it.
		 */
		if (i > 1 || address != sample->ip)
			stack->frames[stack->depth++] = (struct frame){
				locate(sample->pid, address - is_return, kernel,
				       named),
				kernel
			};
		is_return = true;
	}
}

static struct row *row_for(struct tally *tally, unsigned int keys,
			   const struct sample_record *sample,
			   struct place place)
{
	const struct row_key key = {
		.place.function = keys & KEY_FUNCTION ? place.function : NULL,
		.place.library = keys & KEY_LIBRARY ? place.library : NULL,
		.comm = keys & KEY_COMM ? task_name(sample->tid) : NULL,
		.pid = keys & KEY_PROCESS ? sample->pid : 0,
		.tid = keys & KEY_THREAD ? sample->tid : 0,
		.cpu = keys & KEY_CPU ? (uint32_t)sample->cpu : 0,
	};
	struct row *row = table_get(&tally->rows, &key, sizeof(key));

	row->key = key;
	/* A task is shown with the last name that it had in a sample. */
	if (keys & (KEY_COMM | KEY_THREAD))
		row->comm = task_name(sample->tid);
	else if (keys & KEY_PROCESS)
		row->comm = task_name(sample->pid);
	return row;
}

static void add_to_rows(struct tally *tally, unsigned int keys,
			const struct sample_record *sample,
			const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		struct row *row = row_for(tally, keys, sample,
					  stack->frames[i].place);

		if (!i) {
			row->samples++;
			row->weight += sample->period;
		}
		/*
		 * A recursive function is on the stack many times, but counts
		 * once.
		 */
		if (row->last_sample != tally->samples)
			row->total += sample->period;
		row->last_sample = tally->samples;
	}
}

/* Writes a name with ':' in place of ';', which separates the frames of a stack. */
static void put_frame(FILE *out, const char *name)
{
	for (; *name; name++)
		fputc_unlocked(*name == ';' ? ':' : *name, out);
}

/*
 * Adds the sample's weight to its stack, whose key is "comm;outer;inner".  A
 * frame with no function is named after its library, in brackets.
 */
static void add_to_stacks(struct tally *tally,
			  const struct sample_record *sample,
			  const struct stack *stack)
{
	char *text;
	size_t size;
	FILE *line = must_open_text(&text, &size);

	put_frame(line, task_name(sample->tid));
	for (size_t i = stack->depth; i--;) {
		const struct frame *frame = &stack->frames[i];
		const char *library = basename(frame->place.library);

		fputc_unlocked(';', line);
		if (strcmp(frame->place.function, UNKNOWN)) {
			put_frame(line, frame->place.function);
		} else {
			fputs_unlocked(*library == '[' ? "" : "[", line);
			put_frame(line, library);
			fputs_unlocked(*library == '[' ? "" : "]", line);
		}
		if (frame->kernel)
			fputs_unlocked("_[k]", line);
	}
	must_close_text(line);
	*(uint64_t *)table_get(&tally->rows, text, size) += sample->period;
	free(text);
}

static void take_record(void *context, const struct perf_event_header *record)
{
	const struct sample_record *sample = (const void *)record;
	struct report *report = context;
	static struct stack stack;
	struct tally *tally;

	if (record->type != PERF_RECORD_SAMPLE) {
		tasks_update(record);
		return;
	}
	tally = &report->tallies[sample->id - 1];
	if (!tally->wanted)
		return;
	tally->samples++;
	tally->weight += sample->period;
	unwind(report, sample, &stack);
	if (report->options.folded)
		add_to_stacks(tally, sample, &stack);
	else
		add_to_rows(tally, report->options.keys, sample, &stack);
}

void report_tally(struct report *report)
{
	for (size_t i = 0; i < MAX_SAMPLED; i++)
		report->tallies[i].rows.value_size = report->options.folded ?
							     sizeof(uint64_t) :
							     sizeof(struct row);
	recording_read(&report->recording, take_record, report);
}

static int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* The texts are from intern(), or are both NULL. */
static int order_text(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a, b);
}

static int by_weight(const void *a, const void *b)
{
	const struct row *x = *(const struct row *const *)a;
	const struct row *y = *(const struct row *const *)b;
	const int orders[] = {
		order(y->weight, x->weight),
		order(y->total, x->total),
		order_text(x->key.place.function, y->key.place.function),
		order_text(x->key.place.library, y->key.place.library),
		order_text(x->key.comm, y->key.comm),
		order(x->key.pid, y->key.pid),
		order(x->key.tid, y->key.tid),
		order(x->key.cpu, y->key.cpu),
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

const struct row **report_rows(const struct report *report, uint32_t event,
			       size_t *count)
{
	const struct table *table = &report->tallies[event].rows;
	const struct row **rows = must_calloc(table->count,
					      sizeof(struct row *));

	for (size_t i = 0; i < table->count; i++)
		rows[i] = table->values[i];
	qsort(rows, table->count, sizeof(struct row *), by_weight);
	*count = table->count;
	if (report->options.lines && report->options.lines < *count)
		*count = report->options.lines;
	return rows;
}

double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
