// SPDX-License-Identifier: GPL-2.0
/* pmcdev stat: makes each run, and decides how it ended and when a report is due. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/personality.h>
#include <unistd.h>

#include "stat.h"

/* One pass of one run. */
struct run {
	struct session *session;
	struct output *output;
	unsigned int pass;
	struct measurement measurement;
	struct software *software;
	struct interval whole; /* for --summary */
};

static void follow_leases(void *context, bool is_counting)
{
	struct run *run = context;
	struct timespec day;

	clock_gettime(CLOCK_REALTIME, &day);
	if (!run->session->start_us)
		run->session->start_us = day.tv_sec * 1000000 +
					 day.tv_nsec / 1000;
	software_enable(run->software, is_counting);
	kernel_counts_enable(&run->session->selection.kernel, is_counting);
}

static void fill_software(void *software, struct records *reading)
{
	software_fill(software, reading);
}

static void open_software(struct run *run)
{
	const struct event_list *events = &run->session->selection.events;
	struct measurement *measurement = &run->measurement;
	bool is_wanted = false;

	for (size_t i = 0; i < events->count; i++)
		is_wanted |= events->at[i].source >= SOURCE_SWITCHES;
	if (!is_wanted || measurement->target->kind != PMC_TARGET_CPUS)
		return;
	run->software = software_open(&measurement->leases);
	if (!run->software)
		must_add_note(
			&run->session->notes,
			"switches, migrations and faults of CPUs need perf_event_open, which failed: %s; run as root, or lower kernel.perf_event_paranoid",
			strerror(errno));
	measurement->collector.amend = fill_software;
	measurement->collector.context = run->software;
}

static void open_kernel_counts(struct run *run)
{
	struct session *session = run->session;
	const struct kernel_target where = {
		.target = &session->options.target,
		.child = run->measurement.child.pid,
		.is_delayed = session->options.delay,
		.row_of_cpu = session->places ? places_row_of : NULL,
		.context = session->places,
	};

	kernel_counts_open(&session->selection.kernel, &where);
}

/* Runs the line of --pre or --post, if there is one. Returns whether it succeeded. */
static bool run_hook(const char *option, const char *line)
{
	int status = line ? run_in_shell(line) : 0;

	if (status)
		complain(
			"'%s' of %s ended with status %d, so the runs end here",
			line, option, status);
	return !status;
}

static void release(struct run *run)
{
	measurement_release(&run->measurement);
	software_close(run->software);
	kernel_counts_close(&run->session->selection.kernel);
}

/* Returns false, with our exit status in the child, if nothing will run. */
static bool begin(struct run *run)
{
	struct stat_options *options = &run->session->options;
	struct measurement *measurement = &run->measurement;

	*measurement = (struct measurement){
		.command = options->command,
		.target = &options->target,
		.delay = options->delay,
		.duration = options->duration,
		.timeout = options->timeout,
		.interval = options->interval,
		.control = &options->control,
		.follow = follow_leases,
		.context = run,
		.collector.sockets = run->session->selection.sockets,
		.collector.by_row = split_is_by_task(options->split) ||
				    options->target.kind == PMC_TARGET_CPUS,
	};
	if (!run_hook("--pre", options->pre)) {
		measurement->child.status = EXIT_PMCDEV;
		return false;
	}
	if (options->sync)
		sync();
	measurement_fork(measurement);
	if (!session_take_leases(run->session, measurement, run->pass)) {
		measurement->child.status =
			measurement->interrupted ?
				128 + measurement->interrupted :
				EXIT_PMCDEV;
		return false;
	}
	open_software(run);
	open_kernel_counts(run);
	if (measurement_launch(measurement))
		return true;
	release(run);
	return false;
}

static void note_hotplug(struct session *session,
			 const struct interval *interval)
{
	if (interval->total->row.status & PMC_STATUS_PARTIAL)
		must_add_note(
			&session->notes,
			"a CPU came online meanwhile, and is not counted; start again to include it");
	session->first_nr_cpus = session->first_nr_cpus ?: interval->rows.count;
	if (interval->rows.count == session->first_nr_cpus)
		return;
	must_add_note(
		&session->notes,
		"the runs had different numbers of CPUs online; measure again");
	session->lacks_work = true;
}

/* Whether the command has exited, and all that it did was counted in one interval. */
static bool has_whole_command(const struct measurement *measurement)
{
	return target_is_command(measurement->target) &&
	       !measurement->child.pid && !measurement->delay &&
	       !measurement->interval && !options_given("control");
}

static void add_interval(struct run *run, struct report *report)
{
	struct measurement *measurement = &run->measurement;
	struct interval *interval = collector_sample(&measurement->collector);
	struct session *session = run->session;

	kernel_counts_read(&session->selection.kernel);
	if (session->options.target.kind == PMC_TARGET_CPUS &&
	    session->needs_lease)
		note_hotplug(session, interval);
	if (measurement->collector.has_lost_cgroup)
		must_add_note(&session->notes, CGROUP_REPLACED_NOTE);
	session->timed = has_whole_command(measurement) ? &measurement->child :
							  NULL;
	if (session->options.summary)
		interval_add(&run->whole, interval);
	report_add(report, session, interval, run->pass);
}

static void count(struct run *run)
{
	uint64_t wanted = run->session->options.nr_intervals, intervals = 0;
	struct measurement *measurement = &run->measurement;
	struct report report = { 0 };

	while (measurement_next(measurement) == WAKE_TICK) {
		/* The caller reports the last interval. */
		if (++intervals == wanted) {
			measurement->stop_at = now_ns();
			break;
		}
		add_interval(run, &report);
		output_report(run->output, run->session, &report);
		ticker_advance(&measurement->ticker);
		/* Without a command to wait for, there is then no reason to go on. */
		if (run->output->failed && !measurement->command)
			break;
	}
	measurement_stop(measurement);
}

/* Reports the last interval, which is in @report, and then the whole run. */
static void summarise(struct run *run, struct report *report)
{
	output_report(run->output, run->session, report);
	report_add(report, run->session, &run->whole, run->pass);
	interval_free(&run->whole);
}

/* Call it after the last reading, which tells whether a lease was revoked. */
static enum ending ending_of(const struct measurement *measurement)
{
	if (!measurement->command) {
		if (!measurement_leases_ended(measurement))
			return ENDED_WINDOW;
		return measurement->collector.so_far->row.status &
				       PMC_STATUS_REVOKED ?
			       ENDED_INTERRUPT :
			       ENDED_EXIT;
	}
	if (measurement->child.pid)
		return measurement->stop_at < measurement->kill_at ?
			       ENDED_WINDOW :
			       ENDED_TIMEOUT;
	if (measurement->child.signal)
		return ENDED_SIGNAL;
	return measurement->interrupted ? ENDED_INTERRUPT : ENDED_EXIT;
}

/*
 * A run that was cut short gets a note only in a file of text or CSV. JSON has a
 * field for it, and at a terminal the user has seen it happen.
 */
static void set_ending(struct session *session, enum ending ending)
{
	const struct stat_options *options = &session->options;

	if (ending >= ENDED_INTERRUPT && session->ending < ENDED_INTERRUPT &&
	    options->output && options->format.kind != PMC_FORMAT_JSON)
		must_add_note(&session->notes, "the run was cut short (%s)",
			      ending_name(ending));
	if (ending > session->ending)
		session->ending = ending;
}

/*
 * Passes that ended differently did not do the same work, so their sets do not go
 * together.
 */
static void note_exit_status(struct session *session, const struct child *child,
			     unsigned int pass)
{
	if (session->options.command && !child->pid)
		session->exit_status = MAX(session->exit_status, child->status);
	if (!pass && !session->is_deeper)
		session->first_pass_status = child->status;
	if (child->pid || child->status == session->first_pass_status)
		return;
	must_add_note(
		&session->notes,
		"run %u%s ended with status %d but the first with %d, so their sets counted different work",
		pass + 1, session->is_deeper ? " of a deeper level" : "",
		child->status, session->first_pass_status);
	session->lacks_work = true;
}

/* Whether the report has to wait for sessions that this one may lead to. */
static bool goes_deeper(const struct stat_options *options)
{
	return options->topdown && options->rerun;
}

/*
 * Adds a pass to @report, and prints that if it is complete. Returns false if no
 * more passes should follow.
 */
static bool run_once(struct run *run, struct report *report, bool is_last_run)
{
	struct measurement *measurement = &run->measurement;
	struct session *session = run->session;
	bool is_kept;

	if (!begin(run))
		return false;
	count(run);
	/* A run that was cut short would spoil the mean of the others. */
	is_kept = !measurement->interrupted || !report->nr_lines;
	if (is_kept)
		add_interval(run, report);
	set_ending(session, ending_of(measurement));
	note_exit_status(session, &measurement->child, run->pass);
	if (is_kept && measurement->left_running) {
		must_add_note(&session->notes, LEFT_RUNNING_NOTE);
		session->lacks_work = true;
	}
	if (session->options.summary)
		summarise(run, report);
	release(run);

	if (session->options.interval ||
	    (is_last_run && run->pass + 1 == session_passes(session) &&
	     !goes_deeper(&session->options)))
		output_report(run->output, session, report);
	measurement_finish(measurement);
	tell_of_crash(&session->options, &measurement->child);
	if (measurement->interrupted)
		return false;
	if (run_hook("--post", session->options.post))
		return true;
	measurement->child.status = EXIT_PMCDEV;
	return false;
}

/* The runs of a session, and of any deeper ones. */
struct series {
	struct output *output;
	struct input input; /* only for --rerun */
	int status; /* the last exit status that was not 0 */
	unsigned int nr_runs; /* each pass counts as one */
	bool is_cut_short;
};

static void run_session(struct series *series, struct session *session,
			struct report *report)
{
	unsigned int repeat = session->options.repeat;

	for (unsigned int i = 1; !series->is_cut_short && i <= repeat; i++)
		for (unsigned int pass = 0;
		     !series->is_cut_short && pass < session_passes(session);
		     pass++) {
			struct run run = { .session = session,
					   .output = series->output,
					   .pass = pass };

			if (series->nr_runs && session->options.rerun &&
			    !input_replay(&series->input)) {
				must_add_note(&session->notes,
					      SPENT_INPUT_NOTE);
				session->lacks_work = true;
			}
			series->is_cut_short = !run_once(&run, report,
							 i == repeat);
			series->status = run.measurement.child.status ?:
						 series->status;
			series->nr_runs += !series->is_cut_short;
		}
}

/* Counts one level of the top-down tree after another, for as long as any matters. */
static void run_deeper(struct series *series, struct session *session,
		       struct report *report)
{
	struct session *deeper;

	while (!series->is_cut_short &&
	       (deeper = session_deeper(session, report))) {
		struct report more = { 0 };

		run_session(series, deeper, &more);
		report_absorb(report, session, &more, deeper);
	}
	if (series->nr_runs > session->options.repeat)
		must_add_note(
			&session->notes,
			"the command was run %u times, to count each node through a whole run",
			series->nr_runs);
}

/* Returns the last exit status that was not 0. */
static int run_all(struct session *session, struct output *output)
{
	struct series series = { .output = output };
	struct report report = { 0 };

	if (session->options.rerun)
		series.input = input_mark();
	run_session(&series, session, &report);
	while (session->options.is_endless && !series.is_cut_short &&
	       !output->failed) {
		session->start_us = 0;
		session->exit_status = -1;
		run_session(&series, session, &report);
	}
	if (goes_deeper(&session->options))
		run_deeper(&series, session, &report);
	if (!report.nr_lines)
		return series.status;
	if (series.is_cut_short)
		set_ending(session, ENDED_INTERRUPT);
	output_report(output, session, &report);
	return series.status;
}

/* The setting takes effect at an exec, so it changes only the command. */
static void turn_off_aslr(void)
{
	if (personality(personality(~0U) | ADDR_NO_RANDOMIZE) < 0)
		die("cannot turn off address randomisation: %s; allow personality() in this sandbox, or leave out --no-aslr",
		    strerror(errno));
}

static void open_output(struct output *output,
			const struct stat_options *options)
{
	char *header = NULL;
	size_t size;
	FILE *out = must_open_text(&header, &size);

	print_header(out, options);
	must_close_text(out);
	output_open(output, options, header);
	free(header);
}

int stat_main(int argc, char **argv)
{
	static struct session session = { .exit_status = -1 };
	const struct stat_options *options = &session.options;
	struct output output;

	stat_parse_options(&session.options, argc, argv);
	if (options->no_aslr)
		turn_off_aslr();
	if (options->regions)
		return stat_regions(options);
	session_select(&session);
	open_output(&output, options);
	return output_status(&output, options, run_all(&session, &output));
}
