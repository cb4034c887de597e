// SPDX-License-Identifier: GPL-2.0
/* The module's answers whose size is not known beforehand. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

/* For the leases or tasks that appear between asking and asking again. */
#define SPARE 16

int open_device(struct pmc_info *info)
{
	int fd = must(pmc_device_open());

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
	*records = (struct records){ .stride = records->stride };
}
