// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev stat --regions. We take no lease: each of the command's processes counts
 * its own regions through the library. We tell them what to count in their
 * environment, collect their totals, and print those as pmcdev merge does.
 */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "regions.h"

static void check_options(const struct stat_options *options)
{
	const struct {
		bool given;
		const char *name;
	} others[] = {
		{ options->target.nr_pids, "-p and -t" },
		{ target_is_machine_wide(&options->target), "-a, -C and -G" },
		{ options->target.no_inherit, "--no-inherit" },
		{ options->whole_pmu, "--whole-pmu" },
		{ options->wait, "--wait" },
		{ options->rerun && options->split == SPLIT_THREAD,
		  "--rerun or --per-thread" },
		{ options->detail, "-d, and use -M cache with --rerun" },
		{ options->all_mode,
		  "--all-user and --all-kernel, and write :u or :k" },
		{ options->metric_only, "--metric-only" },
		{ options->control.is_open, "--control" },
		{ options->pre || options->post || options->sync,
		  "--pre, --post and --sync" },
		{ options->topdown, "--topdown" },
		{ options->slice_us, "--slice" },
		{ options->delay, "--delay" },
		{ options->duration, "--duration" },
		{ options->interval, "-I" },
		{ options->repeat > 1 || options->is_endless, "-r" },
		{ options->split == SPLIT_PROCESS, "--per-process" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i].given)
			die("with --regions the command does its own counting; leave out %s",
			    others[i].name);
	for (size_t i = 0; i < options->metrics.count; i++)
		if (options->metrics.at[i].source == SOURCE_SOCKET)
			die("a region has no '%s', but has the same in bytes a second; write -M dram-bandwidth",
			    options->metrics.at[i].name);
}

/* With no @value, what the user has set there stays. */
static void set_variable(const char *name, const char *value)
{
	if (value && setenv(name, value, 1))
		die("cannot set %s: %s", name, strerror(errno));
}

/* Gives its absolute path, since the command may change directory. */
static void make_directory(char path[PATH_MAX])
{
	const char *parent = getenv("TMPDIR");
	char pattern[PATH_MAX];

	if (!parent || !*parent)
		parent = "/tmp";
	snprintf(pattern, sizeof(pattern), "%s/pmcdev-regions.XXXXXX", parent);
	if (!mkdtemp(pattern) || !realpath(pattern, path))
		die("cannot make a directory in '%s' for the reports: %s; set TMPDIR to another",
		    parent, strerror(errno));
}

/*
 * Processes that cannot reach our socket, as on another host, write their reports
 * there.
 */
static void ask_for_reports(const char *directory)
{
	char name[2 * PATH_MAX + sizeof("/%h.%p.json")], *end = name;

	for (; *directory; directory++) {
		if (*directory == '%')
			*end++ = '%';
		*end++ = *directory;
	}
	memcpy(end, "/%h.%p.json", sizeof("/%h.%p.json"));
	set_variable("PMC_OUTPUT", name);
	set_variable("PMC_FORMAT", "json");
}

static int remove_entry(const char *path, const struct stat *file, int type,
			struct FTW *walk)
{
	(void)file, (void)type, (void)walk;
	return remove(path);
}

/*
 * How long to wait for processes that end just after the command, such as a
 * launcher's helper.
 */
#define GRACE_NS NS_PER_S

/*
 * Sleeps until something happens or @deadline. Returns whether a signal asked us to
 * end.
 */
static bool serve(struct gatherer *gatherer, int signals, struct child *child,
		  uint64_t deadline)
{
	struct pollfd polled[] = { { .fd = signals, .events = POLLIN },
				   { .fd = gatherer_fd(gatherer),
				     .events = POLLIN } };
	bool is_interrupted;

	poll_until(polled, ARRAY_SIZE(polled), deadline);
	gatherer_serve(gatherer);
	is_interrupted = signals_handle(child);
	orphans_reap(child);
	return is_interrupted;
}

/* Returns how it ended, or ENDED_UNKNOWN if it could not be started. */
static enum ending run(const struct stat_options *options, struct child *child,
		       struct gatherer *gatherer)
{
	uint64_t deadline = deadline_after(options->timeout);
	enum ending ending = ENDED_EXIT;
	int signals = signals_open();

	orphans_adopt();
	child_fork(child, options->command);
	if (!child_release(child, options->command[0]))
		return ENDED_UNKNOWN;
	while (child->pid) {
		if (now_ns() >= deadline) {
			kill(child->pid, SIGTERM);
			deadline = NEVER;
			ending = ENDED_TIMEOUT;
		}
		if (serve(gatherer, signals, child, deadline) &&
		    ending == ENDED_EXIT)
			ending = ENDED_INTERRUPT;
	}
	deadline = deadline_after(GRACE_NS);
	while (orphans_remain() && now_ns() < deadline &&
	       !serve(gatherer, signals, child, deadline))
		;
	return child->signal && ending != ENDED_TIMEOUT ? ENDED_SIGNAL : ending;
}

/* A process that has had no region yet is not known to the gatherer. */
static void stop_gathering(struct gatherer *gatherer, struct results *results)
{
	bool has_orphans = orphans_remain();

	gatherer_close(gatherer);
	if (has_orphans && !results->outcome.nr_missing)
		results_miss(
			results,
			text_copy(
				"The command left processes running, and any later regions of theirs are not counted; have it wait for them"));
}

/* Returns a string to free. */
static char *compose(const struct stat_options *options,
		     const struct results *results, size_t *size)
{
	const struct results_style style = {
		.format = options->format,
		.per_thread = options->split == SPLIT_THREAD,
	};
	char *text = NULL;
	FILE *out = must_open_text(&text, size);

	results_print(out, results, &style);
	must_close_text(out);
	return text;
}

/* The header of CSV is taken from a result that is still empty. */
static void open_output(struct output *output,
			const struct stat_options *options,
			const struct results *empty)
{
	size_t size;
	char *header = compose(options, empty, &size);

	output_open(output, options, header);
	free(header);
}

/*
 * If one of its processes has failed, the command's own failure is not counted as a
 * second one.
 */
static void add_ending(struct results *results, enum ending ending, int status)
{
	sum_t nr_failed = results->outcome.nr_failed;

	results_add_ending(results, ending, status);
	if (nr_failed)
		results->outcome.nr_failed = nr_failed;
}

/*
 * The notes are in the file too, but that may not be read until it is too late to
 * measure again.
 */
static void tell_why_empty(const struct results *results)
{
	struct strings notes = results_notes(results);

	for (size_t i = 0; i < notes.count; i++)
		complain("%s", notes.at[i]);
	strings_free(&notes);
}

static void report(struct output *output, const struct stat_options *options,
		   struct results *results)
{
	size_t size;
	char *text;

	if (!results_reports(results) && !results->outcome.nr_missing)
		results_add_note(
			results,
			"no process wrote a report: the command has no regions, or reached none; mark some with pmc_region_begin() and pmc_region_end() (see 'man libpmcdev'), or leave out --regions to count all of it");
	if (options->no_aslr)
		results_add_note(results, "address randomisation was off");
	output->flaw = results_flaw(results);
	text = compose(options, results, &size);
	output_write(output, text, size);
	free(text);
	if (output->path && !output->failed &&
	    (!results_reports(results) ||
	     (output->flaw &&
	      !strcmp(output->flaw, pmc_status_name(PMC_RESULT_NOT_COUNTED)))))
		tell_why_empty(results);
	output->lacks_work = results_are_partial(results);
}

static struct results *new_results(const struct stat_options *options)
{
	struct results *results = results_new();

	results->takes_any = results->of_regions = true;
	results->sums_only = options->split != SPLIT_THREAD;
	return results;
}

/* Runs the command once, and adds what it reports to @results. Returns as run() does. */
static enum ending run_pass(const struct passes *passes, unsigned int pass,
			    struct child *child, struct results *results)
{
	struct socket_meter *meter =
		pass ? NULL : socket_meter_open(&passes->session.selection);
	char directory[PATH_MAX], *setting;
	struct gatherer *gatherer;
	enum ending ending;

	set_variable("PMC_EVENTS", passes->events[pass]);
	set_variable("PMC_METRICS", passes->metrics);
	make_directory(directory);
	ask_for_reports(directory);
	gatherer = gatherer_open(results, meter, basename(directory), &setting);
	set_variable(COLLECTOR_VARIABLE, setting);
	free(setting);

	ending = run(&passes->session.options, child, gatherer);
	stop_gathering(gatherer, results);
	if (ending) {
		results_load_directory(results, directory);
		add_ending(results, ending, child->status);
	}
	socket_meter_close(meter, results);
	nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	return ending;
}

/* Returns false if the command could not be started at all. */
static bool run_passes(const struct passes *passes, struct child *child,
		       struct results *results)
{
	const struct input input = input_mark();
	enum ending ending = run_pass(passes, 0, child, results);
	unsigned int pass = 1;

	if (!ending)
		return false;
	for (; pass < passes->count && ending == ENDED_EXIT; pass++) {
		struct results *more = new_results(&passes->session.options);

		if (!input_replay(&input))
			results_miss(
				results,
				text_copy("With --rerun, " SPENT_INPUT_NOTE));
		ending = run_pass(passes, pass, child, more);
		results_join_run(results, more);
	}
	if (pass < passes->count)
		results_miss(
			results,
			text_copy(
				"The runs of --rerun ended early, so some events are missing; measure again"));
	return true;
}

int stat_regions(const struct stat_options *options)
{
	static struct passes passes;
	struct child child = { 0 };
	struct results *results;
	struct output output;
	int status;

	check_options(options);
	passes_plan(&passes, options);
	results = new_results(options);
	open_output(&output, options, results);
	if (run_passes(&passes, &child, results)) {
		passes_finish(&passes, results);
		report(&output, options, results);
	}
	tell_of_crash(options, &child);
	status = output_status(&output, options, child.status);
	results_free(results);
	return status;
}
