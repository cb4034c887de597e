// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the entries of the module's rings, such as samples, mappings and forks,
 * into perf's records.
 */
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "record.h"
#include "unwind.h"

#define PAGE_BITS 12
/* No record is larger, whatever its call chain. */
#define MAX_SAMPLE_SIZE UINT16_MAX

/* A call chain has a length and two markers besides its frames. */
static_assert(sizeof(struct sample_record) +
			      (3 + PMC_MAX_FRAMES + MAX_USER_FRAMES + 1) *
				      sizeof(uint64_t) <=
		      MAX_SAMPLE_SIZE,
	      "a record's size has 16 bits");

static uint64_t *add_frames(uint64_t *to, uint64_t marker, const __u64 *frames,
			    size_t count)
{
	if (!count)
		return to;
	*to++ = marker;
	return mempcpy(to, frames, count * sizeof(*frames));
}

/* Returns the bytes that it added. */
static size_t add_chain(uint64_t *chain, const struct pmc_sample *sample,
			const __u64 *user, size_t nr_user)
{
	uint64_t *end = chain + 1;

	end = add_frames(end, PERF_CONTEXT_KERNEL, sample_frames(sample),
			 sample->nr_kernel);
	end = add_frames(end, PERF_CONTEXT_USER, user, nr_user);
	chain[0] = end - chain - 1;
	return (end - chain) * sizeof(*chain);
}

/* This runs for every sample, so it does without writer_add() and its zeroing. */
void write_sample(struct writer *writer, const struct pmc_sample *sample,
		  const __u64 *frames, size_t count)
{
	struct sample_record *record;
	size_t size = sizeof(*record);

	if (writer->used > BATCH_SIZE - MAX_SAMPLE_SIZE)
		writer_flush(writer);
	record = (void *)(writer->batch + writer->used);
	if (writer->call_chains)
		size += add_chain(record->chain, sample, frames, count);
	record->header.type = PERF_RECORD_SAMPLE;
	record->header.misc = sample->entry.flags & PMC_SAMPLE_KERNEL ?
				      PERF_RECORD_MISC_KERNEL :
				      PERF_RECORD_MISC_USER;
	record->header.size = size;
	record->id = sample->event + 1;
	record->ip = sample->ip;
	record->pid = sample->entry.pid;
	record->tid = sample->entry.tid;
	record->time = sample->entry.time;
	record->cpu = sample->cpu;
	record->period = sample->period;
	writer->used += size;
	writer->samples++;
	if (sample->entry.flags & PMC_SAMPLE_THROTTLED)
		writer->prologue.events[sample->event].throttled++;
}

/*
 * As writer_add(), but ends the record with the task, time and CPU that it comes
 * from.
 */
static void *add_from(struct writer *writer, uint32_t type, uint16_t misc,
		      size_t size, const struct pmc_entry *entry, uint32_t cpu)
{
	const struct origin origin = { entry->pid, entry->tid, entry->time, cpu,
				       writer->prologue.ids[0] };
	size_t padded = round_to_words(size);
	char *record = writer_add(writer, type, misc, padded + sizeof(origin));

	memcpy(record + padded, &origin, sizeof(origin));
	return record;
}

static void add_map(struct writer *writer, const struct pmc_map_entry *map,
		    uint32_t cpu, struct binary *binary)
{
	size_t length = strnlen(binary->path, PATH_MAX - 1);
	struct map_record *record =
		add_from(writer, PERF_RECORD_MMAP2, binary->mode,
			 sizeof(*record) + length + 1, &map->entry, cpu);

	record->pid = map->entry.pid;
	record->tid = map->entry.tid;
	record->start = map->start;
	record->length = map->length;
	record->offset = map->offset;
	record->prot = PROT_READ | PROT_EXEC;
	record->flags = MAP_PRIVATE;
	memcpy(record->path, binary->path, length);
	record->identity = binary->identity;
	if (binary->has_build_id)
		record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;

	/* Two files with one path and build id are one image, and either will do. */
	if (!binary->image)
		binary->image = image_for(record);
	if (!binary->image->held || binary->image->held->fd < 0)
		binary->image->held = &binary->held;
	replay_record(&writer->replay, &record->header, map->entry.time);
}

void write_map(struct writer *writer, const struct pmc_map_entry *map,
	       const char *path, uint32_t cpu)
{
	add_map(writer, map, cpu, identify_mapped(writer, map, path));
}

void write_kernel_part(struct writer *writer, const struct kernel_part *part)
{
	const struct pmc_map_entry map = {
		.entry.pid = KERNEL_PID,
		.start = part->start,
		.length = part->length,
		/*
		 * For the kernel's image, perf takes this for the address of _text.
		 */
		.offset = strcmp(part->name, KERNEL_MAP) ? 0 : part->start,
	};

	add_map(writer, &map, 0, identify_kernel_part(writer, part));
}

static void add_comm(struct writer *writer, const struct pmc_task_entry *task,
		     uint32_t cpu, uint16_t misc)
{
	size_t length = strnlen(task->comm, sizeof(task->comm) - 1);
	struct comm_record *record = add_from(writer, PERF_RECORD_COMM, misc,
					      sizeof(*record) + length + 1,
					      &task->entry, cpu);

	record->pid = task->entry.pid;
	record->tid = task->entry.tid;
	memcpy(record->comm, task->comm, length);
	replay_record(&writer->replay, &record->header, task->entry.time);
}

static void add_task(struct writer *writer, const struct pmc_task_entry *task,
		     uint32_t cpu, uint32_t type)
{
	struct task_record *record = add_from(writer, type, 0, sizeof(*record),
					      &task->entry, cpu);

	record->pid = task->entry.pid;
	record->tid = task->entry.tid;
	record->parent_pid = task->parent_pid;
	record->parent_tid = task->parent_tid;
	record->time = task->entry.time;
	replay_record(&writer->replay, &record->header, task->entry.time);
}

void write_task(struct writer *writer, const struct pmc_task_entry *task,
		uint32_t cpu)
{
	switch (task->entry.type) {
	case PMC_ENTRY_FORK:
		add_task(writer, task, cpu, PERF_RECORD_FORK);
		/* A reader takes the name from the parent, if it has one. */
		if (!task->parent_tid)
			add_comm(writer, task, cpu, 0);
		break;
	case PMC_ENTRY_EXEC:
		add_comm(writer, task, cpu, PERF_RECORD_MISC_COMM_EXEC);
		break;
	case PMC_ENTRY_RENAME:
		add_comm(writer, task, cpu, 0);
		break;
	case PMC_ENTRY_EXIT:
		add_task(writer, task, cpu, PERF_RECORD_EXIT);
		break;
	}
}

static __attribute__((noinline)) void write_other(struct writer *writer,
						  const struct pmc_entry *entry,
						  uint32_t cpu)
{
	/* Tasks outside our pid namespace cannot be told apart. */
	if (!entry->pid)
		return;
	if (entry->type == PMC_ENTRY_MAP)
		write_map(writer, (const void *)entry,
			  (const char *)entry + entry->tail, cpu);
	else
		write_task(writer, (const void *)entry, cpu);
}

/*
 * Whether a sample may be in code that none before it was in.  Such a one is replayed,
 * and the rest cost a few instructions.  It goes by pages, which a mapping never splits.
 */
static bool is_news(struct replay *replay, const struct pmc_sample *sample,
		    const __u64 *frames)
{
	uint64_t salt = ((uint64_t)sample->entry.pid << 36) +
			(replay->generation << 48);
	uint64_t address = sample->ip;
	bool is_new = false;

	for (size_t i = 0;; address = frames[i]) {
		uint64_t page = address >> PAGE_BITS;
		uint64_t *seen = &replay->seen[(page + sample->entry.pid) %
					       ARRAY_SIZE(replay->seen)];

		is_new |= *seen != page + salt;
		*seen = page + salt;
		while (i < sample->nr_user && frames[i] >> PAGE_BITS == page)
			i++;
		if (i == sample->nr_user)
			return is_new;
	}
}

static void take_sample(struct writer *writer, const struct pmc_sample *sample)
{
	const __u64 *frames = sample_frames(sample) + sample->nr_kernel;

	if (!writer->unwinds)
		write_sample(writer, sample, frames, sample->nr_user);
	if (writer->unwinds || is_news(&writer->replay, sample, frames))
		replay_sample(&writer->replay, sample);
}

void write_entries(struct writer *writer, pmc_rings_t *rings)
{
	const struct pmc_entry *entry;

	while ((entry = pmc_rings_next(rings))) {
		if (entry->type == PMC_ENTRY_SAMPLE)
			take_sample(writer, (const void *)entry);
		else
			write_other(writer, entry, pmc_rings_cpu(rings));
	}
}

void write_losses(struct writer *writer, uint64_t samples, uint64_t others)
{
	struct summary *summary = &writer->prologue.summary;
	uint64_t lost = samples - summary->lost_samples + others -
			summary->lost_others;
	struct lost_record *record;

	if (!lost)
		return;
	record = add_from(writer, PERF_RECORD_LOST, 0, sizeof(*record),
			  &(struct pmc_entry){ .time = now_ns() }, 0);
	record->id = writer->prologue.ids[0];
	record->lost = lost;
	summary->lost_samples = samples;
	summary->lost_others = others;
}
