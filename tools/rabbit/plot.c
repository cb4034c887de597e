// SPDX-License-Identifier: GPL-2.0
/*
 * Works out the points of a plot, which are events per second or metrics against
 * time, and writes them as CSV for gnuplot.
 */
#include <math.h>
#include <stdlib.h>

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
 * Returns a panel's value at @point, or NAN. The events of a sum or a metric may
 * have their turns in different samples. It then has no value until all have had
 * one.
 */
static double point_value(struct panel *panel, const struct run *run,
			  const struct span *point)
{
	struct pmc_result result = item_result(panel->item, run, point);
	uint64_t elapsed = point->elapsed;

	span_add(run, panel->waiting, point);
	if (result.status & PMC_RESULT_NOT_COUNTED) {
		elapsed = panel->waiting->elapsed;
		result = item_result(panel->item, run, panel->waiting);
	}
	if (!(result.status & PMC_RESULT_NOT_COUNTED))
		span_clear(run, panel->waiting);
	if (!(result.flags & PMC_RESULT_VALUE) || !elapsed)
		return NAN;
	return panel->item->formula ? result.value :
				      result.value * NS_PER_S / (double)elapsed;
}

static void put_header(FILE *out, const struct plot *plot)
{
	struct pmcs_writer writer = csv_line_begin(out);

	pmcs_put_text(&writer, NULL, "time_s");
	for (size_t i = 0; i < plot->nr_panels; i++)
		pmcs_put_text(&writer, NULL, plot->panels[i].item->name);
	csv_line_end(&writer);
}

/* A point that began at @start is drawn at its middle. */
static void put_point(FILE *out, struct plot *plot, const struct span *point,
		      uint64_t start)
{
	struct pmcs_writer writer = csv_line_begin(out);

	pmcs_put_number(&writer, NULL, true, "%.6f",
			((double)start + (double)point->elapsed / 2) /
				NS_PER_S);
	for (size_t i = 0; i < plot->nr_panels; i++) {
		struct panel *panel = &plot->panels[i];
		double value = point_value(panel, plot->series->run, point);

		pmcs_put_number(&writer, NULL, isfinite(value) != 0, "%.6g",
				value);
		if (!isfinite(value))
			continue;
		panel->top = fmax(panel->top, value);
		panel->bottom = fmin(panel->bottom, value);
		panel->nr_values++;
	}
	csv_line_end(&writer);
}

/*
 * The last point can be too brief for its rates to mean much. It then joins the one
 * before.
 */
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

	put_header(out, plot);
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
