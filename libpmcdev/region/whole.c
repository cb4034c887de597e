// SPDX-License-Identifier: MIT
/*
 * Regions that cover the whole process: pmc_region_begin_all() and its kin.
 *
 * Each begin and end is a "mark".  It reads the lease's total and the row of every
 * thread, and credits what they have gained since the last mark to the regions that
 * were open meanwhile.  The totals go into one store, of KIND_PROCESS.  Each thread's
 * share goes into a store of KIND_SHARE for that thread, which need not have used
 * regions itself.  Until a call ends, its counts wait in the region's open counts.
 *
 * These regions belong to no thread, so the regions lock guards all of this file.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "handle/counter.h"
#include "region/setup.h"
#include "region/share.h"
#include "region/thread.h"
#include "region/whole.h"
#include "support/clock.h"

/* Threads past this many have one share between them. */
#define MAX_SHARES 1024
/* Room for the threads that start between one read and the next. */
#define SPARE_ROWS 16
/* The module rounds the times of exited threads apart from their sum. */
#define ROUNDING_NS 1000

/* One read of the lease: its total, and then its threads by rising id. */
struct reading {
	char *records;
	size_t count, capacity;
	uint64_t ticks;
};

static struct {
	struct store *store;
	/* The latest to begin is last.  Each is here once, however often it is open. */
	struct region *open[PMC_REGION_OPEN_ALL_MAX];
	size_t nr_open;
	struct reading last, now;

	struct share {
		uint64_t id; /* of the thread's row */
		struct store *store;
	} *shares; /* MAX_SHARES of them, and then that of the other threads */
	size_t nr_shares;
} whole;

static struct regions *const regions = &pmci_regions;

void pmci_whole_forget(void)
{
	free(whole.last.records);
	free(whole.now.records);
	free(whole.shares);
	memset(&whole, 0, sizeof(whole));
}

static struct region *find_in(const struct store *store, const char *name,
			      size_t length)
{
	return store ? pmci_region_find(&store->tables[KIND_REGION], name,
					length) :
		       NULL;
}

struct region *pmci_whole_find(const char *name)
{
	return find_in(whole.store, name, strlen(name));
}

/* Reading */

static size_t record_size(void)
{
	return sizeof(struct pmc_row) +
	       regions->pmc->ctl.nr_terms * sizeof(struct pmc_value);
}

/* It has only as many values as the lease has terms. */
static const struct lease_record *record_at(const struct reading *reading,
					    size_t index)
{
	return (const void *)(reading->records + index * record_size());
}

static int by_id(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return (x->id > y->id) - (x->id < y->id);
}

static int read_rows(struct reading *reading)
{
	struct pmc_read_request request = {
		.size = sizeof(request),
		.scope = PMC_READ_ROWS,
		.row_size = sizeof(struct pmc_row),
		.value_size = sizeof(struct pmc_value),
		.out_nr_records = 1,
	};
	int fd = pmci_descriptor(regions->pmc), ret = fd < 0 ? fd : -ENOSPC;

	while (ret == -ENOSPC) {
		if (request.out_nr_records > reading->capacity) {
			size_t capacity = request.out_nr_records + SPARE_ROWS;
			char *records = reallocarray(reading->records, capacity,
						     record_size());

			if (!records)
				return pmci_fail_no_memory();
			reading->records = records;
			reading->capacity = capacity;
		}
		request.buffer = (uintptr_t)reading->records;
		request.buffer_size = reading->capacity * record_size();
		ret = pmc_lease_read(fd, &request);
	}
	if (ret)
		return ret;
	reading->count = request.out_nr_records;
	qsort(reading->records, reading->count, record_size(), by_id);
	return 0;
}

/* What a thread, or the process, has done between two marks. */
struct gain {
	/* As a region's sums.  A thread's time is that for which it was on a CPU. */
	int64_t values[MAX_WIDTH];
	uint32_t status;
};

/* @before is NULL for a thread that has started since. */
static struct gain gain_between(const struct lease_record *before,
				const struct lease_record *now)
{
	static const struct lease_record nothing;
	static pmc_counter_t counter;
	struct gain gain = { 0 };

	before = before ?: &nothing;
	counter.nr_events = regions->counted.nr_events;
	counter.nr_terms = regions->counted.nr_terms;
	memcpy(counter.terms, regions->counted.terms, sizeof(counter.terms));
	pmcs_counter_of_records(&counter, before, now);
	gain.status = pmci_inexact(counter.status);
	gain.values[0] = (int64_t)pmcs_ticks(now->row.time_enabled -
					     before->row.time_enabled);
	for (uint32_t i = 0; i < counter.nr_events; i++)
		gain.values[1 + i] = (int64_t)counter.events[i].total;
	return gain;
}

/* Crediting */

static struct store *new_store(enum kind kind, int number, pid_t tid)
{
	struct store *store = pmci_store_new();

	if (store) {
		store->kind = kind;
		store->number = number;
		store->tid = tid;
		pmci_store_list(store);
	}
	return store;
}

/* Returns the store for the shares of @row's thread, or NULL if it can have none. */
static struct store *store_of_thread(const struct pmc_row *row)
{
	struct share *share = whole.shares;

	while (share < whole.shares + whole.nr_shares && share->id != row->id)
		share++;
	if (share == whole.shares + MAX_SHARES)
		return NULL;
	if (!share->store) {
		share->id = row->id;
		share->store = new_store(KIND_SHARE, (int)whole.nr_shares,
					 (pid_t)row->tid);
		whole.nr_shares += share->store != NULL;
	}
	return share->store;
}

static struct store *store_of_others(void)
{
	struct share *others = &whole.shares[MAX_SHARES];

	if (!others->store)
		others->store = new_store(KIND_SHARE, -1, 0);
	return others->store;
}

/* Adds @gain to the open calls in @store.  Without memory, that share is lost. */
static void credit(struct store *store, const struct gain *gain)
{
	for (size_t i = 0; store && i < whole.nr_open; i++) {
		struct region *region = pmci_region_get(store, KIND_REGION,
							whole.open[i]->name,
							whole.open[i]->length);

		if (!region)
			continue;
		region->totals->status |= gain->status;
		for (uint32_t at = 0; at < regions->scheme.width; at++) {
			region->open_counts[at].start += gain->values[at];
			if (i + 1 < whole.nr_open)
				region->open_counts[at].nested +=
					gain->values[at];
		}
	}
}

/* @rest is the process's gain.  What no thread's own share has is the others'. */
static void credit_threads(struct gain rest)
{
	uint64_t rest_ns = record_at(&whole.now, 0)->row.time_enabled -
			   record_at(&whole.last, 0)->row.time_enabled;

	for (size_t i = 1; i < whole.now.count; i++) {
		const struct lease_record *now = record_at(&whole.now, i);
		const struct lease_record *before =
			bsearch(now, whole.last.records, whole.last.count,
				record_size(), by_id);
		struct gain gain = gain_between(before, now);
		struct store *store = gain.values[0] ?
					      store_of_thread(&now->row) :
					      NULL;

		if (!store)
			continue;
		credit(store, &gain);
		rest_ns -= now->row.time_enabled -
			   (before ? before->row.time_enabled : 0);
		for (uint32_t at = 1; at < regions->scheme.width; at++)
			rest.values[at] -= gain.values[at];
	}
	if ((int64_t)rest_ns <= ROUNDING_NS)
		return;
	rest.values[0] = (int64_t)pmcs_ticks(rest_ns);
	credit(store_of_others(), &rest);
}

static void mark(void)
{
	struct gain gain = { .status = regions->pmc ? PMC_STATUS_INCOMPLETE :
						      PMC_STATUS_NOT_COUNTED };
	struct reading spare = whole.last;

	whole.now.ticks = __builtin_ia32_rdtsc();
	whole.now.count = 0;
	if (regions->pmc && read_rows(&whole.now))
		pmci_regions_note_trouble();
	if (whole.nr_open && whole.now.count && whole.last.count) {
		gain = gain_between(record_at(&whole.last, 0),
				    record_at(&whole.now, 0));
		credit_threads(gain);
	}
	gain.values[0] =
		(int64_t)pmcs_at_least_0(whole.now.ticks - whole.last.ticks);
	credit(whole.store, &gain);
	whole.last = whole.now;
	whole.now = spare;
}

/* Adds the call that has just ended to the totals of @region. */
static void add_call(struct region *region)
{
	struct totals *totals = region->totals;
	uint64_t spent = region->open_counts[0].start;

	pmci_extend_period(totals, whole.last.ticks - spent, whole.last.ticks);
	for (uint32_t i = 0; i < regions->scheme.width; i++) {
		struct open_count *count = &region->open_counts[i];

		totals->sums[i].inclusive += count->start;
		totals->sums[i].max = MAX(totals->sums[i].max, count->start);
		totals->sums[i].nested = count->nested;
		count->start = 0;
	}
	pmci_count_call(totals);
}

/* Returns the share at @index of @region, or NULL.  Past the last is the others'. */
static struct region *share_of(const struct region *region, size_t index)
{
	return find_in(
		whole.shares[index < whole.nr_shares ? index : MAX_SHARES]
			.store,
		region->name, region->length);
}

/* A thread's share has a call for each of the region's in which it ran. */
static void close_region(struct region *region)
{
	size_t at = 0;

	while (whole.open[at] != region)
		at++;
	for (whole.nr_open--; at < whole.nr_open; at++)
		whole.open[at] = whole.open[at + 1];
	for (size_t i = 0; i <= whole.nr_shares; i++) {
		struct region *share = share_of(region, i);

		if (share && share->open_counts[0].start) {
			share->totals->begun++;
			add_call(share);
		}
	}
	add_call(region);
}

bool pmci_whole_reset(struct region *region)
{
	if (region->nr_outer_calls)
		return false;
	for (size_t i = 0; i <= whole.nr_shares; i++)
		if (share_of(region, i))
			pmci_region_zero(share_of(region, i));
	pmci_region_zero(region);
	return true;
}

/* The marks.  In these regions, @nr_outer_calls counts every call that is open. */

static int begin(const char *name, size_t length)
{
	struct region *region = NULL;

	if (!whole.shares)
		whole.shares = calloc(MAX_SHARES + 1, sizeof(*whole.shares));
	if (!whole.store && whole.shares)
		whole.store = new_store(KIND_PROCESS, -1, 0);
	if (whole.store)
		region = pmci_region_get(whole.store, KIND_REGION, name,
					 length);
	if (!region)
		return pmci_fail_no_memory();
	if (!region->nr_outer_calls) {
		if (whole.nr_open == PMC_REGION_OPEN_ALL_MAX)
			return pmci_fail(
				E2BIG,
				"cannot begin the region '%.*s', as %d of the whole process are open; end each that you begin",
				SHOWN, region->name, PMC_REGION_OPEN_ALL_MAX);
		pmci_share_announce(MARK_BEGIN, KIND_PROCESS, region);
		mark();
		whole.open[whole.nr_open++] = region;
	}
	region->nr_outer_calls++;
	region->totals->begun++;
	return 0;
}

static int end(const char *name, size_t length)
{
	struct region *region = find_in(whole.store, name, length);

	if (!region || !region->nr_outer_calls)
		return pmci_fail(
			EINVAL,
			"cannot end the region '%.*s' of the whole process, since it is not open; begin it with pmc_region_begin_all()",
			(int)MIN(length, SHOWN), name);
	if (--region->nr_outer_calls) {
		pmci_count_call(region->totals);
		return 0;
	}
	mark();
	pmci_share_announce(MARK_END, KIND_PROCESS, region);
	close_region(region);
	return 0;
}

static int run_mark(int (*run)(const char *name, size_t length),
		    const char *name, size_t length)
{
	int saved_errno = errno, ret = pmci_thread_set_up();
	uint32_t status = 0;
	uintptr_t outer;

	if (ret)
		return ret;
	outer = pmci_regions_enter();
	length = pmci_name_length(name, length);
	ret = pmci_check_name(name, length) ?: run(name, length);
	if (ret)
		pmci_regions_note_failure(ret);
	else if (regions->pmc)
		status = find_in(whole.store, name, length)->totals->status;
	else
		status = PMC_STATUS_NOT_COUNTED;
	pmci_regions_leave(outer);
	errno = saved_errno;
	return ret ?: pmci_check_strict(status);
}

int pmc_region_begin_all(const char *name)
{
	return run_mark(begin, name, TERMINATED);
}

int pmc_region_end_all(const char *name)
{
	return run_mark(end, name, TERMINATED);
}
