/* SPDX-License-Identifier: MIT */
/*
 * The arithmetic of a formula: compiled from text, and run on counts.  It knows no
 * events.  Whoever compiles a formula says what each name in it stands for.
 */
#ifndef PMCDEV_METRIC_PROGRAM_H
#define PMCDEV_METRIC_PROGRAM_H

#include "support/base.h"

#define FORMULA_STEPS 256
#define FORMULA_TEXT_SIZE 1024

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

/* A formula in postfix order, and as pmc_formula_text() gives it. */
struct program {
	char text[2 * FORMULA_TEXT_SIZE];
	unsigned int depth; /* of the parsers at work on it */
	unsigned int nr_steps;
	struct step {
		enum operation operation;
		unsigned int event;
		double number;
	} steps[FORMULA_STEPS];
};

/* Adds the steps for a name, which is not "seconds". */
typedef int (*name_resolver)(const char *name, void *context);

int pmci_program_add_count(struct program *program, unsigned int event);
int pmci_program_compile(struct program *program, const char *text,
			 name_resolver resolve, void *context);
/* -EDOM for a division by zero, and -ERANGE for an overflow. */
int pmci_program_run(const struct program *program, const double *counts,
		     double seconds, double *value);

#endif /* PMCDEV_METRIC_PROGRAM_H */
