// SPDX-License-Identifier: GPL-2.0
/* The columns of pmcdev top, and its rows in their order. */
#include <stdlib.h>
#include <string.h>

#include "top.h"

/* The first event called @name, with any mode. */
static int find_event(const struct source *source, const char *name)
{
	size_t length = strlen(name);

	for (uint32_t i = 0; i < source->lease.nr_events; i++) {
		const char *event = source->lease.events[i].name;

		if (!strncasecmp(event, name, length) &&
		    (!event[length] || event[length] == ':'))
			return (int)i;
	}
	return NO_COLUMN;
}

void columns_find(struct source *source)
{
	source->instructions = find_event(source, "instructions");
	source->cycles = find_event(source, "cycles");
	if (source->cycles == NO_COLUMN)
		source->cycles = find_event(source, "cpu-cycles");
	source->misses = NO_COLUMN;
	for (int i = (int)source->lease.nr_events - 1; i >= 0; i--)
		if (strcasestr(source->lease.events[i].name, "misses"))
			source->misses = i;
}

static bool comparable(const struct source *source, int a, int b)
{
	return a != NO_COLUMN && b != NO_COLUMN &&
	       source->lease.events[a].flags == source->lease.events[b].flags;
}

bool column_exists(const struct source *source, int column)
{
	if (column == COLUMN_IPC)
		return comparable(source, source->instructions, source->cycles);
	if (column == COLUMN_MPKI)
		return comparable(source, source->misses, source->instructions);
	return column >= 0 && column < (int)source->lease.nr_events;
}

int column_named(const struct source *source, const char *key)
{
	int column;

	if (!key)
		return 0;
	if (!strcasecmp(key, "ipc"))
		column = COLUMN_IPC;
	else if (!strcasecmp(key, "mpki"))
		column = COLUMN_MPKI;
	else if (!strcasecmp(key, "misses"))
		column = source->misses;
	else if (!strcasecmp(key, "cycles"))
		column = source->cycles;
	else
		column = find_event(source, key);
	return column_exists(source, column) ? column : NO_COLUMN;
}

const char *column_title(const struct source *source, int column)
{
	if (column < COLUMN_IPC)
		return source->lease.events[column].name;
	return column == COLUMN_IPC ? "IPC" : "MPKI";
}

bool record_is_counted(const struct record *record, int event)
{
	const struct pmc_value *value = &record->values[event];

	return value->count || value->time_running || !record->row.time_enabled;
}

uint32_t record_status(const struct record *record, int event)
{
	uint32_t status = record->row.status & PMC_STATUS_INEXACT;

	if (record->values[event].time_running < record->row.time_enabled)
		status |= PMC_STATUS_PARTIAL;
	return status;
}

/* Counts that miss the same tasks for the same time still have a ratio. */
bool record_ratio(const struct source *source, const struct record *record,
		  int column, double *ratio)
{
	bool ipc = column == COLUMN_IPC;
	const struct pmc_value *above =
		&record->values[ipc ? source->instructions : source->misses];
	const struct pmc_value *below =
		&record->values[ipc ? source->cycles : source->instructions];

	if (!below->count || above->time_running != below->time_running ||
	    (record->row.status & PMC_STATUS_DISTURBED))
		return false;
	*ratio = (ipc ? 1 : 1000) * (double)above->count / (double)below->count;
	return true;
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_process(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return x->pid != y->pid ? compare(x->pid, y->pid) :
				  compare(x->id, y->id);
}

static int by_cgroup(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return compare(x->cgroup, y->cgroup);
}

static bool has_run(const struct source *source, const struct record *record)
{
	for (uint32_t i = 0; i < source->lease.nr_events; i++)
		if (record->values[i].count ||
		    record->values[i].time_running < record->row.time_enabled)
			return true;
	return false;
}

static void add_task(const struct source *source, struct record *sum,
		     const struct record *task)
{
	if (!has_run(source, task))
		return;
	sum->row.status |= task->row.status & PMC_STATUS_INEXACT;
	sum->row.time_enabled += task->row.time_enabled;
	for (uint32_t i = 0; i < source->lease.nr_events; i++) {
		sum->values[i].count += task->values[i].count;
		sum->values[i].time_running += task->values[i].time_running;
	}
}

/* A second main thread under one pid means that the pid was used again. */
static void sum_processes(struct records *rows, const struct source *source)
{
	struct record *sum = NULL;

	for (size_t i = 0; i < source->gains.count; i++) {
		const struct record *task = records_at(&source->gains, i);
		const struct pmc_row *row = &task->row;
		bool is_main = row->pid && row->tid == row->pid;

		if (!sum || sum->row.pid != row->pid ||
		    (is_main && sum->row.id && sum->row.id != row->id)) {
			sum = records_add(rows, NULL);
			sum->row.pid = row->pid;
			sum->row.status = source->process_status;
		}
		if (is_main)
			sum->row.id = row->id;
		if (row->pid && (is_main || !*sum->row.comm))
			memcpy(sum->row.comm, row->comm, sizeof(row->comm));
		add_task(source, sum, task);
	}
}

static void sum_cgroups(struct records *rows, const struct source *source)
{
	struct record *sum = NULL;

	for (size_t i = 0; i < source->gains.count; i++) {
		const struct record *task = records_at(&source->gains, i);

		if (!sum || sum->row.cgroup != task->row.cgroup) {
			sum = records_add(rows, NULL);
			sum->row.cgroup = task->row.cgroup;
			sum->row.status = source->group_status;
		}
		add_task(source, sum, task);
	}
}

struct order {
	const struct source *source;
	const struct view *view;
};

/* Rows without the ratio come last either way. */
static int by_rank(const void *a, const void *b, void *argument)
{
	const struct order *order = argument;
	const struct record *x = a, *y = b;
	int column = order->view->sort, result;

	if (column < COLUMN_IPC) {
		result = compare(y->values[column].count,
				 x->values[column].count);
	} else {
		double p = 0, q = 0;
		bool has_p = record_ratio(order->source, x, column, &p);
		bool has_q = record_ratio(order->source, y, column, &q);

		if (has_p != has_q)
			return has_q - has_p;
		result = (q > p) - (q < p);
	}
	if (result)
		return order->view->reverse ? -result : result;
	return order->view->by_cgroup ? by_cgroup(a, b) : by_process(a, b);
}

void view_rank(struct view *view, const struct source *source)
{
	const struct records *gains = &source->gains;
	struct records sums = RECORDS(source->lease.nr_events);
	struct order order = { source, view };
	struct record *total;

	records_free(&view->rows);
	records_free(&view->total);
	view->rows = view->total = sums;
	total = records_add(&view->total, NULL);
	total->row.status = source->group_status;
	view->active = 0;
	if (!gains->count)
		return;

	qsort(gains->data, gains->count, gains->stride,
	      view->by_cgroup ? by_cgroup : by_process);
	for (size_t i = 0; i < gains->count; i++)
		add_task(source, total, records_at(gains, i));
	if (view->by_cgroup) {
		sum_cgroups(&sums, source);
		/* The idle ones too, which may be gone by when they have run. */
		cgroup_learn(&sums);
	} else {
		sum_processes(&sums, source);
	}
	qsort_r(sums.data, sums.count, sums.stride, by_rank, &order);
	for (size_t i = 0; i < sums.count; i++)
		if (has_run(source, records_at(&sums, i)) &&
		    view->active++ < view->limit)
			records_add(&view->rows, records_at(&sums, i));
	records_free(&sums);
}
