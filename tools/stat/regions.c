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

#include "support/totals.h"

#include "../lib/results/data.h"
#include "stat.h"

static void check_options(const struct stat_options *options)
{
	const struct {
		bool given;
		const char *name;
	} others[] = {
		{ options->target.nr_pids, "-p and -t" },
		{ target_is_machine_wide(&options->target), "-a and -C" },
		{ options->target.no_inherit, "--no-inherit" },
		{ options->whole_pmu, "--whole-pmu" },
		{ options->wait, "--wait" },
		{ options->rerun, "--rerun" },
		{ options->topdown, "--topdown" },
		{ options->slice_us, "--slice" },
		{ options->delay, "--delay" },
		{ options->duration, "--duration" },
		{ options->interval, "-I" },
		{ options->repeat > 1, "-r" },
		{ options->split == SPLIT_PROCESS, "--per-process" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i].given)
			die("with --regions the command does its own counting; leave out %s",
			    others[i].name);
}

/*
 * Refuses events that could never be counted at once. Counters that are only busy
 * may be free by the time that the command asks.
 */
static void check_fit(const struct session *session, int fd)
{
	struct pmc_lease_request request = { .size = sizeof(request),
					     .flags = PMC_LEASE_DRY_RUN };

	if (pmc_plan_take(session->selection.plan, fd, &request, 0) == -ENOSPC)
		die("a region's events cannot take turns, and %s", pmc_error());
}

/*
 * Refuses a bad list before it costs the user a run. A machine without a PMU is no
 * error, since the command still has times.
 */
static void check_events(const struct stat_options *options)
{
	struct session session = { .options = *options };
	struct pmc_info info = { .size = sizeof(info) };
	int fd;

	/* The library has its own default, which is not ours to check. */
	if (!options->events.count && !options->metrics.count)
		return;
	fd = pmc_device_open();
	if (fd < 0)
		return;
	if (!pmc_device_info(fd, &info) && !pmc_check_pmu(&info)) {
		session_select(&session);
		check_fit(&session, fd);
	}
	close(fd);
	selection_close(&session.selection);
}

static void set_variable(const char *name, const char *value)
{
	if (setenv(name, value, 1))
		die("cannot set %s: %s", name, strerror(errno));
}

/*
 * Puts the names in the environment. If there are none, what the user has set there
 * stays.
 */
static void pass_events(const char *variable, const struct event_list *events)
{
	size_t size = events->count * (PMC_NAME_SIZE + 1);
	char *list = must_calloc(size, 1);

	for (size_t i = 0; i < events->count; i++) {
		if (events->at[i].source != SOURCE_COUNTER)
			die("a region has its time and the core's events, but not '%s'; leave it out",
			    events->at[i].name);
		pmcs_append(list, size, "%s%s", i ? "," : "",
			    events->at[i].name);
	}
	if (events->count)
		set_variable(variable, list);
	free(list);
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

int stat_regions(const struct stat_options *options)
{
	char directory[PATH_MAX], *setting;
	struct child child = { 0 };
	struct gatherer *gatherer;
	struct results *results;
	struct output output;
	enum ending ending;
	int status;

	check_options(options);
	pass_events("PMC_EVENTS", &options->events);
	pass_events("PMC_METRICS", &options->metrics);
	check_events(options);
	results = results_new();
	results->takes_any = results->of_regions = true;
	results->sums_only = options->split != SPLIT_THREAD;
	open_output(&output, options, results);
	make_directory(directory);
	ask_for_reports(directory);
	gatherer = gatherer_open(results, basename(directory), &setting);
	set_variable(COLLECTOR_VARIABLE, setting);
	free(setting);

	ending = run(options, &child, gatherer);
	stop_gathering(gatherer, results);
	if (ending) {
		results_load_directory(results, directory);
		add_ending(results, ending, child.status);
		report(&output, options, results);
	}
	nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	tell_of_crash(options, &child);
	status = output_status(&output, options, child.status);
	results_free(results);
	return status;
}
