// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the core, cache, socket and so on that each CPU is a part of, for the
 * --per- options of pmcdev stat. stat.h describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "../lib/kernel/pmu.h"
#include "stat.h"

#define CPU_DIRECTORY SYSFS "/devices/system/cpu/cpu%d"
#define LEVEL(level) (1U << (level))

const char *const place_level_names[NR_PLACE_LEVELS] = {
	[PLACE_NODE] = "node",	 [PLACE_SOCKET] = "socket",
	[PLACE_DIE] = "die",	 [PLACE_CLUSTER] = "cluster",
	[PLACE_CACHE] = "cache", [PLACE_CORE] = "core",
	[PLACE_CPU] = "cpu",
};

bool split_has_level(enum split split, enum place_level level)
{
	/* Most ids are unique only within a die. */
	static const unsigned int die = LEVEL(PLACE_SOCKET) | LEVEL(PLACE_DIE);
	const unsigned int levels[NR_SPLITS] = {
		[SPLIT_CPU] = LEVEL(PLACE_CPU),
		[SPLIT_CORE] = die | LEVEL(PLACE_CORE),
		[SPLIT_CLUSTER] = die | LEVEL(PLACE_CLUSTER),
		[SPLIT_CACHE] = die | LEVEL(PLACE_CACHE),
		[SPLIT_DIE] = die,
		[SPLIT_SOCKET] = LEVEL(PLACE_SOCKET),
		[SPLIT_NODE] = LEVEL(PLACE_NODE),
	};

	return levels[split] & LEVEL(level);
}

/* What the kernel does not tell apart is all one, and has the id 0. */
static int topology_id(int cpu, const char *file)
{
	char text[SYSFS_TEXT_SIZE];

	sysfs_line(text, CPU_DIRECTORY "/topology/%s", cpu, file);
	return pmcs_is_digit(*text) ? (int)strtol(text, NULL, 10) : 0;
}

static int node_of(int cpu)
{
	char *pattern = must_format(CPU_DIRECTORY "/node[0-9]*", cpu);
	glob_t found = { 0 };
	int node = 0;

	if (!glob(pattern, 0, NULL, &found))
		node = (int)strtol(basename(found.gl_pathv[0]) + strlen("node"),
				   NULL, 10);
	globfree(&found);
	free(pattern);
	return node;
}

/*
 * Returns the lowest CPU that shares the cache of this @level, or with 0 the last
 * cache. The caches' own ids are not unique on a hybrid CPU. They come in the order
 * of their levels.
 */
static int cache_of(int cpu, unsigned int level)
{
	char text[SYSFS_TEXT_SIZE];
	int first = -1;

	for (int i = 0;
	     sysfs_line(text, CPU_DIRECTORY "/cache/index%d/level", cpu, i);
	     i++)
		if ((!level || strtoul(text, NULL, 10) == level) &&
		    sysfs_line(text,
			       CPU_DIRECTORY "/cache/index%d/shared_cpu_list",
			       cpu, i))
			first = (int)strtol(text, NULL, 10);
	return first;
}

static int id_of(const struct places *places, int cpu, enum place_level level)
{
	switch (level) {
	case PLACE_NODE:
		return node_of(cpu);
	case PLACE_SOCKET:
		return topology_id(cpu, "physical_package_id");
	case PLACE_DIE:
		return topology_id(cpu, "die_id");
	case PLACE_CLUSTER:
		return topology_id(cpu, "cluster_id");
	case PLACE_CACHE:
		return cache_of(cpu, places->cache_level);
	case PLACE_CORE:
		return topology_id(cpu, "core_id");
	default:
		return cpu;
	}
}

static size_t add_cpu(struct places *places, int cpu)
{
	struct place place = { 0 };
	size_t at = 0;

	for (int level = 0; level < NR_PLACE_LEVELS; level++)
		place.ids[level] = split_has_level(places->split, level) ?
					   id_of(places, cpu, level) :
					   -1;
	while (at < places->count &&
	       memcmp(places->at[at].ids, place.ids, sizeof(place.ids)) != 0)
		at++;
	if (at == places->count) {
		places->at = must_realloc(places->at, ++places->count,
					  sizeof(place));
		places->at[at] = place;
	}
	places->at[at].nr_cpus++;
	return at + 1;
}

size_t places_row_of(void *context, int cpu)
{
	struct places *places = context;

	if (!places->rows[cpu])
		places->rows[cpu] = add_cpu(places, cpu);
	return places->rows[cpu];
}

/* sysfs has no topology for a CPU that is offline, so it is read before the run. */
struct places *places_find(const struct stat_options *options)
{
	struct places *places = must_calloc(1, sizeof(*places));
	struct cpu_list cpus;

	places->split = options->split;
	places->cache_level = options->cache_level;
	target_list_cpus(&options->target, &cpus);
	for_each_cpu(cpu, &cpus)
		places_row_of(places, cpu);
	if (options->split == SPLIT_CACHE && places->count &&
	    places->at[0].ids[PLACE_CACHE] < 0)
		die("the kernel shows no such cache; give --per-cache a level that 'lscpu -C' has");
	return places;
}
