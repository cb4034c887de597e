// SPDX-License-Identifier: GPL-2.0
/*
 * A series for each cgroup that has run, up to a limit. It goes by the path, so
 * a service that is restarted in a new cgroup carries on.
 */
#include <stdlib.h>
#include <string.h>

#include "../lib/cgroup.h"
#include "export.h"

/* For those past the limit, and those gone before we learnt their paths. */
#define OTHER "other"

#define HEX "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64
#define UUID_LENGTH 36
#define STATIC_POD_LENGTH 32

struct scope cgroup_scope = { .name = "cgroup",
			      .subject = "by the tasks of a cgroup" };

/* In "/pod<uid>/", or under systemd "-pod<uid with _ for ->.slice". */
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

/* In "/<id>" or "/<runtime>-<id>.scope"; the innermost, if they are nested. */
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

/* By the label, since two paths that are not UTF-8 can have the same. */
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
		    cgroup_exists(series->path))
			series->seen = now;
		else if (now - series->seen > STALE_AFTER)
			series_drop(&cgroup_scope, i);
	}
}

static int by_cgroup(const void *a, const void *b)
{
	const struct pmc_row *x = a, *y = b;

	return (x->cgroup > y->cgroup) - (x->cgroup < y->cgroup);
}

/* Tasks are summed before they are scaled: a short one sees only one set. */
static struct records sum_by_cgroup(const struct records *gains)
{
	struct records tasks = records_like(gains), sums = tasks;
	struct record *sum = NULL;

	for (size_t i = 0; i < gains->count; i++)
		records_add(&tasks, records_at(gains, i));
	if (tasks.count)
		qsort(tasks.data, tasks.count, tasks.stride, by_cgroup);
	for (size_t i = 0; i < tasks.count; i++) {
		const struct record *task = records_at(&tasks, i);

		if (sum && sum->row.cgroup == task->row.cgroup)
			record_add(&sums, sum, task);
		else
			sum = records_add(&sums, task);
	}
	records_free(&tasks);
	return sums;
}

void credit_cgroups(const struct records *gains)
{
	struct records sums = sum_by_cgroup(gains);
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
