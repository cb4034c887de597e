// SPDX-License-Identifier: GPL-2.0
/* Replays forks, execs and mappings, to know what was at an address. */
#include <stdlib.h>
#include <string.h>

#include "report.h"

#define KERNEL_LIBRARY "[kernel]"

struct mapping {
	uint64_t start, end, offset;
	struct image *image;
	const char *library;
};

/* A child shares its parent's until either maps something. */
struct space {
	size_t users;
	size_t count;
	struct mapping mappings[]; /* by address, and apart */
};

/* Exits are ignored: the kernel works on for a task after it reports one. */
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

	if (space)
		space->users++;
	if (*slot && !--(*slot)->users)
		free(*slot);
	*slot = space;
}

/* The index of the first mapping that ends above @address. */
static size_t first_above(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A copy of @old, with @new in place of whatever it covers. */
static struct space *with_mapping(const struct space *old, struct mapping new)
{
	size_t before = first_above(old, new.start);
	size_t after = first_above(old, new.end);
	struct space *space = must_realloc(
		NULL, 1, sizeof(*space) + (old->count + 2) * sizeof(new));
	struct mapping *to = mempcpy(space->mappings, old->mappings,
				     before * sizeof(new));

	if (before < old->count && old->mappings[before].start < new.start) {
		*to = old->mappings[before];
		to++->end = new.start;
	}
	*to++ = new;
	memcpy(to, old->mappings + after, (old->count - after) * sizeof(new));
	if (after < old->count && to->start < new.end) {
		to->offset += new.end - to->start;
		to->start = new.end;
	}
	space->users = 0;
	space->count = to - space->mappings + old->count - after;
	return space;
}

static void take_map(const struct map_record *record)
{
	static const struct space empty;
	const struct space *space = *space_of(record->pid);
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
	set_space(record->pid, with_mapping(space ? space : &empty, mapping));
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
	if (record->pid == record->tid)
		set_space(record->pid, *space_of(record->parent_pid));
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

struct place locate(uint32_t pid, uint64_t address, bool kernel, bool named)
{
	const struct space *space = *space_of(kernel ? KERNEL_PID : pid);
	size_t index = space ? first_above(space, address) : 0;
	const struct mapping *mapping;
	const char *function = NULL;

	if (kernel && named && !space)
		note("the kernel's addresses were hidden from the recording, so its functions have no names; " KERNEL_HIDDEN_REMEDY);
	if (!space || index == space->count ||
	    address < space->mappings[index].start)
		return (struct place){ intern(UNKNOWN),
				       intern(kernel ? KERNEL_LIBRARY :
						       UNKNOWN) };
	mapping = &space->mappings[index];
	if (named)
		function = image_function(mapping->image,
					  address - mapping->start +
						  mapping->offset);
	return (struct place){ function ? function : intern(UNKNOWN),
			       mapping->library };
}
