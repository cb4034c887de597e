// SPDX-License-Identifier: GPL-2.0
/*
 * Turns each sample of a recording into a stack of frames, and applies the filters.
 * samples.h describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "../print.h"
#include "samples.h"

/* A few stacks end early in most programs, as when one switches stacks. */
#define TOLERATED_PERCENT 1

struct progress {
	const struct reader *reader;
	struct tasks tasks;
	struct sample sample;
	size_t room; /* in @sample.stack */
	bool is_chosen; /* some frame of that is */
	/* Samples of the wanted events; those that pass the filters; and of those. */
	uint64_t seen, taken, truncated;
	uint64_t in_scope; /* those of the wanted tasks, CPUs and times */
};

/* The frames that stand for no code. */
enum blank {
	BLANK_USER,
	BLANK_KERNEL,
	BLANK_TRUNCATED
};

static const struct frame *blank_frame(enum blank which)
{
	static struct frame frames[BLANK_TRUNCATED + 1];
	struct frame *frame = &frames[which];

	if (frame->function)
		return frame;
	frame->is_kernel = which == BLANK_KERNEL;
	frame->function = intern(which == BLANK_TRUNCATED ? TRUNCATED :
							    UNKNOWN);
	frame->library = frame->is_kernel ? intern(KERNEL_LIBRARY) :
					    frame->function;
	frame->is_chosen = is_chosen_frame(frame);
	return frame;
}

static void push(struct progress *progress, const struct frame *frame,
		 uint64_t address)
{
	struct sample *sample = &progress->sample;

	progress->is_chosen |= frame->is_chosen;
	for (; frame; frame = frame->host) {
		if (sample->depth == progress->room)
			sample->stack = grow(sample->stack, progress->room++,
					     sizeof(*sample->stack));
		sample->stack[sample->depth++] = (struct level){ frame,
								 address };
	}
}

/* note() would drop a repeat itself, but too slowly to do so for every frame. */
static void note_hidden_kernel(void)
{
	static bool is_noted;

	if (!is_noted)
		note("the kernel's addresses were hidden from the recording, so its functions have no names; " KERNEL_HIDDEN_REMEDY);
	is_noted = true;
}

static const struct frame *locate(const struct progress *progress,
				  const struct space *space, uint64_t address,
				  bool kernel)
{
	const struct mapping *mapping = space_find(space, address);
	enum detail detail = progress->reader->detail;

	if (mapping)
		return frame_at(mapping, mapping_offset(mapping, address),
				detail);
	if (kernel && !space && detail >= DETAIL_FUNCTION)
		note_hidden_kernel();
	return blank_frame(kernel ? BLANK_KERNEL : BLANK_USER);
}

static void build_stack(struct progress *progress,
			const struct sample_record *record)
{
	const struct reader *reader = progress->reader;
	const struct space *spaces[] = {
		task_space(&progress->tasks, record->pid),
		task_space(&progress->tasks, KERNEL_PID)
	};
	bool kernel = (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
		      PERF_RECORD_MISC_KERNEL;
	size_t length = reader->recording->call_chains &&
					reader->wants_callers ?
				record->chain[0] :
				0;
	size_t left = reading.max_stack ? reading.max_stack - 1 : SIZE_MAX;
	bool is_return = false;

	progress->sample.depth = 0;
	progress->is_chosen = false;
	push(progress, locate(progress, spaces[kernel], record->ip, kernel),
	     record->ip);
	for (size_t i = 0; i < length && left; i++) {
		uint64_t address = record->chain[1 + i];

		/* This is no address, but the mode of those that follow. */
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
		if (address == CHAIN_TRUNCATED) {
			push(progress, blank_frame(BLANK_TRUNCATED), address);
		} else if (i > 1 || address != record->ip) {
			push(progress,
			     locate(progress, spaces[kernel],
				    address - is_return, kernel),
			     address);
			left--;
		}
		is_return = true;
	}
}

static void take_sample(struct progress *progress,
			const struct sample_record *record)
{
	const struct reader *reader = progress->reader;
	struct sample *sample = &progress->sample;

	sample->record = record;
	sample->event = record->id - 1;
	if (!reading.is_relative)
		sum_add(&reader->recording->sums[sample->event], record);
	if (reader->event != ALL_EVENTS && reader->event != sample->event)
		return;
	progress->seen++;
	if (!is_chosen_record(record))
		return;
	progress->in_scope++;
	sample->comm = task_name(&progress->tasks, record->tid);
	sample->process_comm = task_name(&progress->tasks, record->pid);
	if (!is_chosen_comm(sample->comm))
		return;
	build_stack(progress, record);
	if (!progress->is_chosen ||
	    (reading.only_named &&
	     !strcmp(sample->stack[0].frame->function, UNKNOWN)))
		return;
	if (reading.is_relative)
		sum_add(&reader->recording->sums[sample->event], record);
	progress->taken++;
	progress->truncated += sample->stack[sample->depth - 1].address ==
			       CHAIN_TRUNCATED;
	reader->take(reader->context, sample);
}

static void take_record(void *context, const void *record)
{
	const struct perf_event_header *header = record;
	struct progress *progress = context;

	if (header->type == PERF_RECORD_SAMPLE)
		take_sample(progress, record);
	else
		tasks_update(&progress->tasks, header);
}

static void note_truncated(const struct progress *progress)
{
	const struct summary_event *first =
		progress->reader->recording->prologue.events;
	double share = percent(progress->truncated, progress->taken);
	char number[PMCS_GROUPED_SIZE];
	const char *text = intern_format(
		"%.2f%% of the stacks (%s) end early, at " TRUNCATED, share,
		pmcs_grouped(progress->truncated, number));

	if (share <= TOLERATED_PERCENT)
		remark("%s", text);
	else
		note("%s, so their outer functions have too low a total; such a stack is deeper than %u bytes, is not its thread's own, or has code with neither unwind tables nor frame pointers",
		     text, first->stack_size);
}

bool read_samples(const struct reader *reader)
{
	struct progress progress = { .reader = reader, .tasks = NO_TASKS };

	recording_read(reader->recording, take_record, &progress);
	if (progress.truncated)
		note_truncated(&progress);
	if (progress.seen && !progress.in_scope)
		remark("no sample is of that task, CPU or time; 'pmcdev script' shows those of each");
	tasks_free(&progress.tasks);
	free(progress.sample.stack);
	return progress.taken || !progress.seen;
}

const struct frame *chosen_host(const struct frame *frame)
{
	while (frame->host && frame->host->is_chosen)
		frame = frame->host;
	return frame;
}
