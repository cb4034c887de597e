// SPDX-License-Identifier: GPL-2.0
/* Writes the tree of calls as text: for people, or as folded stacks. */
#include <stdlib.h>
#include <string.h>

#include "../lib/print.h"
#include "report.h"

/* The calls from the root to the present one. */
struct path {
	const struct call **calls;
	size_t room;
};

static void path_set(struct path *path, size_t depth, const struct call *call)
{
	while (path->room <= depth)
		path->calls = grow(path->calls, path->room++,
				   sizeof(struct call *));
	path->calls[depth] = call;
}

/*
 * An only child goes straight below its parent, so that a deep stack does not run off
 * the screen.  Roots are told apart by blank lines.
 */
static void print_branches(FILE *out, const struct path *path, size_t depth)
{
	for (size_t i = 2; i <= depth; i++) {
		const struct call *call = path->calls[i];

		if (!call->parent->child->sibling)
			continue;
		if (i == depth)
			fputs(call->sibling ? "|- " : "\\- ", out);
		else
			fputs(call->sibling ? "|  " : "   ", out);
	}
}

static void print_call(FILE *out, const struct report *report,
		       const struct path *path, size_t depth)
{
	const struct call *call = path->calls[depth];
	const struct frame *frame = call->frame, *above = call->parent->frame;
	uint64_t whole = report->recording.sums[report->event].weight;

	fprintf(out, "%7.2f%%", percent(call->total.weight, whole));
	if (report->options.view == VIEW_CALLER && call->self)
		fprintf(out, "%8.2f%%", percent(call->self, whole));
	else if (report->options.view == VIEW_CALLER)
		fprintf(out, "%9s", "");
	fputs("  ", out);
	print_branches(out, path, depth);
	pmcs_plain_text(out, call->name);
	if (frame->host)
		fputs(INLINED_MARK, out);
	if (*call->name != '[' &&
	    (!above || above->library != frame->library)) {
		fputs("  in ", out);
		pmcs_plain_text(out, basename(frame->library));
	}
	fputc('\n', out);
}

void print_report_tree(FILE *out, const struct report *report)
{
	const struct call *call = report->root;
	struct path path = { 0 };
	size_t depth = 0;

	print_report_head(out, report);
	if (call->child && report->options.view == VIEW_CALLER)
		fprintf(out,
			"\n%8s%9s  Function, and below it what it called\n",
			"Total", "Self");
	else if (call->child)
		fprintf(out, "\n%8s  Function, and below it its callers\n",
			"Share");
	while ((call = call_next(call, &depth))) {
		if (depth == 1 && call != report->root->child)
			fputc('\n', out);
		path_set(&path, depth, call);
		print_call(out, report, &path, depth);
	}
	free(path.calls);
	print_report_foot(out, report);
}

/* Writes a name with ':' in place of ';', which separates the frames of a stack. */
static void put_folded(FILE *out, const struct call *call)
{
	char *name = must_format("%s", call->name);

	for (char *at = name; (at = strchr(at, ';'));)
		*at = ':';
	pmcs_escaped_text(out, name);
	free(name);
	if (call->frame && call->frame->is_kernel)
		fputs("_[k]", out);
	else if (call->frame && call->frame->host)
		fputs("_[i]", out);
}

void print_report_folded(FILE *out, const struct report *report)
{
	const struct call *call = report->root;
	struct path path = { 0 };
	size_t depth = 0;

	while ((call = call_next(call, &depth))) {
		/* What the limit cut off counts for its caller, so the sum stays. */
		uint64_t weight = call->total.weight;

		path_set(&path, depth, call);
		for (const struct call *child = call->child; child;
		     child = child->sibling)
			weight -= child->total.weight;
		if (!weight)
			continue;
		for (size_t i = 1; i <= depth; i++) {
			put_folded(out, path.calls[i]);
			fputc(i < depth ? ';' : ' ', out);
		}
		fprintf(out, "%" PRIu64 "\n", weight);
	}
	free(path.calls);
}
