// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the paths of cgroups by walking their file system, where a cgroup's id is
 * the inode of its directory. cgroup.h describes each call.
 */
#include <ftw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cgroup.h"

#define OPEN_DIRECTORIES 16

struct cgroup {
	uint64_t id;
	char *path; /* NULL if we looked in vain */
};

/* The cgroups that we know of, by rising id. */
static struct table {
	struct cgroup *at;
	size_t count, capacity;
} known;

static int by_id(const void *a, const void *b)
{
	const struct cgroup *x = a, *y = b;

	return compare_numbers(x->id, y->id);
}

static const struct cgroup *find(const struct table *table, uint64_t id)
{
	const struct cgroup key = { .id = id };

	if (!table->count)
		return NULL;
	return bsearch(&key, table->at, table->count, sizeof(key), by_id);
}

static void add(uint64_t id, const char *path)
{
	if (known.count == known.capacity) {
		known.capacity = 2 * known.capacity + 1;
		known.at = must_realloc(known.at, known.capacity,
					sizeof(*known.at));
	}
	known.at[known.count++] = (struct cgroup){ id,
						   path ? strdup(path) : NULL };
}

static void sort(void)
{
	if (known.count)
		qsort(known.at, known.count, sizeof(*known.at), by_id);
}

static int visit(const char *path, const struct stat *file, int type,
		 struct FTW *place)
{
	if (type == FTW_D || type == FTW_DNR)
		add(file->st_ino,
		    place->level ? path + strlen(cgroup_root()) : "/");
	return 0;
}

/*
 * Lists the cgroups afresh. Of those that have gone, it keeps the ones that @rows
 * still name.
 */
static void scan(const struct records *rows)
{
	const char *root = cgroup_root();
	struct table old = known;
	size_t present;
	bool is_whole;

	known = (struct table){ 0 };
	/* A cgroup that is removed meanwhile ends the walk. */
	is_whole = !root ||
		   !nftw(root, visit, OPEN_DIRECTORIES, FTW_PHYS | FTW_MOUNT);
	sort();
	present = known.count;
	for (size_t i = 0; i < rows->count; i++) {
		uint64_t id = records_at(rows, i)->row.cgroup;
		const struct cgroup *gone = find(&old, id);

		/* What a short walk missed stays unknown, and is looked for again. */
		if ((is_whole || gone) &&
		    !find(&(struct table){ known.at, present, 0 }, id))
			add(id, gone ? gone->path : NULL);
	}
	sort();
	for (size_t i = 0; i < old.count; i++)
		free(old.at[i].path);
	free(old.at);
}

void cgroup_learn(const struct records *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		if (!find(&known, records_at(rows, i)->row.cgroup)) {
			scan(rows);
			return;
		}
}

const char *cgroup_path(uint64_t id)
{
	const struct cgroup *cgroup = find(&known, id);
	static char number[32];

	if (cgroup && cgroup->path)
		return cgroup->path;
	snprintf(number, sizeof(number), "id:%" PRIu64, id);
	return number;
}
