// SPDX-License-Identifier: GPL-2.0
/* pmcdev record: takes the leases, and empties their rings into a file. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../lib/child.h"
#include "../lib/deadline.h"
#include "../lib/print.h"
#include "record.h"

/* The most that a SIGKILL can cost. */
#define ROUND_NS (250 * NS_PER_MS)

/* One for each of -p or -t, else one. */
struct lease {
	int fd;
	pmc_rings_t *rings;
};

struct run {
	struct record_options options;
	struct pmc_info info;
	struct pmc_event events[MAX_SAMPLED];
	struct child child;
	int signal_fd;
	int interrupted; /* by this signal */

	struct lease *leases;
	size_t nr_leases, live_leases;
	struct pollfd *polled; /* the signals, then the leases */
	uint64_t start_at, stop_at, round_at; /* by now_ns() */
	struct writer writer;
};

static void encode_events(struct run *run)
{
	const struct record_options *options = &run->options;
	char *caveats;

	close(open_device(&run->info));
	events_parse(&run->info, options->events, options->nr_events,
		     run->events);
	caveats = events_caveats(&run->info, run->events, options->nr_events);
	if (*caveats && !options->quiet)
		complain("%s", caveats);
	free(caveats);
	for (uint32_t i = 0; i < options->nr_events; i++) {
		struct pmc_event *event = &run->events[i];

		/* Its own, as in cycles/period=N/, goes before -c and -F. */
		if (event->period) {
			event->flags |= options->event_flags &
					~PMC_EVENT_FREQUENCY;
		} else {
			event->flags |= options->event_flags;
			event->period = options->period;
		}
	}
}

static struct pmc_lease_request request_for(struct run *run, size_t index)
{
	struct pmc_lease_request request =
		target_request(&run->options.target, index, run->child.pid);

	request.flags |= PMC_LEASE_TRACK;
	request.events = (uintptr_t)run->events;
	request.nr_events = run->options.nr_events;
	request.event_size = sizeof(*run->events);
	return request;
}

static void take_leases(struct run *run)
{
	size_t count = target_leases(&run->options.target);

	run->nr_leases = run->live_leases = count;
	run->leases = must_calloc(count, sizeof(*run->leases));
	run->polled = must_calloc(1 + count, sizeof(*run->polled));
	run->polled[0] = (struct pollfd){ run->signal_fd, POLLIN, 0 };
	for (size_t i = 0; i < count; i++) {
		struct pmc_lease_request request = request_for(run, i);
		struct lease *lease = &run->leases[i];

		lease->fd = must_open_device();
		must(pmc_lease_fit(lease->fd, &request, 0, NULL, 0));
		must(pmc_rings_open(lease->fd, run->options.pages,
				    &lease->rings));
		run->polled[1 + i] = (struct pollfd){ lease->fd, POLLIN, 0 };
	}
}

static void describe_kernel(struct run *run)
{
	const struct kernel_part *parts;
	uint32_t modes = 0;
	size_t count;

	for (uint32_t i = 0; i < run->options.nr_events; i++)
		modes |= run->events[i].flags;
	if (!(modes & PMC_EVENT_KERNEL))
		return;
	parts = kernel_parts(&count);
	if (!count)
		complain(
			"the kernel's addresses are hidden, so its functions will have no names; " KERNEL_HIDDEN_REMEDY);
	for (size_t i = 0; i < count; i++)
		write_kernel_part(&run->writer, &parts[i]);
}

/* The rings are there already, and tell of whatever changes meanwhile. */
static void describe_tasks(struct run *run)
{
	const struct record_options *options = &run->options;
	size_t hidden = 0;

	if (options->target.kind == PMC_TARGET_CPUS)
		hidden = describe_all_processes(&run->writer);
	else if (!options->target.nr_pids)
		describe_name(&run->writer, run->child.pid, run->child.pid);
	for (size_t i = 0; i < options->target.nr_pids; i++)
		hidden += !describe_process(
			&run->writer, process_of(options->target.pids[i]));
	if (hidden)
		complain(
			"cannot read the mappings of %zu running process%s, whose functions will have no names; run as root",
			hidden, hidden == 1 ? "" : "es");
}

static void enable(const struct run *run, bool on)
{
	for (size_t i = 0; i < run->nr_leases; i++)
		lease_enable(run->leases[i].fd, on);
}

static void start(struct run *run)
{
	enable(run, true);
	run->start_at = NEVER;
	if (run->options.duration)
		run->stop_at = now_ns() + run->options.duration;
}

static void drain(struct run *run)
{
	for (size_t i = 0; i < run->nr_leases; i++)
		write_entries(&run->writer, run->leases[i].rings);
}

/*
 * A round's end tells a reader that nothing older than the round before is to
 * come. Rounds are long, so that an entry caught half-written keeps to that.
 */
static void end_round(struct run *run)
{
	uint64_t samples = 0, others = 0;

	for (size_t i = 0; i < run->nr_leases; i++) {
		samples += pmc_rings_lost_samples(run->leases[i].rings);
		others += pmc_rings_lost_others(run->leases[i].rings);
	}
	write_losses(&run->writer, samples, others);
	if (run->writer.used)
		writer_add(&run->writer, RECORD_FINISHED_ROUND, 0,
			   sizeof(struct perf_event_header));
	writer_flush(&run->writer);
	run->round_at = now_ns() + ROUND_NS;
}

static void handle_signals(struct run *run)
{
	int ending = signals_handle(run->signal_fd, &run->child);

	if (ending)
		run->interrupted = ending;
}

static void wait_for_work(struct run *run)
{
	uint64_t deadline = earlier(run->round_at,
				    earlier(run->start_at, run->stop_at));
	struct timespec left;

	if (ppoll(run->polled, 1 + run->nr_leases, time_until(deadline, &left),
		  NULL) <= 0)
		return;
	for (size_t i = 1; i <= run->nr_leases; i++)
		if (run->polled[i].revents & (POLLHUP | POLLERR)) {
			run->polled[i].fd = -1;
			run->live_leases--;
		}
	if (run->polled[0].revents)
		handle_signals(run);
}

/* A command decides for itself what a signal means, and is sampled to its end. */
static bool is_over(const struct run *run)
{
	if (run->writer.error)
		return true;
	if (run->options.command)
		return !run->child.pid;
	return run->interrupted || !run->live_leases;
}

/* Before the stop, so that no process can work uncounted and be gone. */
static void note_ending(struct run *run)
{
	const struct record_options *options = &run->options;
	struct summary *summary = &run->writer.prologue.summary;

	if (!options->command || run->child.pid)
		return;
	summary->exit_status = run->child.status;
	if (options->target.nr_pids ||
	    target_is_machine_wide(&options->target) ||
	    !lease_has_survivors(run->leases[0].fd, options->nr_events))
		return;
	summary->left_running = true;
	summary->status |= PMC_STATUS_INCOMPLETE;
}

static void sample(struct run *run)
{
	while (!is_over(run)) {
		uint64_t now;

		drain(run);
		now = now_ns();
		if (now >= run->stop_at)
			break;
		if (now >= run->start_at)
			start(run);
		if (now >= run->round_at)
			end_round(run);
		wait_for_work(run);
	}
	note_ending(run);
	enable(run, false);
	drain(run);
	end_round(run);
}

/* Puts the counts into the summary, and gives the counters back. */
static void end_leases(struct run *run)
{
	struct prologue *prologue = &run->writer.prologue;
	struct records buffer = RECORDS(run->options.nr_events);

	prologue->summary.never_started = run->start_at != NEVER;
	for (size_t i = 0; i < run->nr_leases; i++) {
		const struct record *total;

		records_read(&buffer, run->leases[i].fd, PMC_READ_TOTAL);
		total = records_at(&buffer, 0);
		prologue->summary.status |= total->row.status;
		prologue->summary.time_enabled += total->row.time_enabled;
		for (uint32_t e = 0; e < run->options.nr_events; e++) {
			prologue->events[e].count += total->values[e].count;
			prologue->events[e].time_running +=
				total->values[e].time_running;
		}
		pmc_rings_close(run->leases[i].rings);
		close(run->leases[i].fd);
	}
	records_free(&buffer);
}

static void tell_result(const struct run *run)
{
	const struct writer *writer = &run->writer;
	char number[PMCS_GROUPED_SIZE];

	if (run->options.quiet)
		return;
	complain("wrote %s sample%s to '%s'",
		 pmcs_grouped(writer->samples, number),
		 writer->samples == 1 ? "" : "s", writer->path);
	for (uint32_t i = 0; i < run->options.nr_events; i++) {
		const struct summary_event *event = &writer->prologue.events[i];

		if (!is_counted(&writer->prologue, i))
			continue;
		complain("counted %s %s (mode %s, %s)",
			 pmcs_grouped(event->count, number), event->name,
			 pmcs_mode_name(event->flags),
			 count_status(&writer->prologue, i));
	}
}

/* Returns whether our own part has succeeded. */
static bool conclude(const struct run *run)
{
	const struct writer *writer = &run->writer;
	bool flawed;

	if (writer->removed) {
		complain(
			"'%s' was removed during the run, and the samples with it; give -o a file that the command leaves alone",
			writer->path);
		return false;
	}
	if (writer->error) {
		complain(
			"cannot write to '%s': %s; it holds the samples up to then; make room, or give -o another file",
			writer->path, strerror(writer->error));
		return false;
	}
	tell_result(run);
	flawed = summary_flaws(&writer->prologue, complain);
	return !(run->options.strict && flawed);
}

static void wait_for_command(struct run *run)
{
	while (run->child.pid) {
		poll(run->polled, 1, -1);
		handle_signals(run);
	}
	if (run->options.command)
		child_tell_of_crash(&run->child, run->options.command[0]);
}

/* Returns false, with the exit status in the child, if nothing will run. */
static bool begin(struct run *run)
{
	const struct record_options *options = &run->options;

	/* Before the leases, so that the child never has their descriptors. */
	if (options->command)
		child_fork(&run->child, options->command);
	take_leases(run);
	run->writer.prologue.summary.machine = run->info.out_state;
	writer_open(&run->writer, options->output, run->events,
		    options->nr_events);
	describe_kernel(run);
	describe_tasks(run);
	end_round(run);
	writer_check(&run->writer);

	run->start_at = now_ns() + options->delay;
	run->stop_at = NEVER;
	if (!options->delay)
		start(run);
	if (options->command &&
	    !child_release(&run->child, options->command[0])) {
		writer_discard(&run->writer);
		return false;
	}
	writer_keep(&run->writer, options->quiet);
	return true;
}

int main(int argc, char **argv)
{
	static struct run run;
	bool succeeded;

	hold_standard_streams();
	/* The recording has the same command line, however we were started. */
	argv[0] = "record";
	record_parse_options(&run.options, argc, argv);
	encode_events(&run);
	run.signal_fd = signals_open();
	if (!begin(&run))
		return run.child.status;
	sample(&run);
	end_leases(&run);
	writer_close(&run.writer, argv);
	succeeded = conclude(&run);
	wait_for_command(&run);
	return succeeded ? run.child.status : EXIT_PMCDEV;
}
