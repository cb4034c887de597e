// SPDX-License-Identifier: GPL-2.0
/*
 * Joins the documents of one file into reports.  One run can have written
 * several documents: the intervals of pmcdev stat -I, or the parts from a
 * process that went on after pmc_region_finish().  Together they make one
 * report, and the documents of other runs may lie between them.
 */
#include <inttypes.h>
#include <search.h>
#include <string.h>
#include <sys/queue.h>

#include "support/totals.h"

#include "read.h"

/* A run that has not been added to the results yet. */
struct run {
	STAILQ_ENTRY(run) link;
	/* The sum of its documents so far, with the end of the latest. */
	struct document document;
	/* More of its documents may follow. */
	bool is_open;
};

struct runs {
	struct results *results;
	/*
	 * Runs are added to @results in the order in which they began, so one
	 * that is closed waits here until those before it are closed too.
	 */
	STAILQ_HEAD(, run) waiting;
	struct run *latest; /* the last run to begin, if it is still open */
	void *open; /* a search tree of the open runs */
	/* How many documents were from pmc_counter_report(). */
	bool has_intervals; /* some document so far was no summary */
	size_t nr_counters;
};

static int by_run(const void *a, const void *b)
{
	const struct document *x = &((const struct run *)a)->document;
	const struct document *y = &((const struct run *)b)->document;
	const struct origin *p = x->results->origins[0];
	const struct origin *q = y->results->origins[0];

	if (x->start_us != y->start_us)
		return x->start_us < y->start_us ? -1 : 1;
	if (p->pid != q->pid)
		return p->pid < q->pid ? -1 : 1;
	return strcmp(p->host ?: "", q->host ?: "");
}

static void report_gap(struct results *results, const char *which)
{
	results_miss(
		results,
		must_format(
			"%s: the run here lacks %s: it was killed, or lines of the file were lost; measure again",
			results->origins[0]->place, which));
}

static void close_run(struct runs *runs, struct run *run)
{
	if (run->document.needs_more)
		report_gap(run->document.results, "its end");
	tdelete(run, &runs->open, by_run);
	run->is_open = false;
	if (runs->latest == run)
		runs->latest = NULL;
}

/*
 * Adds the runs that wait no longer.  With @all, which is for the end of the
 * file, it closes and adds every run.
 */
static void merge_closed_runs(struct runs *runs, bool all)
{
	struct run *run;

	while ((run = STAILQ_FIRST(&runs->waiting)) && (all || !run->is_open)) {
		if (run->is_open)
			close_run(runs, run);
		STAILQ_REMOVE_HEAD(&runs->waiting, link);
		if (run->document.type != DOCUMENT_MERGED)
			results_finish_report(run->document.results);
		results_merge(runs->results, run->document.results);
		free(run);
	}
}

static void begin_run(struct runs *runs, const struct document *document)
{
	struct run *run = must_calloc(1, sizeof(*run));

	run->document = *document;
	if (document->begin)
		report_gap(document->results, "its beginning");
	STAILQ_INSERT_TAIL(&runs->waiting, run, link);
	run->is_open = !document->is_last;
	if (run->is_open)
		runs->latest = tree_add(&runs->open, run, by_run);
}

static void extend_run(struct runs *runs, struct run *run,
		       const struct document *document)
{
	if (document->begin < run->document.end) {
		results_add_read_error(
			runs->results,
			must_format(
				"%s: this part of a run comes twice, or out of order; give the file as pmcdev wrote it",
				document->results->origins[0]->place));
		results_free(document->results);
		return;
	}
	if (document->begin > run->document.end)
		report_gap(document->results, "what came just before");
	results_extend_report(run->document.results, document->results);
	run->document.end = document->end;
	run->document.needs_more = document->needs_more;
	if (document->is_last)
		close_run(runs, run);
}

/* Returns the open run that a document belongs to, or NULL. */
static struct run *find_run(const struct runs *runs,
			    const struct document *document)
{
	const struct run wanted = { .document = *document };
	struct run *run = tree_find(&runs->open, &wanted, by_run);

	if (run)
		return run;
	/*
	 * An older document does not identify its run, but it belongs to the
	 * latest if it begins just where that one ended.
	 */
	if (!document->start_us && document->begin && runs->latest &&
	    runs->latest->document.end == document->begin)
		return runs->latest;
	return NULL;
}

static void take_document(struct runs *runs, const struct document *document)
{
	struct run *run;

	if (document->type == DOCUMENT_COUNTER) {
		runs->nr_counters++;
		return;
	}
	if (document->type == DOCUMENT_PLACEHOLDER) {
		const struct origin *origin = document->results->origins[0];

		results_miss(
			runs->results,
			must_format(
				"%s: %s used regions, and has not reported them; " LOST_REMEDY,
				origin->place, origin->label));
		results_free(document->results);
		return;
	}
	/* It stands for its run only where the intervals have been cut away. */
	if (document->is_summary && runs->has_intervals) {
		results_free(document->results);
		return;
	}
	runs->has_intervals |= !document->is_summary;
	run = document->type == DOCUMENT_MERGED ? NULL :
						  find_run(runs, document);
	/* An older document that begins at 0 is of a new run with the same pid. */
	if (run && (document->begin || document->start_us)) {
		extend_run(runs, run, document);
		return;
	}
	if (run)
		close_run(runs, run);
	begin_run(runs, document);
}

void results_read(struct results *results, FILE *in, const char *path)
{
	struct document_text text = { .in = in, .path = path };
	struct runs runs = { .results = results };
	bool is_empty = true;

	STAILQ_INIT(&runs.waiting);
	for (; document_text_next(&text); is_empty = false) {
		struct document document = { 0 };
		char *error = text.error ?:
				      document_parse(&text, results->sums_only,
						     &document);

		if (error)
			results_add_read_error(results, error);
		else
			take_document(&runs, &document);
		merge_closed_runs(&runs, false);
	}
	merge_closed_runs(&runs, true);
	free(text.bytes);
	if (is_empty)
		results_add_read_error(
			results,
			must_format(
				"%s is empty; its program was killed, or found the disk full, so run it again",
				path));
	if (runs.nr_counters && !results->has_skipped_counters)
		results_add_note(
			results,
			"reports of pmc_counter_report(), as in %s, are left out",
			path);
	results->has_skipped_counters |= runs.nr_counters;
}
