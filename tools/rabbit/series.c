// SPDX-License-Identifier: GPL-2.0
/*
 * Adds up the samples of a run, in memory that does not depend on how many there
 * are. run.h describes each call.
 */
#include <string.h>

#include "run.h"

static size_t span_size(const struct run *run)
{
	return sizeof(struct span) + run->nr_columns * sizeof(struct reading);
}

struct span *span_new(const struct run *run)
{
	return must_calloc(1, span_size(run));
}

void span_clear(const struct run *run, struct span *span)
{
	memset(span, 0, span_size(run));
}

void span_add(const struct run *run, struct span *sum, const struct span *span)
{
	sum->samples += span->samples;
	sum->elapsed += span->elapsed;
	sum->enabled += span->enabled;
	sum->status |= span->status;
	for (size_t i = 0; i < run->nr_columns; i++) {
		sum->readings[i].count += span->readings[i].count;
		sum->readings[i].running += span->readings[i].running;
		sum->readings[i].eligible += span->readings[i].eligible;
	}
}

uint64_t span_time(const struct run *run, const struct span *span,
		   size_t column)
{
	return run->columns[column].socket ? span->elapsed : span->enabled;
}

/* While the target does not run, every count is known: it is 0. */
bool span_has_column(const struct run *run, const struct span *span,
		     size_t column)
{
	return span->samples && (span->readings[column].running ||
				 !span_time(run, span, column));
}

void series_init(struct series *series, const struct run *run)
{
	*series = (struct series){ .run = run, .width = 1 };
	series->total = span_new(run);
	for (size_t i = 0; i < MAX_POINTS; i++)
		series->points[i] = span_new(run);
}

static void join_pairs(struct series *series)
{
	for (size_t i = 1; i < MAX_POINTS; i++) {
		span_add(series->run, series->points[i / 2], series->points[i]);
		span_clear(series->run, series->points[i]);
	}
	series->nr_points /= 2;
	series->width *= 2;
}

void series_add(struct series *series, const struct span *sample)
{
	if (series->total->samples % series->width == 0) {
		if (series->nr_points == MAX_POINTS)
			join_pairs(series);
		series->nr_points++;
	}
	span_add(series->run, series->points[series->nr_points - 1], sample);
	span_add(series->run, series->total, sample);
}

/*
 * That an event was missing on some core is a flaw of that event, and not of the
 * run.
 */
const char *series_status(const struct series *series)
{
	uint32_t status = series->total->status & ~PMC_STATUS_PARTIAL;

	if (run_has_failed(series->run))
		status |= PMC_STATUS_INCOMPLETE;
	return status ? pmc_status_name(status) : COMPLETE;
}
