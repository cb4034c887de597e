// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a series for each cgroup that has run, up to a limit. A series belongs to
 * the cgroup's path, so a service that is restarted in a new cgroup carries on.
 */
#include <stdlib.h>
#include <string.h>

#include "../lib/measure/cgroup.h"
#include "export.h"

/*
 * The series for cgroups past the limit, and for those that were gone before we
 * learnt their paths.
 */
#define OTHER "other"

#define HEX "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64
#define UUID_LENGTH 36
#define STATIC_POD_LENGTH 32

struct scope cgroup_scope = { .name = "cgroup",
			      .subject = "by the tasks of a cgroup" };

/*
 * Finds a Kubernetes pod's uid in "/pod<uid>/", or under systemd in "-pod<uid with
 * _ for ->.slice".
 */
static void find_pod(const char *path, char uid[UUID_LENGTH + 1])
{
	for (const char *at = path + 1; (at = strstr(at, "pod")); at++) {
		size_t length = strspn(at + 3, HEX "-_");

		if (!strchr("/-", at[-1]) ||
		    (length != UUID_LENGTH && length != STATIC_POD_LENGTH))
			continue;
		snprintf(uid, length + 1, "%s", at + 3);
		for (char *c = uid; (c = strchr(c, '_'));)
			*c = '-';
	}
}

/*
 * Finds a container's id in "/<id>" or "/<runtime>-<id>.scope". If containers are
 * nested, it is the innermost.
 */
static void find_container(const char *path, char id[CONTAINER_ID_LENGTH + 1])
{
	static const char monitor[] = "conmon-";

	for (const char *at = path; (at = strpbrk(at, "/-:"));) {
		size_t length = strspn(++at, HEX);

		/* A container's monitor has its id, but is not in it. */
		if (length != CONTAINER_ID_LENGTH ||
		    !strchr("/.", at[length]) ||
		    ((size_t)(at - path) > strlen(monitor) &&
		     !strncmp(at - strlen(monitor), monitor, strlen(monitor))))
			continue;
		snprintf(id, length + 1, "%s", at);
	}
}

static struct series *new_cgroup(const char *name, const char *path)
{
	char pod[UUID_LENGTH + 1] = "", container[CONTAINER_ID_LENGTH + 1] = "";
	struct series *series = series_new(&cgroup_scope, 0, name);

	find_pod(path, pod);
	find_container(path, container);
	series->path = must_format("%s", path);
	/* To Prometheus, an empty label is no label. */
	series_label(series, "cgroup=\"%s\",pod_uid=\"%s\",container_id=\"%s\"",
		     name, pod, container);
	return series;
}

/*
 * Looks the cgroup up by its label, since two paths that are not UTF-8 can have the
 * same one.
 */
static struct series *series_of(uint64_t id)
{
	const char *path = cgroup_path(id);
	struct series *other = series_find(&cgroup_scope, 0, OTHER);
	char *name = label_value(path);
	struct series *series = series_find(&cgroup_scope, 0, name);

	if (!series && *path == '/' &&
	    cgroup_scope.count - !!other < options.max_cgroups)
		series = new_cgroup(name, path);
	free(name);
	return series ?: other ?: new_cgroup(OTHER, OTHER);
}

static void drop_removed(uint64_t now)
{
	for (size_t i = cgroup_scope.count; i--;) {
		struct series *series = cgroup_scope.series[i];

		if (*series->path != '/' || series->seen == now ||
		    cgroup_id_of(series->path))
			series->seen = now;
		else if (now - series->seen > STALE_AFTER)
			series_drop(&cgroup_scope, i);
	}
}

/*
 * Tasks are summed before they are scaled up, since a brief one sees only one set
 * of events.
 */
void cgroups_add_gains(struct records *gains)
{
	struct records sums = records_sum_cgroups(gains);
	uint64_t now = now_ns();

	cgroup_learn(&sums);
	for (size_t i = 0; i < sums.count; i++) {
		const struct record *sum = records_at(&sums, i);
		struct series *series;

		if (!sum->row.time_enabled)
			continue;
		series = series_of(sum->row.cgroup);
		series_add(&cgroup_scope, series, &sums, sum);
		series->seen = now;
	}
	records_free(&sums);
	drop_removed(now);
}
