// SPDX-License-Identifier: GPL-2.0
/* The command line of pmcdev report. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/options.h"
#include "report.h"

static const char usage[] =
	"Usage: pmcdev report [OPTION...] [FILE]\n"
	"\n"
	"Shows where the samples of 'pmcdev record' fell.\n"
	"\n"
	"  -i, --input FILE     the recording (default perf.data)\n"
	"  -e, --event NAME     only this event\n"
	"  -s, --sort LIST      a row for each function (the default), library, thread,\n"
	"                       process, comm or cpu, or each combination of them\n"
	"      --lines N        only the heaviest N rows of each event\n"
	"      --folded         write folded stacks, for flame graphs\n"
	"  -x, --field-separator CHAR\n"
	"                       write CSV\n"
	"  -j, --json           write one line of JSON\n"
	"  -o, --output FILE    write there, not to standard output\n"
	"      --strict         exit with status 125 if there is anything to note\n"
	"\n"
	"Symbols:\n"
	"      --symfs DIR      the binaries are under DIR, not under /\n"
	"      --debug-dir DIR  look for debug files there as well as in /usr/lib/debug\n"
	"      --no-demangle    leave C++ names as the linker has them\n";

enum {
	OPT_DEBUG_DIR = UCHAR_MAX + 1,
	OPT_FOLDED,
	OPT_LINES,
	OPT_NO_DEMANGLE,
	OPT_STDIO,
	OPT_STRICT,
	OPT_SYMFS,
	OPERAND = 1,
};

static const char shorts[] = "-:e:hi:jo:s:x:";
static const struct option longs[] = {
	{ "debug-dir", required_argument, NULL, OPT_DEBUG_DIR },
	{ "event", required_argument, NULL, 'e' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "folded", no_argument, NULL, OPT_FOLDED },
	{ "help", no_argument, NULL, 'h' },
	{ "input", required_argument, NULL, 'i' },
	{ "json", no_argument, NULL, 'j' },
	{ "lines", required_argument, NULL, OPT_LINES },
	{ "no-demangle", no_argument, NULL, OPT_NO_DEMANGLE },
	{ "output", required_argument, NULL, 'o' },
	{ "sort", required_argument, NULL, 's' },
	{ "stdio", no_argument, NULL, OPT_STDIO },
	{ "strict", no_argument, NULL, OPT_STRICT },
	{ "symfs", required_argument, NULL, OPT_SYMFS },
	{ 0 },
};

static unsigned int keys_of(const char *name)
{
	/* With perf's spellings. */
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

static void set_format(struct report_options *options, enum format format)
{
	if (options->format != FORMAT_TABLE && options->format != format)
		die("more than one format; choose -x, -j or --folded");
	options->format = format;
}

static void set_input(struct report_options *options, const char *path)
{
	if (options->input)
		die("more than one recording ('%s' and '%s'); give one",
		    options->input, path);
	options->input = path;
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

static void take_option(struct report_options *options, int option, char *value)
{
	switch (option) {
	case OPERAND:
	case 'i':
		set_input(options, value);
		break;
	case 'e':
		if (options->event)
			die("more than one -e; give one event, or none for all");
		options->event = value;
		break;
	case 's':
		while (value)
			options->keys |= keys_of(strsep(&value, ","));
		break;
	case OPT_LINES:
		options->lines = parse_number("number of lines", value, 1,
					      INT_MAX);
		break;
	case OPT_FOLDED:
		set_format(options, FORMAT_FOLDED);
		break;
	case 'x':
		set_format(options, FORMAT_CSV);
		options->separator = parse_separator(value);
		break;
	case 'j':
		set_format(options, FORMAT_JSON);
		break;
	case 'o':
		options->output = strcmp(value, "-") ? value : NULL;
		break;
	case OPT_STRICT:
		options->strict = true;
		break;
	case OPT_SYMFS:
		options->symfs = parse_directory("--symfs", value);
		break;
	case OPT_DEBUG_DIR:
		options->debug_directory = parse_directory("--debug-dir",
							   value);
		break;
	case OPT_NO_DEMANGLE:
		options->no_demangle = true;
		break;
	case OPT_STDIO: /* perf's habit; there is no other interface */
		break;
	default:
		exit_with_usage(usage);
	}
}

void report_parse_options(struct report_options *options, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, shorts, longs)) != -1)
		take_option(options, option, optarg);
	while (optind < argc)
		set_input(options, argv[optind++]);

	if (options->format == FORMAT_FOLDED &&
	    (options->keys || options->lines))
		die("--folded writes every stack; leave out --sort and --lines");
	if (!options->input)
		options->input = DEFAULT_RECORDING;
	if (!options->keys)
		options->keys = keys_of("function");
}
