// SPDX-License-Identifier: GPL-2.0
/* A directory of rabbit's: run.txt, a form feed, and the rows of samples.csv. */
#include "../../tools/rabbit/run.h"
#include "harness.h"

struct reading_back {
	FILE *in;
	struct run run;
	struct series series;
};

static void read_record(void *context)
{
	struct reading_back *back = context;

	record_read(back->in, RECORD_FILE, &back->run);
}

static void read_samples(void *context)
{
	struct reading_back *back = context;

	samples_read(back->in, SAMPLES_FILE, &back->run, &back->series);
}

/* What a command leaves to its exit stays allocated, if it is small. */
static bool read_with(void (*step)(void *), struct reading_back *back,
		      const char *text)
{
	bool accepted;

	back->in = fopen(file_with(0, text, strlen(text)), "r");
	CHECK(back->in);
	accepted = survives(step, back);
	fclose(back->in);
	return accepted;
}

static char *record_of(const struct run *run)
{
	struct draft draft;

	record_write_start(draft_open(&draft), run);
	if (run->finished)
		record_write_end(draft.out, run);
	return draft_close(&draft);
}

/* What it writes, it reads as the same. */
static void check_record(const struct run *run)
{
	struct reading_back again = { 0 };
	char *first = record_of(run), *second;

	CHECK(read_with(read_record, &again, first));
	second = record_of(&again.run);
	CHECK(!strcmp(first, second));
	free(first);
	free(second);
}

static void show(const struct series *series)
{
	summary_print(nowhere(), series);
	for (int of_metrics = 0; of_metrics < 2; of_metrics++) {
		struct plot plot = { .name = "plot",
				     .of_metrics = of_metrics,
				     .series = series };

		plot_init(&plot);
		plot_write_data(nowhere(), &plot);
		if (plot.nr_panels)
			plot_write_script(nowhere(), &plot);
		plot_free(&plot);
	}
}

void fuzz(char *text, size_t size)
{
	struct reading_back back = { 0 };
	struct draft samples;

	if (!read_with(read_record, &back, strsep(&text, "\f")))
		return;
	check_record(&back.run);

	/* With the header that fits, or nothing would get past that. */
	samples_write_header(draft_open(&samples), &back.run);
	fputs(text ? text : "", samples.out);
	series_init(&back.series, &back.run);
	if (read_with(read_samples, &back, draft_close(&samples)))
		show(&back.series);
	free(samples.text);
	free(back.series.total);
	for (size_t i = 0; i < MAX_POINTS; i++)
		free(back.series.points[i]);
}
