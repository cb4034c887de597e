// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the entries of the module's rings, such as samples, mappings and forks,
 * into perf's records.
 */
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "record.h"

/* A call chain has a length and two markers besides its frames. */
#define MAX_SAMPLE_SIZE \
	(sizeof(struct sample_record) + (3 + 2 * UINT8_MAX) * sizeof(uint64_t))

static uint64_t *add_frames(uint64_t *to, uint64_t marker, const __u64 *frames,
			    size_t count)
{
	if (!count)
		return to;
	*to++ = marker;
	return mempcpy(to, frames, count * sizeof(*frames));
}

/* Returns the bytes that it added. */
static size_t add_chain(uint64_t *chain, const struct pmc_sample *sample)
{
	const __u64 *frames =
		(const void *)((const char *)sample + sample->entry.tail);
	uint64_t *end = chain + 1;

	end = add_frames(end, PERF_CONTEXT_KERNEL, frames, sample->nr_kernel);
	end = add_frames(end, PERF_CONTEXT_USER, frames + sample->nr_kernel,
			 sample->nr_user);
	chain[0] = end - chain - 1;
	return (end - chain) * sizeof(*chain);
}

/* This runs for every sample, so it does without writer_add() and its zeroing. */
static void write_sample(struct writer *writer, const struct pmc_sample *sample)
{
	struct sample_record *record;
	size_t size = sizeof(*record);

	if (writer->used > BATCH_SIZE - MAX_SAMPLE_SIZE)
		writer_flush(writer);
	record = (void *)(writer->batch + writer->used);
	if (writer->call_chains)
		size += add_chain(record->chain, sample);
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
		    uint32_t cpu, const struct binary *binary, uint64_t stamp)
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
	if (binary->build_id.size) {
		record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		record->identity.build_id = binary->build_id;
		return;
	}
	record->identity.major = map->major;
	record->identity.minor = map->minor;
	record->identity.inode = map->inode;
	record->identity.stamp = stamp;
}

static struct binary *binary_for(struct writer *writer, const char *path,
				 uint64_t inode, uint64_t stamp)
{
	const uint64_t key[] = { (uintptr_t)intern(path), inode, stamp };

	return table_get(&writer->binaries, key, sizeof(key));
}

static bool is_modified_since(const struct stat *file, uint64_t time)
{
	struct timespec now;
	int64_t age;

	clock_gettime(CLOCK_REALTIME, &now);
	if (file->st_mtime > now.tv_sec ||
	    file->st_mtime < now.tv_sec - INT_MAX)
		return false;
	age = (now.tv_sec - file->st_mtime) * (int64_t)NS_PER_S + now.tv_nsec -
	      file->st_mtim.tv_nsec;
	return age >= 0 && (uint64_t)age < now_ns() - time;
}

/*
 * Opens the file that was mapped. Returns -1 if it is gone, or if another has taken
 * its name.
 */
static int open_mapped(const struct pmc_map_entry *map, const char *path,
		       struct stat *file)
{
	char rooted[PATH_MAX + 32];
	bool same = true;
	int fd;

	snprintf(rooted, sizeof(rooted), "/proc/%u/root%s", map->entry.pid,
		 path);
	fd = binary_open(rooted, file);
	if (fd < 0) {
		/* With the process gone, the inode may have been used again. */
		fd = binary_open(path, file);
		if (fd < 0)
			return -1;
		same = !map->entry.time ||
		       !is_modified_since(file, map->entry.time);
	}
	/* overlayfs adds high bits of its own. */
	if (same && (uint32_t)file->st_ino == (uint32_t)map->inode)
		return fd;
	close(fd);
	return -1;
}

void write_map(struct writer *writer, const struct pmc_map_entry *map,
	       const char *path, uint32_t cpu)
{
	struct binary *binary;
	uint64_t stamp = 0;
	struct stat file;
	int fd = -1;

	if (path[0] == '/' && path[1] != '/')
		fd = open_mapped(map, path, &file);
	if (fd >= 0)
		stamp = binary_stamp(&file);
	/*
	 * Our own vDSO can stand in for that of a 64-bit process, but not of a
	 * 32-bit one.
	 */
	else if (!strcmp(path, VDSO_PATH) && map->start > UINT32_MAX)
		stamp = 1;

	binary = binary_for(writer, path, map->inode, stamp);
	if (!binary->path) {
		binary->path = intern(path);
		binary->mode = PERF_RECORD_MISC_USER;
		if (stamp && fd < 0)
			fd = vdso_open();
		if (fd >= 0)
			binary->build_id = build_id_of_elf(fd);
	}
	if (fd >= 0)
		close(fd);
	add_map(writer, map, cpu, binary, stamp);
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
	struct binary *binary = binary_for(writer, part->name, 0, part->start);

	*binary = (struct binary){ part->name, part->build_id,
				   PERF_RECORD_MISC_KERNEL };
	add_map(writer, &map, 0, binary, part->start);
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

void write_entries(struct writer *writer, pmc_rings_t *rings)
{
	const struct pmc_entry *entry;

	while ((entry = pmc_rings_next(rings))) {
		if (entry->type == PMC_ENTRY_SAMPLE)
			write_sample(writer, (const void *)entry);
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
