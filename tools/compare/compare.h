/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of pmcdev compare share.  main.c loads two results, alike.c
 * checks that they measure the same work, change.c lists their numbers, judge.c
 * holds each against its limit, and print.c writes what it found.  lib/results/scope.h says what a
 * scope and an amount are.
 */
#ifndef TOOLS_COMPARE_H
#define TOOLS_COMPARE_H

#include "../lib/results/write.h"

/* The exit status if a check fails.  If none can be made, it is EXIT_PMCDEV. */
#define EXIT_CHECK_FAILED 1

enum direction {
	RISE = 1 << 0,
	FALL = 1 << 1,
};

/* How far a number may move: one --max or --max-total. */
struct limit {
	const char *text; /* as typed: NAME[@REGIONS]=CHANGE */
	char *event; /* or metric */
	char *regions; /* a name or a pattern; NULL if there is no @ */
	const char *change; /* the last part of @text */
	unsigned int directions; /* RISE, FALL or both */
	bool totals_only; /* it is from --max-total */
	bool relative; /* the change is a percentage */
	sum_t value; /* the change, in millionths */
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
	VERDICT_UNDER, /* it fell past its limit */
	VERDICT_NOISE, /* it did either, but noise may be why, and that is allowed */
	VERDICT_NEW, /* only the new results have its region */
	VERDICT_GONE, /* the new results lack its region, or some reports do */
	VERDICT_REFUSED, /* its two values cannot be compared */
};

/* One number on one side. */
struct value {
	const struct scope *scope; /* NULL if this side lacks it */
	bool exists; /* the scope has the number */
	const char *mode; /* or NULL */
	uint32_t status; /* as reported; not counted if it does not exist */
	sum_t count; /* of an amount */
	long double
		real; /* that, or a metric, or a count for each call; NAN if none */
	struct noise noise;
};

/* One amount or metric of one scope, in the old results and in the new. */
struct change {
	/* These are from a side that has them. */
	const struct scope *scope;
	const char *name, *unit;
	bool is_metric;
	bool is_whole; /* its values are their counts, and so are compared exactly */
	struct value sides[NR_SIDES];
	double noise; /* the most that chance alone would change it by; or NAN */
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
	bool exclusive, per_call;
	bool allow_new, allow_gone, allow_reports, allow_status, allow_noise;

	/* From compare_judge(). */
	struct change *changes;
	size_t nr_changes, nr_judged, nr_failures;
	char *refusal; /* the first reason why there is no verdict, or NULL */
	struct strings notes;
};

/* limit.c */

/* Fills in @limit, which keeps pointers into @text.  Dies if @text is bad. */
void limit_parse(struct limit *limit, const char *text, bool totals_only);
/* Whether @limit applies to the number called @event in @scope. */
bool limit_covers(const struct limit *limit, const struct scope *scope,
		  const char *event);
/* Whether a comparable @change is more than @limit allows. */
bool limit_is_exceeded(const struct limit *limit, const struct change *change);
/* Frees what limit_parse() allocated, but not @limit itself. */
void limit_free(struct limit *limit);

/* alike.c */

/* Dies if the two results were not measured alike, or if either lacks work. */
void compare_check_alike(struct comparison *comparison);
/* Sets &scope.counterpart in each scope that both results have. */
void compare_pair(const struct comparison *comparison);

/* change.c */

/* Fills in the changes, but for their limits and verdicts. */
void compare_list_changes(struct comparison *comparison);
/* Returns the new value less the old. */
long double change_size(const struct change *change);
/* Whether the runs of -r varied enough to explain that. */
bool change_is_noise(const struct change *change);

/* judge.c */

/* Checks and pairs the results, and then lists and judges the changes. */
void compare_judge(struct comparison *comparison);

/* print.c */

/* Writes a judged comparison as a table, CSV or JSON. */
void compare_print(FILE *out, const struct comparison *comparison);
/* Returns a sentence about a change that fails, in a string to free. */
char *change_describe(const struct change *change);

#endif /* TOOLS_COMPARE_H */
