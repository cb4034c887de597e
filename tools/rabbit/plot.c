// SPDX-License-Identifier: GPL-2.0
/* The points of a plot: events per second, or metrics, against time. */
#include <math.h>
#include <stdlib.h>

#include "../lib/print.h"
#include "run.h"

void plot_init(struct plot *plot)
{
	const struct run *run = plot->series->run;

	plot->panels = must_calloc(run->nr_items, sizeof(*plot->panels));
	for (size_t i = 0; i < run->nr_items; i++)
		if (!!run->items[i].formula == plot->of_metrics)
			plot->panels[plot->nr_panels++] = (struct panel){
				.item = &run->items[i],
				.waiting = span_new(run),
			};
}

/*
 * The events of a sum or a metric may have their turns in different samples.
 * Then its point waits until it has had them all.
 */
static struct value point_value(struct panel *panel, const struct run *run,
				const struct span *point)
{
	struct value value = item_value(panel->item, run, point);
	const struct span *span = point;

	span_add(run, panel->waiting, point);
	if (!value.counted) {
		span = panel->waiting;
		value = item_value(panel->item, run, span);
	}
	value.defined &= span->elapsed > 0;
	if (value.defined && !panel->item->formula)
		value.number *= (long double)NS_PER_S / span->elapsed;
	if (value.counted)
		span_clear(run, panel->waiting);
	return value;
}

static void put_point(FILE *out, struct plot *plot, const struct span *point,
		      uint64_t start)
{
	fprintf(out, "%.6f",
		((double)start + (double)point->elapsed / 2) / NS_PER_S);
	for (size_t i = 0; i < plot->nr_panels; i++) {
		struct panel *panel = &plot->panels[i];
		struct value value = point_value(panel, plot->series->run,
						 point);
		double number = (double)value.number;

		fputc(',', out);
		if (!value.defined || !isfinite(number))
			continue;
		fprintf(out, "%.6g", number);
		panel->top = fmax(panel->top, number);
		panel->bottom = fmin(panel->bottom, number);
		panel->nr_values++;
	}
	fputc('\n', out);
}

/* The end of a run can leave a point too brief for its rates to mean much. */
static bool ends_briefly(const struct series *series)
{
	size_t count = series->nr_points;

	return count > 1 && series->points[count - 1]->elapsed <
				    series->points[count - 2]->elapsed / 2;
}

void plot_write_data(FILE *out, struct plot *plot)
{
	const struct series *series = plot->series;
	size_t count = series->nr_points - ends_briefly(series);
	struct span *point = span_new(series->run);
	uint64_t start = 0;

	fputs("time_s", out);
	for (size_t i = 0; i < plot->nr_panels; i++) {
		fputc(',', out);
		pmcs_csv_field(out, ',', plot->panels[i].item->name);
	}
	fputc('\n', out);

	for (size_t i = 0; i < count; i++) {
		span_clear(series->run, point);
		span_add(series->run, point, series->points[i]);
		if (i + 1 == count && count < series->nr_points)
			span_add(series->run, point, series->points[count]);
		put_point(out, plot, point, start);
		start += point->elapsed;
	}
	free(point);
}

void plot_free(struct plot *plot)
{
	for (size_t i = 0; i < plot->nr_panels; i++)
		free(plot->panels[i].waiting);
	free(plot->panels);
}
