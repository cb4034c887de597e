// SPDX-License-Identifier: MIT
/* Arithmetic on counts: from text to steps, and from steps to a value. */
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "metric/program.h"
#include "support/words.h"

#define MAX_NESTING 64

struct parser {
	const char *at;
	unsigned int nr_counts;
	struct program *program;
	name_resolver resolve; /* NULL in stored text, which has {i} instead */
	void *context;
};

static int parse_sum(struct parser *parser);

static int fail_length(void)
{
	return pmci_fail_literal(EINVAL, "the formula is too long; split it");
}

static void echo(struct program *program, const char *text, size_t length)
{
	size_t used = strlen(program->text);

	if (length > sizeof(program->text) - 1 - used)
		length = sizeof(program->text) - 1 - used;
	*(char *)mempcpy(program->text + used, text, length) = '\0';
}

static int add_step(struct program *program, struct step step)
{
	if (program->nr_steps == FORMULA_STEPS)
		return fail_length();
	program->steps[program->nr_steps++] = step;
	return 0;
}

int pmci_program_add_count(struct program *program, unsigned int event)
{
	pmcs_append(program->text, sizeof(program->text), "{%u}", event);
	return add_step(program, (struct step){ PUSH_COUNT, event, 0 });
}

static int emit(struct parser *parser, enum operation operation, double number)
{
	return add_step(parser->program, (struct step){ operation, 0, number });
}

static int expected(const struct parser *parser, const char *what)
{
	if (!*parser->at)
		return pmci_fail(EINVAL, "the formula ends where it needs %s",
				 what);
	return pmci_fail(EINVAL, "the formula needs %s at '%.24s'", what,
			 parser->at);
}

static bool take(struct parser *parser, char c)
{
	parser->at += strspn(parser->at, BLANKS);
	if (*parser->at != c)
		return false;
	echo(parser->program, parser->at++, 1);
	return true;
}

static bool is_letter(char c)
{
	return (pmcs_lower(c) >= 'a' && pmcs_lower(c) <= 'z') || c == '_';
}

/* Returns the end of the decimal number at @at, or NULL if there is none. */
static const char *scan_number(const char *at, double *number)
{
	locale_t plain;
	char *end;

	if (!pmcs_is_digit(at[*at == '.']) || pmcs_lower(at[1]) == 'x')
		return NULL;
	/* The host program's locale may have a decimal comma. */
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (!plain)
		return NULL;
	*number = strtod_l(at, &end, plain);
	freelocale(plain);
	/* Some native names begin with a digit. */
	return is_letter(*end) ? NULL : end;
}

/*
 * A '-' inside a name is part of it; a '/' only after a PMU's name. Stored text
 * has lost its blanks, but names no event, so there a '-' is always a minus.
 */
static int scan_name(struct parser *parser, char name[PMC_NAME_SIZE])
{
	const char *at = parser->at;
	size_t length;

	while (is_letter(*at) || pmcs_is_digit(*at) ||
	       (parser->resolve && at > parser->at && *at &&
		strchr("-.:=", *at) &&
		(is_letter(at[1]) || pmcs_is_digit(at[1]))))
		at++;
	length = (size_t)(at - parser->at);
	if (!length)
		return expected(parser, "an event, a number or '('");
	if (length >= PMC_NAME_SIZE)
		return pmci_fail_too_long(parser->at, PMC_NAME_SIZE);
	*(char *)mempcpy(name, parser->at, length) = '\0';
	if (*at == '/' && pmcs_has_word("cpu cpu_core cpu_atom", name)) {
		at = strchr(at + 1, '/');
		if (!at)
			return expected(parser, "a second '/' for the event");
		for (at++; is_letter(*at) || *at == ':';)
			at++;
		length = (size_t)(at - parser->at);
		if (length >= PMC_NAME_SIZE)
			return pmci_fail_too_long(parser->at, PMC_NAME_SIZE);
		*(char *)mempcpy(name, parser->at, length) = '\0';
	}
	parser->at = at;
	return 0;
}

static int parse_closed(struct parser *parser, char closer, const char *what)
{
	int ret = parse_sum(parser);

	return ret || take(parser, closer) ? ret : expected(parser, what);
}

static int parse_name(struct parser *parser)
{
	char name[PMC_NAME_SIZE];
	int ret = scan_name(parser, name);

	if (ret)
		return ret;
	if (!pmcs_has_word("seconds min max", name)) {
		if (!parser->resolve || take(parser, '('))
			return pmci_fail(
				EINVAL, "unknown function '%s'; use min or max",
				name);
		return parser->resolve(name, parser->context);
	}
	echo(parser->program, name, strlen(name));
	if (pmcs_same_name(name, "seconds"))
		return emit(parser, PUSH_SECONDS, 0);
	if (!take(parser, '('))
		return expected(parser, "'('");
	ret = parse_closed(parser, ',', "','") ?:
						 parse_closed(parser, ')', "')'");
	return ret   ?:
		       emit(parser,
			    pmcs_same_name(name, "min") ? MINIMUM : MAXIMUM, 0);
}

static int parse_count(struct parser *parser)
{
	double index;
	const char *end = scan_number(parser->at + 1, &index);

	if (!end || *end != '}' || index >= parser->nr_counts ||
	    index != (unsigned int)index)
		return expected(parser, "one of the counts given");
	parser->at = end + 1;
	return add_step(parser->program,
			(struct step){ PUSH_COUNT, (unsigned int)index, 0 });
}

static int parse_value(struct parser *parser)
{
	double number;
	const char *end = scan_number(parser->at, &number);

	if (*parser->at == '{' && !parser->resolve)
		return parse_count(parser);
	if (!end)
		return parse_name(parser);
	echo(parser->program, parser->at, end - parser->at);
	parser->at = end;
	return emit(parser, PUSH_NUMBER, number);
}

static int parse_factor(struct parser *parser)
{
	int ret;

	if (parser->program->depth == MAX_NESTING)
		return pmci_fail_literal(
			EINVAL, "the formula is nested too deeply; split it");
	parser->program->depth++;
	if (take(parser, '-')) {
		ret = emit(parser, PUSH_NUMBER, 0) ?: parse_factor(parser);
		ret = ret ?: emit(parser, SUBTRACT, 0);
	} else if (take(parser, '(')) {
		ret = parse_closed(parser, ')', "')'");
	} else {
		ret = parse_value(parser);
	}
	parser->program->depth--;
	return ret;
}

static int parse_product(struct parser *parser)
{
	int ret = parse_factor(parser);

	while (!ret) {
		bool times = take(parser, '*');

		if (!times && !take(parser, '/'))
			break;
		ret = parse_factor(parser) ?:
			      emit(parser, times ? MULTIPLY : DIVIDE, 0);
	}
	return ret;
}

static int parse_sum(struct parser *parser)
{
	int ret = parse_product(parser);

	while (!ret) {
		bool plus = take(parser, '+');

		if (!plus && !take(parser, '-'))
			break;
		ret = parse_product(parser) ?:
			      emit(parser, plus ? ADD : SUBTRACT, 0);
	}
	return ret;
}

int pmci_program_compile(struct program *program, const char *text,
			 name_resolver resolve, void *context)
{
	struct parser parser = { text, 0, program, resolve, context };
	bool nested = program->depth;
	int ret;

	echo(program, "(", nested);
	ret = parse_closed(&parser, '\0', "one of + - * /");
	echo(program, ")", nested);
	if (!ret && strlen(program->text) == sizeof(program->text) - 1)
		return fail_length();
	return ret;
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
		return a / b;
	case MINIMUM:
		return a < b ? a : b;
	default:
		return a > b ? a : b;
	}
}

int pmci_program_run(const struct program *program, const double *counts,
		     double seconds, double *value)
{
	double stack[FORMULA_STEPS] = { 0 };
	unsigned int top = 0;

	for (unsigned int i = 0; i < program->nr_steps; i++) {
		const struct step *step = &program->steps[i];
		double result = step->number;

		if (step->operation == PUSH_COUNT) {
			result = counts[step->event];
		} else if (step->operation == PUSH_SECONDS) {
			result = seconds;
		} else if (step->operation != PUSH_NUMBER && top >= 2) {
			top -= 2;
			/* Checked first: the program may have unmasked the trap. */
			if (step->operation == DIVIDE && stack[top + 1] == 0)
				return -EDOM;
			result = apply(step->operation, stack[top],
				       stack[top + 1]);
		}
		if (!__builtin_isfinite(result))
			return -ERANGE;
		stack[top++] = result;
	}
	*value = stack[0];
	return 0;
}

int pmc_formula_compute(const char *text, const double *counts,
			unsigned int nr_counts, double seconds, double *value)
{
	struct program program = { 0 };
	struct parser parser = { text, nr_counts, &program, NULL, NULL };
	int ret = parse_closed(&parser, '\0', "one of + - * /");

	if (ret)
		return ret;
	ret = pmci_program_run(&program, counts, seconds, value);
	if (ret == -EDOM)
		return pmci_fail_literal(EDOM, "the formula divides by zero");
	return ret ? pmci_fail_literal(ERANGE, "the formula overflows") : 0;
}
