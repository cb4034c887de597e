/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of pmcdev compare share.  main.c loads two results, alike.c
 * checks that they measure the same work, judge.c holds each number against its
 * limit, and print.c writes what it found.  lib/results/scope.h says what a
 * scope and an amount are.
 */
#ifndef TOOLS_COMPARE_H
#define TOOLS_COMPARE_H

#include "../lib/results/write.h"

/* The exit status if a check fails.  If none can be made, it is EXIT_PMCDEV. */
#define EXIT_CHECK_FAILED 1

/* How far a number may rise: one --max or --max-total. */
struct limit {
	const char *text; /* as typed: EVENT[@REGIONS]=RISE */
	char *event;
	char *regions; /* a name or a pattern; NULL if there is no @ */
	const char *rise; /* the last part of @text */
	bool totals_only; /* it is from --max-total */
	bool relative; /* the rise is a percentage */
	sum_t value; /* the rise, as a count or in millionths of a percent */
	bool used; /* some number was checked against it */
};

enum side {
	OLD,
	NEW,
	NR_SIDES
};

enum verdict {
	VERDICT_NONE, /* no limit covers the number */
	VERDICT_OK,
	VERDICT_OVER, /* it rose past its limit */
	VERDICT_NEW, /* only the new results have its region */
	VERDICT_GONE, /* the new results lack its region, or some reports do */
	VERDICT_REFUSED, /* its two values cannot be compared */
};

/* One amount of one scope, in the old results and in the new. */
struct change {
	/* These are from a side that has them, and serve for names and units. */
	const struct scope *scope;
	const struct amount *amount;
	struct {
		const struct scope *scope; /* NULL if this side lacks it */
		const struct amount *amount; /* likewise */
		uint32_t status; /* from amount_status(), or else not counted */
		sum_t value;
	} sides[NR_SIDES];
	const struct limit *limit; /* or NULL */
	enum verdict verdict;
	bool comparable; /* both values are exact, and of the same mode */
	bool fails;
};

struct comparison {
	/* From the command line. */
	struct strings paths; /* one for each side */
	struct results *results[NR_SIDES];
	struct limit *limits;
	size_t nr_limits;
	struct format format;
	bool exclusive, allow_new, allow_gone, allow_reports, allow_status;

	/* From compare_judge(). */
	struct change *changes;
	size_t nr_changes, nr_judged, nr_failures;
	char *refusal; /* the first reason why there is no verdict, or NULL */
	struct strings notes;
};

/* limit.c */

/* Fills in @limit, which keeps pointers into @text.  Dies if @text is bad. */
void limit_parse(struct limit *limit, const char *text, bool totals_only);
/* Whether @limit applies to the amount called @event in @scope. */
bool limit_covers(const struct limit *limit, const struct scope *scope,
		  const char *event);
/* Whether the rise from @old to @new is more than @limit allows. */
bool limit_is_exceeded(const struct limit *limit, sum_t old, sum_t new);
/* Frees what limit_parse() allocated, but not @limit itself. */
void limit_free(struct limit *limit);

/* alike.c */

/* Dies if the two results were not measured alike, or if either lacks work. */
void compare_check_alike(struct comparison *comparison);
/* Sets &scope.counterpart in each scope that both results have. */
void compare_pair(const struct comparison *comparison);

/* judge.c */

/* Calls the two above, and then lists and judges the changes. */
void compare_judge(struct comparison *comparison);

/* print.c */

/* Writes a judged comparison as a table, CSV or JSON. */
void compare_print(FILE *out, const struct comparison *comparison);
/* Returns a sentence about a change that fails, in a string to free. */
char *change_describe(const struct change *change);

#endif /* TOOLS_COMPARE_H */
