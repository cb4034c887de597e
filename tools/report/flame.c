// SPDX-License-Identifier: GPL-2.0
/*
 * Draws the tree of calls as a flame graph in SVG.  Each call is a box as wide as its
 * weight, on top of its caller's.  The picture has no script, so it is safe to open
 * and shows wherever a picture does.  A box's whole name is its tooltip.
 */
#include <stdlib.h>
#include <string.h>

#include "../lib/print.h"
#include "report.h"

/* In pixels. */
#define WIDTH 1200
#define MARGIN 10
#define ROW_HEIGHT 16
#define LETTER_WIDTH 7.3
#define THINNEST 0.5

/* Writes @text so that it stays text, whatever bytes it has. */
static void put_text(FILE *out, const char *text)
{
	char *plain;
	size_t size;
	FILE *valid = must_open_text(&plain, &size);

	pmcs_plain_text(valid, text);
	must_close_text(valid);
	for (const char *at = plain; *at; at++) {
		/* U+FFFE and U+FFFF are valid UTF-8, but not valid XML. */
		if (!strncmp(at, "\xef\xbf\xbe", 3) ||
		    !strncmp(at, "\xef\xbf\xbf", 3)) {
			fputc('?', out);
			at += 2;
		} else if (strchr("&<>", *at)) {
			fprintf(out, "&#%d;", *at);
		} else {
			fputc(*at, out);
		}
	}
	free(plain);
}

/* The hue tells the kind of code, and the shade, from the name, tells neighbours apart. */
static void put_colour(FILE *out, const struct call *call)
{
	const struct frame *frame = call->frame;
	unsigned int shade = 0, red = 235, green = 110, blue = 70;

	for (const char *at = call->name; *at; at++)
		shade = (shade * 31 + (unsigned char)*at) % 61;
	if (!frame || !frame->image) {
		red = blue = 190 + shade / 2;
		green = 190 - shade / 2;
	} else if (frame->is_kernel) {
		red = 130, green = 150, blue = 240;
	} else if (frame->image->kind == IMAGE_JIT) {
		red = 120, green = 170, blue = 110;
	} else if (frame->host) {
		red = 250, green = 180, blue = 120;
	}
	fprintf(out, "#%02x%02x%02x", red, green + shade, blue);
}

static double width_of(const struct report *report, const struct call *call)
{
	return percent(call->total.weight, report->root->total.weight) / 100 *
	       (WIDTH - 2 * MARGIN);
}

/* An inner <svg> cuts the label off at the box's edge. */
static void put_box(FILE *out, const struct report *report,
		    const struct call *call, double x, size_t y)
{
	const struct frame *frame = call->frame;
	double width = width_of(report, call);
	char samples[PMCS_GROUPED_SIZE];

	fprintf(out,
		"<svg x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\"><title>",
		x, y, width, ROW_HEIGHT - 1);
	put_text(out, call->name);
	if (frame && frame->image) {
		fputs(frame->host ? INLINED_MARK " in " : " in ", out);
		put_text(out, basename(frame->library));
	}
	fprintf(out,
		": %.2f%%, %s sample%s</title><rect width=\"%.2f\" height=\"%d\" fill=\"",
		percent(call->total.weight,
			report->recording.sums[report->event].weight),
		pmcs_grouped(call->total.samples, samples),
		pmcs_plural(call->total.samples),
		width > 2 ? width - 0.5 : width, ROW_HEIGHT);
	put_colour(out, call);
	fputs("\"/>", out);
	if (width >= 3 * LETTER_WIDTH) {
		fputs("<text x=\"3\" y=\"12\">", out);
		put_text(out, call->name);
		fputs("</text>", out);
	}
	fputs("</svg>\n", out);
}

/* Returns the next call that is wide enough to see. */
static const struct call *next_box(const struct report *report,
				   const struct call *call, size_t *depth)
{
	call = call_next(call, depth);
	while (call && width_of(report, call) < THINNEST)
		call = call_after(call, depth);
	return call;
}

static size_t count_rows(const struct report *report)
{
	size_t depth = 0, deepest = 0;

	for (const struct call *call = report->root; call;
	     call = next_box(report, call, &depth))
		deepest = depth > deepest ? depth : deepest;
	return deepest + 1;
}

static void put_title(FILE *out, const struct report *report)
{
	char samples[PMCS_GROUPED_SIZE];
	uint64_t count = report->root->total.samples;

	fprintf(out, "<text x=\"%d\" y=\"%d\" font-size=\"15\">", MARGIN,
		MARGIN + ROW_HEIGHT);
	put_text(out, report->recording.prologue.events[report->event].name);
	fprintf(out, ": %s sample%s (%s)%s</text>\n",
		pmcs_grouped(count, samples), pmcs_plural(count),
		recording_status(&report->recording),
		report->recording.prologue.summary.machine &
				PMC_INFO_HYPERVISOR ?
			", on a virtual or emulated CPU" :
			"");
}

void print_flame_graph(FILE *out, const struct report *report)
{
	size_t rows = count_rows(report), depth = 0;
	size_t bottom = MARGIN + (rows + 1) * ROW_HEIGHT;
	/* Where the next box of each row begins. */
	double *lefts = must_calloc(rows + 1, sizeof(*lefts));

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		WIDTH, bottom + ROW_HEIGHT + MARGIN, WIDTH,
		bottom + ROW_HEIGHT + MARGIN);
	put_title(out, report);
	lefts[0] = MARGIN;
	for (const struct call *call = report->root; call;
	     call = next_box(report, call, &depth)) {
		put_box(out, report, call, lefts[depth],
			bottom - depth * ROW_HEIGHT);
		lefts[depth + 1] = lefts[depth];
		lefts[depth] += width_of(report, call);
	}
	fputs("</svg>\n", out);
	free(lefts);
}
