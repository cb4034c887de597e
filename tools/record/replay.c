// SPDX-License-Identifier: GPL-2.0
/*
 * Goes through what the rings gave in the order of time, to know what each sample's
 * process had mapped.  That is needed to unwind its stack, and to know which binaries
 * are worth keeping.  record.h describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "record.h"
#include "unwind.h"

/* What waits in the queue: a copy of a struct pmc_sample, or of one of perf's records. */
struct item {
	bool is_sample;
	_Alignas(8) char bytes[];
};

static void mark_sampled(const struct space *space, const __u64 *frames,
			 size_t count)
{
	const struct mapping *mapping = NULL;

	for (size_t i = 0; i < count; i++) {
		if (mapping && frames[i] >= mapping->start &&
		    frames[i] < mapping->end)
			continue;
		mapping = space_find(space, frames[i]);
		if (mapping && mapping->image->held)
			mapping->image->held->is_sampled = true;
	}
}

static void take_sample(struct writer *writer, const struct pmc_sample *sample)
{
	struct replay *replay = &writer->replay;
	const struct space *space = task_space(&replay->tasks,
					       sample->entry.pid);
	static struct chain chain;

	mark_sampled(space, &sample->ip, 1);
	if (!writer->unwinds) {
		mark_sampled(space, sample_frames(sample) + sample->nr_kernel,
			     sample->nr_user);
		return;
	}
	unwind(sample, space, &chain);
	replay->uncopied += sample->nr_user &&
			    !(sample->entry.flags & PMC_SAMPLE_STACK);
	mark_sampled(space, chain.frames, chain.count);
	write_sample(writer, sample, chain.frames, chain.count);
}

static void take_item(void *context, const void *taken)
{
	const struct item *item = taken;
	struct writer *writer = context;

	if (item->is_sample)
		take_sample(writer, (const void *)item->bytes);
	else
		tasks_update(&writer->replay.tasks, (const void *)item->bytes);
}

void replay_init(struct writer *writer)
{
	writer->replay.queue = (struct queue){ .take = take_item,
					       .context = writer };
	writer->replay.tasks = (struct tasks)NO_TASKS;
}

static void add_item(struct replay *replay, uint64_t time, bool is_sample,
		     const void *bytes, size_t size)
{
	struct item *item = must_realloc(NULL, 1, sizeof(*item) + size);

	item->is_sample = is_sample;
	memcpy(item->bytes, bytes, size);
	queue_add(&replay->queue, time, item);
}

void replay_record(struct replay *replay,
		   const struct perf_event_header *record, uint64_t time)
{
	add_item(replay, time, false, record, record->size);
	/* Any page may now hold other code. */
	replay->generation++;
}

void replay_sample(struct replay *replay, const struct pmc_sample *sample)
{
	add_item(replay, sample->entry.time, true, sample, sample->entry.size);
}
