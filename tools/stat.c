// SPDX-License-Identifier: GPL-2.0
/* pmcdev stat: when counting starts and stops, and when a report is due. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stat.h"

#define NEVER UINT64_MAX

struct output {
	int fd;
	bool used; /* so that it needs no title or header */
	bool failed;
	const char *flaw; /* the status of some number that was not exact */
};

/* One run of the command, or one spell of watching. */
struct run {
	struct session *session;
	struct output *output;
	struct child child;
	struct leases leases;
	struct collector collector;
	struct pollfd *polled; /* the signals, then the leases */
	size_t live_leases;

	/* By now_ns(). */
	uint64_t start_at, stop_at, kill_at, report_at;
	uint64_t started, sampled; /* 0 until counting starts */
};

static void output_open(struct output *output,
			const struct stat_options *options)
{
	struct stat file;

	*output = (struct output){ .fd = STDERR_FILENO };
	if (!options->output)
		return;
	output->fd = STDOUT_FILENO;
	if (!strcmp(options->output, "-"))
		return;
	output->fd = open(options->output,
			  O_WRONLY | O_CREAT | O_CLOEXEC |
				  (options->append ? O_APPEND : O_TRUNC),
			  0666);
	if (output->fd < 0 || fstat(output->fd, &file))
		die("cannot write to '%s': %s; give -o another file",
		    options->output, strerror(errno));
	output->used = options->format == FORMAT_CSV && file.st_size;
}

static void output_write(struct output *output, const char *text, size_t size)
{
	struct pollfd writable = { .fd = output->fd, .events = POLLOUT };

	while (size && !output->failed) {
		ssize_t written = write(output->fd, text, size);

		if (written >= 0) {
			text += written;
			size -= written;
		} else if (errno == EAGAIN) {
			/* The command shares the stream, and its flags. */
			poll(&writable, 1, -1);
		} else {
			complain(
				"cannot write the counts: %s; send them elsewhere with -o",
				strerror(errno));
			output->failed = true;
		}
	}
}

/* In one write, so that the command's own output does not land inside. */
static void output_report(struct output *output, const struct session *session,
			  struct report *report)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		die("out of memory");
	if (session->options.format == FORMAT_JSON)
		print_json(out, session, report);
	else if (session->options.format == FORMAT_CSV)
		print_csv(out, session, report, !output->used);
	else
		print_table(out, session, report, !output->used);
	must_flush(out);
	fclose(out);
	output_write(output, text, size);
	free(text);

	output->used = true;
	if (!output->flaw)
		output->flaw = report_flaw(report, session);
	report_free(report);
}

static uint64_t after(uint64_t now, uint64_t period)
{
	return period ? now + period : NEVER;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static void start_counting(struct run *run)
{
	const struct stat_options *options = &run->session->options;

	leases_enable(&run->leases, true);
	run->started = run->sampled = now_ns();
	run->start_at = NEVER;
	run->stop_at = after(run->started, options->duration);
	run->report_at = after(run->started, options->interval);
}

static void take_sample(struct run *run, struct report *report)
{
	struct sample sample = { .started = run->started };
	uint64_t now = now_ns();

	collector_read(&run->collector);
	collector_sample(&run->collector, &sample);
	if (run->started) {
		sample.elapsed = now - run->sampled;
		sample.time = now - run->started;
	}
	run->sampled = now;
	report_add(report, run->session, &sample);
	records_free(&sample.records);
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
	uint64_t now = now_ns(), left = deadline > now ? deadline - now : 0;
	const struct timespec timeout = { (time_t)(left / NS_PER_S),
					  (long)(left % NS_PER_S) };
	size_t count = 1 + run->leases.count;
	bool drain = false;
	int ending;

	if (ppoll(run->polled, count, deadline == NEVER ? NULL : &timeout,
		  NULL) < 0)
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
	return run->session->interrupted || !run->live_leases ||
	       run->output->failed;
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

/* As a shell would; it sees only our exit status. */
static void tell_of_crash(const struct run *run)
{
	const struct stat_options *options = &run->session->options;
	int signal = run->child.signal;

	if (signal && signal != SIGINT && signal != SIGPIPE &&
	    signal != SIGTERM && !stat_stderr_is_data(options))
		complain("'%s' was killed: %s", options->command[0],
			 strsignal(signal));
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
	if (!leases_take(&run->leases, run->session, &run->child)) {
		run->child.status = 128 + run->session->interrupted;
		return false;
	}
	run->start_at = after(now_ns(), options->delay);
	run->kill_at = after(now_ns(), options->timeout);
	run->stop_at = run->report_at = NEVER;
	if (!options->delay)
		start_counting(run);
	if (!options->command ||
	    child_release(&run->child, options->command[0]))
		return true;
	leases_release(&run->leases);
	return false;
}

/* Adds a run to @report, and prints that after the @last. */
static bool run_once(struct run *run, struct report *report, bool last)
{
	struct session *session = run->session;

	if (!begin(run))
		return false;
	collector_init(&run->collector, session, &run->leases);
	watch_descriptors(run);
	count(run);

	/* A run that was cut short would spoil the mean of the others. */
	if (!session->interrupted || !report->nr_lines)
		take_sample(run, report);
	collector_free(&run->collector);
	leases_release(&run->leases);
	if (last)
		output_report(run->output, session, report);
	wait_for_command(run);
	tell_of_crash(run);
	free(run->polled);
	return !session->interrupted;
}

int stat_main(int argc, char **argv)
{
	static struct session session;
	const struct stat_options *options = &session.options;
	struct report report = { 0 };
	struct output output;
	bool go_on = true;
	int status = 0;

	stat_parse_options(&session.options, argc, argv);
	session_encode_events(&session);
	output_open(&output, options);
	session.signal_fd = signals_open();

	for (unsigned int i = 1; go_on && i <= options->repeat; i++) {
		struct run run = { .session = &session, .output = &output };

		go_on = run_once(&run, &report, i == options->repeat);
		if (run.child.status)
			status = run.child.status;
	}
	if (report.nr_lines)
		output_report(&output, &session, &report);

	if (output.failed)
		return EXIT_PMCDEV;
	if (!options->strict || !output.flaw)
		return status;
	if (!stat_stderr_is_data(options))
		complain(
			"a count is not exact (%s); measure again, or leave out --strict to accept it",
			output.flaw);
	return EXIT_PMCDEV;
}
