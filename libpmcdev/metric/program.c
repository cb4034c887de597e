// SPDX-License-Identifier: MIT
/*
 * Compiles and runs the arithmetic of formulas; see program.h.  The parser
 * descends recursively through this grammar:
 *
 *	sum     = product { ("+" | "-") product }
 *	product = factor { ("*" | "/") factor }
 *	factor  = "-" factor | "(" sum ")" | value
 *	value   = number | name | ("min" | "max") "(" sum "," sum ")"
 *
 * It also reads stored text, for the public pmc_formula_compute().  That is what
 * pmc_formula_text() gave: it has no blanks, and {i} in place of each event.
 */
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "metric/program.h"
#include "support/words.h"

#define MAX_NESTING 64

struct parser {
	const char *at; /* the next character to read */
	unsigned int nr_counts; /* the bound on {i} in stored text */
	struct program *program;
	name_resolver resolve; /* NULL when reading stored text */
	void *context;
};

static int parse_sum(struct parser *parser);

static int fail_length(void)
{
	return pmci_fail_literal(EINVAL, "the formula is too long; split it");
}

/*
 * Adds to the program's text.  If that overflows, pmci_program_compile() notices
 * at the end that it is full.
 */
static void add_text(struct program *program, const char *text, size_t length)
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

/* Skips blanks.  If @c comes next, consumes it and adds it to the program's text. */
static bool consume(struct parser *parser, char c)
{
	parser->at += strspn(parser->at, BLANKS);
	if (*parser->at != c)
		return false;
	add_text(parser->program, parser->at++, 1);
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
	/* Some native names begin with digits, and are no numbers. */
	return is_letter(*end) ? NULL : end;
}

/*
 * Copies the next name, and moves past it.  A '-' inside a name is part of it, as
 * in branch-misses.  A '/' is a division, unless it follows a PMU's name, as in
 * cpu/event=0x3c/.  Stored text has lost its blanks, but names no event, so there
 * a '-' is always a minus.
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

/* Parses a sum and the character @closer after it.  @what names that in an error. */
static int parse_until(struct parser *parser, char closer, const char *what)
{
	int ret = parse_sum(parser);

	return ret || consume(parser, closer) ? ret : expected(parser, what);
}

static int parse_name(struct parser *parser)
{
	char name[PMC_NAME_SIZE];
	int ret = scan_name(parser, name);

	if (ret)
		return ret;
	if (!pmcs_has_word("seconds min max", name)) {
		if (!parser->resolve || consume(parser, '('))
			return pmci_fail(
				EINVAL, "unknown function '%s'; use min or max",
				name);
		return parser->resolve(name, parser->context);
	}
	add_text(parser->program, name, strlen(name));
	if (pmcs_same_name(name, "seconds"))
		return emit(parser, PUSH_SECONDS, 0);
	if (!consume(parser, '('))
		return expected(parser, "'('");
	ret = parse_until(parser, ',', "','") ?:
						parse_until(parser, ')', "')'");
	return ret   ?:
		       emit(parser,
			    pmcs_same_name(name, "min") ? MINIMUM : MAXIMUM, 0);
}

/* Parses the {i} of stored text. */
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
	add_text(parser->program, parser->at, end - parser->at);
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
	if (consume(parser, '-')) {
		ret = emit(parser, PUSH_NUMBER, 0) ?: parse_factor(parser);
		ret = ret ?: emit(parser, SUBTRACT, 0);
	} else if (consume(parser, '(')) {
		ret = parse_until(parser, ')', "')'");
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
		bool times = consume(parser, '*');

		if (!times && !consume(parser, '/'))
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
		bool plus = consume(parser, '+');

		if (!plus && !consume(parser, '-'))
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

	/*
	 * A formula inside another goes in parentheses.  Otherwise these add 0
	 * bytes.
	 */
	add_text(program, "(", nested);
	ret = parse_until(&parser, '\0', "one of + - * /");
	add_text(program, ")", nested);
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
			/*
			 * Do not try it: the host program may have unmasked the
			 * floating-point trap.
			 */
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
	int ret = parse_until(&parser, '\0', "one of + - * /");

	if (ret)
		return ret;
	ret = pmci_program_run(&program, counts, seconds, value);
	if (ret == -EDOM)
		return pmci_fail_literal(EDOM, "the formula divides by zero");
	return ret ? pmci_fail_literal(ERANGE, "the formula overflows") : 0;
}
