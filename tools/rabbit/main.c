// SPDX-License-Identifier: GPL-2.0
/*
 * rabbit: runs a command and samples the counters until it ends, or shows an
 * earlier run again.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rabbit.h"

static struct options options;
static struct run run;
static struct series series;
static struct directory directory;

static void take_sample(struct meter *meter, struct span *sample, bool is_last)
{
	bool rotate = !is_last && options.rotate &&
		      (series.total->samples + 1) % options.rotate == 0;

	meter_sample(meter, &run, sample, rotate);
	if (meter->measurement.left_running)
		sample->status |= PMC_STATUS_INCOMPLETE;
	if (meter->measurement.collector.interval.lost)
		must_add_note(&run.notes, CGROUP_ROWS_LOST_NOTE);
	if (meter->measurement.collector.has_lost_cgroup)
		must_add_note(&run.notes, CGROUP_REPLACED_NOTE);
	series_add(&series, sample);
	if (options.output)
		directory_add(&directory, &series, sample, options.flush);
}

/* If the lease is revoked, the samples end with the first that says so. */
static void sample_command(struct meter *meter)
{
	struct measurement *measurement = &meter->measurement;
	struct span *sample = span_new(&run);

	while (!(sample->status & PMC_STATUS_REVOKED) &&
	       measurement_next(measurement) == WAKE_TICK) {
		take_sample(meter, sample, false);
		ticker_advance(&measurement->ticker);
	}
	measurement_stop(measurement);
	if (measurement->left_running)
		run.facts[FACT_LEFT_RUNNING] = must_format("yes");
	if (!(sample->status & PMC_STATUS_REVOKED))
		take_sample(meter, sample, true);
	free(sample);
	measurement_release(measurement);
	measurement_finish(measurement);
}

static void finish_run(const struct child *child)
{
	run.finished = true;
	run.facts[FACT_SAMPLES] = must_format("%" PRIu64,
					      series.total->samples);
	run.facts[FACT_EXIT] = must_format("%d", child->status);
	if (child->signal)
		run.facts[FACT_SIGNAL] = must_format("%s",
						     strsignal(child->signal));
	if (options.output)
		directory_flush(&directory);
	run.facts[FACT_STATUS] = must_format(
		"%s", directory.error ? pmc_status_name(PMC_STATUS_INCOMPLETE) :
					series_status(&series));
	if (!directory.error)
		return;
	run.facts[FACT_WRITE_ERROR] = must_format("%s",
						  strerror(directory.error));
	must_add_note(
		&run.notes,
		SAMPLES_FILE
		" has only the first %" PRIu64
		" samples, as writing failed: %s; this summary covers them all",
		directory.nr_written, strerror(directory.error));
}

/*
 * Returns false if some of the results could not be kept. The directory is written
 * first, since standard error may be slow.
 */
static bool report(void)
{
	struct draft summary;
	bool ok = true;

	summary_print(draft_open(&summary), &series);
	draft_close(&summary);
	if (options.output)
		ok = directory_finish(&directory, &run, &summary);
	/* In one write, so that no other output lands inside. */
	if (write_text(STDERR_FILENO, summary.text, summary.size) <
	    summary.size)
		ok &= options.output != NULL;
	free(summary.text);
	/* Plots can be drawn again later, so it is no failure if these cannot. */
	if (options.output)
		plots_draw(&directory, &series);
	return ok;
}

static bool passes_strict(void)
{
	char status[STATUS_SIZE];

	for (size_t i = 0; options.strict && i < run.nr_items; i++) {
		struct pmc_result result = item_result(&run.items[i], &run,
						       series.total);

		if (!result.status)
			continue;
		complain(
			"%s is not exact (%s); measure again, or leave out -strict to accept it",
			run.items[i].name, status_text(&result, status));
		return false;
	}
	return true;
}

static int measure(void)
{
	static struct meter meter;
	const struct child *child = &meter.measurement.child;

	meter_open(&meter, &options, &run);
	describe_run(&run, &options, &meter);
	series_init(&series, &run);
	if (options.output)
		directory_create(&directory, &options, &series);

	if (!measurement_launch(&meter.measurement))
		return child->status;
	if (options.output)
		directory_keep(&directory);
	sample_command(&meter);
	selection_close(&meter.selection);
	finish_run(child);
	return report() && passes_strict() ? child->status : EXIT_PMCDEV;
}

static int show_earlier_run(void)
{
	directory_read(&directory,
		       options.summary ? options.summary : options.plot, &run,
		       &series);
	if (options.plot && !plots_draw(&directory, &series))
		return EXIT_PMCDEV;
	if (options.summary)
		summary_print(stdout, &series);
	must_flush(stdout);
	if (!passes_strict())
		return EXIT_PMCDEV;
	if (options.strict && run_has_failed(&run))
		die(FAILED_NOTE "; leave out -strict to accept it");
	return 0;
}

int main(int argc, char **argv)
{
	program_name = "rabbit";
	hold_standard_streams();
	options_parse(&options, argc, argv);
	return options.summary || options.plot ? show_earlier_run() : measure();
}
