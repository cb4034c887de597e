/* SPDX-License-Identifier: GPL-2.0 */
/* Two cgroups of the unified hierarchy, for tests that move tasks about. */
#ifndef SELFTESTS_CGROUPS_H
#define SELFTESTS_CGROUPS_H

#include <linux/magic.h>
#include <sys/vfs.h>

#include "common.h"

#define CGROUPS "/sys/fs/cgroup"
#define ONE "/pmc-test-one"
#define TWO "/pmc-test-two"

static inline bool has_cgroups(void)
{
	struct statfs fs;

	return !statfs(CGROUPS, &fs) && fs.f_type == CGROUP2_SUPER_MAGIC;
}

#define REQUIRE_CGROUPS()                                          \
	do {                                                       \
		if (!has_cgroups())                                \
			SKIP(return, "needs cgroup2 on " CGROUPS); \
	} while (0)

/* Makes it if need be. */
static inline uint64_t cgroup_id(const char *cgroup)
{
	struct stat directory;
	char path[64];

	snprintf(path, sizeof(path), CGROUPS "%s", cgroup);
	MUST(!mkdir(path, 0755) || errno == EEXIST);
	MUST(!stat(path, &directory));
	return directory.st_ino;
}

/* Writing a pid to the result moves that process; "0" is the writer. */
static inline int open_cgroup(const char *cgroup)
{
	char path[64];
	int fd;

	cgroup_id(cgroup);
	snprintf(path, sizeof(path), CGROUPS "%s/cgroup.procs", cgroup);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	MUST(fd >= 0);
	return fd;
}

static inline void move_to(const char *cgroup, pid_t pid)
{
	int fd = open_cgroup(cgroup);

	MUST(dprintf(fd, "%d", pid) > 0);
	close(fd);
}

static inline void remove_cgroups(void)
{
	rmdir(CGROUPS ONE);
	rmdir(CGROUPS TWO);
}

#endif /* SELFTESTS_CGROUPS_H */
