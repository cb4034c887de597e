// SPDX-License-Identifier: GPL-2.0
/* A watch's counts, from /proc/<pid>/pmc. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "top.h"

#define PPM 1000000
#define PID_BITS 22

/* Fields of /proc/<pid>/stat, counted as proc(5) does. */
#define STAT_STATE 3
#define STAT_START 22

struct identity {
	char comm[PMC_COMM_SIZE];
	uint64_t start;
};

/* "name[@lease][@mark] value" */
struct line {
	char text[PMC_NAME_SIZE + 80];
	const char *name, *mark;
	uint64_t lease, value;
};

static FILE *open_entry(uint32_t pid, const char *name)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	return fopen(path, "re");
}

static bool identify(uint32_t pid, struct identity *identity)
{
	FILE *file = open_entry(pid, "stat");
	char text[1024], *name, *rest;

	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	/* The name may hold spaces, brackets and line ends. */
	name = strchr(text, '(');
	rest = strrchr(text, ')');
	if (!name || !rest || !rest[1])
		return false;
	*identity = (struct identity){ 0 };
	snprintf(identity->comm, sizeof(identity->comm), "%.*s",
		 (int)(rest - name - 1), name + 1);
	rest += 2;
	for (int field = STAT_STATE; rest && field <= STAT_START; field++) {
		uint64_t value = strtoull(strsep(&rest, " "), NULL, 10);

		if (field == STAT_START)
			identity->start = value;
	}
	return true;
}

static bool next_line(FILE *file, struct line *line)
{
	char *rest = line->text, *label;

	if (!fgets(line->text, sizeof(line->text), file))
		return false;
	label = strsep(&rest, " ");
	line->value = rest ? strtoull(rest, NULL, 10) : 0;
	line->name = strsep(&label, "@");
	line->lease = 0;
	if (label && *label >= '0' && *label <= '9')
		line->lease = strtoull(strsep(&label, "@"), NULL, 10);
	line->mark = label;
	return true;
}

/* Takes those of the watch's events that /proc will show us. */
bool proc_adopt(struct all_tasks *lease, const struct pmc_lease_info *watch)
{
	struct pmc_event events[PMC_MAX_EVENTS];
	struct pmc_events_request request = {
		.size = sizeof(request),
		.id = watch->id,
		.events = (uintptr_t)events,
		.capacity = PMC_MAX_EVENTS,
		.event_size = sizeof(events[0]),
	};
	bool sees_kernel = lease->info.out_state & PMC_INFO_PRIVILEGED ||
			   watch->flags & PMC_LEASE_PUBLISH;

	if (!(lease->info.out_state & PMC_INFO_PROC_PID) ||
	    pmc_device_events(lease->fd, &request))
		return false;

	lease->id = watch->id;
	lease->nr_events = 0;
	for (uint32_t i = 0; i < watch->nr_events; i++)
		if (lease->nr_events < PMC_SET_EVENTS &&
		    (sees_kernel || !(events[i].flags & PMC_EVENT_KERNEL)))
			lease->events[lease->nr_events++] = events[i];
	snprintf(lease->note, sizeof(lease->note), "%s",
		 lease->nr_events < watch->nr_events ?
			 "the watch does not publish its kernel-mode events" :
			 "");
	return lease->nr_events;
}

static uint32_t status_of_mark(const char *mark)
{
	if (!strcmp(mark, "disturbed"))
		return PMC_STATUS_DISTURBED;
	if (!strcmp(mark, "partial") || !strcmp(mark, "coverage_ppm"))
		return PMC_STATUS_PARTIAL;
	return PMC_STATUS_INCOMPLETE;
}

/*
 * The plain name is the watch's unless an older lease has it. In that case the
 * watch's own line follows, with its id, and overwrites what we took.
 */
static void parse_counts(FILE *file, const struct all_tasks *lease,
			 struct record *record)
{
	uint32_t status[PMC_SET_EVENTS];
	struct line line;

	for (uint32_t i = 0; i < PMC_SET_EVENTS; i++)
		status[i] = ROW_UNREAD;
	while (next_line(file, &line))
		for (uint32_t i = 0; i < lease->nr_events; i++) {
			struct pmc_value *value = &record->values[i];

			if ((line.lease && line.lease != lease->id) ||
			    strcmp(line.name, lease->events[i].name) != 0)
				continue;
			if (!line.mark) {
				*value = (struct pmc_value){ line.value, PPM };
				status[i] = 0;
				continue;
			}
			status[i] |= status_of_mark(line.mark);
			if (!strcmp(line.mark, "coverage_ppm"))
				value->time_running = line.value;
		}
	record->row.time_enabled = PPM;
	record->row.status = 0;
	for (uint32_t i = 0; i < lease->nr_events; i++)
		record->row.status |= status[i];
}

/* False if we may not. */
static bool read_process(const struct source *source, uint32_t pid,
			 struct records *records)
{
	/* Opened first: it stays with this process if the pid is used again. */
	FILE *file = open_entry(pid, "pmc");
	bool allowed = file || (errno != EACCES && errno != EPERM);
	struct identity identity;

	if (identify(pid, &identity)) {
		struct record *record = records_add(records, NULL);

		record->row.id = identity.start << PID_BITS | pid;
		record->row.pid = record->row.tid = pid;
		record->row.status = ROW_UNREAD;
		memcpy(record->row.comm, identity.comm, sizeof(identity.comm));
		if (file && source->wants_cgroups)
			record->row.cgroup = cgroup_of(pid);
		if (file)
			parse_counts(file, &source->lease, record);
	}
	if (file)
		fclose(file);
	return allowed;
}

bool proc_read(const struct source *source, struct records *records)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	bool all = true, saw_init = false;

	if (!proc)
		die("cannot read /proc: %s; mount it, or use --own-lease",
		    strerror(errno));
	while ((entry = readdir(proc))) {
		uint32_t pid = strtoul(entry->d_name, NULL, 10);

		saw_init |= pid == 1;
		if (pid && !read_process(source, pid, records))
			all = false;
	}
	closedir(proc);
	/* With hidepid, other users' processes are not even listed. */
	return all && saw_init;
}

uint64_t proc_births(void)
{
	static const char label[] = "processes ";
	FILE *file = fopen("/proc/stat", "re");
	uint64_t births = 0;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		die("cannot read /proc/stat: %s; use --own-lease",
		    strerror(errno));
	while (!births && getline(&line, &size, file) > 0)
		if (!strncmp(line, label, strlen(label)))
			births = strtoull(line + strlen(label), NULL, 10);
	free(line);
	fclose(file);
	return births;
}
