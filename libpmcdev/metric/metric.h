/* SPDX-License-Identifier: MIT */
/*
 * Metrics as their files define them: names, descriptions and the text of
 * formulas.  formula/ loads them to find out which events a metric needs on this
 * CPU, and event/names.c to list them.  Nothing here knows the CPU, or keeps any
 * state between calls.
 */
#ifndef PMCDEV_METRIC_METRIC_H
#define PMCDEV_METRIC_METRIC_H

#include "support/base.h"

/* The most formulas that one metric may have. */
#define METRIC_FORMULAS 8
#define METRIC_UNIT_SIZE 32

/*
 * One [section] of a file, or a metric of the vendor's table.  The strings belong to
 * the struct metrics or the table that holds it.  All but @name and @file are NULL
 * if they were left out.  @groups is a list of names with blanks between them.
 */
struct metric {
	const char *name, *description, *unit, *groups, *threshold, *file;
	/* Only a vendor's has these; see enum vendor_text. */
	const char *scale, *locator;
	bool is_built_in, is_vendors;
	unsigned int line, nr_formulas; /* @line is that of its [NAME] */
	/* Alternatives: the first whose events the CPU has is used. */
	struct {
		const char *text;
		unsigned int line;
	} formulas[METRIC_FORMULAS];
};

/* The metrics of all the files, with each name once. */
struct metrics {
	size_t count;
	struct metric *all;
	struct metric_file *files; /* hold the metrics' strings */
};

/* file.c */

/*
 * Initialises @metrics, and reads the built-in metrics, the machine's and the
 * user's into it.  Returns 0, -ENOMEM, or -EINVAL if a file cannot be read or has
 * a mistake.  Call pmci_metrics_free() afterwards, even after a failure.
 */
int pmci_metrics_load(struct metrics *metrics);
void pmci_metrics_free(struct metrics *metrics);

/* parse.c */

/*
 * Adds the metrics in @text, which replace earlier ones of the same names.  It
 * cuts @text up in place, and keeps pointers into it and to the path @file, so
 * both must last as long as @metrics.  Returns 0, -ENOMEM, or -EINVAL with the
 * file and the line in the message.
 *
 * While @metrics is empty, @text is taken to be the built-in file.
 */
int pmci_metrics_parse(struct metrics *metrics, const char *file, char *text);

/* Returns the metric called @name, in any letter case, or NULL. */
struct metric *pmci_metrics_find(const struct metrics *metrics,
				 const char *name);

/* Whether @metric lists @group among its groups. */
bool pmci_metric_is_in_group(const struct metric *metric, const char *group);

/* Whether any metric is in a group called @name. */
bool pmci_metrics_is_group(const struct metrics *metrics, const char *name);

#endif /* PMCDEV_METRIC_METRIC_H */
