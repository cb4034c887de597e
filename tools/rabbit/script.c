// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the gnuplot script of a plot, which has a panel for each item, all on one
 * time axis.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

/* Sizes, in pixels. */
#define WIDTH 1000
#define HEAD 108
#define FOOT 60
#define PANEL 120
#define GAP 62
#define LEFT 90
#define RIGHT 30

#define ONE_COLUMN_PANELS 6
#define TITLE_BYTES 84
/* In a panel with fewer values than this, each gets a dot. */
#define MANY_VALUES 60

/*
 * gnuplot finds commands in backquotes and macros after '@' before it reads a
 * string's escapes, so an escaped character can only be text. A digit after an
 * escape is escaped too, or it would be taken for part of it.
 */
static void put_string(FILE *out, const char *text)
{
	struct draft plain;
	bool escaped = false;

	pmcs_plain_text(draft_open(&plain), text);
	fputc('"', out);
	for (const char *c = draft_close(&plain); *c; c++) {
		escaped = strchr("\"'`\\@#$", *c) ||
			  (escaped && *c >= '0' && *c <= '9');
		if (escaped)
			fprintf(out, "\\%03o", *c);
		else
			fputc(*c, out);
	}
	fputc('"', out);
	free(plain.text);
}

/*
 * Writes a line of @before, then @text as a quoted string, then @after. Frees
 * @text.
 */
static void put_text(FILE *out, const char *before, char *text,
		     const char *after)
{
	fputs(before, out);
	put_string(out, text);
	fprintf(out, "%s\n", after);
	free(text);
}

static char *shortened(char *text)
{
	size_t end = TITLE_BYTES - strlen("...");

	if (strlen(text) <= TITLE_BYTES)
		return text;
	while (end && (text[end] & 0xc0) == 0x80)
		end--;
	memcpy(text + end, "...", sizeof("..."));
	return text;
}

static void put_heading(FILE *out, const struct plot *plot, int height)
{
	const struct run *run = plot->series->run;
	const char *status = series_status(plot->series);
	bool complete = !strcmp(status, COMPLETE);
	char *target = target_text(run);

	fprintf(out, "line(pixels) = 1 - pixels / %d.0\n", height);
	put_text(out, "set label 1 ", shortened(command_line(run)),
		 " at screen 0.5, line(20) center font \"Sans Bold,13\"");
	put_text(out, "set label 2 ",
		 must_format(
			 "%s of %s, on %s%s%s",
			 plot->of_metrics ? "Ratios" : "Event rates", target,
			 run->facts[FACT_CPU],
			 complete ? "" : "; status: ", complete ? "" : status),
		 " at screen 0.5, line(43) center font \",10\"");
	if (run_is_virtual(run))
		fputs("set label 3 \"Virtual or emulated CPU: these figures may not be those of real hardware\" at screen 0.5, line(62) center font \",10\" textcolor \"#b02020\"\n",
		      out);
	free(target);
}

static void put_setup(FILE *out, const struct plot *plot, int rows, int columns)
{
	int width = columns == 1 ? WIDTH : 2 * WIDTH;
	int height = HEAD + rows * (PANEL + GAP) - GAP + FOOT;

	fprintf(out,
		"# To draw %1$s.png again, run \"gnuplot %1$s.gp\" in this directory.\n"
		"set encoding utf8\n"
		"if (strstrt(GPVAL_TERMINALS, \"pngcairo\")) {\n"
		"\tset terminal pngcairo noenhanced font \"Sans,11\" size %2$d,%3$d\n"
		"} else {\n"
		"\tset terminal png noenhanced size %2$d,%3$d\n"
		"}\n"
		"set output \"%1$s.png\"\n"
		"set datafile separator \",\"\n"
		"set datafile missing NaN\n"
		"unset key\n"
		"set border 3\n"
		"set tics nomirror out scale 0.5\n"
		"set format \"%%g\"\n"
		"set xtics offset 0,0.3\n"
		"set grid linetype 1 linecolor \"#dddddd\"\n"
		"set style fill transparent solid 0.2 noborder\n"
		"set style line 1 linecolor \"#1f5fa8\" linewidth 1.5 pointtype 7\n"
		"set style line 2 linecolor \"#c06000\" linewidth 1.5 pointtype 7\n"
		"set xrange [0:%4$.6f]\n",
		plot->name, width, height,
		fmax((double)plot->series->total->elapsed / NS_PER_S, 1e-6));
	put_heading(out, plot, height);
	fprintf(out,
		"set multiplot layout %d,%d margins %.4f,%.4f,%.4f,%.4f spacing %.4f,%.4f\n",
		rows, columns, (double)LEFT / width, 1 - (double)RIGHT / width,
		(double)FOOT / height, 1 - (double)HEAD / height,
		(double)LEFT / width, (double)GAP / height);
}

/* A round step that gives an axis of this length two to five ticks. */
static double tick_step(double length)
{
	double power = pow(10, floor(log10(length / 2)));
	double steps = length / 2 / power;

	return power * (steps >= 5 ? 5 : steps >= 2 ? 2 : 1);
}

static char *axis_label(const struct item *item, unsigned int thousands)
{
	static const char *const words[MAX_THOUSANDS + 1] = {
		"events", "thousands", "millions", "billions", "trillions"
	};
	static const char *const prefixes[MAX_THOUSANDS + 1] = { "", "k", "M",
								 "G", "T" };

	if (item->formula)
		return must_format("%s", *item->unit ? item->unit : "ratio");
	if (!strcmp(item->unit, "bytes"))
		return must_format("%sB/s", prefixes[thousands]);
	if (!strcmp(item->unit, "joules"))
		return must_format("%sW", prefixes[thousands]);
	return must_format("%s/s", words[thousands]);
}

/* Returns what the values are to be divided by. */
static double put_axis(FILE *out, const struct panel *panel)
{
	double top = panel->top > 0 ? panel->top : 1;
	unsigned int thousands = panel->item->formula ? 0 :
							take_thousands(&top);
	double scale = pow(1000, thousands), bottom = panel->bottom / scale;

	put_text(out, "set ylabel ", axis_label(panel->item, thousands),
		 " font \",10\"");
	fprintf(out, "set yrange [%.6g:%.6g]\nset ytics %.6g\n", bottom * 1.08,
		top * 1.08, tick_step((top - bottom) * 1.08));
	return scale;
}

/* Returns whether the panel's numbers are exact. */
static bool put_title(FILE *out, const struct panel *panel,
		      const struct series *series)
{
	const struct item *item = panel->item;
	struct pmc_result result = item_result(item, series->run,
					       series->total);
	char status[STATUS_SIZE] = "";

	if (result.status)
		status_text(&result, status);
	else if (!panel->nr_values)
		snprintf(status, sizeof(status), "nothing to divide by");
	put_text(out, "set label 4 ",
		 shortened(item->formula && *item->description ?
				   must_format("%s: %s", item->name,
					       item->description) :
				   must_format("%s", item->name)),
		 " at graph 0,1.12 left font \"Sans Bold,10\"");
	put_text(out, "set label 5 ", must_format("%s", status),
		 " at graph 1,1.12 right font \",10\" textcolor linestyle 2");
	return !result.status;
}

static void put_panel(FILE *out, const struct plot *plot, size_t index)
{
	const struct panel *panel = &plot->panels[index];
	int style = put_title(out, panel, plot->series) ? 1 : 2;
	double scale = put_axis(out, panel);

	if (!panel->nr_values)
		fputs("plot -1\n", out);
	else if (panel->nr_values < MANY_VALUES)
		fprintf(out,
			"plot \"%s.csv\" skip 1 using 1:($%zu / %g) with linespoints linestyle %d\n",
			plot->name, index + 2, scale, style);
	else
		fprintf(out,
			"plot \"%1$s.csv\" skip 1 using 1:($%2$zu / %3$g) with filledcurves y=0 linestyle %4$d, \\\n"
			"\t\"\" skip 1 using 1:($%2$zu / %3$g) with lines linestyle %4$d\n",
			plot->name, index + 2, scale, style);
}

void plot_write_script(FILE *out, const struct plot *plot)
{
	int count = (int)plot->nr_panels;
	int columns = count > ONE_COLUMN_PANELS ? 2 : 1;

	put_setup(out, plot, (count + columns - 1) / columns, columns);
	for (int i = 0; i < count; i++) {
		fputs(i == 1 ? "unset label\n\n" : "\n", out);
		if (i + columns >= count)
			fputs("set xlabel \"time (seconds)\"\n", out);
		put_panel(out, plot, i);
	}
	fputs("unset multiplot\n", out);
}
