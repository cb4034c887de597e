// SPDX-License-Identifier: GPL-2.0
/* Reads the launcher's orders: KEY=VALUE records, each ended by a NUL. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "init.h"

static char **append(char **list, char *item)
{
	size_t length = 0;

	while (list && list[length])
		length++;
	list = reallocarray(list, length + 2, sizeof(*list));
	if (!list)
		die("cannot hold the job");
	list[length] = item;
	list[length + 1] = NULL;
	return list;
}

static void take(struct job *job, const char *key, char *value)
{
	if (!strcmp(key, "arg"))
		job->argv = append(job->argv, value);
	else if (!strcmp(key, "env"))
		job->env = append(job->env, value);
	else if (!strcmp(key, "boot-module"))
		job->boot_modules = append(job->boot_modules, value);
	else if (!strcmp(key, "share"))
		job->shares = append(job->shares, value);
	else if (!strcmp(key, "cwd"))
		job->cwd = value;
	else if (!strcmp(key, "stage"))
		job->stage = value;
	else if (!strcmp(key, "module"))
		job->module = value;
	else if (!strcmp(key, "module-args"))
		job->module_args = value;
	else if (!strcmp(key, "terminal"))
		job->terminal = true;
	else
		die("the job has an unknown key, %s", key);
}

void job_read(struct job *job, const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		die("cannot open %s", path);
	*job = (struct job){};
	for (;;) {
		/* NOLINTNEXTLINE(*.Malloc): the job points into each record. */
		char *record = NULL, *key;
		size_t size = 0;

		errno = 0;
		if (getdelim(&record, &size, '\0', file) < 0) {
			free(record);
			break;
		}
		key = strsep(&record, "=");
		take(job, key, record);
	}
	fclose(file);
	if (!job->argv || !job->env || !job->boot_modules || !job->shares ||
	    !job->cwd)
		die("the job is incomplete");
}
