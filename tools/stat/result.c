// SPDX-License-Identifier: GPL-2.0
/* Works out what one event came to in one interval, wherever it was counted. */
#include "stat.h"

static struct pmc_result not_counted(const char *why)
{
	return (struct pmc_result){ .status = PMC_RESULT_NOT_COUNTED,
				    .why = why };
}

/* The software events are fields of the row itself. */
static struct pmc_result from_row(enum event_source source,
				  const struct pmc_row *row)
{
	const uint64_t counts[] = {
		[SOURCE_TASK_CLOCK] = row->time_enabled,
		[SOURCE_SWITCHES] = row->switches,
		[SOURCE_MIGRATIONS] = row->migrations,
		[SOURCE_FAULTS] = row->faults,
	};
	uint32_t software = source >= SOURCE_SWITCHES ? row->status : 0;
	struct pmc_result result = { .status = row->status & PMC_STATUS_INEXACT,
				     .flags = PMC_RESULT_VALUE,
				     .raw = counts[source],
				     .estimate = counts[source],
				     .coverage = 1 };

	if (software & ROW_SOFTWARE_MISSING)
		return not_counted("perf_event_open gave no count for the CPU");
	if (software & ROW_SOFTWARE_INCOMPLETE)
		result.status |= PMC_STATUS_INCOMPLETE;
	return result;
}

/* The only metric of a socket is memory-bandwidth, which is in MB/s. */
static struct pmc_result from_socket(const struct sockets *sockets,
				     const struct event_spec *event, int socket,
				     uint64_t elapsed)
{
	struct pmc_result result = sockets_latest(sockets, event->socket,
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
	const struct selection *selection = &session->selection;

	if (!interval->time)
		return not_counted("it was all over before --delay");
	if (event->source == SOURCE_SOCKET)
		return from_socket(selection->sockets, event, socket,
				   interval->elapsed);
	if (event->source == SOURCE_COUNTER)
		return record_result(&interval->rows, record, selection->plan,
				     event->item, interval->elapsed);
	return from_row(event->source, &record->row);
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
