// SPDX-License-Identifier: GPL-2.0
/*
 * Opens and identifies the code that processes map, while they are there to lead us
 * to it.  Later, its path may be another file's, or mean nothing outside a container
 * that has gone.  record.h describes each call.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "record.h"

#define MAX_VDSO_SIZE (1 << 20)
#define DELETED " (deleted)"
/* The descriptors that we leave free for the rest of our work. */
#define SPARE_FILES 64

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

/* Opens @path, which it frees, if that leads to the file that was mapped. */
static int open_if_same(const struct pmc_map_entry *map, char *path,
			struct stat *file)
{
	int fd = binary_open(path, file);

	free(path);
	/* overlayfs adds high bits of its own. */
	if (fd < 0 || (uint32_t)file->st_ino == (uint32_t)map->inode)
		return fd;
	close(fd);
	return -1;
}

/* Returns -1 if the file is out of reach. */
static int open_mapped(const struct pmc_map_entry *map, const char *path,
		       struct stat *file)
{
	uint32_t pid = map->entry.pid;
	int fd = open_if_same(map, must_format("/proc/%u/root%s", pid, path),
			      file);

	/* These two reach a deleted file.  Only root may follow the second. */
	if (fd < 0)
		fd = open_if_same(map, must_format("/proc/%u/exe", pid), file);
	if (fd < 0)
		fd = open_if_same(map,
				  must_format("/proc/%u/map_files/%llx-%llx",
					      pid, map->start,
					      map->start + map->length),
				  file);
	if (fd >= 0)
		return fd;

	/* With the process gone, the inode may have been used again. */
	fd = open_if_same(map, must_format("%s", path), file);
	if (fd < 0 || !map->entry.time ||
	    !is_modified_since(file, map->entry.time))
		return fd;
	close(fd);
	return -1;
}

static struct binary *binary_for(struct writer *writer, const char *path,
				 uint64_t inode, uint64_t stamp)
{
	const uint64_t key[] = { (uintptr_t)intern(path), inode, stamp };

	return table_get(&writer->binaries, key, sizeof(key));
}

/* Returns @fd, or closes it and returns -1 if we have too many. */
static int hold(int fd)
{
	struct rlimit limit;

	if (fd < 0 || (!getrlimit(RLIMIT_NOFILE, &limit) &&
		       (rlim_t)fd + SPARE_FILES < limit.rlim_cur))
		return fd;
	close(fd);
	return -1;
}

/* A build id, if there is one, takes the place of the inode and the stamp. */
static void set_build_id(struct binary *binary, struct build_id id)
{
	binary->has_build_id = id.size;
	if (id.size)
		binary->identity.build_id = id;
}

/* Takes over @fd, which has the mapped file open, or is -1. */
static struct binary *identify_file(struct writer *writer,
				    const struct pmc_map_entry *map,
				    const char *path, int fd, uint64_t stamp)
{
	struct binary *binary = binary_for(writer, path, map->inode, stamp);

	if (binary->path) {
		if (fd >= 0)
			close(fd);
		return binary;
	}
	binary->path = intern(path);
	binary->mode = PERF_RECORD_MISC_USER;
	binary->identity = (union identity){ .major = map->major,
					     .minor = map->minor,
					     .inode = map->inode,
					     .stamp = stamp };
	if (fd >= 0)
		set_build_id(binary, build_id_of_elf(fd));
	binary->held.fd = hold(fd);
	return binary;
}

/* Returns a file that holds what the process has in @map, or -1. */
static int copy_memory(const struct pmc_map_entry *map)
{
	char *path = must_format("/proc/%u/mem", map->entry.pid);
	int memory = open(path, O_RDONLY | O_CLOEXEC), fd = -1;
	size_t size = MIN(map->length, MAX_VDSO_SIZE);
	char *bytes = must_calloc(size, 1);

	if (memory >= 0 &&
	    pread(memory, bytes, size, map->start) == (ssize_t)size)
		fd = file_of_bytes(bytes, size);
	if (memory >= 0)
		close(memory);
	free(bytes);
	free(path);
	return fd;
}

/* Our own vDSO can stand in for that of a 64-bit process, but not of a 32-bit one. */
static struct binary *identify_vdso(struct writer *writer,
				    const struct pmc_map_entry *map)
{
	bool is_wide = map->start > UINT32_MAX;
	uint64_t width = is_wide ? 64 : 32;
	int fd = -1;

	if (!binary_for(writer, VDSO_PATH, map->inode, width)->path) {
		fd = is_wide ? vdso_open() : copy_memory(map);
		/* The next process may be within reach. */
		width = fd < 0 ? 0 : width;
	}
	return identify_file(writer, map, VDSO_PATH, fd, width);
}

/* Reads what a process's perf map is named after, and who would have written it. */
static void read_status(uint32_t pid, uint64_t *own_pid, uid_t *owner)
{
	char *path = must_format("/proc/%u/status", pid), *line = NULL;
	FILE *status = fopen(path, "re");
	size_t size;

	/* The last of these is the innermost namespace's, and the uid for files. */
	while (status && getline(&line, &size, status) > 0) {
		const char *last = strrchr(line, '\t');

		if (last && !strncmp(line, "NSpid:", strlen("NSpid:")))
			*own_pid = strtoul(last, NULL, 10);
		if (last && !strncmp(line, "Uid:", strlen("Uid:")))
			*owner = strtoul(last, NULL, 10);
	}
	if (status)
		fclose(status);
	free(line);
	free(path);
}

/* A runtime goes on writing its perf map, so for now we hold only the directory. */
static struct binary *identify_jit(struct writer *writer, uint32_t pid,
				   const char *path)
{
	struct binary *binary = binary_for(writer, path, pid, UINT64_MAX);
	struct timespec now;
	char *directory;
	int fd;

	if (binary->path)
		return binary;
	binary->path = intern(path);
	binary->mode = PERF_RECORD_MISC_USER;
	binary->identity.inode = pid;
	binary->identity.major = geteuid();
	read_status(pid, &binary->identity.inode, &binary->identity.major);
	clock_gettime(CLOCK_REALTIME, &now);
	binary->identity.stamp = checksum(pid, &now, sizeof(now)) | 1;

	directory = must_format("/proc/%u/root/tmp", pid);
	fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		fd = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	binary->held.fd = hold(fd);
	free(directory);
	return binary;
}

/* Returns @path without the kernel's mark for a file that has lost its name, to free. */
static char *without_mark(const char *path)
{
	int length = (int)strlen(path) - (int)strlen(DELETED);

	if (length <= 0 || strcmp(path + length, DELETED) != 0)
		length = INT_MAX;
	return must_format("%.*s", length, path);
}

struct binary *identify_mapped(struct writer *writer,
			       const struct pmc_map_entry *map,
			       const char *given)
{
	char *path = without_mark(given);
	struct binary *binary;
	uint64_t stamp = 0;
	struct stat file;
	int fd = -1;

	if (path[0] == '/' && path[1] != '/')
		fd = open_mapped(map, given, &file);
	if (fd >= 0)
		stamp = binary_stamp(&file);

	if (!strcmp(path, VDSO_PATH)) {
		binary = identify_vdso(writer, map);
	} else if (is_jit_path(path) && (fd < 0 || !build_id_of_elf(fd).size)) {
		if (fd >= 0)
			close(fd);
		binary = identify_jit(writer, map->entry.pid, path);
	} else {
		binary = identify_file(writer, map, path, fd, stamp);
	}
	free(path);
	return binary;
}

struct binary *identify_kernel_part(struct writer *writer,
				    const struct kernel_part *part)
{
	struct binary *binary = binary_for(writer, part->name, 0, part->start);

	*binary = (struct binary){ .path = part->name,
				   .mode = PERF_RECORD_MISC_KERNEL,
				   .identity.stamp = part->start,
				   .held.fd = -1 };
	set_build_id(binary, part->build_id);
	return binary;
}
