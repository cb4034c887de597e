/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmcdev compare. */
#ifndef TOOLS_COMPARE_H
#define TOOLS_COMPARE_H

#include "../lib/results/data.h"

/* The change did not pass. What cannot be judged gives EXIT_PMCDEV. */
#define EXIT_GATE 1

/* limit.c */

struct limit {
	const char *text; /* as typed */
	char *event;
	char *regions; /* a pattern, or NULL */
	const char *rise; /* the end of @text */
	bool totals_only, relative;
	sum_t value; /* a count, or millionths of a percent */
	bool used;
};

void limit_parse(struct limit *limit, const char *text, bool totals_only);
bool limit_covers(const struct limit *limit, const struct scope *scope,
		  const char *event);
bool limit_is_exceeded(const struct limit *limit, sum_t old, sum_t new);
void limit_free(struct limit *limit);

/* main.c */

enum side {
	OLD,
	NEW,
	NR_SIDES
};

enum verdict {
	VERDICT_NONE, /* no limit covers it */
	VERDICT_OK,
	VERDICT_OVER,
	VERDICT_NEW,
	VERDICT_GONE,
	VERDICT_REFUSED,
};

/* One number, before and after. */
struct change {
	const struct scope *scope; /* either side's, for its name */
	const struct amount *amount; /* likewise */
	struct {
		const struct scope *scope; /* NULL if this side lacks it */
		const struct amount *amount; /* likewise */
		enum exactness exactness;
		sum_t value;
	} sides[NR_SIDES];
	const struct limit *limit;
	enum verdict verdict;
	bool comparable, fails;
};

struct comparison {
	struct strings paths;
	struct results *results[NR_SIDES];
	struct limit *limits;
	size_t nr_limits;
	struct format format;
	bool exclusive, allow_new, allow_gone, allow_reports, allow_status;

	struct change *changes;
	size_t nr_changes, nr_judged, nr_failures;
	char *refusal; /* the first reason why there is no verdict */
	struct strings notes;
};

/* alike.c */

/* Dies if the results are unlike as a whole. */
void compare_check_alike(struct comparison *comparison);
/* Gives each scope that both results have its twin. */
void compare_pair(const struct comparison *comparison);

/* judge.c: fills in the second half of @comparison. */

void compare_judge(struct comparison *comparison);

/* print.c */

void compare_print(FILE *out, const struct comparison *comparison);
/* A sentence on a change that fails, to free. */
char *change_describe(const struct change *change);

#endif /* TOOLS_COMPARE_H */
