// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a series for each process, of which only the busiest are shown. The others
 * are still counted, so one that returns to the list has missed nothing.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "export.h"

/* A process's load is its running time, of which the older part fades. */
#define HALF_LIFE (30.0 * NS_PER_S)

struct scope process_scope = { .name = "process", .subject = "by a process" };

/*
 * A second main thread means that the pid was used again. A new lease numbers
 * the rows anew, and then only the name can tell.
 */
static bool is_same_process(const struct series *series,
			    const struct pmc_row *row)
{
	if (series->ended)
		return false;
	if (row->tid != row->pid || !series->main_row)
		return true;
	if (series->lease_id == process_scope.lease->held.request.out_holder.id)
		return series->main_row == row->id;
	return !strncmp(series->comm, row->comm, PMC_COMM_SIZE);
}

static struct series *series_of(const struct pmc_row *row)
{
	struct series *series = series_find(&process_scope, row->pid, "");
	static uint64_t serial;

	if (!series || !is_same_process(series, row)) {
		series = series_new(&process_scope, row->pid, "");
		series->serial = ++serial;
		memcpy(series->comm, row->comm, PMC_COMM_SIZE);
	}
	if (row->tid == row->pid) {
		series->main_row = row->id;
		series->lease_id =
			process_scope.lease->held.request.out_holder.id;
		memcpy(series->comm, row->comm, PMC_COMM_SIZE);
	}
	return series;
}

static int by_load(const void *a, const void *b)
{
	const struct series *x = *(struct series *const *)a;
	const struct series *y = *(struct series *const *)b;

	return (x->load < y->load) - (x->load > y->load);
}

static void label(struct series *series)
{
	char *comm = label_value(series->comm);

	series_label(series,
		     "pid=\"%" PRIu64 "\",comm=\"%s\",serial=\"%" PRIu64 "\"",
		     series->key, comm, series->serial);
	free(comm);
}

/*
 * Hides all but the busiest. A process that has ended stays while it is among them,
 * so that its last counts are seen.
 */
static void rank(uint64_t now)
{
	if (process_scope.count)
		qsort(process_scope.series, process_scope.count,
		      sizeof(struct series *), by_load);
	for (size_t i = process_scope.count; i--;) {
		struct series *series = process_scope.series[i];

		series->ended = series->seen != now;
		series->hidden = i >= options.max_processes || !series->enabled;
		if (series->ended &&
		    (series->hidden || now - series->seen > STALE_AFTER))
			series_drop(&process_scope, i);
		else if (!series->hidden)
			label(series);
	}
}

void processes_add_gains(struct records *gains)
{
	static uint64_t before;
	uint64_t now = now_ns();
	double fade = exp2(-(double)(now - before) / HALF_LIFE);

	before = now;
	for (size_t i = 0; i < process_scope.count; i++)
		process_scope.series[i]->load *= fade;
	for (size_t i = 0; i < gains->count; i++) {
		const struct record *gain = records_at(gains, i);
		struct series *series;

		/* Those outside our pid namespace cannot be told apart. */
		if (!gain->row.pid)
			continue;
		series = series_of(&gain->row);
		series_add(&process_scope, series, gains, gain);
		series->load += (double)gain->row.time_enabled;
		series->seen = now;
	}
	rank(now);
}
