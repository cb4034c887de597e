// SPDX-License-Identifier: GPL-2.0
/* pmcdev stat: when counting starts and stops, and when a report is due. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/personality.h>

#include "../lib/deadline.h"
#include "stat.h"

/* One run of the command, or one spell of watching. */
struct run {
	struct session *session;
	struct output *output;
	unsigned int pass;
	struct child child;
	struct leases leases;
	struct collector collector;
	struct pollfd *polled; /* the signals, then the leases */
	size_t live_leases;

	/* By now_ns(). */
	uint64_t start_at, stop_at, kill_at, report_at;
	uint64_t started, sampled; /* 0 until counting starts */
};

static void start_counting(struct run *run)
{
	const struct stat_options *options = &run->session->options;
	struct timespec day;

	clock_gettime(CLOCK_REALTIME, &day);
	if (!run->session->start_us)
		run->session->start_us = day.tv_sec * 1000000 +
					 day.tv_nsec / 1000;
	collector_start(&run->collector);
	leases_enable(&run->leases, true);
	run->started = run->sampled = now_ns();
	run->start_at = NEVER;
	run->stop_at = deadline_from(run->started, options->duration);
	run->report_at = deadline_from(run->started, options->interval);
}

/* Takes over @note, which says what work the totals lack. */
static void mark_incomplete(struct session *session, char *note)
{
	session_add_note(session, note);
	session->lacks_work = true;
}

static void note_hotplug(struct run *run, const struct sample *sample)
{
	struct session *session = run->session;
	size_t rows = run->collector.buffer.count;

	if (session->options.target.kind != PMC_TARGET_CPUS)
		return;
	if (records_at(&sample->records, 0)->row.status & PMC_STATUS_PARTIAL)
		session_add_note(
			session,
			must_format(
				"a CPU came online meanwhile, and is not counted; start again to include it"));
	session->first_rows = session->first_rows ?: rows;
	if (rows != session->first_rows)
		mark_incomplete(
			session,
			must_format(
				"the runs had different numbers of CPUs online; measure again"));
}

static void take_sample(struct run *run, struct report *report)
{
	struct sample sample = { .started = run->started, .pass = run->pass };
	uint64_t now = now_ns();

	collector_read(&run->collector);
	collector_sample(&run->collector, &sample);
	note_hotplug(run, &sample);
	if (run->started) {
		sample.elapsed = now - run->sampled;
		sample.time = now - run->started;
	}
	run->sampled = now;
	report_add(report, run->session, &sample);
	sample_free(&sample);
}

static void report_interval(struct run *run)
{
	uint64_t interval = run->session->options.interval;
	struct report report = { 0 };

	take_sample(run, &report);
	output_report(run->output, run->session, &report);
	/* Keep to the beat, and skip those that have passed. */
	run->report_at += ((now_ns() - run->report_at) / interval + 1) *
			  interval;
}

/* Sleeps until @deadline at most, and deals with signals and leases. */
static void wait_until(struct run *run, uint64_t deadline)
{
	struct timespec left;
	size_t count = 1 + run->leases.count;
	bool drain = false;
	int ending;

	if (ppoll(run->polled, count, time_until(deadline, &left), NULL) < 0)
		return;
	for (size_t i = 1; i < count; i++) {
		drain |= run->polled[i].revents & POLLPRI;
		if (run->polled[i].revents & (POLLHUP | POLLERR)) {
			run->polled[i].fd = -1;
			run->live_leases--;
		}
	}
	if (drain)
		collector_read(&run->collector);
	if (!run->polled[0].revents)
		return;
	ending = signals_handle(run->session->signal_fd, &run->child);
	if (ending)
		run->session->interrupted = ending;
}

/* A command decides for itself what a signal means, and is counted to its end. */
static bool is_over(const struct run *run)
{
	if (run->session->options.command)
		return !run->child.pid;
	return run->session->interrupted || run->output->failed ||
	       (run->leases.count && !run->live_leases);
}

static void count(struct run *run)
{
	while (!is_over(run)) {
		uint64_t now = now_ns();

		if (now >= earlier(run->stop_at, run->kill_at))
			break;
		if (now >= run->start_at)
			start_counting(run);
		else if (now >= run->report_at)
			report_interval(run);
		wait_until(run, earlier(earlier(run->start_at, run->report_at),
					earlier(run->stop_at, run->kill_at)));
	}
	if (run->started)
		leases_enable(&run->leases, false);
}

static void wait_for_command(struct run *run)
{
	while (run->child.pid) {
		if (now_ns() >= run->kill_at) {
			kill(run->child.pid, SIGTERM);
			run->kill_at = NEVER;
		}
		wait_until(run, run->kill_at);
	}
}

static void watch_descriptors(struct run *run)
{
	run->live_leases = run->leases.count;
	run->polled = must_calloc(1 + run->leases.count, sizeof(*run->polled));
	run->polled[0].fd = run->session->signal_fd;
	run->polled[0].events = POLLIN;
	for (size_t i = 0; i < run->leases.count; i++) {
		run->polled[1 + i].fd = run->leases.fds[i];
		run->polled[1 + i].events = POLLPRI;
	}
}

/* Returns false, with the exit status in the child, if nothing will run. */
static bool begin(struct run *run)
{
	const struct stat_options *options = &run->session->options;

	/* Before the leases, so that the child never has their descriptors. */
	if (options->command)
		child_fork(&run->child, options->command);
	if (!leases_take(&run->leases, run->session, &run->child, run->pass)) {
		int signal = run->session->interrupted;

		run->child.status = signal ? 128 + signal : EXIT_PMCDEV;
		return false;
	}
	collector_init(&run->collector, run->session, &run->leases);
	run->start_at = deadline_after(options->delay);
	run->kill_at = deadline_after(options->timeout);
	run->stop_at = run->report_at = NEVER;
	if (!options->delay)
		start_counting(run);
	if (!options->command ||
	    child_release(&run->child, options->command[0]))
		return true;
	collector_free(&run->collector);
	leases_release(&run->leases);
	return false;
}

/* Of a run whose counting is over. */
static enum ending ending_of(const struct run *run)
{
	const struct session *session = run->session;

	if (!session->options.command)
		return run->leases.count && !run->live_leases ? ENDED_EXIT :
								ENDED_WINDOW;
	if (run->child.pid)
		return run->stop_at < run->kill_at ? ENDED_WINDOW :
						     ENDED_TIMEOUT;
	if (run->child.signal)
		return ENDED_SIGNAL;
	return session->interrupted ? ENDED_INTERRUPT : ENDED_EXIT;
}

/* JSON has a field for it, and on a terminal the user has seen it happen. */
static void set_ending(struct session *session, enum ending ending)
{
	const struct stat_options *options = &session->options;

	if (ending >= ENDED_INTERRUPT && session->how_ended < ENDED_INTERRUPT &&
	    options->output && options->format.kind != PMC_FORMAT_JSON)
		session_add_note(session,
				 must_format("the run was cut short (%s)",
					     ending_name(ending)));
	if (ending > session->how_ended)
		session->how_ended = ending;
}

/* Sets from runs that went different ways do not describe one program. */
static void compare_endings(struct run *run)
{
	struct session *session = run->session;

	if (session->options.command && !run->child.pid)
		session->ending = MAX(session->ending, run->child.status);
	if (!run->pass)
		session->first_ending = run->child.status;
	else if (!run->child.pid && run->child.status != session->first_ending)
		mark_incomplete(
			session,
			must_format(
				"run %u ended with status %d but the first with %d, so their sets counted different work",
				run->pass + 1, run->child.status,
				session->first_ending));
}

/* After the last sample, since this read takes the rows of exited tasks. */
static void note_survivors(struct run *run)
{
	const struct stat_options *options = &run->session->options;
	struct records rows = RECORDS(pmc_plan_events(run->session->plan));

	if (run->child.pid || !run->leases.count || options->target.nr_pids ||
	    target_is_machine_wide(&options->target))
		return;
	records_read(&rows, run->leases.fds[0], PMC_READ_ROWS);
	if (rows.count > 1 &&
	    !(records_at(&rows, 0)->row.status & PMC_STATUS_ENDED))
		mark_incomplete(
			run->session,
			must_format(
				"the command left processes running, whose later work is not counted; have it wait for them"));
	records_free(&rows);
}

/* Adds a run to @report, and prints that after the @last repeat's last pass. */
static bool run_once(struct run *run, struct report *report, bool last)
{
	struct session *session = run->session;

	if (!begin(run))
		return false;
	watch_descriptors(run);
	count(run);
	set_ending(session, ending_of(run));
	compare_endings(run);

	/* A run that was cut short would spoil the mean of the others. */
	if (!session->interrupted || !report->nr_lines)
		take_sample(run, report);
	note_survivors(run);
	collector_free(&run->collector);
	leases_release(&run->leases);
	if (session->options.interval ||
	    (last && run->pass + 1 == session_passes(session)))
		output_report(run->output, session, report);
	wait_for_command(run);
	tell_of_crash(&session->options, &run->child);
	free(run->polled);
	return !session->interrupted;
}

/* Returns the last status that was not 0. */
static int run_all(struct session *session, struct output *output)
{
	unsigned int repeat = session->options.repeat;
	struct report report = { 0 };
	bool go_on = true;
	int status = 0;

	for (unsigned int i = 1; go_on && i <= repeat; i++)
		for (unsigned int pass = 0;
		     go_on && pass < session_passes(session); pass++) {
			struct run run = { .session = session,
					   .output = output,
					   .pass = pass };

			go_on = run_once(&run, &report, i == repeat);
			if (run.child.status)
				status = run.child.status;
		}
	/* The series ended before its last run. */
	if (report.nr_lines) {
		set_ending(session, ENDED_INTERRUPT);
		output_report(output, session, &report);
	}
	return status;
}

/* It takes effect at an exec, so on the command alone. */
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

	if (options->format.kind == PMC_FORMAT_CSV)
		print_csv_header(out, options->format.separator);
	must_close_text(out);
	output_open(output, options, header);
	free(header);
}

int stat_main(int argc, char **argv)
{
	static struct session session = { .ending = -1 };
	const struct stat_options *options = &session.options;
	struct output output;

	stat_parse_options(&session.options, argc, argv);
	if (options->no_aslr)
		turn_off_aslr();
	if (options->regions)
		return stat_regions(options);
	session_plan(&session);
	open_output(&output, options);
	session.signal_fd = signals_open();
	return output_status(&output, options, run_all(&session, &output));
}
