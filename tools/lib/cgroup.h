/* SPDX-License-Identifier: GPL-2.0 */
/* Between cgroups' paths and their ids. */
#ifndef TOOLS_LIB_CGROUP_H
#define TOOLS_LIB_CGROUP_H

#include "common.h"

/* Whether the unified hierarchy has @path, as cgroup_path() gives it. */
bool cgroup_exists(const char *path);
/* Learns the paths that are new among @rows, which are one for each cgroup. */
void cgroup_learn(const struct records *rows);
/* Valid until the next call of either. */
const char *cgroup_path(uint64_t id);

#endif /* TOOLS_LIB_CGROUP_H */
