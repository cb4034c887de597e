// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the running totals of leases into what each interval added. collector.h
 * describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "collector.h"

/* Each lease numbers its own rows, so its index goes in the top bits of their ids. */
#define LEASE_SHIFT 44

/* The rows of one task keep their order, which is that of time. */
static int by_id_and_place(const void *a, const void *b)
{
	const struct record *x = *(const struct record *const *)a;
	const struct record *y = *(const struct record *const *)b;

	return rows_by_id(x, y) ?: (x > y) - (x < y);
}

/* Returns pointers to @rows in that order, in an array to free. */
static const struct record **in_order(const struct records *rows)
{
	const struct record **order = must_calloc(rows->count,
						  sizeof(struct record *));

	for (size_t i = 0; i < rows->count; i++)
		order[i] = records_at(rows, i);
	qsort(order, rows->count, sizeof(struct record *), by_id_and_place);
	return order;
}

static const struct record *find(const struct records *sorted,
				 const struct record *wanted)
{
	if (!sorted->count)
		return NULL;
	return bsearch(wanted, sorted->data, sorted->count, sorted->stride,
		       rows_by_id);
}

/*
 * Appends what each of @rows has gained over the one before it. They are the @count
 * rows of one task, oldest first. @before is its row at the last reading, or NULL.
 */
static void add_gains(struct records *gains, const struct record *before,
		      const struct record *const *rows, size_t count)
{
	const struct pmc_row *last = &rows[count - 1]->row;

	for (size_t i = 0; i < count; before = rows[i++]) {
		struct record *gain = records_add(gains, rows[i]);

		if (before)
			record_subtract(gains, gain, before);
		/* If the task has called exec since it moved, these have changed. */
		gain->row.tid = last->tid;
		memcpy(gain->row.comm, last->comm, sizeof(last->comm));
	}
}

/*
 * Turns the fetched rows into @gains, and remembers the tasks that go on.
 *
 * A task that we meet for the first time has gained all that it has, if it is
 * newborn. But a view may have hidden an older one from the last reading, and that
 * counts only from here.
 */
static void subtract_rows(struct collector *collector, struct records *gains)
{
	struct records *rows = &collector->fetched;
	struct records kept = records_like(rows);
	const struct record **order = in_order(rows);

	gains->count = 0;
	for (size_t first = 0, end = 0; first < rows->count; first = end) {
		const struct record *before = find(&collector->previous,
						   order[first]);

		while (end < rows->count &&
		       !rows_by_id(order[first], order[end]))
			end++;
		if (!before && order[first]->row.id <= collector->last_old_id)
			before = order[first++];
		if (first < end)
			add_gains(gains, before, order + first, end - first);
		if (!(order[end - 1]->row.status & PMC_STATUS_EXITED))
			records_add(&kept, order[end - 1]);
	}
	free(order);
	records_free(&collector->previous);
	collector->previous = kept;
	rows->count = 0;
}

/*
 * Credits each cgroup with what its tasks have gained in the fetched rows. That is
 * done at every read, so that a long run keeps no row for each task that has exited.
 */
static void credit_cgroups(struct collector *collector)
{
	struct records gains = records_like(&collector->reading);

	subtract_rows(collector, &gains);
	for (size_t i = 0; i < gains.count; i++) {
		struct record *gain = records_at(&gains, i);
		size_t index = cgroup_choice_find(collector->cgroups,
						  gain->row.cgroup);

		if (index == NO_CGROUP)
			continue;
		if (collector->by_row)
			records_add(&collector->task_gains, gain);
		gain->row.status &= PMC_STATUS_INEXACT;
		record_add(&gains, records_at(&collector->cgroup_gains, index),
			   gain);
	}
	records_free(&gains);
}

/* Makes @rows a row of zeros for each cgroup. */
static void clear_cgroups(const struct collector *collector,
			  struct records *rows, uint32_t status)
{
	rows->count = 0;
	for (size_t i = 0; i < collector->cgroups->count; i++)
		records_add(rows, NULL)->row =
			(struct pmc_row){ .id = i + 1, .status = status };
}

/*
 * Makes the interval's rows from the cgroups' gains. @total comes as that of every
 * task on the machine, and becomes the running total of the cgroups.
 */
static void sample_cgroups(struct collector *collector, struct record *total,
			   bool has_lost_rows)
{
	const struct chosen_cgroup *chosen = collector->cgroups->at;
	struct interval *interval = &collector->interval;
	struct records *sums = &interval->cgroups;
	/* That some task ran on a CPU that is left out shows in its own row. */
	uint32_t status = (total->row.status & ~PMC_STATUS_PARTIAL) |
			  (has_lost_rows ? PMC_STATUS_INCOMPLETE : 0);

	credit_cgroups(collector);
	clear_cgroups(collector, sums, status);
	memcpy(total, collector->so_far, sums->stride);
	total->row.status |= status;
	for (size_t i = 0; i < sums->count; i++) {
		const struct record *own = records_at(&collector->cgroup_gains,
						      i);

		record_add(sums, total, own);
		for (size_t at = i; at != NO_CGROUP; at = chosen[at].parent)
			record_add(sums, records_at(sums, at), own);
		if (!cgroup_was_replaced(&chosen[i]))
			continue;
		collector->has_lost_cgroup = true;
		records_at(sums, i)->row.status |= PMC_STATUS_INCOMPLETE;
		if (chosen[i].parent == NO_CGROUP)
			total->row.status |= PMC_STATUS_INCOMPLETE;
	}
	clear_cgroups(collector, &collector->cgroup_gains, 0);
	records_join(&collector->task_gains);
	records_free(&interval->rows);
	interval->rows = collector->task_gains;
	collector->task_gains = records_like(sums);
}

static bool needs_rows(const struct collector *collector)
{
	return collector->by_row || collector->cgroups;
}

void collector_open(struct collector *collector, struct records layout)
{
	collector->reading = collector->fetched = collector->previous = layout;
	collector->cgroup_gains = collector->task_gains = layout;
	collector->interval.rows = collector->interval.cgroups = layout;
	if (collector->cgroups)
		clear_cgroups(collector, &collector->cgroup_gains, 0);
	collector->interval.total = must_calloc(1, layout.stride);
	collector->so_far = must_calloc(1, layout.stride);
}

void collector_start(struct collector *collector)
{
	if (collector->sockets)
		sockets_read(collector->sockets);
	collector->started = collector->sampled = now_ns();
}

void collector_pause(struct collector *collector, bool is_paused)
{
	uint64_t now = now_ns();

	if (collector->sockets)
		sockets_pause(collector->sockets, is_paused);
	if (collector->paused_at) {
		collector->started += now - collector->paused_at;
		collector->sampled += now - collector->paused_at;
	}
	collector->paused_at = is_paused ? now : 0;
}

/*
 * Keeps the rows of the lease at @index that was just read. A live task's are kept
 * only at the end of an interval, since they would be out of date by then.
 */
static void keep_rows(struct collector *collector, size_t index, bool is_end)
{
	for (size_t i = 1;
	     needs_rows(collector) && i < collector->reading.count; i++) {
		struct record *record = records_at(&collector->reading, i);

		record->row.id |= (uint64_t)index << LEASE_SHIFT;
		if (is_end || (record->row.status &
			       (PMC_STATUS_EXITED | PMC_STATUS_MOVED)))
			records_add(&collector->fetched, record);
	}
}

bool collector_fetch(struct collector *collector)
{
	struct records *reading = &collector->reading;
	bool is_alive = false;

	for (size_t i = 0; i < collector->leases->count; i++) {
		records_read(reading, collector->leases->fds[i], PMC_READ_ROWS);
		keep_rows(collector, i, collector->cgroups != NULL);
		/*
		 * A lease that has ended keeps the rows of the tasks that it had
		 * then.
		 */
		for (size_t row = 1; row < reading->count; row++)
			is_alive |= !(records_at(reading, row)->row.status &
				      (PMC_STATUS_EXITED | PMC_STATUS_MOVED |
				       PMC_STATUS_ENDED));
	}
	if (collector->cgroups)
		credit_cgroups(collector);
	return is_alive;
}

/* Adds the leases' running totals to @total. Returns the rows that they have lost. */
static uint64_t read_leases(struct collector *collector, struct record *total)
{
	struct records *reading = &collector->reading;
	uint64_t lost = 0;

	for (size_t i = 0; i < collector->leases->count; i++) {
		lost += records_read(reading, collector->leases->fds[i],
				     needs_rows(collector) ? PMC_READ_ROWS :
							     PMC_READ_TOTAL);
		if (collector->amend)
			collector->amend(collector->context, reading);
		record_add(reading, total, records_at(reading, 0));
		total->row.id = records_at(reading, 0)->row.id;
		keep_rows(collector, i, true);
	}
	/* If no rows are wanted, none are missed. */
	return needs_rows(collector) ? lost : 0;
}

struct interval *collector_sample(struct collector *collector)
{
	struct interval *interval = &collector->interval;
	struct record *total = must_calloc(1, collector->reading.stride);
	uint64_t now = collector->paused_at ?: now_ns();
	uint64_t lost = read_leases(collector, total);

	if (collector->sockets)
		sockets_read(collector->sockets);
	if (collector->cgroups)
		sample_cgroups(collector, total, lost > collector->lost);
	else if (collector->by_row)
		subtract_rows(collector, &interval->rows);
	memcpy(interval->total, total, collector->reading.stride);
	record_subtract(&collector->reading, interval->total,
			collector->so_far);
	interval->lost = lost - collector->lost;
	if (collector->started) {
		interval->elapsed = now - collector->sampled;
		interval->time = now - collector->started;
	}

	free(collector->so_far);
	collector->so_far = total;
	collector->last_old_id = total->row.id;
	collector->lost = lost;
	collector->sampled = now;
	return interval;
}

void collector_close(struct collector *collector)
{
	records_free(&collector->reading);
	records_free(&collector->fetched);
	records_free(&collector->previous);
	records_free(&collector->cgroup_gains);
	records_free(&collector->task_gains);
	interval_free(&collector->interval);
	free(collector->so_far);
}

static void add_rows(struct records *to, const struct records *from)
{
	for (size_t i = 0; i < from->count; i++)
		records_add(to, records_at(from, i));
	records_join(to);
}

void interval_add(struct interval *whole, const struct interval *interval)
{
	if (!whole->total) {
		whole->total = must_calloc(1, interval->rows.stride);
		whole->rows = whole->cgroups = records_like(&interval->rows);
		whole->is_whole = true;
	}
	record_add(&whole->rows, whole->total, interval->total);
	add_rows(&whole->rows, &interval->rows);
	add_rows(&whole->cgroups, &interval->cgroups);
	whole->lost += interval->lost;
	whole->elapsed = whole->time = interval->time;
}

void interval_free(struct interval *interval)
{
	records_free(&interval->rows);
	records_free(&interval->cgroups);
	free(interval->total);
}
