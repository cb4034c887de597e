// SPDX-License-Identifier: GPL-2.0
/* Reads, adds and subtracts the records of a lease. records.h describes each call. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "records.h"

/* Room for the tasks that are born between one read and the next. */
#define SPARE 16

struct records records_like(const struct records *records)
{
	return (struct records){ .stride = records->stride,
				 .spread_size = records->spread_size };
}

size_t records_events(const struct records *records)
{
	return (records->stride - sizeof(struct record)) /
	       (sizeof(struct pmc_value) + records->spread_size);
}

static void records_reserve(struct records *records, size_t count)
{
	if (count <= records->capacity)
		return;
	records->capacity = count + count / 2 + SPARE;
	records->data = must_realloc(records->data, records->capacity,
				     records->stride);
}

struct record *records_at(const struct records *records, size_t index)
{
	return (struct record *)(records->data + index * records->stride);
}

struct record *records_add(struct records *records, const struct record *record)
{
	struct record *added;

	records_reserve(records, records->count + 1);
	added = records_at(records, records->count++);
	if (record)
		return memcpy(added, record, records->stride);
	return memset(added, 0, records->stride);
}

uint64_t records_read(struct records *records, int fd, uint32_t scope)
{
	struct pmc_read_request request = {
		.size = sizeof(request),
		.scope = scope,
		.row_size = sizeof(struct pmc_row),
		.value_size = sizeof(struct pmc_value),
		.spread_size = records->spread_size,
		.out_nr_records = 1,
	};
	int ret;

	do {
		records_reserve(records, request.out_nr_records);
		if (records->capacity > UINT32_MAX / records->stride)
			die("too many tasks to read at once; count fewer");
		request.buffer = (uintptr_t)records->data;
		request.buffer_size = records->capacity * records->stride;
		ret = pmc_lease_read(fd, &request);
	} while (ret == -ENOSPC && request.out_nr_records > records->capacity);
	must(ret);
	records->count = request.out_nr_records;
	return request.out_lost;
}

void records_free(struct records *records)
{
	free(records->data);
	*records = records_like(records);
}

struct pmc_spread *record_spreads(const struct records *records,
				  const struct record *record)
{
	if (!records->spread_size)
		return NULL;
	return (struct pmc_spread *)&record->values[records_events(records)];
}

/* Adds the 128-bit sums of struct pmc_spread, whose low word comes first. */
static void add_wide(__u64 to[2], const __u64 from[2])
{
	to[1] += from[1] + __builtin_add_overflow(to[0], from[0], &to[0]);
}

static void spread_add(struct pmc_spread *to, const struct pmc_spread *from)
{
	to->time_eligible += from->time_eligible;
	to->slices += from->slices;
	add_wide(to->cc, from->cc);
	add_wide(to->ct, from->ct);
	add_wide(to->tt, from->tt);
}

void record_add(const struct records *records, struct record *to,
		const struct record *from)
{
	struct pmc_spread *spreads = record_spreads(records, to);

	to->row.status |= from->row.status;
	to->row.time_enabled += from->row.time_enabled;
	to->row.switches += from->row.switches;
	to->row.migrations += from->row.migrations;
	to->row.faults += from->row.faults;
	for (size_t i = 0; i < records_events(records); i++) {
		to->values[i].count += from->values[i].count;
		to->values[i].time_running += from->values[i].time_running;
		if (spreads)
			spread_add(&spreads[i],
				   &record_spreads(records, from)[i]);
	}
}

/*
 * A number can fall only if its status already says that it is not exact. Even so,
 * the difference must not wrap.
 */
static void subtract(__u64 *now, uint64_t before)
{
	*now = *now > before ? *now - before : 0;
}

static void subtract_wide(__u64 now[2], const __u64 before[2])
{
	now[1] -= before[1] +
		  __builtin_sub_overflow(now[0], before[0], &now[0]);
}

static void spread_subtract(struct pmc_spread *now,
			    const struct pmc_spread *before)
{
	subtract(&now->time_eligible, before->time_eligible);
	subtract(&now->slices, before->slices);
	subtract_wide(now->cc, before->cc);
	subtract_wide(now->ct, before->ct);
	subtract_wide(now->tt, before->tt);
}

void record_subtract(const struct records *records, struct record *now,
		     const struct record *before)
{
	struct pmc_spread *spreads = record_spreads(records, now);

	subtract(&now->row.time_enabled, before->row.time_enabled);
	subtract(&now->row.switches, before->row.switches);
	subtract(&now->row.migrations, before->row.migrations);
	subtract(&now->row.faults, before->row.faults);
	for (size_t i = 0; i < records_events(records); i++) {
		subtract(&now->values[i].count, before->values[i].count);
		subtract(&now->values[i].time_running,
			 before->values[i].time_running);
		if (spreads)
			spread_subtract(&spreads[i],
					&record_spreads(records, before)[i]);
	}
}

int rows_by_id(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return compare_numbers(x->id, y->id);
}

int rows_by_process(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return compare_numbers(x->pid, y->pid) ?: rows_by_id(a, b);
}

static int rows_by_cgroup(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return compare_numbers(x->cgroup, y->cgroup);
}

void records_sort(struct records *records,
		  int (*order)(const void *, const void *))
{
	if (records->count)
		qsort(records->data, records->count, records->stride, order);
}

struct records records_sum_processes(struct records *tasks)
{
	struct records sums = records_like(tasks);
	const struct pmc_row *main_thread = NULL;
	struct record *sum = NULL;

	records_sort(tasks, rows_by_process);
	for (size_t i = 0; i < tasks->count; i++) {
		const struct record *task = records_at(tasks, i);
		bool is_main = task->row.tid == task->row.pid;

		/* A second main thread means that the pid was used again. */
		if (!sum || sum->row.pid != task->row.pid ||
		    (is_main && main_thread &&
		     main_thread->id != task->row.id)) {
			sum = records_add(&sums, task);
			main_thread = NULL;
		} else {
			/* A process has exited only once all its threads have. */
			uint32_t alive = ~(sum->row.status & task->row.status) &
					 PMC_STATUS_EXITED;

			record_add(tasks, sum, task);
			sum->row.status &= ~alive;
		}
		if (is_main) {
			main_thread = &task->row;
			memcpy(sum->row.comm, task->row.comm, PMC_COMM_SIZE);
		}
	}
	return sums;
}

/* Sorts @records, and returns a new array with a sum of each run of equal ones. */
static struct records sum_by(struct records *records,
			     int (*order)(const void *, const void *))
{
	struct records sums = records_like(records);
	struct record *sum = NULL;

	records_sort(records, order);
	for (size_t i = 0; i < records->count; i++) {
		const struct record *record = records_at(records, i);

		if (sum && !order(sum, record))
			record_add(records, sum, record);
		else
			sum = records_add(&sums, record);
	}
	return sums;
}

struct records records_sum_cgroups(struct records *tasks)
{
	return sum_by(tasks, rows_by_cgroup);
}

void records_join(struct records *records)
{
	struct records sums = sum_by(records, rows_by_id);

	records_free(records);
	*records = sums;
}

struct pmc_result record_result(const struct records *records,
				const struct record *record,
				const pmc_plan_t *plan, unsigned int item,
				uint64_t elapsed)
{
	struct pmc_result result = { .size = sizeof(result),
				     .elapsed = elapsed };

	must(pmc_plan_result(plan, item, &record->row, record->values,
			     record_spreads(records, record), &result));
	return result;
}

struct pmc_result result_of_count(uint64_t count, uint32_t status)
{
	return (struct pmc_result){ .status = status,
				    .flags = PMC_RESULT_VALUE,
				    .raw = count,
				    .estimate = count,
				    .value = (double)count,
				    .coverage = 1 };
}

struct pmc_result result_not_counted(const char *why)
{
	return (struct pmc_result){ .status = PMC_RESULT_NOT_COUNTED,
				    .why = why };
}

struct pmc_result estimate_count(struct pmc_value value, uint64_t eligible,
				 uint64_t enabled)
{
	struct pmc_result result = { .size = sizeof(result) };

	must(pmc_estimate(&(struct pmc_row){ .time_enabled = enabled }, &value,
			  &(struct pmc_spread){ .time_eligible = eligible },
			  &result));
	return result;
}

/* The small addend keeps a coverage such as 0.3 from becoming 0.299999. */
double coverage_rounded(long double coverage)
{
	return (double)floorl(1e6L * coverage + 1e-6L) / 1e6;
}
