// SPDX-License-Identifier: GPL-2.0
/* What a reader of merged results should know. */
#include <inttypes.h>
#include <string.h>

#include "results_data.h"

struct said {
	const char *text;
	size_t first, count;
};

/* A thousand ranks that say the same thing make one note. */
static void note_reports(struct strings *notes, const struct results *results)
{
	struct said *said = NULL;
	size_t count = 0;

	for (size_t i = 0; i < results->nr_origins; i++) {
		const struct strings *own = &results->origins[i]->notes;

		for (size_t n = 0, s; n < own->count; n++) {
			for (s = 0; s < count; s++)
				if (!strcmp(said[s].text, own->at[n]))
					break;
			if (s == count) {
				said = must_realloc(said, ++count,
						    sizeof(*said));
				said[s] = (struct said){ own->at[n], i, 0 };
			}
			said[s].count++;
		}
	}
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

static int by_rank(const void *a, const void *b)
{
	int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;

	return (x > y) - (x < y);
}

static void note_ranks(struct strings *notes, const struct results *results)
{
	int64_t *ranks = must_calloc(results->nr_origins, sizeof(*ranks));
	int64_t repeated = NO_NUMBER, absent = NO_NUMBER;
	size_t count = 0;

	for (size_t i = 0; i < results->nr_origins; i++)
		if (results->origins[i]->rank != NO_NUMBER)
			ranks[count++] = results->origins[i]->rank;
	qsort(ranks, count, sizeof(*ranks), by_rank);
	for (size_t i = count; count > 1 && i--;) {
		int64_t before = i ? ranks[i - 1] : -1;

		if (ranks[i] == before)
			repeated = before;
		else if (ranks[i] - 1 > before)
			absent = before + 1;
	}
	free(ranks);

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
	const struct origin *odd = results_odd_machine(results);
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
	note_reports(&notes, results);
	note_ranks(&notes, results);
	note_machines(&notes, results);
	note_sockets(&notes, results);
	return notes;
}
