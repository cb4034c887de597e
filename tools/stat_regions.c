// SPDX-License-Identifier: GPL-2.0
/* pmcdev stat --regions: the command counts, and we collect its reports. */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "deadline.h"
#include "results.h"
#include "stat.h"

#define ROLL "%s/roll"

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

/* Counters that are merely in use may be free by the time that it asks. */
static void check_fit(const struct session *session, int fd)
{
	struct pmc_lease_request request = { .size = sizeof(request),
					     .flags = PMC_LEASE_DRY_RUN };

	if (pmc_plan_take(session->plan, fd, &request, 0) == -ENOSPC)
		die("a region's events cannot take turns, and %s", pmc_error());
}

/* A bad list should not cost a run. With no PMU, the command has times. */
static void check_events(const struct stat_options *options)
{
	struct session session = { .options = *options,
				   .info.size = sizeof(session.info) };
	int fd = pmc_device_open();

	if (fd < 0)
		return;
	if (!pmc_device_info(fd, &session.info) &&
	    !pmc_check_pmu(&session.info)) {
		session_plan(&session);
		if (options->events.count || options->metrics.count)
			check_fit(&session, fd);
	}
	close(fd);
	pmc_plan_free(session.plan);
	free(session.events.at);
}

static void set_variable(const char *name, const char *value)
{
	if (setenv(name, value, 1))
		die("cannot set %s: %s", name, strerror(errno));
}

/* Without any, what the user has put in the variable stands. */
static void hand_over(const char *variable, const struct stat_events *events)
{
	size_t size = events->count * (PMC_NAME_SIZE + 1), used = 0;
	char *list = must_calloc(size, 1);

	for (size_t i = 0; i < events->count; i++) {
		if (events->at[i].source != SOURCE_COUNTER)
			die("a region has its time and the core's events, but not '%s'; leave it out",
			    events->at[i].name);
		used += snprintf(list + used, size - used, "%s%s", i ? "," : "",
				 events->at[i].name);
	}
	if (used)
		set_variable(variable, list);
	free(list);
}

/* By its full name, since the command may change directory. */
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

static void ask_for_reports(const char *directory)
{
	char name[2 * PATH_MAX + sizeof("/%h.%p.json")], *end = name;

	snprintf(name, sizeof(name), ROLL, directory);
	set_variable("PMC_ROLL", name);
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

/* Returns false if the command could not be started. */
static bool run(const struct stat_options *options, struct child *child)
{
	struct pollfd signals = { .fd = signals_open(), .events = POLLIN };
	uint64_t kill_at = deadline_after(options->timeout);

	child_fork(child, options->command);
	if (!child_release(child, options->command[0]))
		return false;
	while (child->pid) {
		struct timespec left;

		if (now_ns() >= kill_at) {
			kill(child->pid, SIGTERM);
			kill_at = NEVER;
		}
		ppoll(&signals, 1, time_until(kill_at, &left), NULL);
		signals_handle(signals.fd, child);
	}
	return true;
}

static void print(struct output *output, const struct stat_options *options,
		  const struct results *results)
{
	static const enum results_format formats[] = {
		[FORMAT_TABLE] = RESULTS_TEXT,
		[FORMAT_CSV] = RESULTS_CSV,
		[FORMAT_JSON] = RESULTS_JSON,
	};
	const struct results_style style = {
		.format = formats[options->format],
		.separator = options->separator,
		.per_thread = options->split == SPLIT_THREAD,
	};
	size_t size = 0, header = 0;
	char *text = NULL;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		die("out of memory");
	results_print(out, results, &style);
	must_flush(out);
	fclose(out);
	if (output->used && size)
		header = strcspn(text, "\n") + 1;
	output_write(output, text + header, size - header);
	free(text);
}

/* The processes that used a region. */
static size_t count_roll(const char *directory)
{
	char path[2 * PATH_MAX];
	struct stat roll;

	snprintf(path, sizeof(path), ROLL, directory);
	return stat(path, &roll) ? 0 : roll.st_size;
}

static void collect(struct output *output, const struct stat_options *options,
		    struct results *results, const char *directory)
{
	size_t signed_in = count_roll(directory);

	results_load_directory(results, directory);
	if (results_reports(results) < signed_in) {
		results_add_note(
			results,
			"%zu of the %zu processes with regions wrote no report, and are left out; let each end by exit() or by returning from main(), or call pmc_region_finish()",
			signed_in - results_reports(results), signed_in);
		output->flaw = "missing";
	} else if (results_reports(results)) {
		output->flaw = results_flaw(results);
	} else {
		results_add_note(
			results,
			"no process wrote a report: the command has no regions, or did not end by exit() or by returning from main(); mark some with pmc_region_begin() and pmc_region_end() (see 'man libpmcdev'), or leave out --regions to count all of it");
		output->flaw = "not counted";
	}
	if (options->no_aslr)
		results_add_note(results, "address randomisation was off");
	print(output, options, results);
}

int stat_regions(const struct stat_options *options)
{
	char directory[PATH_MAX];
	struct child child = { 0 };
	struct results *results;
	struct output output;
	int status;

	check_options(options);
	hand_over("PMC_EVENTS", &options->events);
	hand_over("PMC_METRICS", &options->metrics);
	check_events(options);
	results = results_new();
	output_open(&output, options);
	make_directory(directory);
	ask_for_reports(directory);

	if (run(options, &child)) {
		output_claim(&output);
		collect(&output, options, results, directory);
	}
	nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	tell_of_crash(options, &child);
	status = output_status(&output, options, child.status);
	results_free(results);
	return status;
}
