// SPDX-License-Identifier: GPL-2.0
/* The options of pmcdev report.  lib/options.h explains the table. */
#include <limits.h>
#include <string.h>

#include "report.h"

/* A tree has a line for each path, so by default it leaves the thin ones out. */
#define TREE_LIMIT 0.5

static struct report_options options = { .limit = -1 };
static const char *picture;

static unsigned int keys_of(const char *name)
{
	/* perf's names for these are accepted too. */
	static const struct {
		const char *name;
		unsigned int keys;
	} known[] = {
		{ "function", KEY_FUNCTION | KEY_LIBRARY },
		{ "symbol", KEY_FUNCTION | KEY_LIBRARY },
		{ "sym", KEY_FUNCTION | KEY_LIBRARY },
		{ "inline", KEY_INLINE | KEY_FUNCTION | KEY_LIBRARY },
		{ "srcline", KEY_LINE | KEY_FILE },
		{ "srcfile", KEY_FILE },
		{ "library", KEY_LIBRARY },
		{ "dso", KEY_LIBRARY },
		{ "thread", KEY_THREAD | KEY_PROCESS },
		{ "tid", KEY_THREAD | KEY_PROCESS },
		{ "process", KEY_PROCESS },
		{ "pid", KEY_PROCESS },
		{ "comm", KEY_COMM },
		{ "cpu", KEY_CPU },
		/* Rows always go by these. */
		{ "overhead", 0 },
		{ "overhead_children", 0 },
		{ "period", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcmp(name, known[i].name))
			return known[i].keys;
	die("cannot sort by '%s'; choose from function, inline, srcline, srcfile, library, thread, process, comm and cpu",
	    name);
}

static void add_keys(const char *list)
{
	for (char *rest = strdupa(list); rest;)
		options.keys |= keys_of(strsep(&rest, ","));
}

static void set_limit(const char *text)
{
	options.limit = parse_percent("--percent-limit", text);
}

/* perf's users type such lists as "graph,0.5,caller". */
static void set_tree(const char *list)
{
	options.view = VIEW_CALLER;
	for (char *rest = strdupa(list); rest;) {
		const char *word = strsep(&rest, ",");

		if (!strcmp(word, "callee"))
			options.view = VIEW_CALLEE;
		else if (!strcmp(word, "none"))
			options.view = VIEW_ROWS;
		else if (pmcs_is_digit(*word))
			set_limit(word);
		else if (!pmcs_has_word("caller graph function percent", word))
			die("no tree by '%s'; choose -g caller, -g callee or --folded",
			    word);
	}
}

static void invert_tree(const char *unused)
{
	(void)unused;
	options.view = VIEW_CALLER;
}

static void set_percentage(const char *word)
{
	if (!pmcs_has_word("relative absolute", word))
		die("bad --percentage '%s'; choose relative or absolute", word);
	reading.is_relative = pmcs_same_name(word, "relative");
}

static void choose_by_part(const char *part)
{
	choice_add(&reading.functions, intern_format("*%s*", part));
}

static void set_picture(const char *path)
{
	options.view = VIEW_FLAME_GRAPH;
	picture = path;
}

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "What to show" },
	INPUT_OPTION,
	EVENT_OPTION("Only this event, spelt as it was recorded"),
	{ 's', "sort", "LIST",
	  "A row for each `function` (the default), `srcline`, `srcfile`, `library`, `thread`, `process`, `comm` or `cpu`, or each combination. `inline` is `function`, but gives inlined functions their own samples. perf's `symbol` and `dso` work too",
	  OPT_CALL(add_keys),
	  .complete = COMPLETE_LIST("function,inline,srcline,srcfile,library,thread,process,comm,cpu") },
	{ 0, "children", NULL, "Put the rows in the order of `Total`",
	  OPT_CONSTANT(options.children, CHILDREN_FIRST) },
	{ 0, "no-children", NULL, "Leave out `Total`, and the rows that have nothing else",
	  OPT_CONSTANT(options.children, CHILDREN_NONE) },
	FILTER_OPTIONS,
	{ 0, "symbol-filter", "TEXT", "Only the functions that have this in their names",
	  OPT_CALL(choose_by_part) },
	{ 'U', "hide-unresolved", NULL, "Only the samples in functions that have names",
	  OPT_FLAG(reading.only_named) },
	WHEN_AND_WHERE_OPTIONS,
	{ 0, "percentage", "OF",
	  "`relative` gives shares of what those filters leave. `absolute`, the default, gives shares of all samples",
	  OPT_CALL(set_percentage), .complete = COMPLETE_WORD("relative,absolute") },
	{ 0, "max-stack", "N", "Only the innermost N addresses of each stack",
	  OPT_NUMBER(reading.max_stack, 1, INT_MAX) },
	{ 0, "percent-limit", "N",
	  "Leave out what has less than N percent of the event; " STRINGIZE(TREE_LIMIT) " by default in a tree",
	  OPT_CALL(set_limit) },
	{ 0, "lines", "N", "Only the heaviest N rows",
	  OPT_NUMBER(options.lines, 1, INT_MAX), .noun = "number of lines" },

	{ .heading = "Output" },
	{ 'n', "show-nr-samples", NULL, "Show the number of samples, with several events too",
	  OPT_FLAG(options.shows_samples) },
	{ 0, "show-total-period", NULL, "Show the events that the samples stand for",
	  OPT_FLAG(options.shows_weights) },
	{ 0, "full-source-path", NULL, "Leave the current directory in the paths of source files",
	  OPT_FLAG(reading.whole_paths) },
	{ 'q', "quiet", NULL, "Print only the rows. Notes go to standard error",
	  OPT_FLAG(options.is_quiet) },
	CSV_OPTION(options.format),
	JSON_OPTION(options.format, "Write one line of JSON"),
	{ 0, "folded", NULL, "Write folded stacks, for other tools' flame graphs",
	  OPT_CONSTANT(options.view, VIEW_FOLDED), .one_of = "format" },
	{ 0, "flamegraph", "FILE", "Draw a flame graph there, as SVG",
	  OPT_CALL(set_picture), .complete = COMPLETE_FILE, .one_of = "format" },
	{ 'g', "call-graph", "ORDER",
	  "Show a tree. `caller`, the default, begins with the outermost callers, and branches to what they call. `callee` begins with the sampled functions, and branches to their callers",
	  OPT_CALL(set_tree), .implied = "caller", .complete = COMPLETE_WORD("caller,callee"), .one_of = "format" },
	{ 'G', "inverted", NULL, "The same as `-g caller`", OPT_CALL(invert_tree) },
	OUTPUT_OPTION(reading.output),
	STRICT_OPTION,

	SYMBOL_OPTIONS,
	NO_INLINE_OPTION,

	/* perf's other names for those, and its options for what we do anyway. */
	{ 't', NULL, ALIAS_OF("field-separator") },
	{ 'f', "force", OPT_IGNORED },
	{ 'v', "verbose", OPT_IGNORED },
	{ 0, "stdio", OPT_IGNORED },
	{ 0, "stdio-color", "WHEN", OPT_IGNORED, .implied = "" },
	{ 0, "group", OPT_IGNORED },
	{ 0, "inline", OPT_IGNORED },
	{ 0, "demangle", OPT_IGNORED },
	{ 0, "demangle-kernel", OPT_IGNORED },
	{ 0, "ignore-vmlinux", OPT_IGNORED },
	{ 0, "skip-empty", OPT_IGNORED },
};
/* clang-format on */

static const struct command_line command_line = {
	.name = "pmcdev report",
	.usage = "[OPTION...] [FILE]",
	.about =
		"Shows where the samples of `pmcdev record` fell, on standard output. `Self` is a function's own share. `Total`, which needs call chains, adds all that it called.",
	OPTIONS(table),
	.refusals = report_refusals,
	.operands = COMPLETE_FILE,
	.take_operand = choose_input,
};

void report_parse_options(struct report_options *parsed, int argc, char **argv)
{
	command_line_parse(&command_line, argc, argv);
	if (options.view != VIEW_ROWS && (options.keys || options.lines))
		die("--folded, --flamegraph and -g show whole stacks; leave out --sort and --lines, or narrow them with -S or --percent-limit");
	if (picture && reading.output)
		die("--flamegraph names its own file; leave out -o");
	if (picture && strcmp(picture, "-") != 0)
		reading.output = picture;
	if (!options.keys)
		options.keys = keys_of("function");
	if (options.limit < 0)
		options.limit = options.view >= VIEW_CALLER ? TREE_LIMIT : 0;
	*parsed = options;
}
