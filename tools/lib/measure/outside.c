// SPDX-License-Identifier: GPL-2.0
/* Counts the events of metrics that are not the cores'.  outside.h describes each call. */
#include <string.h>

#include "support/clock.h"

#include "child.h"
#include "outside.h"

#define TSC_EVENT "msr/tsc/"

/* Returns the index of an event of the msr PMU, which it adds if that is new. */
static size_t msr_event(struct kernel_counts *counts, const char *name)
{
	for (size_t i = 0; i < counts->count; i++)
		if (!strcmp(counts->at[i].name, name))
			return i;
	return kernel_counts_add(counts, name, 0, NULL);
}

static const char *add_socket(struct outside *outside, enum socket_event event)
{
	struct sockets *sockets;

	raise_file_limit();
	sockets = sockets_open(SYSFS, SOCKET_BIT(event));
	snprintf(outside->why, sizeof(outside->why), "%s",
		 sockets_why(sockets, event) ?: "");
	sockets_close(sockets);
	if (*outside->why)
		return outside->why;
	outside->selection->socket_mask |= SOCKET_BIT(event);
	outside->has_socket_event = true;
	return NULL;
}

/* Returns NULL, or why it cannot be counted. */
static const char *add_event(struct outside *outside, const char *name)
{
	struct kernel_counts *counts = &outside->selection->kernel;
	size_t index;

	if (socket_event_find(name) >= 0)
		return add_socket(outside, socket_event_find(name));
	if (!strcmp(name, TSC_EVENT)) {
		if (!outside->has_clock)
			pmcs_clock_init();
		outside->has_clock = true;
		return NULL;
	}
	index = msr_event(counts, name);
	return counts->at[index].why;
}

/*
 * The time-stamp counter ticks steadily, so a row's time gives its count.  Unlike
 * perf's event, that needs no privilege, and serves every thread and CPU.
 */
static struct pmc_result count_tsc(const struct pmc_row *row)
{
	return result_of_count(pmcs_ticks(row->time_enabled),
			       row->status & PMC_STATUS_INEXACT);
}

static bool is_total(const struct outside *outside, const struct pmc_row *row)
{
	return row == &outside->interval->total->row;
}

struct pmc_result outside_kernel_result(const struct outside *outside,
					size_t index, const struct pmc_row *row)
{
	size_t own = outside->rows_are_tasks ? TASK_ROW : row->id;

	return kernel_counts_result(&outside->selection->kernel, index,
				    is_total(outside, row) ? TOTAL_ROW : own,
				    outside->interval->is_whole);
}

struct pmc_result outside_socket_result(const struct outside *outside,
					enum socket_event event, int socket)
{
	return (outside->interval->is_whole ? sockets_total : sockets_latest)(
		outside->selection->sockets, event, socket);
}

static void count(const char *name, const struct pmc_row *row,
		  struct pmc_result *result, void *context)
{
	struct outside *outside = context;
	int socket = socket_event_find(name);

	if (!row)
		result->why = add_event(outside, name);
	else if (!strcmp(name, TSC_EVENT))
		*result = count_tsc(row);
	else if (socket < 0)
		*result = outside_kernel_result(
			outside, msr_event(&outside->selection->kernel, name),
			row);
	else if (is_total(outside, row))
		*result = outside_socket_result(outside, socket, ALL_SOCKETS);
	else
		*result = result_not_counted(
			"it has a socket's event, which is known only for the total");
}

void outside_offer(struct outside *outside, struct selection *selection,
		   pmc_plan_t *plan)
{
	outside->selection = selection;
	pmc_plan_outside(plan, count, outside);
}
