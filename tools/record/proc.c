// SPDX-License-Identifier: GPL-2.0
/*
 * Describes the tasks that were running before the lease began. It reads their
 * names and mappings from /proc, and makes the entries that the module would have
 * made.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record.h"

#define PROC_PATH_SIZE 64

/* Returns the next entry of @directory that is a number, or 0 at the end. */
static uint32_t next_id(DIR *directory)
{
	const struct dirent *entry;
	uint32_t id = 0;

	while (!id && (entry = readdir(directory)))
		id = strtoul(entry->d_name, NULL, 10);
	return id;
}

void describe_name(struct writer *writer, uint32_t pid, uint32_t tid)
{
	struct pmc_task_entry task = {
		.entry = { .type = PMC_ENTRY_RENAME, .pid = pid, .tid = tid },
	};
	char path[PROC_PATH_SIZE];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/task/%u/comm", pid, tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	length = read(fd, task.comm, sizeof(task.comm));
	close(fd);
	if (length <= 0)
		return;
	task.comm[length - 1] = '\0';
	write_task(writer, &task, 0);
}

/* From "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". */
static void describe_map(struct writer *writer, uint32_t pid, char *line)
{
	struct pmc_map_entry map = { .entry = { .pid = pid, .tid = pid } };

	map.start = strtoull(line, &line, 16);
	map.length = strtoull(line + 1, &line, 16) - map.start;
	if (line[strlen(" rw")] != 'x')
		return;
	map.offset = strtoull(line + strlen(" rwxp"), &line, 16);
	map.major = strtoul(line, &line, 16);
	map.minor = strtoul(line + 1, &line, 16);
	map.inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	line[strcspn(line, "\n")] = '\0';
	write_map(writer, &map, *line ? line : "//anon", 0);
}

/* Returns the number of mappings, or -1 if they are kept from us. */
static int describe_maps(struct writer *writer, uint32_t pid, uint32_t tid)
{
	char path[PROC_PATH_SIZE], *line = NULL;
	int count = 0;
	size_t size;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%u/task/%u/maps", pid, tid);
	maps = fopen(path, "re");
	if (!maps)
		return errno == EACCES || errno == EPERM ? -1 : 0;
	for (; getline(&line, &size, maps) > 0; count++)
		describe_map(writer, pid, line);
	free(line);
	fclose(maps);
	return count;
}

bool describe_process(struct writer *writer, uint32_t pid)
{
	char path[PROC_PATH_SIZE];
	int mappings = 0;
	uint32_t tid;
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	tasks = opendir(path);
	if (!tasks)
		return errno == ENOENT;
	while ((tid = next_id(tasks))) {
		describe_name(writer, pid, tid);
		/*
		 * A main thread that has exited shows no mappings, so try the next.
		 */
		if (!mappings)
			mappings = describe_maps(writer, pid, tid);
	}
	closedir(tasks);
	return mappings >= 0;
}

size_t describe_all_processes(struct writer *writer)
{
	DIR *proc = opendir("/proc");
	size_t hidden = 0;
	uint32_t pid;

	if (!proc)
		return 1;
	while ((pid = next_id(proc)))
		hidden += !describe_process(writer, pid);
	closedir(proc);
	return hidden;
}
