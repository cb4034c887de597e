// SPDX-License-Identifier: GPL-2.0
/* The module's answers whose size is not known beforehand, and their sums. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"
#include "diagnosis/diagnosis.h"

/* For the leases or tasks that appear between asking and asking again. */
#define SPARE 16

int must_open_device(void)
{
	int fd = pmc_device_open();

	if (fd < 0)
		die("%s", why_no_device(fd));
	return fd;
}

int open_device(struct pmc_info *info)
{
	int fd = must_open_device();

	*info = (struct pmc_info){ .size = sizeof(*info) };
	must(pmc_device_info(fd, info));
	return fd;
}

struct pmc_lease_info *list_leases(int fd, size_t *count)
{
	struct pmc_lease_info *leases = NULL;
	size_t capacity;

	*count = 0;
	do {
		capacity = *count + SPARE;
		leases = must_realloc(leases, capacity, sizeof(*leases));
		*count = must(pmc_device_list(fd, leases, capacity));
	} while (*count > capacity);
	return leases;
}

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

/* Only a number that is marked already can fall, but it must not wrap. */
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
