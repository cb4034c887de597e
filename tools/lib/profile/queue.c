// SPDX-License-Identifier: GPL-2.0
/* Puts records or entries in the order of time.  profile.h describes each call. */
#include <stdlib.h>
#include <string.h>

#include "profile.h"

struct waiting {
	uint64_t time, number;
	void *item;
};

void queue_add(struct queue *queue, uint64_t time, void *item)
{
	queue->all = grow(queue->all, queue->count, sizeof(*queue->all));
	queue->all[queue->count++] = (struct waiting){ time, queue->added++,
						       item };
	if (time > queue->newest)
		queue->newest = time;
}

static int by_time(const void *a, const void *b)
{
	const struct waiting *x = a, *y = b;

	return order(x->time, y->time) ?: order(x->number, y->number);
}

/* Passes on, in order, the items whose time is at most @until. */
static void deliver(struct queue *queue, uint64_t until)
{
	size_t done = 0;

	if (!queue->count)
		return;
	qsort(queue->all, queue->count, sizeof(*queue->all), by_time);
	for (; done < queue->count && queue->all[done].time <= until; done++) {
		queue->take(queue->context, queue->all[done].item);
		free(queue->all[done].item);
	}
	queue->count -= done;
	memmove(queue->all, queue->all + done,
		queue->count * sizeof(*queue->all));
	if (!queue->count) {
		free(queue->all);
		queue->all = NULL;
	}
}

void queue_end_round(struct queue *queue)
{
	deliver(queue, queue->settled);
	queue->settled = queue->newest;
}

void queue_finish(struct queue *queue)
{
	deliver(queue, UINT64_MAX);
}
