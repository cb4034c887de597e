// SPDX-License-Identifier: GPL-2.0
/* Works out what one event came to in one interval, wherever it was counted. */
#include "stat.h"

/* The software events are fields of the row itself. */
static struct pmc_result from_row(const struct target *target,
				  enum event_source source,
				  const struct pmc_row *row)
{
	const uint64_t counts[] = {
		[SOURCE_TASK_CLOCK] = row->time_enabled,
		[SOURCE_SWITCHES] = row->switches,
		[SOURCE_MIGRATIONS] = row->migrations,
		[SOURCE_FAULTS] = row->faults,
	};
	uint32_t software = source >= SOURCE_SWITCHES ? row->status : 0;
	struct pmc_result result = result_of_count(
		counts[source], row->status & PMC_STATUS_INEXACT);

	/* Those of a task are from all its CPUs, which is more than was asked for. */
	if (target->kind == PMC_TARGET_ALL_TASKS && target->cpus &&
	    (row->status & PMC_STATUS_PARTIAL))
		return result_not_counted(
			"it is known only over all the CPUs on which a task ran; leave out -C");
	if (software & ROW_SOFTWARE_MISSING)
		return result_not_counted(
			"perf_event_open gave no count for the CPU");
	if (software & ROW_SOFTWARE_INCOMPLETE)
		result.status |= PMC_STATUS_INCOMPLETE;
	return result;
}

/*
 * The kernel knows a process's whole time, but shares it out between the modes by
 * where its ticks fell.
 */
static struct pmc_result from_usage(const struct child *child, bool is_user)
{
	const struct timeval *time;

	if (!child)
		return result_not_counted(
			"it is known only for the whole of a command; leave out -I, -D, --control, --duration and other targets");
	time = is_user ? &child->usage.ru_utime : &child->usage.ru_stime;
	return result_of_count(time->tv_sec * NS_PER_S + time->tv_usec * 1000,
			       PMC_RESULT_ESTIMATED);
}

/* The only metric of a socket is memory-bandwidth, which is in MB/s. */
static struct pmc_result from_socket(const struct outside *outside,
				     const struct event_spec *event, int socket,
				     uint64_t elapsed)
{
	struct pmc_result result = outside_socket_result(outside, event->socket,
							 socket);

	if (event->is_metric && elapsed)
		result.value = 1e3 * result.value / (double)elapsed;
	else if (event->is_metric)
		result.flags &= ~PMC_RESULT_VALUE;
	return result;
}

struct pmc_result event_result(const struct session *session,
			       const struct event_spec *event,
			       const struct interval *interval,
			       const struct record *record, int socket)
{
	if (!interval->time)
		return result_not_counted(
			session->options.delay == NEVER ?
				"--control never enabled it" :
				"it was all over before --delay");
	switch (event->source) {
	case SOURCE_COUNTER:
		return record_result(&interval->rows, record,
				     session->selection.plan, event->item,
				     interval->elapsed);
	case SOURCE_SOCKET:
		return from_socket(&session->outside, event, socket,
				   interval->elapsed);
	case SOURCE_KERNEL:
		return outside_kernel_result(&session->outside, event->item,
					     &record->row);
	case SOURCE_DURATION:
		return result_of_count(interval->elapsed, 0);
	case SOURCE_USER_TIME:
	case SOURCE_SYSTEM_TIME:
		if (record != interval->total)
			return result_not_counted(
				"it is known only for the total");
		return from_usage(session->timed,
				  event->source == SOURCE_USER_TIME);
	default:
		return from_row(&session->options.target, event->source,
				&record->row);
	}
}

/* Returns the time that is the same share of @to as @time is of @from. */
static uint64_t same_share(uint64_t time, uint64_t from, uint64_t to)
{
	return from ? (unsigned __int128)time * to / from : to;
}

void join_passes(const struct session *session, struct interval *interval,
		 unsigned int pass, struct records *totals)
{
	const struct records *records = &interval->rows;
	struct record *total = interval->total;

	if (!pass || !totals->count) {
		records_free(totals);
		*totals = records_like(records);
	}
	for (size_t i = 0; i < records_events(records); i++) {
		uint32_t set = pmc_plan_event(session->selection.plan, i)->set;
		const struct record *then;

		if (set >= totals->count)
			continue;
		then = records_at(totals, set);
		total->values[i].count = then->values[i].count;
		total->values[i].time_running = same_share(
			then->values[i].time_running, then->row.time_enabled,
			total->row.time_enabled);
		record_spreads(records, total)[i].time_eligible =
			total->values[i].time_running;
		total->row.status |= then->row.status & PMC_STATUS_INEXACT;
	}
	records_add(totals, total);
}
