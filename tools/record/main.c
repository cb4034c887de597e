// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev record: takes leases whose events have periods, and empties their rings
 * into a file until the target has ended.
 */
#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../lib/print.h"
#include "record.h"

/* How often the samples reach the file, and so the most that a SIGKILL can cost. */
#define ROUND_NS (250 * NS_PER_MS)

/* With stacks: the pages of a ring, and the most bytes that all should take. */
#define STACK_RING_PAGES 2048
#define STACK_RINGS_BYTES (PMC_MAX_USER_BYTES / 2)

struct run {
	struct record_options options;
	struct selection selection;
	struct pmc_event events[MAX_SAMPLED]; /* the same, with their periods */
	struct measurement measurement;
	pmc_rings_t **rings; /* for each lease */
	struct writer writer;
};

/* A sum is refused here, since a sample is taken when a single counter overflows. */
static void encode_events(struct run *run)
{
	const struct record_options *options = &run->options;
	struct pmcs_notes notes = { 0 };

	selection_open_in_mode(&run->selection, options->all_mode);
	selection_add(&run->selection, &options->events);
	for (size_t i = 0; i < options->events.count; i++) {
		struct pmc_event *event = &run->events[i];

		must(pmc_event_parse(&run->selection.info,
				     options->events.at[i].spelling, event,
				     sizeof(*event)));
		/*
		 * An event's own period, as in cycles/period=N/, overrides -c and
		 * -F.
		 */
		if (event->period) {
			event->flags |= options->event_flags &
					~PMC_EVENT_FREQUENCY;
		} else {
			event->flags |= options->event_flags;
			event->period = options->period;
		}
	}
	if (!options->quiet)
		selection_note_caveats(&run->selection, &notes);
	complain_of_notes(&notes);
}

/*
 * pmc_lease_fit() falls back to user mode unless an event's name has a mode, and a
 * label from name= hides that.  Without privilege an event has kernel mode only if
 * that was typed, so encoding it again that way shows what the user asked for.
 */
static void check_modes(const struct run *run)
{
	struct pmc_info info = run->selection.info;
	struct pmc_event typed;

	info.out_state &= ~PMC_INFO_PRIVILEGED;
	for (size_t i = 0; i < run->options.events.count; i++) {
		must(pmc_event_parse(&info, run->options.events.at[i].spelling,
				     &typed, sizeof(typed)));
		if (typed.flags & ~run->events[i].flags & PMC_EVENT_KERNEL)
			die("event '%s' counts kernel mode, which needs CAP_PERFMON and no kernel lockdown; count user mode with :u, or run as root",
			    typed.name);
	}
}

static int ask(struct run *run)
{
	struct lease_options how = {
		.target = &run->options.target,
		.child = run->measurement.child.pid,
		.flags = PMC_LEASE_TRACK,
		.stack_size = run->options.stack_size,
		.sampled = run->events,
	};

	if (run->selection.info.out_abi_level >= 2)
		how.flags |= PMC_LEASE_WAKE_ON_MAP;
	if (how.stack_size)
		how.flags |= PMC_LEASE_STACKS;
	return leases_take(&run->measurement.leases, &run->selection, &how);
}

static void do_without_stacks(struct run *run, const char *why)
{
	complain(
		"call chains follow frame pointers, and skip code that has none, since %s",
		why);
	run->options.stack_size = 0;
}

/* A sample with a stack is a hundred times the size.  0 is the library's choice. */
static uint32_t ring_pages(const struct run *run)
{
	uint64_t page_in_each = sysconf(_SC_NPROCESSORS_CONF) *
				run->measurement.leases.count * getpagesize();
	uint32_t pages = STACK_RING_PAGES;

	if (run->options.pages || !run->options.stack_size)
		return run->options.pages;
	while (pages > 1 && pages * page_in_each > STACK_RINGS_BYTES)
		pages /= 2;
	return pages;
}

static void take_leases(struct run *run)
{
	struct leases *leases = &run->measurement.leases;
	struct pmcs_notes notes = { 0 };
	int ret;

	if (run->options.stack_size && run->selection.info.out_abi_level < 2)
		do_without_stacks(
			run,
			"the loaded module is too old to copy stacks; upgrade it");
	ret = ask(run);
	if (ret && leases->refusal == PMC_REASON_STACKS) {
		do_without_stacks(
			run,
			"you may not attach to the target with ptrace, as copying its stacks needs; run as root, or have record start the command");
		ret = ask(run);
	}
	must(ret);
	check_modes(run);
	target_note_gone(&run->options.target, &notes);
	complain_of_notes(&notes);
	run->rings = (pmc_rings_t **)must_calloc(leases->count,
						 sizeof(*run->rings));
	for (size_t i = 0; i < leases->count; i++)
		must(pmc_rings_open(leases->fds[i], ring_pages(run),
				    &run->rings[i]));
}

static void describe_kernel(struct run *run)
{
	const struct kernel_part *parts;
	uint32_t modes = 0;
	size_t count;

	for (uint32_t i = 0; i < run->options.events.count; i++)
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

/* The rings exist by now, so they report whatever changes while we read /proc. */
static void describe_tasks(struct run *run)
{
	const struct record_options *options = &run->options;
	pid_t child = run->measurement.child.pid;
	size_t hidden = 0;

	if (target_is_machine_wide(&options->target))
		hidden = describe_all_processes(&run->writer);
	else if (!options->target.nr_pids)
		describe_name(&run->writer, child, child);
	for (size_t i = 0; i < options->target.nr_pids; i++)
		hidden += !describe_process(
			&run->writer, process_of(options->target.pids[i]));
	if (hidden)
		complain(
			"cannot read the mappings of %zu running process%s, whose functions will have no names; run as root",
			hidden, hidden == 1 ? "" : "es");
}

/*
 * A sample can need a mapping that was still on its way to another CPU's ring when we
 * looked there.  So it waits for a second pass, which finds little else.
 */
static void drain(struct run *run)
{
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < run->measurement.leases.count; i++)
			write_entries(&run->writer, run->rings[i]);
		queue_end_round(&run->writer.replay.queue);
	}
}

/*
 * The end of a round promises a reader that no record older than the round before
 * is still to come. An entry that was half written when we emptied its ring comes
 * late. So that it keeps the promise, each round lasts a full ROUND_NS from the end
 * of the last.
 */
static void end_round(struct run *run)
{
	uint64_t samples = 0, others = 0;

	for (size_t i = 0; i < run->measurement.leases.count; i++) {
		samples += pmc_rings_lost_samples(run->rings[i]);
		others += pmc_rings_lost_others(run->rings[i]);
	}
	write_losses(&run->writer, samples, others);
	if (run->writer.used)
		writer_add(&run->writer, RECORD_FINISHED_ROUND, 0,
			   sizeof(struct perf_event_header));
	writer_flush(&run->writer);
	run->measurement.ticker = ticker_from(now_ns(), ROUND_NS);
}

static bool is_full(const struct run *run)
{
	return run->options.max_size &&
	       run->writer.prologue.header.data.size + run->writer.used >=
		       run->options.max_size;
}

static void sample(struct run *run)
{
	enum wakeup wakeup;

	while (!run->writer.error && !is_full(run) &&
	       (wakeup = measurement_next(&run->measurement)) != WAKE_END) {
		drain(run);
		if (wakeup == WAKE_TICK)
			end_round(run);
	}
	measurement_stop(&run->measurement);
	if (is_full(run))
		complain(
			"the file has reached --max-size, so sampling ends here");
	drain(run);
	queue_finish(&run->writer.replay.queue);
	end_round(run);
}

/* Puts the counts and the outcome into the summary, and gives the counters back. */
static void end_leases(struct run *run)
{
	struct measurement *measurement = &run->measurement;
	const struct interval *interval =
		collector_sample(&measurement->collector);
	const struct record *total = interval->total;
	struct prologue *prologue = &run->writer.prologue;
	struct summary *summary = &prologue->summary;

	if (measurement->command && !measurement->child.pid)
		summary->exit_status = measurement->child.status;
	if (interval->lost)
		complain(CGROUP_ROWS_LOST_NOTE);
	if (measurement->collector.has_lost_cgroup)
		complain(CGROUP_REPLACED_NOTE);
	summary->never_started = !measurement->collector.started;
	summary->left_running = measurement->left_running;
	summary->status = total->row.status |
			  (measurement->left_running ? PMC_STATUS_INCOMPLETE :
						       0);
	summary->time_enabled = total->row.time_enabled;
	for (size_t i = 0; i < run->options.events.count; i++) {
		prologue->events[i].count = total->values[i].count;
		prologue->events[i].time_running =
			total->values[i].time_running;
	}
	for (size_t i = 0; i < measurement->leases.count; i++)
		pmc_rings_close(run->rings[i]);
	measurement_release(measurement);
}

static void tell_result(const struct run *run)
{
	const struct writer *writer = &run->writer;
	char number[PMCS_GROUPED_SIZE];

	if (run->options.quiet)
		return;
	complain("wrote %s sample%s to '%s'",
		 pmcs_grouped(writer->samples, number),
		 pmcs_plural(writer->samples), writer->path);
	for (uint32_t i = 0; i < run->options.events.count; i++) {
		const struct summary_event *event = &writer->prologue.events[i];

		if (!is_counted(&writer->prologue, i))
			continue;
		complain("counted %s %s (mode %s, %s)",
			 pmcs_grouped(event->count, number), event->name,
			 pmcs_mode_name(event->flags),
			 count_status(&writer->prologue, i));
	}
	/* A few come as a task enters the kernel, and nothing can be done for those. */
	if (writer->replay.uncopied > writer->samples / 100)
		complain(
			"%s stack%s followed frame pointers alone, as the task was not dumpable or a ring was nearly full; run as root, or give a larger -m",
			pmcs_grouped(writer->replay.uncopied, number),
			pmcs_plural(writer->replay.uncopied));
}

/*
 * Tells the user the outcome. Returns false if the exit status must be that of our
 * own failure.
 */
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

static void raise_priority(int priority)
{
	const struct sched_param wanted = { .sched_priority = priority };

	if (sched_setscheduler(0, SCHED_FIFO, &wanted))
		die("cannot take real-time priority %d: %s; run as root, or leave out -r",
		    priority, strerror(errno));
}

/* Returns false, with the exit status in the child, if the command cannot be run. */
static bool begin(struct run *run)
{
	struct record_options *options = &run->options;

	run->measurement = (struct measurement){
		.command = options->command,
		.target = &options->target,
		.delay = options->delay,
		.duration = options->duration,
		.control = &options->control,
		.has_rings = true,
	};
	measurement_fork(&run->measurement);
	if (options->priority)
		raise_priority((int)options->priority);
	take_leases(run);
	run->writer.prologue.summary.machine = run->selection.info.out_state;
	writer_open(&run->writer, options->output, run->events,
		    options->events.count, options->stack_size);
	describe_kernel(run);
	describe_tasks(run);
	end_round(run);
	writer_check(&run->writer);

	if (!measurement_launch(&run->measurement)) {
		writer_discard(&run->writer);
		return false;
	}
	writer_keep(&run->writer, options->quiet);
	return true;
}

int main(int argc, char **argv)
{
	static struct run run;
	const struct child *child = &run.measurement.child;
	bool succeeded;

	hold_standard_streams();
	/* The recording has the same command line, however we were started. */
	argv[0] = "record";
	record_parse_options(&run.options, argc, argv);
	encode_events(&run);
	if (run.options.dry_run)
		return 0;
	/* The queue's memory is freed at each pass, and needed again at the next. */
	mallopt(M_TRIM_THRESHOLD, STACK_RINGS_BYTES);
	if (!begin(&run))
		return child->status;
	sample(&run);
	end_leases(&run);
	writer_close(&run.writer, argv);
	if (!run.options.no_cache)
		keep_sampled(&run.writer, run.options.quiet);
	succeeded = conclude(&run);
	measurement_finish(&run.measurement);
	if (run.options.command)
		child_tell_of_crash(child, run.options.command[0]);
	return succeeded ? child->status : EXIT_PMCDEV;
}
