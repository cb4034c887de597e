// SPDX-License-Identifier: MIT
/* Gathering the report on every thread's regions. */
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "region/report.h"
#include "support/clock.h"
#include "support/words.h"

/* Any program with C++ names has it. */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *size,
			    int *status) __attribute__((weak));

static const struct regions *const regions = &pmci_regions;

static void add_notes(struct report *report)
{
	if (regions->error)
		pmcs_notes_add(&report->notes, "times only: %s", regions->why);
	else if (*regions->choice.why)
		pmcs_notes_add(&report->notes, "%s", regions->choice.why);
	if (pmc_notice(regions->pmc))
		pmcs_notes_add(&report->notes, "%s", pmc_notice(regions->pmc));
	if (pmc_control_sets(&regions->asked) > 1)
		pmcs_notes_add(&report->notes,
			       "regions count only the first event set");
	pmci_notes_add_caveats(&report->notes, &regions->blank);
	if (*regions->trouble)
		pmcs_notes_add(&report->notes, "%s", regions->trouble);
	if (report->failures)
		pmcs_notes_add(&report->notes, FAILURES_NOTE, report->failures,
			       regions->failures.first);
	if (report->order.nr_lost_relatives)
		pmcs_notes_add(
			&report->notes,
			"%zu of this program's other processes used regions, and ended without a report; " LOST_REMEDY,
			report->order.nr_lost_relatives);
	if (report->order.ending == ENDED_UNREPORTED)
		pmcs_notes_add(
			&report->notes,
			"this process has used regions, and has not reported them; " LOST_REMEDY);
}

static void total_process(struct report *report)
{
	const struct bookmark *since = &report->since;
	pmc_counter_t *process = &report->process;
	pmc_counter_t *counted = &report->entry.inclusive;

	*process = regions->blank;
	process->status = PMC_STATUS_NOT_COUNTED;
	report->now = *since;
	report->now.nr_reports++;
	if (report->order.ending >= ENDED_UNREPORTED)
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

/* Leaves in @totals what it has gained since it was as @before. */
static void subtract(struct totals *totals, const struct totals *before)
{
	uint64_t were_open = pmcs_totals_open(before);
	uint64_t are_open = pmcs_totals_open(totals);

	/* What is left of a call that was reported as open is no new call. */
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

/* A maximum that has not risen may be that of a call in an earlier report. */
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

/* Another thread's open calls are numbered, but only it could read them. */
static bool fill_entry(struct report *report, const struct region *region)
{
	const struct totals *before = report->order.since ? region->reported :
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
	pmci_totals_tally(totals, false, &entry->inclusive);
	pmci_totals_tally(totals, true, &entry->exclusive);
	entry->inclusive.calls = MAX(totals->begun, totals->calls);
	entry->inclusive.status |= report->late_status |
				   (entry->open ? PMC_STATUS_INCOMPLETE : 0);
	if (before)
		forget_old_maxima(&entry->inclusive, totals, before);
	return true;
}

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

/* Enters the name that name_function() gave.  If memory is short it is shared. */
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

#define for_each_ledger(ledger) \
	for ((ledger) = regions->ledgers; (ledger); (ledger) = (ledger)->next)
#define for_each_region(region, ledger, kind)                   \
	for ((region) = (ledger)->tables[kind].first; (region); \
	     (region) = (region)->next)

/* Threads go on meanwhile, so only a region that has room can be bookmarked. */
static bool is_due(const struct report *report, const struct region *region)
{
	return !report->order.since || report->order.ending || region->reported;
}

void pmci_report_entries(struct pmcs_writer *writer, struct report *report,
			 bool tell_apart, entry_writer_t *put)
{
	struct region_entry *entry = &report->entry;
	struct ledger *ledger;
	struct region *region;

	entry->subject = (struct subject){ &entry->inclusive, &entry->exclusive,
					   false };
	if (report->order.ending >= ENDED_UNREPORTED)
		return;
	entry->kind = KIND_FUNCTION;
	if (tell_apart)
		for_each_ledger(ledger)
			for_each_region(region, ledger, KIND_FUNCTION)
				name_entry(report, region, true);
	for_each_ledger(ledger)
		for (enum kind kind = 0; kind < NR_KINDS; kind++)
			for_each_region(region, ledger, kind) {
				if (!is_due(report, region) ||
				    !fill_entry(report, region))
					continue;
				entry->ledger = ledger;
				entry->kind = kind;
				name_entry(report, region, tell_apart);
				put(writer, report);
			}
}

static bool make_room_for_bookmarks(void)
{
	struct ledger *ledger;
	struct region *region;

	for_each_ledger(ledger)
		for (enum kind kind = 0; kind < NR_KINDS; kind++)
			for_each_region(region, ledger, kind)
				if (!pmci_region_keep_reported(ledger, region))
					return false;
	return true;
}

static void move_bookmarks(const struct report *report)
{
	struct ledger *ledger;
	struct region *region;

	*report->order.since = report->now;
	for_each_ledger(ledger)
		for (enum kind kind = 0; kind < NR_KINDS; kind++)
			for_each_region(region, ledger, kind)
				if (region->reported)
					memcpy(region->reported,
					       region->reporting,
					       pmcs_totals_size(
						       regions->scheme.width));
}

/* The caller's open regions are ended for the report, and then reopened. */
struct pause {
	struct thread *thread;
	struct track tracks[NR_KINDS];
	char *saved; /* each open region's address, itself and its totals */
	size_t size;
};

static size_t saved_size(void)
{
	return sizeof(void *) + pmci_region_size() +
	       pmcs_totals_size(regions->scheme.width);
}

/* Returns the bytes that it takes, and fills them if @saved. */
static size_t save_open(struct thread *thread, char *saved)
{
	struct region *region;
	size_t used = 0;

	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		for_each_region(region, thread->ledger, kind) {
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
	memcpy(pause->tracks, thread->tracks, sizeof(pause->tracks));
	save_open(thread, pause->saved);
	pmci_tracks_unwind(thread);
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
	memcpy(pause->thread->tracks, pause->tracks, sizeof(pause->tracks));
	free(pause->saved);
}

/* If a signal has interrupted our own code, the thread's stack may be half updated. */
int pmci_report_make(const struct order *order, sender_t *send, void *argument)
{
	bool goes_on = order->since && order->ending == ENDED_NOT_YET;
	struct pause pause = {};
	struct report *report;
	int ret;

	if (goes_on && !make_room_for_bookmarks())
		return pmci_fail_no_memory();
	if (!order->interrupted && order->ending < ENDED_UNREPORTED)
		pause_thread(&pause);
	report = calloc(1, sizeof(*report));
	if (!report) {
		resume_thread(&pause);
		return pmci_fail_no_memory();
	}
	report->order = *order;
	report->since.ticks = regions->scheme.started;
	report->since.record = regions->scheme.before;
	if (order->since && order->since->nr_reports)
		report->since = *order->since;
	total_process(report);
	add_notes(report);
	ret = send(report, argument);
	if (!ret && goes_on)
		move_bookmarks(report);
	pmcs_notes_free(&report->notes);
	tdestroy(report->names, free);
	free(report);
	resume_thread(&pause);
	return ret;
}
