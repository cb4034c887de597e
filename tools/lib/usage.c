// SPDX-License-Identifier: GPL-2.0
/* Describes a table of options: for --help, for bash, and for the manual. */
#include <stdlib.h>
#include <string.h>

#include "options.h"

#define WIDTH 80
#define HELP_COLUMN 24

#define TIME_NOTE \
	"A TIME is in milliseconds, or has a unit: `250us`, `0.5s`, `2m`, `1h`."

static bool takes_a_time(const struct command_line *line)
{
	for (size_t i = 0; i < line->nr_options; i++)
		if (!strcmp(line->options[i].value ?: "", "TIME"))
			return true;
	return false;
}

/* Prints "-e, --event LIST", with @quote around each name.  Returns its width. */
static int print_names(const struct command_line *line,
		       const struct option_spec *option, const char *quote)
{
	int width = printf("%s", quote);

	if (option->letter)
		width += printf("-%c", option->letter);
	if (option->letter && option->name)
		width += printf("%s, %s", quote, quote);
	if (option->name)
		width += printf("%s%s", long_dashes(line), option->name);
	if (option->implied)
		width += printf("%s[%s]", *option->value == '=' ? "" : " ",
				option->value);
	else if (option->value)
		width += printf(" %s", option->value);
	return width + printf("%s", quote);
}

/* --help */

/* Copies @text without the characters in @unwanted.  Free the result. */
static char *without(const char *text, const char *unwanted)
{
	char *copy = must_calloc(strlen(text) + 1, 1), *end = copy;

	for (; *text; text++)
		if (!strchr(unwanted, *text))
			*end++ = *text;
	return copy;
}

/* Prints one paragraph, from @column on.  Further lines begin at @indent. */
static void print_wrapped(const char *text, int column, int indent)
{
	char *plain = without(text, "`"), *rest = plain;

	for (bool first = true; rest; first = false) {
		const char *word = strsep(&rest, " ");

		if (!first && column + 1 + (int)strlen(word) > WIDTH)
			column = printf("\n%*s", indent, "") - 1;
		else if (!first)
			column += printf(" ");
		column += printf("%s", word);
	}
	putchar('\n');
	free(plain);
}

static void print_introduction(const struct command_line *line)
{
	char *forms = strdupa(line->usage), *about = strdupa(line->about);

	for (const char *label = "Usage:"; forms; label = "") {
		int column = printf("%-6s %s ", label, line->name);

		print_wrapped(strsep(&forms, "\n"), column, column);
	}
	putchar('\n');
	while (about)
		print_wrapped(strsep(&about, "\n"), 0, 0);
}

static void print_option_help(const struct command_line *line,
			      const struct option_spec *option)
{
	/* Long names line up, whether or not a letter comes before them. */
	int column = printf("%*s", option->letter ? 2 : 6, "");

	column += print_names(line, option, "");
	if (column + 2 > HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	printf("%*s", HELP_COLUMN - column, "");
	print_wrapped(option->help, HELP_COLUMN, HELP_COLUMN);
}

void usage_print_help(const struct command_line *line)
{
	char *page = strdupa(line->name), *blank = strchr(page, ' ');

	print_introduction(line);
	for (size_t i = 0; i < line->nr_options; i++) {
		const struct option_spec *option = &line->options[i];

		if (option->heading || !i)
			printf("\n%s:\n", option->heading ?: "Options");
		if (option->help)
			print_option_help(line, option);
	}
	putchar('\n');
	if (takes_a_time(line))
		print_wrapped(TIME_NOTE, 0, 0);
	if (blank)
		*blank = '-';
	printf("See 'man %s' for more.\n", page);
}

/* bash */

/* Ends a word of the grammar, which bash splits at blanks. */
static void print_completion(const char *complete)
{
	char *kind = without(complete ?: "", " ");

	printf("%s%s\n", complete ? "=" : "", kind);
	free(kind);
}

void usage_print_grammar(const struct command_line *line)
{
	puts(line->single_dash ? "-help" : "-h\n--help");
	for (size_t i = 0; i < line->nr_options; i++) {
		const struct option_spec *option = &line->options[i];
		const char *complete = option->complete;

		if (option->value && *option->value != '=' && !complete)
			complete = COMPLETE_NOTHING;
		if (option->help && option->letter) {
			printf("-%c", option->letter);
			print_completion(complete);
		}
		if (option->help && option->name) {
			printf("%s%s", long_dashes(line), option->name);
			print_completion(complete);
		}
	}
	if (line->operands)
		print_completion(line->operands);
}

/* The manual */

static void print_option_tables(const struct command_line *line)
{
	for (size_t i = 0; i < line->nr_options; i++) {
		const struct option_spec *option = &line->options[i];

		if (option->heading)
			printf("\n### %s\n", option->heading);
		if (option->heading || !i)
			puts("\n| Option | Meaning |\n|---|---|");
		if (!option->help)
			continue;
		fputs("| ", stdout);
		print_names(line, option, "`");
		printf(" | %s |\n", option->help);
	}
}

/* A message has what is to be typed in quotes, which become marks for code. */
static void print_as_markdown(const char *text)
{
	bool in_code = false;

	for (const char *c = text; *c; c++) {
		bool is_mark = *c == '\'' &&
			       (in_code || c == text || c[-1] == ' ');

		putchar(is_mark ? '`' : *c);
		in_code ^= is_mark;
	}
}

static bool is_perfs_word(const struct option_spec *option)
{
	return !option->heading && !option->help;
}

/* The options that --help leaves out, and then those that are refused. */
static void print_perfs_options(const struct command_line *line)
{
	puts("\n### perf's other options\n\n| Option | Here |\n|---|---|");
	for (size_t i = 0; i < line->nr_options; i++) {
		const struct option_spec *option = &line->options[i];

		if (!is_perfs_word(option))
			continue;
		fputs("| ", stdout);
		print_names(line, option, "`");
		if (option->kind == OPTION_ALIAS)
			printf(" | The same as `--%s` |\n", option->original);
		else
			puts(" | Accepted: that is how it is anyway |");
	}
	for (const struct refusal *refusal = line->refusals; refusal->names;
	     refusal++) {
		const char *before = "| ";

		for (char *rest = strdupa(refusal->names); rest; before = ", ")
			printf("%s`%s`", before, strsep(&rest, " "));
		fputs(" | Refused: ", stdout);
		print_as_markdown(refusal->reason);
		puts(" |");
	}
}

void usage_print_manual(const struct command_line *line)
{
	char *forms = strdupa(line->usage);

	if (line->summary)
		printf("# %s: %s\n", line->name, line->summary);
	puts("\n```");
	while (forms)
		printf("%s %s\n", line->name, strsep(&forms, "\n"));
	printf("```\n\n%s\n\n## Options\n\n", line->about);
	printf("%s lists the options.%s\n",
	       line->single_dash ? "`-help`" : "`-h` or `--help`",
	       takes_a_time(line) ? " " TIME_NOTE : "");
	print_option_tables(line);
	if (line->refusals)
		print_perfs_options(line);
}
