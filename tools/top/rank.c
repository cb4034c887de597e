// SPDX-License-Identifier: GPL-2.0
/* The columns of pmcdev top, what each row has in them, and the order of the rows. */
#include <stdlib.h>
#include <string.h>

#include "top.h"

/* Returns the column of the first event called @name, with any mode, or NO_COLUMN. */
static int find_event(const struct source *source, const char *name)
{
	size_t length = strlen(name);

	for (uint32_t i = 0; i < source->selection.events.count; i++) {
		const char *event = source->selection.events.at[i].name;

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
	for (int i = (int)source->selection.events.count - 1; i >= 0; i--)
		if (strcasestr(source->selection.events.at[i].name, "misses"))
			source->misses = i;
}

static bool comparable(const struct source *source, int a, int b)
{
	return a != NO_COLUMN && b != NO_COLUMN &&
	       source->selection.events.at[a].mode ==
		       source->selection.events.at[b].mode;
}

bool column_exists(const struct source *source, int column)
{
	if (column == COLUMN_IPC)
		return comparable(source, source->instructions, source->cycles);
	if (column == COLUMN_MPKI)
		return comparable(source, source->misses, source->instructions);
	return column >= 0 && column < (int)source->selection.events.count;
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
		return source->selection.events.at[column].name;
	return column == COLUMN_IPC ? "IPC" : "MPKI";
}

/*
 * Nothing takes turns here. An event that was off its counter for a while is partly
 * covered, and is not scaled up.
 */
struct pmc_result cell_result(const struct source *source,
			      const struct record *record, int column)
{
	const struct selection *selection = &source->selection;
	struct pmc_result result;

	if (!source->is_watch)
		return record_result(&source->collector.interval.rows, record,
				     selection->plan,
				     selection->events.at[column].item, 0);
	result = estimate_count(record->values[column],
				record->values[column].time_running,
				record->row.time_enabled);
	result.status |= record->row.status & PMC_STATUS_INEXACT;
	return result;
}

/* Counts that miss the same tasks for the same time still have a true ratio. */
bool cell_ratio(const struct source *source, const struct record *record,
		int column, double *ratio)
{
	bool ipc = column == COLUMN_IPC;
	struct pmc_result above = cell_result(
		source, record, ipc ? source->instructions : source->misses);
	struct pmc_result below = cell_result(
		source, record, ipc ? source->cycles : source->instructions);

	if (!below.estimate || above.coverage != below.coverage ||
	    (record->row.status & PMC_STATUS_DISTURBED))
		return false;
	*ratio = (ipc ? 1 : 1000) * above.value / below.value;
	return true;
}

/* An event that was not counted at all leaves the row as a whole partly covered. */
uint32_t row_status(const struct source *source, const struct record *record)
{
	uint32_t status = 0;

	for (int i = 0; i < (int)source->selection.events.count; i++)
		status |= cell_result(source, record, i).status;
	if (status & PMC_RESULT_NOT_COUNTED)
		status |= PMC_STATUS_PARTIAL;
	return status & ~PMC_RESULT_NOT_COUNTED;
}

/* Whether the row has counted something, or ran where it might have. */
static bool is_active(const struct records *records,
		      const struct record *record)
{
	for (size_t i = 0; i < records_events(records); i++)
		if (record->values[i].count ||
		    record->values[i].time_running < record->row.time_enabled)
			return true;
	return false;
}

static void prepare_task(const struct records *tasks, struct record *task)
{
	/*
	 * Tasks outside our pid namespace cannot be told apart, so they become one.
	 */
	if (!task->row.pid) {
		task->row.id = 0;
		*task->row.comm = '\0';
	}
	/*
	 * An idle task stays for its name and its cgroup, but must add nothing to a
	 * sum.
	 */
	if (!is_active(tasks, task)) {
		task->row.status = 0;
		task->row.time_enabled = 0;
		memset(task->values, 0, tasks->stride - sizeof(*task));
	}
}

struct rank {
	const struct record *record;
	bool has_key; /* a row may lack a ratio, and then comes last in either order */
	long double key; /* the highest comes first */
};

static struct rank rank_of(const struct view *view, const struct source *source,
			   const struct record *record)
{
	struct rank rank = { record, true, 0 };
	double ratio = 0;

	if (view->sort < COLUMN_IPC) {
		rank.key = cell_result(source, record, view->sort).estimate;
	} else {
		rank.has_key = cell_ratio(source, record, view->sort, &ratio);
		rank.key = ratio;
	}
	if (view->reverse)
		rank.key = -rank.key;
	return rank;
}

/* Rows that tie keep their order, which is that of their pids or cgroups. */
static int by_rank(const void *a, const void *b)
{
	const struct rank *x = a, *y = b;

	if (x->has_key != y->has_key)
		return y->has_key - x->has_key;
	if (x->key != y->key)
		return x->key < y->key ? 1 : -1;
	return (x->record > y->record) - (x->record < y->record);
}

/* Returns a sum for each process or cgroup, in an array to free. */
static struct records sum_tasks(const struct view *view, struct records *tasks)
{
	struct records sums;

	for (size_t i = 0; i < tasks->count; i++)
		prepare_task(tasks, records_at(tasks, i));
	if (!view->by_cgroup)
		return records_sum_processes(tasks);
	sums = records_sum_cgroups(tasks);
	/*
	 * Of the idle ones too, since a cgroup may be gone by the time that it has
	 * run.
	 */
	cgroup_learn(&sums);
	return sums;
}

void view_rank(struct view *view, struct source *source)
{
	struct records sums = sum_tasks(view, &source->collector.interval.rows);
	struct rank *ranks = must_calloc(sums.count, sizeof(*ranks));
	struct record *total;

	records_free(&view->rows);
	records_free(&view->total);
	view->rows = view->total = records_like(&sums);
	view->active = 0;
	total = records_add(&view->total, NULL);
	total->row.status = source->group_status;
	for (size_t i = 0; i < sums.count; i++) {
		struct record *sum = records_at(&sums, i);

		sum->row.status |= view->by_cgroup ? source->group_status :
						     source->process_status;
		record_add(&sums, total, sum);
		if (is_active(&sums, sum))
			ranks[view->active++] = rank_of(view, source, sum);
	}
	qsort(ranks, view->active, sizeof(*ranks), by_rank);
	for (size_t i = 0; i < view->active && i < view->limit; i++)
		records_add(&view->rows, ranks[i].record);
	/* The total has every flaw of any row. */
	view->is_exact = !row_status(source, total);
	free(ranks);
	records_free(&sums);
}
