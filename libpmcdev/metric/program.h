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

/* With the metrics that it uses written out, Intel's longest has about 15,000. */
#define FORMULA_STEPS 65536
#define FORMULA_NESTING 64

/*
 * The first three push a value.  CHOOSE replaces the top three with its result, and
 * the rest replace the top two.
 */
enum operation {
	PUSH_NUMBER,
	PUSH_COUNT,
	PUSH_SECONDS,
	CHOOSE, /* the second if the first is not 0, and otherwise the third */
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	DIVIDE_OR_0,
	MINIMUM,
	MAXIMUM,
	LESS,
	GREATER,
	AND,
	OR
};

struct step {
	enum operation operation;
	unsigned int event; /* for PUSH_COUNT: an index of the counts */
	double number; /* for PUSH_NUMBER; NaN if it is not known */
};

/* A compiled formula.  All zeros is the empty program. */
struct program {
	struct step *steps; /* in postfix order */
	size_t nr_steps, steps_room;
	/* The formula as pmc_formula_text() gives it, with {i} for each count. */
	char *text;
	size_t length, text_room;
	bool lost_text; /* there was no memory for some of it */
	/* How deeply the compiler is nested now, including in other formulas. */
	unsigned int depth;
	/* For a threshold: AND, and an OR that is true, leave out an operand with no value. */
	bool skips_unknown;
};

/* How far a program had got. */
struct program_mark {
	size_t nr_steps, length;
};

/* What a formula wants to know about a name. */
enum name_use {
	NAME_VALUE, /* its count or value */
	NAME_LITERAL, /* the fact about the machine that #NAME stands for */
	NAME_EXISTS, /* has_event(NAME): 1 or 0 */
	NAME_SOURCES /* source_count(NAME): how many PMUs count it */
};

/*
 * The compiler calls this for each name but "seconds" and those of functions.  It
 * must add steps that push one value, with pmci_program_add_count(), _add_number()
 * or _compile().  It returns 0, or a negative errno that ends the compilation.
 */
typedef int (*name_resolver)(enum name_use use, const char *name,
			     void *context);

/* program.c */

/*
 * These add a step, and return 0, -ENOMEM, or -EINVAL if @program is full.  The
 * second and third add to the text as well, which has only a number's whole part.
 */
int pmci_program_add_step(struct program *program, struct step step);
int pmci_program_add_count(struct program *program, unsigned int event);
int pmci_program_add_number(struct program *program, double number);

/* If memory is short, this sets @lost_text. */
void pmci_program_add_text(struct program *program, const char *text,
			   size_t length);

static inline struct program_mark
pmci_program_mark(const struct program *program)
{
	return (struct program_mark){ program->nr_steps, program->length };
}

/* Drops what was added since @mark. */
void pmci_program_cut(struct program *program, struct program_mark mark);

void pmci_program_free(struct program *program);

/*
 * Works out *@value from @counts, which must have every index that was added.
 * Returns 0, -EDOM for a division by zero, -ERANGE for an overflow, or -ENODATA if
 * it depends on a number that is not known.  It leaves pmc_error() as it was.
 */
int pmci_program_run(const struct program *program, const double *counts,
		     double seconds, double *value);

/* If the steps since @mark need no count and no time, gives their value. */
bool pmci_program_is_constant(const struct program *program,
			      struct program_mark mark, double *value);

/* compile.c */

/*
 * Appends the steps of the formula @text to @program.  A resolver may call this
 * again on the same program, to put a name's own formula in its place.  Returns
 * 0, -EINVAL for bad syntax or a formula that is too large, -E2BIG for a name
 * that is too long, -ENOMEM, or the resolver's error.  After a failure, the steps
 * added so far stay.
 */
int pmci_program_compile(struct program *program, const char *text,
			 name_resolver resolve, void *context);

/* scan.c */

/* Returns the end of the decimal number at @at, or NULL if there is none. */
const char *pmci_scan_number(const char *at, double *number);

/*
 * Copies the name at *@at as an event is typed, and moves past it.  Returns 0,
 * -E2BIG, or -EINVAL if its terms do not end.  If there is no name, @name is empty.
 */
int pmci_scan_name(const char **at, char name[PMC_NAME_SIZE]);

/*
 * Returns the end of the operand or argument that begins at @at.  If the word
 * @keyword comes before that, outside any parentheses, returns its place instead.
 */
const char *pmci_scan_to(const char *at, const char *keyword);

#endif /* PMCDEV_METRIC_PROGRAM_H */
