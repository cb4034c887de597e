// SPDX-License-Identifier: GPL-2.0
/* Turns an interval's tasks, CPUs or cgroups into the rows that the options ask for. */
#include "stat.h"

static struct records task_rows(const struct stat_options *options,
				const struct interval *interval)
{
	struct records rows = records_like(&interval->rows), processes;

	/* Most of a machine's tasks are asleep. */
	for (size_t i = 0; i < interval->rows.count; i++)
		if (options->target.kind != PMC_TARGET_ALL_TASKS ||
		    records_at(&interval->rows, i)->row.time_enabled)
			records_add(&rows, records_at(&interval->rows, i));
	if (options->split == SPLIT_THREAD) {
		records_sort(&rows, rows_by_process);
		return rows;
	}
	processes = records_sum_processes(&rows);
	records_free(&rows);
	/* A lost row may have been a thread of any of them. */
	for (size_t i = 0; interval->lost && i < processes.count; i++)
		records_at(&processes, i)->row.status |= PMC_STATUS_INCOMPLETE;
	return processes;
}

struct records choose_rows(const struct session *session,
			   const struct interval *interval)
{
	enum split split = session->options.split;
	const struct records *from = split == SPLIT_CGROUP ?
					     &interval->cgroups :
					     &interval->rows;
	struct records rows = records_like(from);

	if (split_is_by_task(split))
		rows = task_rows(&session->options, interval);
	else
		for (size_t i = 0; split != SPLIT_NONE && i < from->count; i++)
			records_add(&rows, records_at(from, i));
	for (size_t i = 0; i < rows.count; i++) {
		struct pmc_row *row = &records_at(&rows, i)->row;

		/* A disturbance may come to light after a task has exited. */
		row->status |= interval->total->row.status &
			       PMC_STATUS_DISTURBED;
		if (session->places)
			row->id = places_row_of(session->places, row->cpu);
	}
	if (session->places)
		records_join(&rows);
	return rows;
}
