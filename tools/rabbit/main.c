// SPDX-License-Identifier: GPL-2.0
/* rabbit: runs a command, and samples the counters until it ends. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../lib/deadline.h"
#include "../lib/print.h"
#include "../lib/target.h"
#include "rabbit.h"

static struct options options;
static struct run run;
static struct series series;
static struct directory directory;

/* Returns false once the lease has been revoked. */
static bool take_sample(struct meter *meter, struct span *sample, bool last)
{
	bool rotate = !last && options.rotate &&
		      (series.total->samples + 1) % options.rotate == 0;
	bool alive = meter_sample(meter, &run, sample, rotate);

	if (run.facts[FACT_LEFT_RUNNING])
		sample->status |= PMC_STATUS_INCOMPLETE;
	series_add(&series, sample);
	if (options.output)
		directory_add(&directory, &series, sample, options.flush);
	return alive;
}

/* Keeps to the beat that began at @start, and skips those that have passed. */
static uint64_t next_beat(uint64_t start)
{
	uint64_t period;

	if (!options.sample)
		return NEVER;
	period = NS_PER_S / options.sample;
	return start + ((now_ns() - start) / period + 1) * period;
}

/* Returns false if the command ends first. It decides what a signal means. */
static bool wait_until(uint64_t deadline, int signal_fd, struct child *child)
{
	struct pollfd signals = { .fd = signal_fd, .events = POLLIN };

	do {
		struct timespec left;

		if (ppoll(&signals, 1, time_until(deadline, &left), NULL) > 0)
			signals_handle(signal_fd, child);
	} while (child->pid && now_ns() < deadline);
	return child->pid;
}

static void sample_command(struct meter *meter, int signal_fd,
			   struct child *child)
{
	struct span *sample = span_new(&run);
	uint64_t start = meter->sampled;
	bool alive = true;

	while (wait_until(alive ? next_beat(start) : NEVER, signal_fd, child))
		alive = take_sample(meter, sample, false);
	/* Before the stop, so that none can work uncounted and be gone. */
	if (!meter->whole_machine &&
	    lease_has_survivors(meter->fd, pmc_plan_events(meter->plan)))
		run.facts[FACT_LEFT_RUNNING] = must_format("yes");
	meter_stop(meter);
	if (alive)
		take_sample(meter, sample, true);
	free(sample);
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
	texts_add(
		&run.notes,
		must_format(
			SAMPLES_FILE
			" has only the first %" PRIu64
			" samples, as writing failed: %s; this summary covers them all",
			directory.nr_written, strerror(directory.error)));
}

/* The directory comes first, since standard error may be slow. */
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
	/* They can be drawn later, so nothing is lost if this fails. */
	if (options.output)
		plots_draw(&directory, &series);
	return ok;
}

static bool passes_strict(void)
{
	char status[STATUS_SIZE];

	for (size_t i = 0; options.strict && i < run.nr_items; i++) {
		struct value value = item_value(&run.items[i], &run,
						series.total);

		if (value_is_exact(&value))
			continue;
		complain(
			"%s is not exact (%s); measure again, or leave out -strict to accept it",
			run.items[i].name, value_status(&value, status));
		return false;
	}
	return true;
}

static int measure(void)
{
	int signal_fd = signals_open();
	struct meter meter = { 0 };
	struct child child = { 0 };

	/* First, so that it never has the lease or the directory's lock. */
	child_fork(&child, options.command);
	meter_open(&meter, &options, child.pid, &run);
	describe_run(&run, &options, &meter);
	series_init(&series, &run);
	if (options.output)
		directory_create(&directory, &options, &series);

	meter_start(&meter);
	if (!child_release(&child, options.command[0]))
		return child.status;
	if (options.output)
		directory_keep(&directory);
	sample_command(&meter, signal_fd, &child);
	meter_close(&meter);
	finish_run(&child);
	return report() && passes_strict() ? child.status : EXIT_PMCDEV;
}

static int look_back(void)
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
	return options.summary || options.plot ? look_back() : measure();
}
