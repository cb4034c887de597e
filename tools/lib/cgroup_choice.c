// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the cgroups that a user names. A cgroup's id is the inode of its directory.
 * cgroup_choice.h describes each call.
 */
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <linux/magic.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "cgroup_choice.h"

#define PATTERN_MARKS "{}[]()|*+?^$"
/* Below such a unit are the units of one user's own systemd. */
#define USER_MANAGER "/user@"

const char *cgroup_root(void)
{
	static const char *const places[] = { "/sys/fs/cgroup",
					      "/sys/fs/cgroup/unified" };
	static const char *found;
	struct statfs fs;

	for (size_t i = 0; !found && i < ARRAY_SIZE(places); i++)
		if (!statfs(places[i], &fs) && fs.f_type == CGROUP2_SUPER_MAGIC)
			found = places[i];
	return found;
}

uint64_t cgroup_id_of(const char *path)
{
	char *whole = must_format("%s%s", cgroup_root() ?: "", path);
	struct stat file;
	bool exists = cgroup_root() && !stat(whole, &file) &&
		      S_ISDIR(file.st_mode);

	free(whole);
	return exists ? file.st_ino : 0;
}

int cgroup_open(const char *path)
{
	char *whole = must_format("%s%s", cgroup_root(), path);
	int fd = open(whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	free(whole);
	return fd;
}

bool cgroup_was_replaced(const struct chosen_cgroup *cgroup)
{
	uint64_t id = cgroup_id_of(cgroup->path);

	return id && id != cgroup->id;
}

/* Returns how many of the chosen ids are below @id. */
static size_t rank_of(const struct cgroup_choice *choice, uint64_t id)
{
	size_t low = 0, high = choice->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (choice->ids[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t cgroup_choice_find(const struct cgroup_choice *choice, uint64_t id)
{
	size_t rank = rank_of(choice, id);

	return rank < choice->count && choice->ids[rank] == id ?
		       choice->indexes[rank] :
		       NO_CGROUP;
}

static void choose(struct cgroup_choice *choice, const char *path, uint64_t id)
{
	size_t count = choice->count, rank = rank_of(choice, id);

	if (cgroup_choice_find(choice, id) != NO_CGROUP)
		return;
	if (count == PMC_MAX_CGROUPS)
		die("more than %d cgroups; count fewer at a time",
		    PMC_MAX_CGROUPS);
	choice->at = must_realloc(choice->at, count + 1, sizeof(*choice->at));
	choice->ids = must_realloc(choice->ids, count + 1, sizeof(id));
	choice->indexes = must_realloc(choice->indexes, count + 1,
				       sizeof(count));
	memmove(choice->ids + rank + 1, choice->ids + rank,
		(count - rank) * sizeof(id));
	memmove(choice->indexes + rank + 1, choice->indexes + rank,
		(count - rank) * sizeof(count));
	choice->at[count] = (struct chosen_cgroup){
		must_format("%s", *path ? path : "/"), id, NO_CGROUP
	};
	choice->ids[rank] = id;
	choice->indexes[rank] = choice->count++;
}

static void choice_free(struct cgroup_choice *choice)
{
	for (size_t i = 0; i < choice->count; i++)
		free(choice->at[i].path);
	free(choice->at);
	free(choice->ids);
	free(choice->indexes);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/*
 * Chooses each cgroup whose path @fits, and returns how many did. The root's path is
 * empty. Unlike nftw(), this goes on past a cgroup that is removed meanwhile.
 */
static size_t choose_all(struct cgroup_choice *choice,
			 bool (*fits)(const char *path, const void *wanted),
			 const void *wanted)
{
	char *roots[] = { (char *)cgroup_root(), NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV,
			     by_name);
	const FTSENT *entry;
	size_t count = 0;

	if (!walk)
		die("cannot list the cgroups in %s", cgroup_root());
	while ((entry = fts_read(walk))) {
		const char *path = entry->fts_path + strlen(cgroup_root());

		if (entry->fts_info == FTS_D && fits(path, wanted)) {
			choose(choice, path, entry->fts_statp->st_ino);
			count++;
		}
	}
	fts_close(walk);
	return count;
}

/* As in perf, the match begins after the path's first slash. */
static bool fits_pattern(const char *path, const void *pattern)
{
	regmatch_t match;

	return !regexec(pattern, *path ? path + 1 : "/", 1, &match, 0) &&
	       !match.rm_so;
}

static void choose_by_pattern(struct cgroup_choice *choice, const char *text)
{
	regex_t pattern;

	if (regcomp(&pattern, text + (*text == '/'), REG_EXTENDED))
		die("bad pattern '%s'; give a regular expression, such as 'system.slice/.*'",
		    text);
	if (!choose_all(choice, fits_pattern, &pattern))
		die("no cgroup's path begins with a match of '%s'; 'systemd-cgls' or 'ls %s' shows them",
		    text, cgroup_root());
	regfree(&pattern);
}

/* As for systemctl, a name without its suffix is that of a service. */
static bool is_unit(const char *path, const void *name)
{
	const char *last = basename(path);

	return !strncmp(last, name, strlen(name)) &&
	       (!last[strlen(name)] ||
		!strcmp(last + strlen(name), ".service"));
}

static bool is_system_unit(const char *path, const void *name)
{
	const char *manager = strstr(path, USER_MANAGER);

	return is_unit(path, name) && !(manager && strchr(manager + 1, '/'));
}

static void choose_unit(struct cgroup_choice *choice, const char *name)
{
	struct cgroup_choice units = { 0 };

	if (strchr(name, '/') || !(choose_all(&units, is_system_unit, name) ||
				   choose_all(&units, is_unit, name)))
		die("there is no cgroup or running unit '%s'; give a path in %s, or a name from 'systemctl --state=running'",
		    name, cgroup_root());
	if (units.count > 1)
		die("'%s' could be %s or %s; give its path", name,
		    units.at[0].path, units.at[1].path);
	choose(choice, units.at[0].path, units.at[0].id);
	choice_free(&units);
}

/* Returns false unless @name is a cgroup's path, from the hierarchy's root or ours. */
static bool choose_by_path(struct cgroup_choice *choice, const char *name)
{
	size_t length = strlen(cgroup_root());
	bool is_whole = !strncmp(name, cgroup_root(), length);
	char *typed = must_format("%s/%s", is_whole ? "" : cgroup_root(), name);
	char path[PATH_MAX];
	uint64_t id = 0;

	if (realpath(typed, path) && !strncmp(path, cgroup_root(), length))
		id = cgroup_id_of(path + length);
	free(typed);
	if (id)
		choose(choice, path + length, id);
	return id;
}

static size_t find_parent(const struct cgroup_choice *choice, const char *own)
{
	char *path = strdupa(own), *slash;
	size_t parent = NO_CGROUP;

	while (own[1] && parent == NO_CGROUP && (slash = strrchr(path, '/'))) {
		*slash = '\0';
		parent = cgroup_choice_find(choice, cgroup_id_of(path));
	}
	return parent;
}

void cgroup_choice_add(struct cgroup_choice *choice, const char *list,
		       bool has_patterns)
{
	char *copy = must_format("%s", list);

	if (!cgroup_root())
		die("the unified hierarchy of cgroups is not mounted; mount cgroup2 on /sys/fs/cgroup");
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");

		if (!*name)
			die("an empty name among the cgroups '%s'; every event is counted in every cgroup, so name each once, and / for the whole machine",
			    list);
		if (choose_by_path(choice, name))
			continue;
		if (has_patterns && strpbrk(name, PATTERN_MARKS))
			choose_by_pattern(choice, name);
		else
			choose_unit(choice, name);
	}
	free(copy);
	for (size_t i = 0; i < choice->count; i++)
		choice->at[i].parent = find_parent(choice, choice->at[i].path);
}
