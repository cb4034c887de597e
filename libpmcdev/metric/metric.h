/* SPDX-License-Identifier: MIT */
/*
 * Metrics as their files define them.  Which events a definition needs on this CPU
 * is the business of formula/.
 */
#ifndef PMCDEV_METRIC_METRIC_H
#define PMCDEV_METRIC_METRIC_H

#include "support/base.h"

#define METRIC_FORMULAS 8
#define METRIC_UNIT_SIZE 32

/* Its strings point into its file's text. */
struct metric {
	const char *name, *description, *unit, *groups, *file;
	bool is_built_in;
	unsigned int line, nr_formulas;
	struct {
		const char *text;
		unsigned int line;
	} formulas[METRIC_FORMULAS];
};

struct metrics {
	size_t count;
	struct metric *all;
	struct metric_file *files;
};

/* file.c: free @metrics whether or not loading succeeds. */
int pmci_metrics_load(struct metrics *metrics);
void pmci_metrics_free(struct metrics *metrics);
/* parse.c: cuts up @text, and keeps pointers to it and to @file. */
int pmci_metrics_parse(struct metrics *metrics, const char *file, char *text);
struct metric *pmci_metrics_find(const struct metrics *metrics,
				 const char *name);
bool pmci_metric_is_in_group(const struct metric *metric, const char *group);
bool pmci_metrics_is_group(const struct metrics *metrics, const char *name);

#endif /* PMCDEV_METRIC_METRIC_H */
