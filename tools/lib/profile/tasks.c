// SPDX-License-Identifier: GPL-2.0
/*
 * Replays the forks, execs and mappings of a recording, to know what each
 * address held when it was sampled.  tasks.h describes each call.
 */
#include <string.h>

#include "tasks.h"

static struct space **space_of(struct tasks *tasks, uint32_t pid)
{
	return table_get(&tasks->spaces, &pid, sizeof(pid));
}

static const char **name_of(struct tasks *tasks, uint32_t tid)
{
	return table_get(&tasks->names, &tid, sizeof(tid));
}

static void set_space(struct tasks *tasks, uint32_t pid, struct space *space)
{
	struct space **slot = space_of(tasks, pid);

	space_release(*slot);
	*slot = space;
}

static void take_map(struct tasks *tasks, const struct map_record *record)
{
	struct space **slot = space_of(tasks, record->pid);
	struct mapping mapping = {
		.start = record->start,
		.end = record->start + record->length,
		.offset = record->offset,
		.image = image_for(record),
	};

	if (mapping.end <= mapping.start)
		return;
	if (mapping.image->kind == IMAGE_KERNEL)
		mapping.offset = 0;
	/* A perf map gives plain addresses. */
	if (mapping.image->kind == IMAGE_JIT)
		mapping.offset = mapping.start;
	mapping.name = strcmp(record->path, KERNEL_MAP) ?
			       mapping.image->path :
			       intern(KERNEL_LIBRARY);
	*slot = space_map(*slot, mapping);
}

static void take_comm(struct tasks *tasks, const struct comm_record *record)
{
	*name_of(tasks, record->tid) = intern(record->comm);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		set_space(tasks, record->pid, NULL);
}

static void take_fork(struct tasks *tasks, const struct task_record *record)
{
	const char *name = *name_of(tasks, record->parent_tid);

	*name_of(tasks, record->tid) = name;
	/* Only a new process needs mappings; a thread uses those of its process. */
	if (record->pid == record->tid)
		set_space(tasks, record->pid,
			  space_share(*space_of(tasks, record->parent_pid)));
}

void tasks_update(struct tasks *tasks, const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_MMAP2)
		take_map(tasks, (const void *)record);
	else if (record->type == PERF_RECORD_COMM)
		take_comm(tasks, (const void *)record);
	else if (record->type == PERF_RECORD_FORK)
		take_fork(tasks, (const void *)record);
}

const char *task_name(struct tasks *tasks, uint32_t tid)
{
	const char **name = name_of(tasks, tid);

	if (!*name)
		*name = intern(tid ? UNKNOWN : "swapper");
	return *name;
}

const struct space *task_space(struct tasks *tasks, uint32_t pid)
{
	return *space_of(tasks, pid);
}

void tasks_free(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->spaces.count; i++)
		space_release(*(struct space **)tasks->spaces.values[i]);
	table_free(&tasks->spaces);
	table_free(&tasks->names);
}
