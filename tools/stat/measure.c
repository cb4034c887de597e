// SPDX-License-Identifier: GPL-2.0
/* What one event came to in one sample, wherever it was counted. */
#include <math.h>
#include <string.h>

#include "stat.h"

static struct pmc_result not_counted(const char *why)
{
	return (struct pmc_result){ .status = PMC_RESULT_NOT_COUNTED,
				    .why = why };
}

static struct pmc_result from_counters(const struct session *session,
				       const struct stat_event *event,
				       const struct sample *sample,
				       const struct record *record)
{
	struct pmc_result result = { .size = sizeof(result),
				     .elapsed = sample->elapsed };

	must(pmc_plan_result(
		session->plan, event->index, &record->row, record->values,
		record_spreads(&sample->records, record), &result));
	return result;
}

static struct pmc_result from_row(enum source source, const struct pmc_row *row)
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

/* Counts are integers, so energy is in microjoules. */
static struct pmc_result from_socket(const struct session *session,
				     const struct stat_event *event,
				     const struct sample *sample, size_t socket)
{
	static const uint32_t statuses[] = {
		[SOCKET_EXACT] = 0,
		[SOCKET_ESTIMATED] = PMC_RESULT_ESTIMATED,
		[SOCKET_PARTIAL] = PMC_STATUS_PARTIAL,
	};
	struct socket_count count = sample->sockets[socket].of[event->socket];
	const char *why = sockets_why(session->sockets, event->socket);
	double scale = strcmp(event->unit, "uJ") ? 1 : 1e6;

	if (why || socket_status(count) == SOCKET_NOT_COUNTED)
		return not_counted(why ? why :
					 "the socket's counters did not run");
	return (struct pmc_result){
		.status = statuses[socket_status(count)],
		.flags = sample->elapsed ? PMC_RESULT_VALUE : 0,
		.raw = (uint64_t)round(scale * count.raw),
		.estimate = (uint64_t)round(scale * count.value),
		.value = 1e3 * count.value / (double)sample->elapsed, /* MB/s */
		.coverage = socket_coverage(count),
	};
}

struct pmc_result measure(const struct session *session,
			  const struct stat_event *event,
			  const struct sample *sample, size_t index)
{
	const struct record *record;

	if (!sample->started)
		return not_counted("it was all over before --delay");
	if (event->source == SOURCE_SOCKET)
		return from_socket(session, event, sample, index);
	record = records_at(&sample->records, index);
	if (event->source == SOURCE_COUNTER)
		return from_counters(session, event, sample, record);
	return from_row(event->source, &record->row);
}

/* @time is a part of @from; this is the same part of @to. */
static uint64_t same_share(uint64_t time, uint64_t from, uint64_t to)
{
	return from ? (unsigned __int128)time * to / from : to;
}

void carry_over(const struct session *session, struct sample *sample,
		struct records *kept)
{
	const struct records *records = &sample->records;
	struct record *total = records_at(records, 0);

	if (!sample->pass || !kept->count) {
		records_free(kept);
		*kept = records_like(records);
	}
	for (size_t i = 0; i < records_events(records); i++) {
		uint32_t set = pmc_plan_event(session->plan, i)->set;
		const struct record *then;

		if (set >= kept->count)
			continue;
		then = records_at(kept, set);
		total->values[i].count = then->values[i].count;
		total->values[i].time_running = same_share(
			then->values[i].time_running, then->row.time_enabled,
			total->row.time_enabled);
		record_spreads(records, total)[i].time_eligible =
			total->values[i].time_running;
		total->row.status |= then->row.status & PMC_STATUS_INEXACT;
	}
	records_add(kept, total);
}
