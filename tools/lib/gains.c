// SPDX-License-Identifier: GPL-2.0
/* From the running totals of tasks or CPUs to what each has gained. */
#include <stdlib.h>
#include <string.h>

#include "watch.h"

static int by_id(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return (x->id > y->id) - (x->id < y->id);
}

/* The rows of one task keep their order, which is that of time. */
static int by_id_and_place(const void *a, const void *b)
{
	const struct record *x = *(const struct record *const *)a;
	const struct record *y = *(const struct record *const *)b;

	return by_id(x, y) ?: (x > y) - (x < y);
}

/* An array to free. */
static const struct record **in_order(const struct records *rows)
{
	const struct record **order = must_calloc(rows->count,
						  sizeof(struct record *));

	for (size_t i = 0; i < rows->count; i++)
		order[i] = records_at(rows, i);
	qsort(order, rows->count, sizeof(struct record *), by_id_and_place);
	return order;
}

static const struct record *find(const struct records *sorted,
				 const struct record *wanted)
{
	if (!sorted->count)
		return NULL;
	return bsearch(wanted, sorted->data, sorted->count, sorted->stride,
		       by_id);
}

/* @rows are the @count rows of one task, oldest first. */
static void add_gains(struct records *gains, const struct record *before,
		      const struct record *const *rows, size_t count)
{
	const struct pmc_row *last = &rows[count - 1]->row;

	for (size_t i = 0; i < count; before = rows[i++]) {
		struct record *gain = records_add(gains, rows[i]);

		if (before)
			record_subtract(gains, gain, before);
		/* An exec since the move may have changed these. */
		gain->row.tid = last->tid;
		memcpy(gain->row.comm, last->comm, sizeof(last->comm));
	}
}

struct records records_gains(struct records *previous,
			     const struct records *rows, uint64_t last_old_id)
{
	struct records gains = records_like(rows), kept = gains;
	const struct record **order = in_order(rows);

	for (size_t first = 0, end = 0; first < rows->count; first = end) {
		const struct record *before = find(previous, order[first]);

		while (end < rows->count && !by_id(order[first], order[end]))
			end++;
		if (!before && order[first]->row.id <= last_old_id)
			before = order[first++];
		if (first < end)
			add_gains(&gains, before, order + first, end - first);
		if (!(order[end - 1]->row.status & PMC_STATUS_EXITED))
			records_add(&kept, order[end - 1]);
	}
	free(order);
	records_free(previous);
	*previous = kept;
	return gains;
}
