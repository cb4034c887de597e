// SPDX-License-Identifier: GPL-2.0
/*
 * Adds up the samples of a recording in a tree of calls.  A tree is as deep as the
 * deepest stack, so nothing here recurses.  report.h describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "report.h"

static const char *name_of(const struct frame *frame)
{
	const char *library;

	if (strcmp(frame->function, UNKNOWN) != 0)
		return frame->function;
	library = basename(frame->library);
	return *library == '[' ? intern(library) :
				 intern_format("[%s]", library);
}

/* Returns the child of @parent for a frame, or without one for the command @name. */
static struct call *descend(struct report *report, struct call *parent,
			    const struct frame *frame, const char *name)
{
	const uintptr_t key[] = {
		(uintptr_t)parent,
		(uintptr_t)name,
		frame ? frame->is_kernel | !!frame->host << 1 : 0,
		/* Only a tree has room to show it. */
		frame && report->options.view >= VIEW_CALLER ?
			(uintptr_t)frame->library :
			0,
	};
	struct call *call = table_get(&report->calls, key, sizeof(key));

	if (!call->name)
		*call = (struct call){ .name = name,
				       .frame = frame,
				       .parent = parent };
	return call;
}

/*
 * Chooses the levels of a stack to show, from *@first on in the direction that it
 * returns.  A tree that is narrowed to some functions or libraries has those as roots.
 */
static int choose_levels(const struct report *report,
			 const struct sample *sample, size_t *first)
{
	const struct level *stack = sample->stack;
	enum view view = report->options.view;

	*first = view == VIEW_CALLEE ? 0 : sample->depth - 1;
	while (view == VIEW_CALLER && !stack[*first].frame->is_chosen)
		--*first;
	if (view != VIEW_CALLEE)
		return -1;
	while (!stack[*first].frame->is_chosen)
		++*first;
	while (reading.functions.count &&
	       stack[*first].frame != chosen_host(stack[*first].frame))
		++*first;
	return 1;
}

static void take_sample(void *context, const struct sample *sample)
{
	struct report *report = context;
	struct call *call = report->root;
	size_t level;
	int direction = choose_levels(report, sample, &level);

	sum_add(&call->total, sample->record);
	if (report->options.view < VIEW_CALLER) {
		call = descend(report, call, NULL, sample->comm);
		sum_add(&call->total, sample->record);
	}
	/* Going below 0 wraps, and so ends the loop too. */
	for (; level < sample->depth; level += direction) {
		const struct frame *frame = sample->stack[level].frame;

		call = descend(report, call, frame, name_of(frame));
		sum_add(&call->total, sample->record);
	}
	call->self += sample->record->period;
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct call *const *)a)->name,
		      (*(struct call *const *)b)->name);
}

static int by_weight(const void *a, const void *b)
{
	return order((*(struct call *const *)b)->total.weight,
		     (*(struct call *const *)a)->total.weight) ?: by_name(a, b);
}

/* Gives each call its children that are within the limit, in order. */
static void link_children(struct report *report)
{
	uint64_t whole = report->recording.sums[report->event].weight;
	void **calls = report->calls.values;

	if (report->calls.count)
		qsort((void *)calls, report->calls.count, sizeof(*calls),
		      report->options.view >= VIEW_CALLER ? by_weight :
							    by_name);
	for (size_t i = report->calls.count; i--;) {
		struct call *call = calls[i];

		if (percent(call->total.weight, whole) < report->options.limit)
			continue;
		call->sibling = call->parent->child;
		call->parent->child = call;
	}
}

void report_gather_calls(struct report *report)
{
	report->calls.value_size = sizeof(struct call);
	report->root = must_calloc(1, sizeof(*report->root));
	report->root->name = "all";
	read_samples(&(struct reader){
		.recording = &report->recording,
		.event = report->event,
		.detail = reading.no_inline ? DETAIL_FUNCTION : DETAIL_SOURCE,
		.wants_callers = true,
		.take = take_sample,
		.context = report,
	});
	link_children(report);
}

const struct call *call_after(const struct call *call, size_t *depth)
{
	for (; call && !call->sibling; call = call->parent)
		--*depth;
	return call ? call->sibling : NULL;
}

const struct call *call_next(const struct call *call, size_t *depth)
{
	if (!call->child)
		return call_after(call, depth);
	++*depth;
	return call->child;
}
