/* SPDX-License-Identifier: GPL-2.0 */
/* Loading and unloading the module. */
#ifndef SELFTESTS_MODULE_H
#define SELFTESTS_MODULE_H

#include <sys/syscall.h>

#include "lease.h"

/* 0, or a negative errno. */
static inline int unload(void)
{
	return syscall(SYS_delete_module, "pmcdev", O_NONBLOCK) ? -errno : 0;
}

/* @group is to own the device. */
static inline bool load(const char *parameters, gid_t group)
{
	int fd = open(getenv("RIG_MODULE") ?: "", O_RDONLY);
	bool loaded = !syscall(SYS_finit_module, fd, parameters, 0);

	close(fd);
	return loaded && !chown(PMC_DEVICE, 0, group);
}

#endif /* SELFTESTS_MODULE_H */
