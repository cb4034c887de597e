// SPDX-License-Identifier: MIT
/*
 * Compiles the text of a formula into steps; see program.h.  The parser descends
 * recursively through this grammar, which takes in perf's:
 *
 *	formula   = operation [ "if" operation "else" formula ]
 *	operation = factor { operator factor }, by the ranks of operators[]
 *	factor    = "-" factor | "(" formula ")" | number | name | "#" name
 *	          | function "(" formula { "," formula } ")"
 *
 * It also reads stored text, for the public pmc_formula_compute().  That is what
 * pmc_formula_text() gave: it has no blanks, {i} in place of each event, and
 * if(c,a,b) in place of "a if c else b".
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "metric/program.h"
#include "support/words.h"

/* Those of a higher rank bind more tightly. */
static const struct binary {
	char sign;
	unsigned int rank;
	enum operation operation;
} operators[] = {
	{ '|', 0, OR },	      { '&', 1, AND },	  { '<', 2, LESS },
	{ '>', 2, GREATER },  { '+', 3, ADD },	  { '-', 3, SUBTRACT },
	{ '*', 4, MULTIPLY }, { '/', 4, DIVIDE },
};

static const struct function {
	const char *name;
	unsigned int nr_arguments;
	enum operation operation;
} functions[] = {
	{ "min", 2, MINIMUM },
	{ "max", 2, MAXIMUM },
	{ "d_ratio", 2, DIVIDE_OR_0 },
	{ "if", 3, CHOOSE },
};

struct parser {
	const char *at; /* the next character to read */
	unsigned int nr_counts; /* the bound on {i} in stored text */
	struct program *program;
	name_resolver resolve; /* NULL when reading stored text */
	void *context;
};

static int parse_formula(struct parser *parser);

static void add_text(struct parser *parser, const char *text)
{
	pmci_program_add_text(parser->program, text, strlen(text));
}

static int emit(struct parser *parser, enum operation operation, double number)
{
	return pmci_program_add_step(parser->program,
				     (struct step){ operation, 0, number });
}

static int expected(const struct parser *parser, const char *what)
{
	if (!*parser->at)
		return pmci_fail(EINVAL, "the formula ends where it needs %s",
				 what);
	return pmci_fail(EINVAL, "the formula needs %s at '%.24s'", what,
			 parser->at);
}

/* Skips blanks, and returns the next character. */
static char peek(struct parser *parser)
{
	parser->at += strspn(parser->at, BLANKS);
	return *parser->at;
}

/* If @c comes next, consumes it and adds it to the program's text. */
static bool consume(struct parser *parser, char c)
{
	if (peek(parser) != c)
		return false;
	if (c)
		pmci_program_add_text(parser->program, parser->at++, 1);
	return true;
}

/* Parses a formula and the character @closer after it.  @what names that in an error. */
static int parse_until(struct parser *parser, char closer, const char *what)
{
	int ret = parse_formula(parser);

	return ret || consume(parser, closer) ? ret : expected(parser, what);
}

static int take_name(struct parser *parser, char name[PMC_NAME_SIZE])
{
	size_t length = strspn(parser->at, "abcdefghijklmnopqrstuvwxyz"
					   "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
	int ret = 0;

	/* Stored text has lost its blanks, but names no event: a '-' is a minus. */
	if (parser->resolve) {
		ret = pmci_scan_name(&parser->at, name);
	} else {
		length = length < PMC_NAME_SIZE ? length : 0;
		*(char *)mempcpy(name, parser->at, length) = '\0';
		parser->at += length;
	}
	return ret || *name ? ret :
			      expected(parser, "an event, a number or '('");
}

/* Parses what follows has_event or source_count: a name in parentheses. */
static int parse_query(struct parser *parser, enum name_use use)
{
	char name[PMC_NAME_SIZE];
	int ret;

	parser->at++;
	peek(parser);
	ret = take_name(parser, name);
	if (ret)
		return ret;
	if (peek(parser) != ')')
		return expected(parser, "')'");
	parser->at++;
	return parser->resolve(use, name, parser->context);
}

static int parse_call(struct parser *parser, const char *name)
{
	const struct function *function = functions;
	int ret = 0;

	if (parser->resolve && pmcs_same_name(name, "has_event"))
		return parse_query(parser, NAME_EXISTS);
	if (parser->resolve && pmcs_same_name(name, "source_count"))
		return parse_query(parser, NAME_SOURCES);
	while (!pmcs_same_name(name, function->name))
		if (++function == functions + ARRAY_SIZE(functions))
			return pmci_fail(
				EINVAL,
				"unknown function '%s'; use min, max, d_ratio or has_event",
				name);
	add_text(parser, name);
	if (!consume(parser, '('))
		return expected(parser, "'('");
	for (unsigned int i = 1; !ret && i < function->nr_arguments; i++)
		ret = parse_until(parser, ',', "','");
	ret = ret ?: parse_until(parser, ')', "')'");
	return ret ?: emit(parser, function->operation, 0);
}

static int parse_name(struct parser *parser)
{
	bool is_literal = parser->resolve && *parser->at == '#';
	char name[PMC_NAME_SIZE];
	int ret;

	parser->at += is_literal;
	ret = take_name(parser, name);
	if (ret)
		return ret;
	if (is_literal)
		return parser->resolve(NAME_LITERAL, name, parser->context);
	if (pmcs_same_name(name, "seconds")) {
		add_text(parser, "seconds");
		return emit(parser, PUSH_SECONDS, 0);
	}
	if (!parser->resolve || peek(parser) == '(' ||
	    pmcs_has_word("min max", name))
		return parse_call(parser, name);
	return parser->resolve(NAME_VALUE, name, parser->context);
}

/* Parses the {i} of stored text. */
static int parse_count(struct parser *parser)
{
	double index;
	const char *end = pmci_scan_number(parser->at + 1, &index);

	if (!end || *end != '}' || index >= parser->nr_counts ||
	    index != (unsigned int)index)
		return expected(parser, "one of the counts given");
	parser->at = end + 1;
	return pmci_program_add_count(parser->program, (unsigned int)index);
}

static int parse_value(struct parser *parser)
{
	double number;
	const char *end = pmci_scan_number(parser->at, &number);

	if (*parser->at == '{' && !parser->resolve)
		return parse_count(parser);
	if (!end)
		return parse_name(parser);
	pmci_program_add_text(parser->program, parser->at, end - parser->at);
	parser->at = end;
	return emit(parser, PUSH_NUMBER, number);
}

/* Calls @parse one level deeper.  Every recursion goes through here. */
static int nest(struct parser *parser, int (*parse)(struct parser *parser))
{
	int ret;

	if (parser->program->depth == FORMULA_NESTING)
		return pmci_fail_literal(
			EINVAL, "the formula is nested too deeply; split it");
	parser->program->depth++;
	ret = parse(parser);
	parser->program->depth--;
	return ret;
}

static int parse_factor(struct parser *parser)
{
	int ret;

	if (consume(parser, '('))
		return parse_until(parser, ')', "')'");
	if (!consume(parser, '-'))
		return parse_value(parser);
	ret = emit(parser, PUSH_NUMBER, 0) ?: nest(parser, parse_factor);
	return ret ?: emit(parser, SUBTRACT, 0);
}

/* Consumes the next operator, if there is one of at least this @rank. */
static const struct binary *take_operator(struct parser *parser,
					  unsigned int rank)
{
	char next = peek(parser);

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (operators[i].sign == next && operators[i].rank >= rank &&
		    consume(parser, next))
			return &operators[i];
	return NULL;
}

static int parse_operation(struct parser *parser, unsigned int rank)
{
	const struct binary *binary;
	int ret = nest(parser, parse_factor);

	while (!ret && (binary = take_operator(parser, rank))) {
		ret = parse_operation(parser, binary->rank + 1);
		ret = ret ?: emit(parser, binary->operation, 0);
	}
	return ret;
}

/* Parses an operation that must fill the text from @from up to the @keyword at @to. */
static int parse_between(struct parser *parser, const char *from,
			 const char *to, const char *keyword)
{
	int ret;

	parser->at = from;
	ret = parse_operation(parser, 0);
	return ret || parser->at == to ? ret : expected(parser, keyword);
}

/*
 * Parses "A if C else B".  If C is a fact about the machine, the branch that is not
 * taken is skipped: its events are not counted, and need not even exist.
 */
static int parse_choice(struct parser *parser)
{
	struct program_mark start = pmci_program_mark(parser->program);
	const char *first = parser->at, *if_at = pmci_scan_to(first, "if");
	const char *else_at = pmci_scan_to(if_at, "else"), *second;
	double condition;
	int ret;

	parser->at = else_at;
	if (pmcs_lower(*else_at) != 'e')
		return expected(parser, "'else'");
	second = else_at + strlen("else");
	add_text(parser, "if(");
	ret = parse_between(parser, if_at + strlen("if"), else_at, "'else'");
	if (ret)
		return ret;
	if (pmci_program_is_constant(parser->program, start, &condition)) {
		pmci_program_cut(parser->program, start);
		parser->at = second;
		if (condition == 0)
			return parse_formula(parser);
		ret = parse_between(parser, first, if_at, "'if'");
		parser->at = pmci_scan_to(second, NULL);
		return ret;
	}
	add_text(parser, ",");
	ret = parse_between(parser, first, if_at, "'if'");
	add_text(parser, ",");
	parser->at = second;
	ret = ret ?: parse_formula(parser);
	add_text(parser, ")");
	return ret ?: emit(parser, CHOOSE, 0);
}

static int parse_formula(struct parser *parser)
{
	const char *stop = parser->resolve ? pmci_scan_to(parser->at, "if") :
					     "";

	peek(parser);
	if (pmcs_lower(*stop) == 'i' && stop != parser->at)
		return nest(parser, parse_choice);
	return parse_operation(parser, 0);
}

static int parse_all(struct parser *parser)
{
	int ret = parse_until(parser, '\0', "an operator");

	return ret || !parser->program->lost_text ? ret : pmci_fail_no_memory();
}

int pmci_program_compile(struct program *program, const char *text,
			 name_resolver resolve, void *context)
{
	struct parser parser = { text, 0, program, resolve, context };
	bool nested = program->depth;
	int ret;

	/* A formula inside another goes in parentheses. */
	add_text(&parser, nested ? "(" : "");
	ret = parse_all(&parser);
	add_text(&parser, nested ? ")" : "");
	return ret;
}

int pmc_formula_compute(const char *text, const double *counts,
			unsigned int nr_counts, double seconds, double *value)
{
	struct program program = { 0 };
	struct parser parser = { text, nr_counts, &program, NULL, NULL };
	int ret = parse_all(&parser);

	if (!ret) {
		ret = pmci_program_run(&program, counts, seconds, value);
		if (ret)
			pmci_fail_literal(
				-ret, ret == -EDOM ?
					      "the formula divides by zero" :
					      "the formula overflows");
	}
	pmci_program_free(&program);
	return ret;
}
