// SPDX-License-Identifier: GPL-2.0
/*
 * Opens the files and directories that hold saved results, and hands each file
 * to results_read().  results.h and data.h describe each call.
 */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "read.h"

void results_load(struct results *results, const char *path)
{
	FILE *in;

	if (!strcmp(path, "-")) {
		results_read(results, stdin, "standard input");
		return;
	}
	strings_add(&results->files, path);
	in = fopen(path, "re");
	if (!in) {
		results_add_read_error(results,
				       must_format("cannot open %s: %s", path,
						   strerror(errno)));
		return;
	}
	results_read(results, in, path);
	fclose(in);
}

static int is_report(const struct dirent *entry)
{
	return !fnmatch("*.json", entry->d_name, FNM_PERIOD) ||
	       !fnmatch("*.jsonl", entry->d_name, FNM_PERIOD);
}

size_t results_load_directory(struct results *results, const char *path)
{
	const char *slash = *path && path[strlen(path) - 1] == '/' ? "" : "/";
	struct dirent **entries;
	int count = scandir(path, &entries, is_report, versionsort);

	if (count < 0) {
		results_add_read_error(
			results, must_format("cannot read the directory %s: %s",
					     path, strerror(errno)));
		return 0;
	}
	for (int i = 0; i < count; i++) {
		char *file = must_format("%s%s%s", path, slash,
					 entries[i]->d_name);

		results_load(results, file);
		free(file);
		free(entries[i]);
	}
	free(entries);
	return count;
}

void results_load_operand(struct results *results, const char *path)
{
	size_t nr_errors = results->read_errors.count;
	struct stat status;

	if (!strcmp(path, "-") || stat(path, &status) ||
	    !S_ISDIR(status.st_mode))
		results_load(results, path);
	else if (!results_load_directory(results, path) &&
		 nr_errors == results->read_errors.count)
		results_add_read_error(
			results,
			must_format(
				"the directory %s has no *.json file; name the reports themselves",
				path));
}

void results_need_report(const struct results *results)
{
	if (!results->nr_origins)
		die("%s",
		    results->outcome.why_missing ?:
			    "there are only reports of counters, which do not merge; " WANTED_REPORT);
}
