// SPDX-License-Identifier: GPL-2.0
/*
 * Checks that two results measure the same work in the same way, and finds which
 * regions of one correspond to which of the other.  compare.h describes each
 * call.
 */
#include <string.h>

#include "compare.h"

static void check_machine(const struct origin *first,
			  const struct origin *other)
{
	if (other && !machine_is_same(&first->machine, &other->machine))
		die("%s is from %s, but %s is from %s; CPU models count differently, so measure both on one",
		    first->place, machine_describe(&first->machine),
		    other->place, machine_describe(&other->machine));
}

/* Dies if work is missing from one side, since that could hide any rise. */
static void check_whole(const struct comparison *comparison, enum side side)
{
	const struct outcome *outcome = &comparison->results[side]->outcome;
	const char *path = comparison->paths.at[side];

	if (outcome->nr_missing)
		die("%s is incomplete. %s", path,
		    outcome->why_missing ?: "Measure again");
	if (outcome->failed_calls)
		die("%s is incomplete: calls to begin or end a region failed, so work is missing from some; 'pmcdev merge' shows the first, which the program must mend",
		    path);
	if (outcome->ending >= ENDED_INTERRUPT && !comparison->allow_status)
		die("the run in %s was cut short (%s), so it did only part of its work. If that is meant, add --allow status",
		    path, ending_name(outcome->ending));
}

static const char *status_text(int64_t status, char text[PMCS_GROUPED_SIZE])
{
	return status == NO_NUMBER ? "unknown" :
				     pmcs_digits(status, false, text);
}

/*
 * Dies if the runs ended differently.  Otherwise a benchmark that failed early
 * would pass any limit.
 */
static void check_endings(const struct comparison *comparison)
{
	const struct outcome *old = &comparison->results[OLD]->outcome;
	const struct outcome *new = &comparison->results[NEW]->outcome;
	char *const *paths = comparison->paths.at;
	char texts[NR_SIDES][PMCS_GROUPED_SIZE];

	if (old->exit_status != new->exit_status &&
	    (old->exit_status > 0 || new->exit_status > 0))
		die("the command ended with status %s in %s, but %s in %s, so it did other work. If that is meant, add --allow status",
		    status_text(old->exit_status, texts[OLD]), paths[OLD],
		    status_text(new->exit_status, texts[NEW]), paths[NEW]);
	if (old->ending && new->ending && old->ending != new->ending)
		die("%s was counted to the command's end, but %s only for a time. If that is meant, add --allow status",
		    paths[old->ending != ENDED_EXIT],
		    paths[old->ending == ENDED_EXIT]);
	if (comparison->results[OLD]->nr_origins ==
		    comparison->results[NEW]->nr_origins &&
	    (old->nr_failed != new->nr_failed ||
	     old->nr_abrupt != new->nr_abrupt))
		die("more processes failed, or ended by a signal, _exit() or exec, in %s than in %s, so they did other work. If that is meant, add --allow status",
		    paths[old->nr_failed + old->nr_abrupt <
			  new->nr_failed + new->nr_abrupt],
		    paths[old->nr_failed + old->nr_abrupt >=
			  new->nr_failed + new->nr_abrupt]);
}

void compare_check_alike(struct comparison *comparison)
{
	const struct results *old = comparison->results[OLD];
	const struct results *new = comparison->results[NEW];
	char *const *paths = comparison->paths.at;

	check_machine(old->origins[0], old->other_model);
	check_machine(old->origins[0], new->origins[0]);
	check_machine(old->origins[0], new->other_model);
	if (old->of_regions != new->of_regions)
		die("%s is a report of regions, but %s is of pmcdev stat; measure both in the same way",
		    paths[new->of_regions], paths[old->of_regions]);
	if (old->subtracted != new->subtracted)
		die("%s was measured with PMC_SUBTRACT, but %s without; measure both in the same way",
		    paths[new->subtracted], paths[old->subtracted]);
	check_whole(comparison, OLD);
	check_whole(comparison, NEW);
	/*
	 * A baseline with a second run appended has twice the counts, and would
	 * let any rise pass.
	 */
	if (old->nr_origins != new->nr_origins && !comparison->allow_reports)
		die("the numbers of reports differ, %zu in %s and %zu in %s; a rank may be missing, or a rerun appended. If that is meant, add --allow reports",
		    old->nr_origins, paths[OLD], new->nr_origins, paths[NEW]);
	if (results_absent_rank(old, NULL) != results_absent_rank(new, NULL) &&
	    !comparison->allow_reports)
		die("%s and %s have reports from different ranks; 'pmcdev merge' shows which is missing. If that is meant, add --allow reports",
		    paths[OLD], paths[NEW]);
	if (!comparison->allow_status)
		check_endings(comparison);
	if (!strcmp(old->origins[0]->id, new->origins[0]->id))
		strings_addf(&comparison->notes,
			     "%s and %s hold the very same report", paths[OLD],
			     paths[NEW]);
}

static int by_place(const void *a, const void *b)
{
	return scope_order(*(struct scope *const *)a, *(struct scope *const *)b,
			   true);
}

/* Returns the sorted regions, followed by NULL, in an array to free. */
static struct scope **sorted_regions(const struct results *results)
{
	struct scope **regions = must_calloc(results->nr_scopes,
					     sizeof(void *));

	memcpy(regions, results->scopes + 1,
	       (results->nr_scopes - 1) * sizeof(void *));
	qsort(regions, results->nr_scopes - 1, sizeof(void *), by_place);
	return regions;
}

/* Returns how many regions at the start of @regions have the name of @named. */
static size_t count_same_name(struct scope *const *regions,
			      const struct scope *named)
{
	size_t count = 0;

	while (regions[count] && !scope_order(regions[count], named, false))
		count++;
	return count;
}

static bool has_same_file(const struct scope *a, const struct scope *b)
{
	return !strcmp(a->file ?: "", b->file ?: "");
}

/*
 * Pairs @count regions of one name on each side, in their order.  We cannot
 * match functions by address, as a new build moves them and may have another
 * file name.  But it keeps those of one name in the same order, as long as there
 * are as many.  If they are in several files, the files have to match too.
 */
static void pair_same_name(struct scope **old, struct scope **new, size_t count)
{
	bool one_file_each = has_same_file(old[0], old[count - 1]) &&
			     has_same_file(new[0], new[count - 1]);

	for (size_t i = 0; i < count; i++)
		if (one_file_each || has_same_file(old[i], new[i])) {
			old[i]->counterpart = new[i];
			new[i]->counterpart = old[i];
		}
}

void compare_pair(const struct comparison *comparison)
{
	struct results *const *results = comparison->results;
	struct scope **olds = sorted_regions(results[OLD]), **old = olds;
	struct scope **news = sorted_regions(results[NEW]), **new = news;

	/* The totals always correspond. */
	pair_same_name(results[OLD]->scopes, results[NEW]->scopes, 1);
	while (*old && *new) {
		const struct scope *least = scope_order(*old, *new, false) < 0 ?
						    *old :
						    *new;
		size_t nr_old = count_same_name(old, least);
		size_t nr_new = count_same_name(new, least);

		if (nr_old == nr_new)
			pair_same_name(old, new, nr_old);
		old += nr_old;
		new += nr_new;
	}
	free(olds);
	free(news);
}
