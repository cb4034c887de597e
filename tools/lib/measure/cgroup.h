/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the paths of cgroups, which the module knows only by their ids. It is for
 * top and export, and knows only the unified hierarchy.
 */
#ifndef TOOLS_LIB_MEASURE_CGROUP_H
#define TOOLS_LIB_MEASURE_CGROUP_H

#include "../cgroup_choice.h"
#include "records.h"

/* Looks up the cgroups of @rows, if any is new. No two rows may have the same one. */
void cgroup_learn(const struct records *rows);
/*
 * Returns the path, or "id:N" if it was not found. The string lasts until the next
 * call of this or of cgroup_learn().
 */
const char *cgroup_path(uint64_t id);

#endif /* TOOLS_LIB_MEASURE_CGROUP_H */
