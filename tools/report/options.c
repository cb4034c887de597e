// SPDX-License-Identifier: GPL-2.0
/* The options of pmcdev report.  lib/options.h explains the table. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/options.h"
#include "report.h"

static struct report_options options;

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
		{ "library", KEY_LIBRARY },
		{ "dso", KEY_LIBRARY },
		{ "thread", KEY_THREAD | KEY_PROCESS },
		{ "tid", KEY_THREAD | KEY_PROCESS },
		{ "process", KEY_PROCESS },
		{ "pid", KEY_PROCESS },
		{ "comm", KEY_COMM },
		{ "cpu", KEY_CPU },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcmp(name, known[i].name))
			return known[i].keys;
	die("cannot sort by '%s'; choose from function, library, thread, process, comm and cpu",
	    name);
}

static void add_keys(const char *list)
{
	for (char *rest = strdupa(list); rest;)
		options.keys |= keys_of(strsep(&rest, ","));
}

static void set_input(const char *path)
{
	if (options.input)
		die("more than one recording ('%s' and '%s'); give one",
		    options.input, path);
	options.input = path;
}

static void set_event(const char *name)
{
	if (options.event)
		die("more than one -e; give one event, or none for all");
	options.event = name;
}

static const char *parse_directory(const char *what, const char *text)
{
	char path[PATH_MAX];
	struct stat file;

	if (!realpath(text, path) || stat(path, &file))
		die("bad %s '%s': %s; give a directory", what, text,
		    strerror(errno));
	if (!S_ISDIR(file.st_mode))
		die("bad %s '%s'; give a directory", what, text);
	return intern(path);
}

static void set_symfs(const char *path)
{
	options.symfs = parse_directory("--symfs", path);
}

static void set_debug_directory(const char *path)
{
	options.debug_directory = parse_directory("--debug-dir", path);
}

static const struct option_spec table[] = {
	{ .heading = "What to show" },
	{ 'i', "input", "FILE",
	  "The recording; `" DEFAULT_RECORDING
	  "` by default, and `-` is standard input",
	  OPT_CALL(set_input), .complete = COMPLETE_FILE },
	{ 'e', "event", "NAME", "Only this event, spelt as it was recorded",
	  OPT_CALL(set_event), .complete = COMPLETE_CORE_EVENTS },
	{ 's', "sort", "LIST",
	  "A row for each `function` (the default), `library`, `thread`, `process`, `comm` or `cpu`, or each combination. perf's `symbol` and `dso` work too",
	  OPT_CALL(add_keys),
	  .complete =
		  COMPLETE_LIST("function,library,thread,process,comm,cpu") },
	{ 0, "lines", "N", "Only the heaviest N rows of each event",
	  OPT_NUMBER(options.lines, 1, INT_MAX), .noun = "number of lines" },

	{ .heading = "Output" },
	CSV_OPTION(options.format),
	JSON_OPTION(options.format, "Write one line of JSON"),
	{ 0, "folded", NULL, "Write folded stacks, for flame graphs",
	  OPT_FLAG(options.folded), .one_of = "format" },
	OUTPUT_OPTION(options.output),
	{ 0, "strict", NULL, "Exit with status 125 if the report has a note",
	  OPT_FLAG(options.strict) },
	/*
	 * perf's users type this by habit.  We have no other interface, so it
	 * changes nothing.
	 */
	{ 0, "stdio", .kind = OPTION_IGNORED },

	{ .heading = "Symbols" },
	{ 0, "symfs", "DIR",
	  "The binaries are under DIR: a container's root, or a copy from another machine",
	  OPT_CALL(set_symfs), .complete = COMPLETE_DIRECTORY },
	{ 0, "debug-dir", "DIR",
	  "Look for debug files there as well as in `/usr/lib/debug`",
	  OPT_CALL(set_debug_directory), .complete = COMPLETE_DIRECTORY },
	{ 0, "no-demangle", NULL, "Leave C++ names as the linker has them",
	  OPT_FLAG(options.no_demangle) },
};

static const struct command_line command_line = {
	.name = "pmcdev report",
	.usage = "[OPTION...] [FILE]",
	.about =
		"Shows where the samples of `pmcdev record` fell, on standard output. `Self` is a function's own share. `Total`, which needs call chains, adds all that it called.",
	OPTIONS(table),
	.operands = COMPLETE_FILE,
	.take_operand = set_input,
};

void report_parse_options(struct report_options *parsed, int argc, char **argv)
{
	command_line_parse(&command_line, argc, argv);
	if (options.folded && (options.keys || options.lines))
		die("--folded writes every stack; leave out --sort and --lines");
	if (!options.input)
		options.input = DEFAULT_RECORDING;
	if (!options.keys)
		options.keys = keys_of("function");
	*parsed = options;
}
