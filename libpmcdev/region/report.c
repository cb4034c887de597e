// SPDX-License-Identifier: MIT
/*
 * Gathering the report on every thread's regions, for output.c.  format.c calls
 * back for the entries, one at a time.  Everything here runs under the regions
 * lock, while other threads go on counting.  report.h describes each call.
 */
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "region/report.h"
#include "region/setup.h"
#include "region/thread.h"
#include "region/whole.h"
#include "support/clock.h"
#include "support/words.h"

/* The C++ runtime defines this, so any program that has C++ names has it. */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *size,
			    int *status) __attribute__((weak));

static const struct regions *const regions = &pmci_regions;

static void add_notes(struct report *report)
{
	char advice[PMC_MESSAGE_SIZE] = "";

	if (regions->error)
		pmcs_notes_add(&report->notes, "times only: %s", regions->why);
	else if (*regions->filtered.why)
		pmcs_notes_add(&report->notes, "%s", regions->filtered.why);
	if (pmc_notice(regions->pmc))
		pmcs_notes_add(&report->notes, "%s", pmc_notice(regions->pmc));
	if (pmc_control_sets(&regions->asked) > 1)
		pmcs_notes_add(&report->notes,
			       "regions count only the first event set");
	pmci_notes_add_caveats(&report->notes, &regions->blank);
	if (*regions->trouble)
		pmcs_notes_add(&report->notes, "%s", regions->trouble);
	if (report->request.ending < ENDED_UNREPORTED)
		pmci_advice_write(advice);
	if (*advice)
		pmcs_notes_add(&report->notes, "%s", advice);
	if (report->failures)
		pmcs_notes_add(&report->notes, FAILURES_NOTE, report->failures,
			       regions->failures.first);
	if (report->request.nr_missing)
		pmcs_notes_add(
			&report->notes,
			"%zu of this program's other processes used regions, and ended without a report; " LOST_REMEDY,
			report->request.nr_missing);
	if (report->request.ending == ENDED_UNREPORTED)
		pmcs_notes_add(
			&report->notes,
			"this process has used regions, and has not reported them; " LOST_REMEDY);
}

/* Fills in the totals of the whole process, and the checkpoint at the report's end. */
static void total_process(struct report *report)
{
	const struct checkpoint *since = &report->since;
	pmc_counter_t *process = &report->process;
	pmc_counter_t *counted = &report->entry.inclusive;

	*process = regions->blank;
	process->status = PMC_STATUS_NOT_COUNTED;
	report->now = *since;
	report->now.nr_reports++;
	if (report->request.ending >= ENDED_UNREPORTED)
		return;
	report->now.ticks = __builtin_ia32_rdtsc();
	report->now.failures = regions->failures.count;
	report->failures = report->now.failures - since->failures;
	process->time.total =
		pmcs_nanoseconds(report->now.ticks - since->ticks);
	if (!regions->pmc)
		return;
	if (pmci_read_record(regions->pmc, PMC_READ_TOTAL,
			     &report->now.record)) {
		if (!strstr(regions->trouble, pmc_error()))
			pmcs_notes_add(&report->notes,
				       "the process has no totals: %s",
				       pmc_error());
		return;
	}
	*counted = regions->counted;
	pmcs_counter_of_records(counted, &since->record, &report->now.record);
	process->status = counted->status |
			  pmci_inexact(report->now.record.row.status);
	report->late_status = process->status & PMC_STATUS_DISTURBED;
	for (uint32_t i = 0; i < process->nr_events; i++)
		if (regions->scheme.sums_of[i])
			process->events[i].total =
				counted->events[regions->scheme.sums_of[i] - 1]
					.total;
}

/* Reduces @totals to what was added since they were equal to @before. */
static void subtract(struct totals *totals, const struct totals *before)
{
	uint64_t were_open = pmcs_totals_open(before);
	uint64_t are_open = pmcs_totals_open(totals);

	/*
	 * A call that the last report showed as open is not counted as a call
	 * again, so the rest of its counts make these totals incomplete.
	 */
	totals->status |= were_open ? PMC_STATUS_INCOMPLETE : 0;
	totals->begun -= before->begun;
	if (totals->threads)
		totals->threads = MAX(totals->threads - before->threads, 1);
	totals->calls = totals->begun;
	totals->unended = pmcs_at_least_0(are_open - were_open);
	for (uint32_t i = 0; i < regions->scheme.width; i++) {
		totals->sums[i].inclusive -= before->sums[i].inclusive;
		totals->sums[i].nested -= before->sums[i].nested;
	}
}

/*
 * A maximum that has not risen since the last report may belong to a call in that
 * one, so this report's own maximum is unknown.
 */
static void forget_old_maxima(pmc_counter_t *counter,
			      const struct totals *totals,
			      const struct totals *before)
{
	if (!before->calls || counter->calls < 2)
		return;
	if (totals->sums[0].max == before->sums[0].max)
		counter->time.max = PMC_UNKNOWN;
	for (uint32_t i = 0; i < counter->nr_events; i++) {
		uint8_t at = regions->scheme.sums_of[i];

		if (totals->sums[at].max == before->sums[at].max)
			counter->events[i].max = PMC_UNKNOWN;
	}
}

/*
 * Fills in the numbers of @report->entry.  Returns false if the region has nothing
 * to report.  Another thread's open calls count as calls, but add nothing to the
 * sums, because only that thread can read its counters.
 */
static bool fill_entry(struct report *report, const struct region *region)
{
	const struct totals *before = report->request.since ? region->reported :
							      NULL;
	struct totals *totals = (struct totals *)report->totals;
	size_t size = pmcs_totals_size(regions->scheme.width);
	struct region_entry *entry = &report->entry;

	memcpy(totals, region->totals, size);
	if (before) {
		memcpy(region->reporting, totals, size);
		subtract(totals, before);
		if (!totals->threads)
			totals->period.first = MAX(totals->period.first,
						   report->since.ticks);
	}
	if (!totals->begun && totals->sums[0].inclusive <= 0)
		return false;
	entry->totals = totals;
	entry->is_continued = before && before->begun && !totals->threads;
	entry->open = pmcs_totals_open(totals);
	entry->inclusive = entry->exclusive = regions->blank;
	pmci_totals_to_counter(totals, false, &entry->inclusive);
	pmci_totals_to_counter(totals, true, &entry->exclusive);
	entry->inclusive.calls = MAX(totals->begun, totals->calls);
	entry->inclusive.status |= report->late_status |
				   (entry->open ? PMC_STATUS_INCOMPLETE : 0);
	if (before)
		forget_old_maxima(&entry->inclusive, totals, before);
	return true;
}

/* Puts the function's demangled name in @report->name. */
static void name_function(struct report *report, const struct region *region)
{
	char nameless[FUNCTION_NAME_SIZE], *readable = NULL;
	struct function *function = &report->entry.function;
	const char *symbol;

	memcpy(function, region->name, sizeof(*function));
	symbol = pmci_function_name(function, nameless);
	if (__cxa_demangle && !strncmp(symbol, "_Z", 2))
		readable = __cxa_demangle(symbol, NULL, NULL, NULL);
	snprintf(report->name, PMC_REGION_NAME_MAX + 1, "%s",
		 readable ?: symbol);
	free(readable);
}

/* A function's name, and whether another function has it too. */
struct name {
	struct function function;
	bool is_shared;
	char text[];
};

static int by_text(const void *a, const void *b)
{
	return strcmp(((const struct name *)a)->text,
		      ((const struct name *)b)->text);
}

/*
 * Records @report->name in the tree, and returns whether another function has been
 * seen with that name.  If memory is short it assumes so.
 */
static bool is_shared_name(struct report *report)
{
	const struct function *function = &report->entry.function;
	size_t size = strlen(report->name) + 1;
	struct name *name = calloc(1, sizeof(*name) + size), **found = NULL;

	if (name) {
		name->function = *function;
		memcpy(name->text, report->name, size);
		found = tsearch(name, &report->names, by_text);
	}
	if (!found || *found != name)
		free(name);
	if (!found)
		return true;
	(*found)->is_shared |= memcmp(&(*found)->function, function,
				      sizeof(*function)) != 0;
	return (*found)->is_shared;
}

static void name_entry(struct report *report, const struct region *region,
		       bool tell_apart)
{
	struct region_entry *entry = &report->entry;

	entry->name = region->name;
	if (entry->kind != KIND_FUNCTION)
		return;
	entry->name = report->name;
	name_function(report, region);
	if (tell_apart && is_shared_name(report))
		pmcs_append(report->name, sizeof(report->name),
			    " (%s+%#" PRIxPTR ")",
			    pmci_function_file(&entry->function),
			    entry->function.address);
}

#define for_each_region(region, store, kind)                   \
	for ((region) = (store)->tables[kind].first; (region); \
	     (region) = (region)->next)

/*
 * Whether @region belongs in this report.  If more reports may follow, a region
 * that another thread has created since alloc_checkpoints() has nowhere to record
 * what was reported, so it waits for the next one.
 */
static bool is_due(const struct report *report, const struct region *region)
{
	return !report->request.since || report->request.ending ||
	       region->reported;
}

void pmci_report_entries(struct pmcs_writer *writer, struct report *report,
			 bool tell_apart, entry_writer_t *put)
{
	struct region_entry *entry = &report->entry;
	struct store *store;
	struct region *region;

	entry->subject = (struct subject){ &entry->inclusive, &entry->exclusive,
					   false };
	if (report->request.ending >= ENDED_UNREPORTED)
		return;
	/* See every function's name first, to learn which names are shared. */
	entry->kind = KIND_FUNCTION;
	if (tell_apart)
		for (store = regions->stores; store; store = store->next)
			for_each_region(region, store, KIND_FUNCTION)
				name_entry(report, region, true);
	for (store = regions->stores; store; store = store->next)
		for (enum kind kind = 0; kind < NR_KINDS; kind++)
			for_each_region(region, store, kind) {
				if (!is_due(report, region) ||
				    !fill_entry(report, region))
					continue;
				entry->store = store;
				entry->kind = pmci_kind_in(store, kind);
				name_entry(report, region, tell_apart);
				put(writer, report);
			}
}

static bool alloc_checkpoints(void)
{
	struct store *store;
	struct region *region;

	for (store = regions->stores; store; store = store->next)
		for (enum kind kind = 0; kind < NR_KINDS; kind++)
			for_each_region(region, store, kind)
				if (!pmci_region_alloc_reported(store, region))
					return false;
	return true;
}

static void advance_checkpoints(const struct report *report)
{
	struct store *store;
	struct region *region;

	*report->request.since = report->now;
	for (store = regions->stores; store; store = store->next)
		for (enum kind kind = 0; kind < NR_KINDS; kind++)
			for_each_region(region, store, kind)
				if (region->reported)
					memcpy(region->reported,
					       region->reporting,
					       pmcs_totals_size(
						       regions->scheme.width));
}

/*
 * The calling thread's open calls are ended so that the report includes them.  This
 * holds their state from before that, so that they can be reopened afterwards.
 */
struct pause {
	struct thread *thread;
	struct nesting nestings[NR_KINDS];
	/*
	 * For each open region: its address, a copy of it, and a copy of its
	 * totals.
	 */
	char *saved;
	size_t size;
};

static size_t saved_size(void)
{
	return sizeof(void *) + pmci_region_size() +
	       pmcs_totals_size(regions->scheme.width);
}

/* Copies the open regions to @saved, unless that is NULL.  Returns the size needed. */
static size_t save_open(struct thread *thread, char *saved)
{
	struct region *region;
	size_t used = 0;

	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		for_each_region(region, thread->store, kind) {
			if (region->parent && saved) {
				char *at = mempcpy(saved + used, &region,
						   sizeof(void *));

				at = mempcpy(at, region, pmci_region_size());
				memcpy(at, region->totals,
				       pmcs_totals_size(regions->scheme.width));
			}
			used += region->parent ? saved_size() : 0;
		}
	return used;
}

static void pause_thread(struct pause *pause)
{
	struct thread *thread = pmci_thread_if_any();

	pause->size = thread ? save_open(thread, NULL) : 0;
	pause->saved = pause->size ? malloc(pause->size) : NULL;
	if (!pause->saved)
		return;
	pause->thread = thread;
	memcpy(pause->nestings, thread->nestings, sizeof(pause->nestings));
	save_open(thread, pause->saved);
	pmci_nesting_abandon_all(thread);
}

static void resume_thread(struct pause *pause)
{
	struct region *region;

	if (!pause->saved)
		return;
	for (size_t used = 0; used < pause->size; used += saved_size()) {
		const char *at = pause->saved + used + sizeof(void *);

		memcpy(&region, pause->saved + used, sizeof(void *));
		memcpy(region, at, pmci_region_size());
		memcpy(region->totals, at + pmci_region_size(),
		       pmcs_totals_size(regions->scheme.width));
	}
	memcpy(pause->thread->nestings, pause->nestings,
	       sizeof(pause->nestings));
	free(pause->saved);
}

int pmci_report_make(const struct report_request *request, sender_t *send,
		     void *argument)
{
	bool goes_on = request->since && request->ending == ENDED_NOT_YET;
	struct pause pause = {};
	struct report *report;
	int ret;

	if (goes_on && !alloc_checkpoints())
		return pmci_fail_no_memory();
	if (!request->interrupted && request->ending < ENDED_UNREPORTED)
		pause_thread(&pause);
	report = calloc(1, sizeof(*report));
	if (!report) {
		resume_thread(&pause);
		return pmci_fail_no_memory();
	}
	report->request = *request;
	report->since.ticks = regions->scheme.started;
	report->since.record = regions->scheme.before;
	if (request->since && request->since->nr_reports)
		report->since = *request->since;
	total_process(report);
	add_notes(report);
	ret = send(report, argument);
	if (!ret && goes_on)
		advance_checkpoints(report);
	pmcs_notes_free(&report->notes);
	tdestroy(report->names, free);
	free(report);
	resume_thread(&pause);
	return ret;
}
