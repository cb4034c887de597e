// SPDX-License-Identifier: GPL-2.0
/*
 * Composes the notes that are printed with results: those of the reports
 * themselves, and those about missing work, ranks, CPU models and sockets.
 */
#include <inttypes.h>
#include <string.h>

#include "support/output/text.h"

#include "scope.h"

/* One text among the notes of the reports. */
struct distinct_note {
	const char *text;
	size_t first; /* the index of the first report that has it */
	size_t count; /* how many reports have it */
};

static int by_text(const void *a, const void *b)
{
	const struct distinct_note *x = a, *y = b;

	return strcmp(x->text, y->text);
}

/*
 * Fills @notes, which must have room for every note, and returns how many it
 * used.  Thousands of reports can each have their own, so repeats are found with
 * a tree.
 */
static size_t find_distinct_notes(const struct results *results,
				  struct distinct_note *notes)
{
	size_t count = 0;
	void *tree = NULL;

	for (size_t i = 0; i < results->nr_origins; i++) {
		const struct pmcs_notes *own = &results->origins[i]->notes;

		for (size_t n = 0; n < own->count; n++) {
			struct distinct_note *same;

			notes[count] = (struct distinct_note){ own->at[n], i,
							       0 };
			same = tree_add(&tree, &notes[count], by_text);
			count += same == &notes[count];
			same->count++;
		}
	}
	tree_free(tree);
	return count;
}

/* Gives each note of the reports once, and says whose it is unless all have it. */
static void note_reports(struct strings *notes, const struct results *results)
{
	struct distinct_note *all;
	size_t count = 0;

	for (size_t i = 0; i < results->nr_origins; i++)
		count += results->origins[i]->notes.count;
	all = must_calloc(count, sizeof(*all));
	count = find_distinct_notes(results, all);
	for (const struct distinct_note *note = all; count--; note++) {
		const char *label = results->origins[note->first]->label;

		if (note->count == results->nr_origins)
			strings_add(notes, note->text);
		else if (note->count == 1)
			strings_addf(notes, "%s: %s", label, note->text);
		else
			strings_addf(notes, "%s and %zu more: %s", label,
				     note->count - 1, note->text);
	}
	free(all);
}

static void note_outcome(struct strings *notes, const struct outcome *outcome)
{
	static const char *const causes[] = {
		[ENDED_INTERRUPT] = "an interruption",
		[ENDED_TIMEOUT] = "--timeout",
		[ENDED_SIGNAL] = "a signal",
	};
	char count[PMCS_GROUPED_SIZE];

	if (outcome->nr_missing)
		strings_addf(notes,
			     "the sums lack %s report%s, or part of one. %s",
			     pmcs_grouped(outcome->nr_missing, count),
			     pmcs_plural(outcome->nr_missing),
			     outcome->why_missing ?: "Measure again");
	if (outcome->ending >= ENDED_INTERRUPT)
		strings_addf(notes, "the run was cut short by %s",
			     causes[outcome->ending]);
	else if (outcome->exit_status > 0)
		strings_addf(notes, "the program exited with status %" PRId64,
			     outcome->exit_status);
	if (outcome->nr_abrupt)
		strings_addf(
			notes,
			"%s of the processes ended by a signal, _exit() or exec; the calls that each had finished are counted",
			pmcs_grouped(outcome->nr_abrupt, count));
}

static void note_ranks(struct strings *notes, const struct results *results)
{
	int64_t repeated = NO_NUMBER;
	int64_t absent = results_absent_rank(results, &repeated);

	if (absent != NO_NUMBER)
		strings_addf(notes,
			     "there is no report from rank %" PRId64
			     ", though there is from a higher one",
			     absent);
	if (repeated != NO_NUMBER)
		strings_addf(
			notes,
			"rank %" PRId64
			" has several reports, and all are in the sums: it forked, or these are several runs",
			repeated);
}

static void note_machines(struct strings *notes, const struct results *results)
{
	char *one, *other;

	if (!results->other_model)
		return;
	one = machine_describe(&results->origins[0]->machine);
	other = machine_describe(&results->other_model->machine);
	strings_addf(
		notes,
		"CPU models differ, and may count differently: %s has %s, and %s has %s",
		results->origins[0]->label, one, results->other_model->label,
		other);
	free(one);
	free(other);
}

static void note_sockets(struct strings *notes, const struct results *results)
{
	const struct scope *total = results->scopes[0];

	for (size_t i = FIRST_EVENT; i < total->nr_amounts; i++) {
		const struct amount *amount = &total->amounts[i];

		if (amount->counted &&
		    (amount_status(results, amount) & PMC_STATUS_NOT_COUNTED))
			strings_addf(
				notes,
				"%s has no sum: it is a whole socket's, and reports share a host; merge one report from each host",
				amount->name);
	}
}

struct strings results_notes(const struct results *results)
{
	struct strings notes = { 0 };

	for (size_t i = 0; i < results->notes.count; i++)
		strings_add(&notes, results->notes.at[i]);
	note_outcome(&notes, &results->outcome);
	note_reports(&notes, results);
	note_ranks(&notes, results);
	note_machines(&notes, results);
	note_sockets(&notes, results);
	return notes;
}
