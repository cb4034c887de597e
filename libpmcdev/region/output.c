// SPDX-License-Identifier: MIT
/*
 * Deciding when a process's regions are reported: at exit, or when the program
 * calls pmc_region_finish() or pmc_region_print().
 *
 * A process that is killed, or leaves by _exit() or exec, runs no code of ours.  So
 * it provides for that at its first region.  Under "pmcdev stat --regions" it
 * shares its totals (share.h), and nothing is lost.  Otherwise it joins the list of
 * processes with a report pending (pending.h), so that the next of them to report
 * says that it is missing.  In case none does, it also adds a placeholder to its
 * output, if that is a JSON file.
 *
 * That first region may be inside the program's allocator, where we cannot call
 * malloc().  So the texts that it needs are composed beforehand, at the set-up.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "core/error.h"
#include "region/pending.h"
#include "region/report.h"
#include "region/setup.h"
#include "region/share.h"
#include "region/thread.h"
#include "region/whole.h"

static struct regions *const regions = &pmci_regions;

/* Under the regions lock. */
static struct {
	/* Where the last report to the output ended. */
	struct checkpoint checkpoint;
	bool is_used; /* this process has had a region */
	bool is_pending; /* a region has begun since the last report */
	bool is_reporting;
	bool is_over; /* the time for the report at exit has passed */
	struct text preface; /* for pmci_share_start() */
	struct destination to;
} output;

static int to_output(const struct report *report,
		     void *unused __attribute__((unused)))
{
	return pmci_write_output(&output.to, pmci_report_write, report);
}

struct stream {
	FILE *out;
	uint32_t format;
};

static int to_stream(const struct report *report, void *stream)
{
	const struct stream *to = stream;

	return pmci_write(to->out, to->format, pmci_report_write, report);
}

static int to_placeholder(const struct report *report,
			  void *unused __attribute__((unused)))
{
	pmci_output_prepare_placeholder(&output.to, pmci_report_write, report);
	return 0;
}

static int to_preface(const struct report *report,
		      void *unused __attribute__((unused)))
{
	if (pmci_compose(&output.preface, PMC_FORMAT_JSON, pmci_report_write,
			 report))
		output.preface.size = 0;
	return 0;
}

static void forget_preface(void)
{
	free(output.preface.bytes);
	output.preface = (struct text){ 0 };
}

/*
 * Whether there is anywhere to write a report.  The output that pmcdev stat sets is
 * only a fallback, for a process that cannot share its totals.
 */
static bool has_output(void)
{
	const pmc_control_t *ctl = &regions->filtered.ctl;

	return *ctl->output && !output.is_over &&
	       !(pmci_share_head() && pmci_output_is_collected(ctl));
}

static void prepare_placeholder(void)
{
	const struct report_request placeholder = {
		.since = &output.checkpoint, .ending = ENDED_UNREPORTED
	};

	if (has_output())
		pmci_report_make(&placeholder, to_placeholder, NULL);
}

static int write_report(struct report_request *request)
{
	struct place_in_file *lost;
	int ret;

	request->since = &output.checkpoint;
	request->nr_missing = pmci_pending_take_dead(&output.to.place, &lost);
	output.to.others = lost;
	output.to.nr_others = request->nr_missing;
	ret = pmci_report_make(request, to_output, NULL);
	output.to.nr_others = 0;
	free(lost);
	if (!ret) {
		output.to.place.size = 0;
		pmci_pending_remove();
	}
	output.is_pending = ret;
	return ret;
}

/*
 * Writes a report after which the program goes on.  Each thread's next begin must
 * then go through the set-up, which records that another report is due.
 */
static int write_early_report(struct report_request *request)
{
	sigset_t blocked, callers;
	int ret;

	/*
	 * If a signal handler called exit() half way, the same counts would be
	 * reported twice.  So block signals, unless the write may have to wait for
	 * a reader.
	 */
	sigemptyset(&blocked);
	if (pmci_output_is_regular(&output.to))
		sigfillset(&blocked);
	pthread_sigmask(SIG_BLOCK, &blocked, &callers);
	pmci_threads_require_set_up();
	ret = write_report(request);
	prepare_placeholder();
	/*
	 * If the program's allocator has regions, our own calls of malloc() have
	 * just taken this thread through the set-up, so require it once more.
	 */
	pmci_threads_require_set_up();
	pthread_sigmask(SIG_SETMASK, &callers, NULL);
	return ret;
}

/*
 * Writes a report if one is due.  Regions that come after pmc_region_finish() get a
 * report of their own.  In JSON so does an exit with a status other than 0, so that
 * a check such as "pmcdev compare" does not take the run for a complete one.
 */
static int report(struct report_request *request)
{
	bool has_failed = output.is_used && request->exit_status &&
			  pmci_output_format(output.to.ctl) == PMC_FORMAT_JSON;
	int ret;

	if (!has_output() || !(output.is_pending || has_failed))
		return 0;
	output.is_reporting = true;
	ret = request->ending ? write_report(request) :
				write_early_report(request);
	output.is_reporting = false;
	return ret;
}

/* Ends the thread's open calls, and records the exit in the shared totals. */
static void record_exit(struct shared_head *head, bool interrupted)
{
	struct thread *thread = pmci_thread_if_any();

	if (thread && !interrupted)
		pmci_nesting_abandon_all(thread);
	head->has_after = regions->pmc &&
			  !pmci_read_record(regions->pmc, PMC_READ_TOTAL,
					    &head->after);
	pmci_advice_write(head->advice);
	head->exit_status = pmci_exit_status;
	head->exited = __builtin_ia32_rdtsc();
}

static bool write_error(struct pmcs_writer *writer, bool with_header,
			const void *sentence)
{
	(void)with_header;
	fprintf(writer->out, "libpmcdev: %s\n", (const char *)sentence);
	return true;
}

/*
 * Warns on standard error if processes have died that no report of ours has
 * counted.
 */
static void warn_of_missing(void)
{
	struct place_in_file none = { 0 }, *lost;

	if (pmci_pending_take_dead(&none, &lost))
		pmci_write(
			stderr, PMC_FORMAT_TEXT, write_error,
			"some of this program's processes used regions, and ended without a report; " LOST_REMEDY);
	free(lost);
	if (pmci_can_be_unloaded())
		pmci_pending_free();
}

/*
 * The report at exit could not be written, and there is no caller to return the
 * error to.  So write the reason and the report to standard error.
 */
static void report_to_stderr(const struct report_request *request)
{
	struct stream errors = { stderr, PMC_FORMAT_TEXT };
	const char *why = pmc_error();

	if (pmci_output_is_collected(output.to.ctl))
		why = "this process's report follows, as 'pmcdev stat --regions' has ended or is out of reach; have its command wait for the process, or share TMPDIR";
	pmci_write(stderr, PMC_FORMAT_TEXT, write_error, why);
	pmci_report_make(request, to_stream, &errors);
}

static void at_exit(void)
{
	struct report_request request = {
		.ending = ENDED_AT_EXIT,
		.has_exit_status = pmci_exit_status >= 0,
		.exit_status = MAX(pmci_exit_status, 0)
	};
	uintptr_t outer;

	if (!pmci_regions_are_set_up()) {
		warn_of_missing();
		return;
	}
	outer = pmci_regions_enter();
	request.interrupted = outer;
	if (report(&request))
		report_to_stderr(&request);
	output.is_over = true;
	if (pmci_share_head())
		record_exit(pmci_share_head(), outer);
	warn_of_missing();
	pmci_output_close(&output.to);
	forget_preface();
	pmci_regions_leave(outer);
}

/*
 * A program may fork before its first region, and its processes must share one
 * pending list even so.
 */
static __attribute__((constructor)) void at_start(void)
{
	if (!secure_getenv("PMC_OUTPUT") && !secure_getenv("PMC_FILE"))
		return;
	pmci_on_unload(CLEANUP_REPORT, at_exit);
	pmci_pending_init();
}

void pmci_reporting_set_up(void)
{
	const struct report_request preface = { .ending = ENDED_ABRUPTLY };
	struct collector_address collector;

	pmci_on_unload(CLEANUP_REPORT, at_exit);
	if (*regions->asked.output)
		pmci_pending_init();
	output.checkpoint.nr_reports = 0;
	output.is_used = output.is_pending = false;
	output.is_reporting = output.is_over = false;
	output.to.ctl = &regions->filtered.ctl;
	output.to.directory = regions->directory;
	pmci_output_reset(&output.to);
	forget_preface();
	if (pmci_collector(&collector))
		pmci_report_make(&preface, to_preface, NULL);
	prepare_placeholder();
}

void pmci_reporting_expect(void)
{
	if (!output.is_used && output.preface.size)
		pmci_share_start(output.preface.bytes);
	output.is_used = true;
	if (output.is_pending || output.is_reporting || !has_output())
		return;
	output.is_pending = true;
	pmci_output_add_placeholder(&output.to);
	pmci_pending_add(&output.to.place);
}

int pmc_region_finish(void)
{
	struct report_request request = { 0 };
	uintptr_t outer;
	int ret;

	if (!pmci_regions_are_set_up())
		return 0;
	outer = pmci_regions_enter();
	request.interrupted = outer;
	ret = report(&request);
	pmci_regions_leave(outer);
	return ret;
}

int pmc_region_print(FILE *out, uint32_t format)
{
	struct stream to = { out, format };
	int ret = out ? pmci_regions_set_up(NULL) :
			pmci_fail_literal(EINVAL,
					  "the stream is NULL; open one");
	struct report_request request = { 0 };
	uintptr_t outer;

	if (ret)
		return ret;
	outer = pmci_regions_enter();
	request.interrupted = outer;
	ret = pmci_report_make(&request, to_stream, &to);
	pmci_regions_leave(outer);
	return ret;
}
