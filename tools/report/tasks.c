// SPDX-License-Identifier: GPL-2.0
/*
 * Replays the forks, execs and mappings of a recording, to know what each
 * address held when it was sampled.  report.h describes each call.
 */
#include <string.h>

#include "report.h"

#define KERNEL_LIBRARY "[kernel]"

/*
 * Entries stay after a task's exit, because the kernel goes on working for the
 * task, and can be sampled, after it has reported that.
 */
static struct table spaces = TABLE(struct space *); /* by pid */
static struct table names = TABLE(const char *); /* by tid */

static struct space **space_of(uint32_t pid)
{
	return table_get(&spaces, &pid, sizeof(pid));
}

static const char **name_of(uint32_t tid)
{
	return table_get(&names, &tid, sizeof(tid));
}

static void set_space(uint32_t pid, struct space *space)
{
	struct space **slot = space_of(pid);

	space_release(*slot);
	*slot = space;
}

static void take_map(const struct map_record *record)
{
	struct space **slot = space_of(record->pid);
	struct mapping mapping = {
		.start = record->start,
		.end = record->start + record->length,
		.offset = record->pid == KERNEL_PID ? 0 : record->offset,
		.image = image_for(record),
	};

	if (mapping.end <= mapping.start)
		return;
	mapping.library = strcmp(record->path, KERNEL_MAP) ?
				  mapping.image->path :
				  intern(KERNEL_LIBRARY);
	*slot = space_map(*slot, mapping);
}

static void take_comm(const struct comm_record *record)
{
	*name_of(record->tid) = intern(record->comm);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		set_space(record->pid, NULL);
}

static void take_fork(const struct task_record *record)
{
	const char *name = *name_of(record->parent_tid);

	*name_of(record->tid) = name;
	/* Only a new process needs mappings; a thread uses those of its process. */
	if (record->pid == record->tid)
		set_space(record->pid,
			  space_share(*space_of(record->parent_pid)));
}

void tasks_update(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_MMAP2)
		take_map((const void *)record);
	else if (record->type == PERF_RECORD_COMM)
		take_comm((const void *)record);
	else if (record->type == PERF_RECORD_FORK)
		take_fork((const void *)record);
}

const char *task_name(uint32_t tid)
{
	const char **name = name_of(tid);

	if (!*name)
		*name = intern(tid ? UNKNOWN : "swapper");
	return *name;
}

/* note() would drop a repeat itself, but too slowly to do so for every frame. */
static void note_hidden_kernel(void)
{
	static bool is_noted;

	if (!is_noted)
		note("the kernel's addresses were hidden from the recording, so its functions have no names; " KERNEL_HIDDEN_REMEDY);
	is_noted = true;
}

struct place locate(uint32_t pid, uint64_t address, bool kernel, bool named)
{
	const struct space *space = *space_of(kernel ? KERNEL_PID : pid);
	const struct mapping *mapping = space_find(space, address);
	const char *function = NULL;

	if (kernel && named && !space)
		note_hidden_kernel();
	if (!mapping)
		return (struct place){ intern(UNKNOWN),
				       intern(kernel ? KERNEL_LIBRARY :
						       UNKNOWN) };
	if (named)
		function = image_function(mapping->image,
					  address - mapping->start +
						  mapping->offset);
	return (struct place){ function ? function : intern(UNKNOWN),
			       mapping->library };
}
