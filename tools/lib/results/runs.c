// SPDX-License-Identifier: GPL-2.0
/*
 * Puts the pieces in one file together.  A run can have several: the intervals of
 * pmcdev stat -I, or the reports of a process that went on after
 * pmc_region_finish().  They make one report, and may lie among another run's.
 */
#include <inttypes.h>
#include <search.h>
#include <string.h>
#include <sys/queue.h>

#include "support/totals.h"

#include "data.h"

struct run {
	STAILQ_ENTRY(run) link;
	struct piece piece; /* the sum so far, with the latest one's end */
	bool is_open;
};

struct runs {
	struct results *results;
	STAILQ_HEAD(, run)
	waiting; /* as they began, behind the first open one */
	struct run *latest; /* while it is open */
	void *open; /* a tree of those */
	size_t nr_counters;
};

static int by_run(const void *a, const void *b)
{
	const struct piece *x = &((const struct run *)a)->piece;
	const struct piece *y = &((const struct run *)b)->piece;
	const struct origin *p = x->results->origins[0];
	const struct origin *q = y->results->origins[0];

	if (x->start_us != y->start_us)
		return x->start_us < y->start_us ? -1 : 1;
	if (p->pid != q->pid)
		return p->pid < q->pid ? -1 : 1;
	return strcmp(p->host ?: "", q->host ?: "");
}

static void miss(struct results *results, const char *which)
{
	results_miss(
		results,
		must_format(
			"%s: the run here lacks %s: it was killed, or lines of the file were lost; measure again",
			results->origins[0]->place, which));
}

static void close_run(struct runs *runs, struct run *run)
{
	if (run->piece.needs_more)
		miss(run->piece.results, "its end");
	tdelete(run, &runs->open, by_run);
	run->is_open = false;
	if (runs->latest == run)
		runs->latest = NULL;
}

/* With @all, there is no more to come. */
static void absorb_closed(struct runs *runs, bool all)
{
	struct run *run;

	while ((run = STAILQ_FIRST(&runs->waiting)) && (all || !run->is_open)) {
		if (run->is_open)
			close_run(runs, run);
		STAILQ_REMOVE_HEAD(&runs->waiting, link);
		if (run->piece.type != PIECE_MERGED)
			results_seal(run->piece.results);
		results_absorb(runs->results, run->piece.results);
		free(run);
	}
}

static void begin_run(struct runs *runs, const struct piece *piece)
{
	struct run *run = must_calloc(1, sizeof(*run));

	run->piece = *piece;
	if (piece->begin)
		miss(piece->results, "its beginning");
	STAILQ_INSERT_TAIL(&runs->waiting, run, link);
	run->is_open = !piece->is_last;
	if (run->is_open)
		runs->latest = tree_add(&runs->open, run, by_run);
}

static void extend_run(struct runs *runs, struct run *run,
		       const struct piece *piece)
{
	if (piece->begin < run->piece.end) {
		results_fault(
			runs->results,
			must_format(
				"%s: this part of a run comes twice, or out of order; give the file as pmcdev wrote it",
				piece->results->origins[0]->place));
		results_free(piece->results);
		return;
	}
	if (piece->begin > run->piece.end)
		miss(piece->results, "what came just before");
	results_extend(run->piece.results, piece->results);
	run->piece.end = piece->end;
	run->piece.needs_more = piece->needs_more;
	if (piece->is_last)
		close_run(runs, run);
}

static struct run *find_run(const struct runs *runs, const struct piece *piece)
{
	const struct run wanted = { .piece = *piece };
	struct run **node = tfind(&wanted, &runs->open, by_run);

	if (node)
		return *node;
	/* A piece that does not name its run can still follow on from the last. */
	if (!piece->start_us && piece->begin && runs->latest &&
	    runs->latest->piece.end == piece->begin)
		return runs->latest;
	return NULL;
}

static void take_piece(struct runs *runs, const struct piece *piece)
{
	struct run *run;

	if (piece->type == PIECE_COUNTER) {
		runs->nr_counters++;
		return;
	}
	if (piece->type == PIECE_PLACEHOLDER) {
		const struct origin *origin = piece->results->origins[0];

		results_miss(
			runs->results,
			must_format(
				"%s: %s used regions, and has not reported them; " LOST_REMEDY,
				origin->place, origin->label));
		results_free(piece->results);
		return;
	}
	run = piece->type == PIECE_MERGED ? NULL : find_run(runs, piece);
	if (run && (piece->begin || piece->start_us)) {
		extend_run(runs, run, piece);
		return;
	}
	if (run)
		close_run(runs, run);
	begin_run(runs, piece);
}

void results_read(struct results *results, FILE *in, const char *path)
{
	struct report_text text = { .in = in, .path = path };
	struct runs runs = { .results = results };
	bool is_empty = true;

	STAILQ_INIT(&runs.waiting);
	for (; report_text_next(&text); is_empty = false) {
		struct piece piece = { 0 };
		char *fault = text.fault ?:
				      results_parse(&text, results->sums_only,
						    &piece);

		if (fault)
			results_fault(results, fault);
		else
			take_piece(&runs, &piece);
		absorb_closed(&runs, false);
	}
	absorb_closed(&runs, true);
	free(text.bytes);
	if (is_empty)
		results_fault(
			results,
			must_format(
				"%s is empty; its program was killed, or found the disk full, so run it again",
				path));
	if (runs.nr_counters && !results->has_counters)
		results_add_note(
			results,
			"reports of pmc_counter_report(), as in %s, are left out",
			path);
	results->has_counters |= runs.nr_counters;
}
