// SPDX-License-Identifier: GPL-2.0
/* Finds a task's or CPU's row in an earlier reading. */
#include <stdlib.h>

#include "watch.h"

static int by_id(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return (x->id > y->id) - (x->id < y->id);
}

void records_sort(struct records *records)
{
	if (records->count)
		qsort(records->data, records->count, records->stride, by_id);
}

const struct record *records_find(const struct records *records, uint64_t id)
{
	const struct pmc_row wanted = { .id = id };

	if (!records->count)
		return NULL;
	return bsearch(&wanted, records->data, records->count, records->stride,
		       by_id);
}
