// SPDX-License-Identifier: GPL-2.0
/* Reads the leases and sockets, and works out what each row gained since last time. */
#include <stdlib.h>
#include <string.h>

#include "stat.h"

/* Row ids are per lease, so the lease's index goes in their top bits. */
#define LEASE_SHIFT 44

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_id(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return compare(x->id, y->id);
}

static int by_process(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return x->pid != y->pid ? compare(x->pid, y->pid) : by_id(a, b);
}

static int by_cpu(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return compare(x->cpu, y->cpu);
}

/* All but the total. */
static void sort_rows(struct records *records,
		      int (*order)(const void *, const void *))
{
	qsort(records_at(records, 1), records->count - 1, records->stride,
	      order);
}

void collector_init(struct collector *collector, const struct session *session,
		    const struct leases *leases)
{
	const struct records empty =
		RECORDS_WITH_SPREADS(pmc_plan_events(session->plan));

	*collector = (struct collector){
		.leases = leases,
		.target = session->options.target.kind,
		.split = session->options.split,
		.buffer = empty,
		.current = empty,
		.exited = empty,
		.previous = empty,
		.sockets = session->sockets,
	};
	records_add(&collector->previous, NULL);
}

/* Returns each socket's counts and then their sum, in an array to free. */
static struct socket_counts *read_sockets(struct sockets *sockets)
{
	int count = sockets_count(sockets);
	struct socket_counts *counts = must_calloc(count + 1, sizeof(*counts));

	sockets_read(sockets);
	for (int i = 0; i <= count; i++)
		for (int event = 0; event < NR_SOCKET_EVENTS; event++)
			counts[i].of[event] = sockets_get(
				sockets, event, i < count ? i : ALL_SOCKETS);
	return counts;
}

void collector_start(struct collector *collector)
{
	if (collector->sockets)
		collector->socket_counts = read_sockets(collector->sockets);
}

static void sample_sockets(struct collector *collector, struct sample *sample)
{
	struct socket_counts *gains = collector->socket_counts;

	if (!gains)
		return;
	collector->socket_counts = read_sockets(collector->sockets);
	for (int i = 0; i <= sockets_count(collector->sockets); i++)
		for (int event = 0; event < NR_SOCKET_EVENTS; event++)
			gains[i].of[event] = socket_since(
				collector->socket_counts[i].of[event],
				gains[i].of[event]);
	sample->sockets = gains;
}

static void read_lease(struct collector *collector, size_t index)
{
	struct records *buffer = &collector->buffer;
	bool cpus = collector->target == PMC_TARGET_CPUS;
	bool split = collector->split != SPLIT_NONE;

	collector->lost += records_read(buffer, collector->leases->fds[index],
					split || cpus ? PMC_READ_ROWS :
							PMC_READ_TOTAL);
	if (cpus)
		software_fill(collector->leases->software, buffer);
	record_add(buffer, records_at(&collector->current, 0),
		   records_at(buffer, 0));

	for (size_t i = 1; split && i < buffer->count; i++) {
		struct record *record = records_at(buffer, i);

		record->row.id |= (uint64_t)index << LEASE_SHIFT;
		records_add(record->row.status & PMC_STATUS_EXITED ?
				    &collector->exited :
				    &collector->current,
			    record);
	}
}

void collector_read(struct collector *collector)
{
	collector->lost = 0;
	collector->current.count = 0;
	records_add(&collector->current, NULL);
	for (size_t i = 0; i < collector->leases->count; i++)
		read_lease(collector, i);
	/* Without rows, none are missed. */
	if (collector->split == SPLIT_NONE)
		collector->lost = 0;
}

static void add_gains(const struct collector *collector, struct records *to,
		      const struct records *from)
{
	const struct records *previous = &collector->previous;

	for (size_t i = 0; i < from->count; i++) {
		struct record *record = records_add(to, records_at(from, i));
		const struct record *before = bsearch(record, previous->data,
						      previous->count,
						      previous->stride, by_id);

		if (before)
			record_subtract(to, record, before);
		/* Most of a machine's tasks are asleep. */
		if (collector->target == PMC_TARGET_ALL_TASKS &&
		    record->row.id && !record->row.time_enabled)
			to->count--;
	}
}

/* A second main thread under one pid means that the pid was used again. */
static void merge_threads(struct records *records, uint32_t status)
{
	struct records merged = records_like(records);
	struct record *process = NULL;
	bool has_main = false;

	records_add(&merged, records_at(records, 0));
	for (size_t i = 1; i < records->count; i++) {
		const struct record *thread = records_at(records, i);
		bool is_main = thread->row.tid == thread->row.pid;

		if (process && process->row.pid == thread->row.pid &&
		    !(is_main && has_main)) {
			record_add(records, process, thread);
		} else {
			process = records_add(&merged, thread);
			process->row.status |= status;
			has_main = false;
		}
		if (is_main)
			memcpy(process->row.comm, thread->row.comm,
			       sizeof(process->row.comm));
		has_main |= is_main;
	}
	records_free(records);
	*records = merged;
}

void collector_sample(struct collector *collector, struct sample *sample)
{
	struct records *records = &sample->records, spare;

	sample_sockets(collector, sample);
	*records = records_like(&collector->current);
	add_gains(collector, records, &collector->current);
	add_gains(collector, records, &collector->exited);
	sample->lost = collector->lost - collector->previous_lost;

	/* A disturbance may come to light after a task has left its row. */
	for (size_t i = 1; i < records->count; i++)
		records_at(records, i)->row.status |=
			records_at(records, 0)->row.status &
			PMC_STATUS_DISTURBED;

	sort_rows(records, collector->split == SPLIT_CPU ? by_cpu : by_process);
	if (collector->split == SPLIT_PROCESS)
		merge_threads(records,
			      sample->lost ? PMC_STATUS_INCOMPLETE : 0);

	spare = collector->previous;
	collector->previous = collector->current;
	collector->current = spare;
	sort_rows(&collector->previous, by_id);
	collector->exited.count = 0;
	collector->previous_lost = collector->lost;
}

void collector_free(struct collector *collector)
{
	records_free(&collector->buffer);
	records_free(&collector->current);
	records_free(&collector->exited);
	records_free(&collector->previous);
	free(collector->socket_counts);
}

void sample_free(struct sample *sample)
{
	records_free(&sample->records);
	free(sample->sockets);
}
