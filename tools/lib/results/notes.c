// SPDX-License-Identifier: GPL-2.0
/* What a reader of merged results should know. */
#include <inttypes.h>
#include <string.h>

#include "data.h"

struct said {
	const char *text;
	size_t first, count;
};

static int by_text(const void *a, const void *b)
{
	return strcmp(((const struct said *)a)->text,
		      ((const struct said *)b)->text);
}

/* A thousand ranks that say the same thing make one note. */
static void note_reports(struct strings *notes, const struct results *results)
{
	size_t count = 0, most = 0;
	struct said *said, *same;
	void *tree = NULL;

	for (size_t i = 0; i < results->nr_origins; i++)
		most += results->origins[i]->notes.count;
	said = must_calloc(most, sizeof(*said));
	for (size_t i = 0; i < results->nr_origins; i++) {
		const struct strings *own = &results->origins[i]->notes;

		for (size_t n = 0; n < own->count; n++) {
			said[count] = (struct said){ own->at[n], i, 0 };
			same = tree_add(&tree, &said[count], by_text);
			count += same == &said[count];
			same->count++;
		}
	}
	tree_free(tree);
	for (size_t s = 0; s < count; s++) {
		const char *label = results->origins[said[s].first]->label;
		char *note;

		if (said[s].count == results->nr_origins)
			note = text_copy(said[s].text);
		else if (said[s].count == 1)
			note = must_format("%s: %s", label, said[s].text);
		else
			note = must_format("%s and %zu more: %s", label,
					   said[s].count - 1, said[s].text);
		strings_add(notes, note);
	}
	free(said);
}

static void note_outcome(struct strings *notes, const struct outcome *outcome)
{
	static const char *const causes[] = {
		[ENDED_INTERRUPT] = "an interruption",
		[ENDED_TIMEOUT] = "--timeout",
		[ENDED_SIGNAL] = "a signal",
	};
	char count[SUM_SIZE];

	if (outcome->nr_missing)
		strings_add(
			notes,
			must_format(
				"the sums lack %s report%s, or part of one. %s",
				sum_text(outcome->nr_missing, true, count),
				outcome->nr_missing == 1 ? "" : "s",
				outcome->why_missing ?: "Measure again"));
	if (outcome->ending >= ENDED_INTERRUPT)
		strings_add(notes, must_format("the run was cut short by %s",
					       causes[outcome->ending]));
	else if (outcome->exit_status > 0)
		strings_add(
			notes,
			must_format("the program exited with status %" PRId64,
				    outcome->exit_status));
	if (outcome->nr_abrupt)
		strings_add(
			notes,
			must_format(
				"%s of the processes ended by a signal, _exit() or exec; the calls that each had finished are counted",
				sum_text(outcome->nr_abrupt, true, count)));
}

static void note_ranks(struct strings *notes, const struct results *results)
{
	int64_t repeated = NO_NUMBER;
	int64_t absent = results_absent_rank(results, &repeated);

	if (absent != NO_NUMBER)
		strings_add(notes,
			    must_format("there is no report from rank %" PRId64
					", though there is from a higher one",
					absent));
	if (repeated != NO_NUMBER)
		strings_add(
			notes,
			must_format(
				"rank %" PRId64
				" has several reports, and all are in the sums: it forked, or these are several runs",
				repeated));
}

static void note_machines(struct strings *notes, const struct results *results)
{
	const struct origin *odd = results->odd_machine;
	char *one, *other;

	if (!odd)
		return;
	one = machine_describe(&results->origins[0]->machine);
	other = machine_describe(&odd->machine);
	strings_add(
		notes,
		must_format(
			"CPU models differ, and may count differently: %s has %s, and %s has %s",
			results->origins[0]->label, one, odd->label, other));
	free(one);
	free(other);
}

static void note_sockets(struct strings *notes, const struct results *results)
{
	const struct scope *total = results->scopes[0];

	for (size_t i = FIRST_EVENT; i < total->nr_amounts; i++) {
		const struct amount *amount = &total->amounts[i];

		if (amount->counted &&
		    amount_exactness(results, amount) == IS_NOT_COUNTED)
			strings_add(
				notes,
				must_format(
					"%s has no sum: it is a whole socket's, and reports share a host; merge one report from each host",
					amount->name));
	}
}

struct strings results_notes(const struct results *results)
{
	struct strings notes = { 0 };

	for (size_t i = 0; i < results->notes.count; i++)
		strings_add(&notes, text_copy(results->notes.at[i]));
	note_outcome(&notes, &results->outcome);
	note_reports(&notes, results);
	note_ranks(&notes, results);
	note_machines(&notes, results);
	note_sockets(&notes, results);
	return notes;
}
