/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups that a user names with -G or --for-each-cgroup, in the unified hierarchy. */
#ifndef TOOLS_LIB_CGROUP_CHOICE_H
#define TOOLS_LIB_CGROUP_CHOICE_H

#include "common.h"

#define NO_CGROUP SIZE_MAX

/* All zeros is none. */
struct cgroup_choice {
	/* In the order in which they were named, and each once. */
	struct chosen_cgroup {
		char *path; /* from the root, with which it begins */
		uint64_t id;
		size_t parent; /* the nearest above it that is chosen, or NO_CGROUP */
	} *at;
	size_t count;
	/* Their ids in rising order, as a lease wants them, and the index of each. */
	uint64_t *ids;
	size_t *indexes;
};

/* Returns where the hierarchy is mounted, or NULL. */
const char *cgroup_root(void);
/* Returns the id of the cgroup at @path, or 0 if there is none. */
uint64_t cgroup_id_of(const char *path);
/* Opens its directory. Returns -1 if that fails. */
int cgroup_open(const char *path);

/*
 * Adds the cgroups of a list, in which each is a path or the name of a systemd unit.
 * With @has_patterns it may also be a regular expression for the start of paths.
 * Dies of one that stands for nothing.
 */
void cgroup_choice_add(struct cgroup_choice *choice, const char *list,
		       bool has_patterns);
/* Returns the index of the cgroup with this @id, or NO_CGROUP. */
size_t cgroup_choice_find(const struct cgroup_choice *choice, uint64_t id);
/* Whether another cgroup now has the path of @cgroup, and so goes uncounted. */
bool cgroup_was_replaced(const struct chosen_cgroup *cgroup);

#define CGROUP_REPLACED_NOTE \
	"a cgroup was removed and made again, as at a restart, and the new one is not counted; start again, or count the cgroup above it"
#define CGROUP_ROWS_LOST_NOTE \
	"tasks exited or moved faster than their rows could be read, so some of their work is missing"

#endif /* TOOLS_LIB_CGROUP_CHOICE_H */
