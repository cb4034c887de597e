/* SPDX-License-Identifier: MIT */
/*
 * The arithmetic of a formula.  Its text is compiled into a program for a small
 * stack machine, which is then run on counts.  This has nothing to do with the
 * module's programs, which put events on counters.
 *
 * The compiler knows no events: its caller says what each name stands for.
 * formula/ compiles and runs formulas, and parse.c compiles them to check their
 * syntax.
 */
#ifndef PMCDEV_METRIC_PROGRAM_H
#define PMCDEV_METRIC_PROGRAM_H

#include "support/base.h"

#define FORMULA_STEPS 256
#define FORMULA_TEXT_SIZE 1024

/* The first three push a value.  The rest replace the top two with their result. */
enum operation {
	PUSH_NUMBER,
	PUSH_COUNT,
	PUSH_SECONDS,
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	MINIMUM,
	MAXIMUM
};

/* A compiled formula.  All zeros is the empty program. */
struct program {
	/* The formula as pmc_formula_text() gives it, with {i} for each count. */
	char text[2 * FORMULA_TEXT_SIZE];
	/* How deeply the compiler is nested now, including in other formulas. */
	unsigned int depth;
	unsigned int nr_steps;
	/* The steps, in postfix order. */
	struct step {
		enum operation operation;
		unsigned int event; /* for PUSH_COUNT: an index of the counts */
		double number; /* for PUSH_NUMBER */
	} steps[FORMULA_STEPS];
};

/*
 * The compiler calls this for each name but "seconds", "min" and "max".  It must
 * add steps that push one value, with either of the next two functions.  It
 * returns 0, or a negative errno that ends the compilation.
 */
typedef int (*name_resolver)(const char *name, void *context);

/* program.c */

/*
 * Adds a step that pushes count number @event.  Returns 0, or -EINVAL if @program
 * is full.
 */
int pmci_program_add_count(struct program *program, unsigned int event);

/*
 * Appends the steps of the formula @text to @program.  A resolver may call this
 * again on the same program, to put a name's own formula in its place.  Returns
 * 0, -EINVAL for bad syntax or a formula that is too large, -E2BIG for a name
 * that is too long, or the resolver's error.  After a failure, the steps added so
 * far stay.
 */
int pmci_program_compile(struct program *program, const char *text,
			 name_resolver resolve, void *context);

/*
 * Works out *@value from @counts, which must have every index that was added.
 * Returns 0, -EDOM for a division by zero, or -ERANGE for an overflow.  It leaves
 * pmc_error() as it was.
 */
int pmci_program_run(const struct program *program, const double *counts,
		     double seconds, double *value);

#endif /* PMCDEV_METRIC_PROGRAM_H */
