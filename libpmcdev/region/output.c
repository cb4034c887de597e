// SPDX-License-Identifier: MIT
/*
 * When a process's regions are reported, and what tells of those that never are.
 *
 * A process that is killed, or leaves by _exit() or exec, runs no code of ours.
 * So it provides for that at its first region.  Under pmcdev stat --regions it
 * shares its totals, and nothing is lost.  Otherwise it signs the list of its
 * relatives, so that the next of them to report says that it is missing.  In
 * case none does, it also leaves a placeholder if its output is a file of JSON.
 *
 * That first region may be inside the program's allocator, so the texts that it
 * needs are made beforehand.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "core/error.h"
#include "region/report.h"

static struct regions *const regions = &pmci_regions;

/* Under the regions lock. */
static struct {
	struct bookmark bookmark;
	bool is_used; /* this process has had a region */
	bool is_owed; /* and one has begun since the last report */
	bool is_reporting;
	bool is_over; /* it is too late for another */
	struct text preface; /* for pmcdev stat --regions */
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
	pmci_output_draft(&output.to, pmci_report_write, report);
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

/* The output that pmcdev stat sets is only for a process that cannot share. */
static bool has_output(void)
{
	const pmc_control_t *ctl = &regions->choice.ctl;

	return *ctl->output && !output.is_over &&
	       !(pmci_share_head() && pmci_output_is_collected(ctl));
}

static void draft_placeholder(void)
{
	const struct order placeholder = { .since = &output.bookmark,
					   .ending = ENDED_UNREPORTED };

	if (has_output())
		pmci_report_make(&placeholder, to_placeholder, NULL);
}

static int write_report(struct order *order)
{
	struct place_in_file *lost;
	int ret;

	order->since = &output.bookmark;
	order->nr_lost_relatives = pmci_relatives_bury(&output.to.place, &lost);
	output.to.others = lost;
	output.to.nr_others = order->nr_lost_relatives;
	ret = pmci_report_make(order, to_output, NULL);
	output.to.nr_others = 0;
	free(lost);
	if (!ret) {
		output.to.place.size = 0;
		pmci_relatives_leave();
	}
	output.is_owed = ret;
	return ret;
}

/* The program goes on, and each thread's next begin must tell of more to come. */
static int write_early_report(struct order *order)
{
	sigset_t blocked, callers;
	int ret;

	/* A handler that called exit() half way would report the same again. */
	sigemptyset(&blocked);
	if (pmci_output_is_regular(&output.to))
		sigfillset(&blocked);
	pthread_sigmask(SIG_BLOCK, &blocked, &callers);
	pmci_threads_halt();
	ret = write_report(order);
	draft_placeholder();
	/* An allocator with regions has let this thread through again. */
	pmci_threads_halt();
	pthread_sigmask(SIG_SETMASK, &callers, NULL);
	return ret;
}

/*
 * Regions that come after pmc_region_finish() get a report of their own.  So does
 * an exit that fails, so that no gate takes the run for a whole one.
 */
static int report(struct order *order)
{
	bool has_failed = output.is_used && order->exit_status &&
			  pmci_output_format(output.to.ctl) == PMC_FORMAT_JSON;
	int ret;

	if (!has_output() || !(output.is_owed || has_failed))
		return 0;
	output.is_reporting = true;
	ret = order->ending ? write_report(order) : write_early_report(order);
	output.is_reporting = false;
	return ret;
}

static void tell_collector(struct shared_head *head, bool interrupted)
{
	struct thread *thread = pmci_thread_if_any();

	if (thread && !interrupted)
		pmci_tracks_unwind(thread);
	head->has_after = regions->pmc &&
			  !pmci_read_record(regions->pmc, PMC_READ_TOTAL,
					    &head->after);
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

/* Of those that no report of ours has told of. */
static void tell_of_relatives(void)
{
	struct place_in_file none = { 0 }, *lost;

	if (pmci_relatives_bury(&none, &lost))
		pmci_write(
			stderr, PMC_FORMAT_TEXT, write_error,
			"some of this program's processes used regions, and ended without a report; " LOST_REMEDY);
	free(lost);
	if (pmci_can_be_unloaded())
		pmci_relatives_free();
}

/* Nobody is left to look at a result, so a failure goes to standard error. */
static void rescue(const struct order *order)
{
	struct stream errors = { stderr, PMC_FORMAT_TEXT };
	const char *why = pmc_error();

	if (pmci_output_is_collected(output.to.ctl))
		why = "this process's report follows, as 'pmcdev stat --regions' has ended or is out of reach; have its command wait for the process, or share TMPDIR";
	pmci_write(stderr, PMC_FORMAT_TEXT, write_error, why);
	pmci_report_make(order, to_stream, &errors);
}

static void at_exit(void)
{
	struct order order = { .ending = ENDED_AT_EXIT,
			       .has_exit_status = pmci_exit_status >= 0,
			       .exit_status = MAX(pmci_exit_status, 0) };
	uintptr_t outer;

	if (!pmci_regions_are_set_up()) {
		tell_of_relatives();
		return;
	}
	outer = pmci_regions_enter();
	order.interrupted = outer;
	if (report(&order))
		rescue(&order);
	output.is_over = true;
	if (pmci_share_head())
		tell_collector(pmci_share_head(), outer);
	tell_of_relatives();
	pmci_output_let_go(&output.to);
	forget_preface();
	pmci_regions_leave(outer);
}

/* A program may fork before its first region. */
static __attribute__((constructor)) void at_start(void)
{
	if (!secure_getenv("PMC_OUTPUT") && !secure_getenv("PMC_FILE"))
		return;
	pmci_on_unload(CLEANUP_REPORT, at_exit);
	pmci_relatives_prepare();
}

/* Regions have been set up, in this process or anew in a forked child. */
void pmci_output_set_up(void)
{
	const struct order preface = { .ending = ENDED_ABRUPTLY };
	struct collector_address collector;

	pmci_on_unload(CLEANUP_REPORT, at_exit);
	if (*regions->asked.output)
		pmci_relatives_prepare();
	output.bookmark.nr_reports = 0;
	output.is_used = output.is_owed = false;
	output.is_reporting = output.is_over = false;
	output.to.ctl = &regions->choice.ctl;
	output.to.directory = regions->directory;
	pmci_output_forget(&output.to);
	forget_preface();
	if (pmci_collector(&collector))
		pmci_report_make(&preface, to_preface, NULL);
	draft_placeholder();
}

/* A thread is about to use regions, for the first time or the first since a report. */
void pmci_output_expect(void)
{
	if (!output.is_used && output.preface.size)
		pmci_share_start(output.preface.bytes);
	output.is_used = true;
	if (output.is_owed || output.is_reporting || !has_output())
		return;
	output.is_owed = true;
	pmci_output_hold_place(&output.to);
	pmci_relatives_join(&output.to.place);
}

int pmc_region_finish(void)
{
	struct order order = { 0 };
	uintptr_t outer;
	int ret;

	if (!pmci_regions_are_set_up())
		return 0;
	outer = pmci_regions_enter();
	order.interrupted = outer;
	ret = report(&order);
	pmci_regions_leave(outer);
	return ret;
}

int pmc_region_print(FILE *out, uint32_t format)
{
	struct stream to = { out, format };
	int ret = out ? pmci_regions_set_up(NULL) :
			pmci_fail_literal(EINVAL,
					  "the stream is NULL; open one");
	struct order order = { 0 };
	uintptr_t outer;

	if (ret)
		return ret;
	outer = pmci_regions_enter();
	order.interrupted = outer;
	ret = pmci_report_make(&order, to_stream, &to);
	pmci_regions_leave(outer);
	return ret;
}
