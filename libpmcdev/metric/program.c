// SPDX-License-Identifier: MIT
/* Holds the steps of a formula and runs them.  program.h describes each call. */
#include <alloca.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "metric/program.h"

/*
 * A number, or why there is none.  A failure goes along as a value, because it does
 * not matter in a branch that is not taken.  It is no NaN, and nothing is divided by
 * zero: the host program may have unmasked the floating-point traps.
 */
struct operand {
	double number;
	int error;
};

/* Makes *@array, which has *@room elements of @size bytes, hold @needed. */
static bool make_room(void *array, size_t *room, size_t needed, size_t size)
{
	void **old = array, *new;

	if (needed <= *room)
		return true;
	new = reallocarray(*old, 2 * needed + 16, size);
	if (!new)
		return false;
	*old = new;
	*room = 2 * needed + 16;
	return true;
}

void pmci_program_add_text(struct program *program, const char *text,
			   size_t length)
{
	if (!make_room(&program->text, &program->text_room,
		       program->length + length + 1, 1)) {
		program->lost_text = true;
		return;
	}
	*(char *)mempcpy(program->text + program->length, text, length) = '\0';
	program->length += length;
}

int pmci_program_add_step(struct program *program, struct step step)
{
	if (program->nr_steps == FORMULA_STEPS)
		return pmci_fail_literal(EINVAL,
					 "the formula is too long; split it");
	if (program->lost_text ||
	    !make_room(&program->steps, &program->steps_room,
		       program->nr_steps + 1, sizeof(step)))
		return pmci_fail_no_memory();
	program->steps[program->nr_steps++] = step;
	return 0;
}

int pmci_program_add_count(struct program *program, unsigned int event)
{
	char text[16];

	pmci_program_add_text(program, text,
			      snprintf(text, sizeof(text), "{%u}", event));
	return pmci_program_add_step(program,
				     (struct step){ PUSH_COUNT, event, 0 });
}

int pmci_program_add_number(struct program *program, double number)
{
	char text[32];

	snprintf(text, sizeof(text), "%.0f", number);
	pmci_program_add_text(program, text, strlen(text));
	return pmci_program_add_step(program,
				     (struct step){ PUSH_NUMBER, 0, number });
}

void pmci_program_cut(struct program *program, struct program_mark mark)
{
	program->nr_steps = mark.nr_steps;
	program->length = mark.length;
	if (program->text)
		program->text[mark.length] = '\0';
}

void pmci_program_free(struct program *program)
{
	free(program->steps);
	free(program->text);
}

static double apply(enum operation operation, double a, double b)
{
	switch (operation) {
	case ADD:
		return a + b;
	case SUBTRACT:
		return a - b;
	case MULTIPLY:
		return a * b;
	case DIVIDE:
	case DIVIDE_OR_0:
		return b != 0 ? a / b : 0;
	case MINIMUM:
		return a < b ? a : b;
	case MAXIMUM:
		return a > b ? a : b;
	case LESS:
		return a < b;
	case GREATER:
		return a > b;
	case AND:
		return a != 0 && b != 0;
	default:
		return a != 0 || b != 0;
	}
}

/* @error is what a number that is not finite means. */
static struct operand checked(double number, int error)
{
	return __builtin_isfinite(number) ? (struct operand){ number, 0 } :
					    (struct operand){ 0, error };
}

static struct operand combine(const struct program *program,
			      enum operation operation, struct operand a,
			      struct operand b)
{
	if (operation >= AND && program->skips_unknown &&
	    (a.error || b.error)) {
		struct operand other = a.error ? b : a;

		if (operation == AND || other.number != 0)
			return other;
	}
	if (a.error || b.error)
		return a.error ? a : b;
	if (operation == DIVIDE && b.number == 0)
		return (struct operand){ 0, -EDOM };
	return checked(apply(operation, a.number, b.number), -ERANGE);
}

static struct operand pushed(const struct step *step, const double *counts,
			     double seconds)
{
	if (step->operation == PUSH_COUNT)
		return checked(counts[step->event], -ERANGE);
	if (step->operation == PUSH_SECONDS)
		return checked(seconds, -ERANGE);
	return checked(step->number,
		       __builtin_isnan(step->number) ? -ENODATA : -ERANGE);
}

/*
 * The most operands that wait at once.  It is a handful for real formulas, and
 * FORMULA_NESTING keeps it to some hundreds for any.
 */
static size_t height_from(const struct program *program, size_t first)
{
	ptrdiff_t height = 0, most = 1;

	for (size_t i = first; i < program->nr_steps; i++) {
		enum operation operation = program->steps[i].operation;

		height += operation < CHOOSE  ? 1 :
			  operation == CHOOSE ? -2 :
						-1;
		most = height > most ? height : most;
	}
	return most;
}

static int run_from(const struct program *program, size_t first,
		    const double *counts, double seconds, double *value)
{
	/* No more than it needs, since the caller's thread may have a small stack. */
	struct operand *stack =
		alloca(height_from(program, first) * sizeof(*stack));
	size_t top = 0;

	for (size_t i = first; i < program->nr_steps; i++) {
		enum operation operation = program->steps[i].operation;

		if (operation < CHOOSE) {
			stack[top++] = pushed(&program->steps[i], counts,
					      seconds);
		} else if (operation == CHOOSE && top >= 3) {
			top -= 2;
			if (!stack[top - 1].error)
				stack[top - 1] =
					stack[top +
					      (stack[top - 1].number == 0)];
		} else if (operation > CHOOSE && top >= 2) {
			top--;
			stack[top - 1] = combine(program, operation,
						 stack[top - 1], stack[top]);
		} else {
			return -ERANGE;
		}
	}
	if (!top || stack[0].error)
		return top ? stack[0].error : -ENODATA;
	*value = stack[0].number;
	return 0;
}

int pmci_program_run(const struct program *program, const double *counts,
		     double seconds, double *value)
{
	return run_from(program, 0, counts, seconds, value);
}

bool pmci_program_is_constant(const struct program *program,
			      struct program_mark mark, double *value)
{
	static const double no_counts[1];

	for (size_t i = mark.nr_steps; i < program->nr_steps; i++)
		if (program->steps[i].operation == PUSH_COUNT ||
		    program->steps[i].operation == PUSH_SECONDS)
			return false;
	return !run_from(program, mark.nr_steps, no_counts, 0, value);
}
