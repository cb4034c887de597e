// SPDX-License-Identifier: GPL-2.0
/*
 * Adds the entries of a process's report to their regions, and keeps track of how
 * each sum is spread over the threads.  scope.h describes each call.
 */
#include <math.h>
#include <string.h>

#include "scope.h"

/* If two threads have the same minimum or maximum, the earlier one is named. */
void thread_spread_add(struct thread_spread *to,
		       const struct thread_spread *from, size_t base)
{
	to->is_unknown |= from->is_unknown;
	if (!from->threads)
		return;
	if (!to->threads || from->min.value < to->min.value) {
		to->min = from->min;
		to->min.report += base;
	}
	if (!to->threads || from->max.value > to->max.value) {
		to->max = from->max;
		to->max.report += base;
	}
	to->threads += from->threads;
	to->sum += from->sum;
}

bool thread_spread_is_known(const struct thread_spread *spread)
{
	return spread->threads && !spread->is_unknown;
}

double thread_spread_imbalance(const struct thread_spread *spread)
{
	if (!spread->sum)
		return NAN;
	return (double)spread->max.value * (double)spread->threads /
		       (double)spread->sum -
	       1;
}

static void add_to_spreads(struct scope *region, const struct scope *part,
			   bool is_whole_thread)
{
	for (size_t i = 0; i < part->nr_amounts; i++) {
		const struct amount *own = &part->amounts[i];
		const struct extreme only = { own->sum, 0, part->thread };
		const struct thread_spread one = {
			.threads = 1,
			.sum = own->sum,
			.min = only,
			.max = only,
			.is_unknown = !is_whole_thread || !own->counted,
		};
		struct amount *sum =
			i < FIRST_EVENT ? &region->amounts[i] :
					  scope_find_event(region, own->name);

		if (sum)
			thread_spread_add(&sum->by_thread, &one, 0);
	}
}

const char *region_kind_of(const char *entry_kind)
{
	return strcmp(entry_kind, pmcs_kind_name(KIND_SHARE)) ?
		       entry_kind :
		       pmcs_kind_name(KIND_PROCESS);
}

bool scope_is_of_process(const struct scope *scope)
{
	return scope->kind &&
	       !strcmp(scope->kind, pmcs_kind_name(KIND_PROCESS));
}

void region_take_entry(struct scope *region, struct scope *entry, bool is_share,
		       bool keeps_parts)
{
	bool is_part = is_share || !scope_is_of_process(region);

	if (!is_part) {
		entry->threads = 0;
		entry->has_more_threads = false;
	}
	if (is_share) {
		region->threads += entry->threads;
		region->has_more_threads |= entry->thread == NO_NUMBER;
	} else {
		scope_add(region, entry, 0);
	}
	/* An entry with no threads goes on from one in an earlier part of its report. */
	if (is_part)
		add_to_spreads(region, entry,
			       entry->threads && entry->thread != NO_NUMBER);
	if (is_part && keeps_parts)
		scope_keep_part(region, entry);
	else
		scope_free(entry);
}
