// SPDX-License-Identifier: GPL-2.0
/* Parses a command line by its table of options.  See options.h. */
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"

/* Anything shorter measures little but the work of reading the counters. */
#define MIN_INTERVAL_US 100

/* getopt_long() returns a letter, one of these, or FIRST_ENTRY plus an index. */
#define OPERAND 1
#define LACKS_VALUE ':'
#define UNKNOWN '?'
#define FIRST_ENTRY (UCHAR_MAX + 1)

static const struct option_spec help = { 'h', "help", .kind = OPTION_HELP };

/* The options of the one command line that a process has, with --help last. */
static struct entry {
	const struct option_spec *option;
	size_t original; /* the index of the entry that it is an alias of, or its own */
	char letter[2]; /* as a string */
	size_t times_given;
} *entries;
static size_t nr_entries;

static void add_entry(const struct option_spec *option)
{
	size_t original = 0;

	while (original < nr_entries &&
	       (option->kind != OPTION_ALIAS ||
		strcmp(entries[original].option->name ?: "",
		       option->original) != 0))
		original++;
	entries = must_realloc(entries, nr_entries + 1, sizeof(*entries));
	entries[nr_entries++] = (struct entry){ .option = option,
						.original = original,
						.letter = { option->letter } };
}

static void list_entries(const struct command_line *line)
{
	for (size_t i = 0; i < line->nr_options; i++)
		if (!line->options[i].heading)
			add_entry(&line->options[i]);
	add_entry(&help);
}

/* @code is what getopt_long() returned for it. */
static struct entry *find_entry(int code)
{
	struct entry *entry = entries;

	if (code >= FIRST_ENTRY)
		entry += code - FIRST_ENTRY;
	while (code < FIRST_ENTRY && entry->option->letter != code)
		entry++;
	return &entries[entry->original];
}

size_t options_given(const char *name)
{
	size_t times = 0;

	for (size_t i = 0; i < nr_entries; i++)
		if (!name || !strcmp(name, entries[i].option->name ?: ""))
			times += entries[i].times_given;
	return times;
}

/* Storing a value */

static void store_integer(const struct option_spec *option, uint64_t number)
{
	if (option->size == sizeof(uint32_t))
		*(uint32_t *)option->integer = number;
	else
		*(uint64_t *)option->integer = number;
}

static uint64_t parse_time(enum option_kind kind, const char *what,
			   const char *text)
{
	uint64_t ns = parse_duration(what, text);

	if (kind == OPTION_DURATION && !ns)
		die("bad %s '%s'; give a time above zero", what, text);
	if (kind == OPTION_INTERVAL && ns / 1000 < MIN_INTERVAL_US)
		die("bad %s '%s'; give a time of at least %dus", what, text,
		    MIN_INTERVAL_US);
	return ns;
}

void cpus_add(struct cpu_list **cpus, const char *what, const char *text)
{
	if (!*cpus)
		*cpus = must_calloc(1, sizeof(**cpus));
	parse_cpus(what, text, *cpus);
}

/* @what names the value in a complaint. */
static void store(const struct option_spec *option, const char *what,
		  const char *value)
{
	switch (option->kind) {
	case OPTION_IGNORED:
	case OPTION_HELP:
	case OPTION_ALIAS:
		break;
	case OPTION_COUNT:
		++*option->bits;
		break;
	case OPTION_FLAG:
		*option->flag = true;
		break;
	case OPTION_BITS:
		*option->bits |= option->constant;
		break;
	case OPTION_CONSTANT:
		store_integer(option, option->constant);
		break;
	case OPTION_TEXT:
		*option->text = value;
		break;
	case OPTION_NUMBER:
		store_integer(option, parse_number(what, value, option->min,
						   option->max));
		break;
	case OPTION_TIME:
	case OPTION_DURATION:
	case OPTION_INTERVAL:
		*option->ns = parse_time(option->kind, what, value);
		break;
	case OPTION_CPUS:
		cpus_add(option->cpus, what, value);
		break;
	case OPTION_CALL:
		option->call(value);
		break;
	case OPTION_CALL_WITH:
		option->call_with(option->context, value);
		break;
	case OPTION_CSV:
		option->format->kind = PMC_FORMAT_CSV;
		option->format->separator = parse_separator(value);
		break;
	case OPTION_OUTPUT:
		*option->text = strcmp(value, "-") ? value : NULL;
		break;
	}
}

/* Options that exclude each other */

static bool is_one_of(const struct entry *entry, const char *word)
{
	return entry->option->one_of && !strcmp(entry->option->one_of, word);
}

/* As in "more than one format; choose -x, -j or --folded". */
static _Noreturn void refuse_second(const struct command_line *line,
				    const char *word)
{
	size_t size, left = 0;
	char *choices;
	FILE *out = must_open_text(&choices, &size);

	for (size_t i = 0; i < nr_entries; i++)
		left += is_one_of(&entries[i], word);
	for (size_t i = 0; i < nr_entries; i++) {
		const struct option_spec *option = entries[i].option;

		if (!is_one_of(&entries[i], word))
			continue;
		if (option->letter)
			fprintf(out, "-%c", option->letter);
		else
			fprintf(out, "%s%s", long_dashes(line), option->name);
		if (--left)
			fputs(left > 1 ? ", " : " or ", out);
	}
	must_close_text(out);
	die("more than one %s; choose %s", word, choices);
}

static void check_one_of(const struct command_line *line,
			 const struct entry *entry)
{
	const char *word = entry->option->one_of;

	for (size_t i = 0; word && i < nr_entries; i++)
		if (&entries[i] != entry && entries[i].times_given &&
		    is_one_of(&entries[i], word))
			refuse_second(line, word);
}

/* The command line */

static _Noreturn void describe(const struct command_line *line,
			       void (*print)(const struct command_line *))
{
	print(line);
	must_flush(stdout);
	exit(0);
}

static void take_option(const struct command_line *line, struct entry *entry,
			const char *value)
{
	const struct option_spec *option = entry->option;
	char *long_name;

	if (option->kind == OPTION_HELP)
		describe(line, usage_print_help);
	check_one_of(line, entry);
	entry->times_given++;
	long_name = must_format("%s%s", long_dashes(line), option->name ?: "");
	store(option, option->noun ?: long_name, value);
	free(long_name);
}

static int has_value(const struct entry *entry)
{
	const struct option_spec *option = entries[entry->original].option;

	if (option->implied)
		return optional_argument;
	return option->value ? required_argument : no_argument;
}

/* The letters, as getopt_long() wants them.  Free the result. */
static char *getopt_letters(const struct command_line *line)
{
	static const char *const marks[] = { [no_argument] = "",
					     [required_argument] = ":",
					     [optional_argument] = "::" };
	char *letters = must_calloc(nr_entries + 2, 3);
	/* Either keeps argv in its order.  The colon leaves complaining to us. */
	char *end = stpcpy(letters, line->take_operand ? "-:" : "+:");

	for (size_t i = 0; i < nr_entries && !line->single_dash; i++)
		if (entries[i].option->letter)
			end = stpcpy(stpcpy(end, entries[i].letter),
				     marks[has_value(&entries[i])]);
	return letters;
}

/* The same for the long names. */
static struct option *getopt_names(const struct command_line *line)
{
	struct option *names = must_calloc(2 * nr_entries + 1, sizeof(*names));
	struct option *end = names;

	for (size_t i = 0; i < nr_entries; i++) {
		const struct option_spec *option = entries[i].option;
		struct option name = {
			.name = option->name,
			.has_arg = has_value(&entries[i]),
			.val = FIRST_ENTRY + (int)entries[i].original,
		};

		if (option->name)
			*end++ = name;
		/* As a letter, -o would take a misspelt -ouput for "-o uput". */
		name.name = entries[i].letter;
		if (option->letter && line->single_dash)
			*end++ = name;
	}
	return names;
}

static _Noreturn void refuse(const struct command_line *line,
			     const char *before, const char *word,
			     const char *after)
{
	die("%s '%s'%s; see '%s %shelp'", before, word, after, line->name,
	    long_dashes(line));
}

/* Dies if the option that is the first @length bytes of @word is one of perf's. */
static void refuse_if_perfs(const struct command_line *line, const char *word,
			    size_t length)
{
	char *name = strndupa(word, length);

	for (const struct refusal *refusal = line->refusals;
	     refusal && refusal->names; refusal++)
		for (char *rest = strdupa(refusal->names); rest;)
			if (!strcmp(strsep(&rest, " "), name))
				die("perf's %s is not here: %s", name,
				    refusal->reason);
}

/* getopt_long() finds a value that may be left out only within the option's word. */
static const char *value_of(const struct option_spec *option, int argc,
			    char **argv)
{
	if (optarg || !option->implied)
		return optarg;
	if (optind == argc || *argv[optind] == '-' || *option->value == '=')
		return option->implied;
	return argv[optind++];
}

static void take_options(const struct command_line *line, int argc, char **argv)
{
	char *letters = getopt_letters(line);
	struct option *names = getopt_names(line);

	while (optind < argc) {
		const char *word = argv[optind];
		struct entry *entry;
		int code;

		/* First, or it might pass for an abbreviation of one of ours. */
		if (!strncmp(word, "--", 2))
			refuse_if_perfs(line, word, strcspn(word, "="));
		code = (line->single_dash ? getopt_long_only : getopt_long)(
			argc, argv, letters, names, NULL);
		if (code == -1)
			break;
		if (code == LACKS_VALUE)
			refuse(line, "option", word, " needs a value");
		if (code == UNKNOWN) {
			refuse_if_perfs(line, (char[]){ '-', (char)optopt }, 2);
			refuse(line, "unknown or ambiguous option", word, "");
		}
		if (code == OPERAND && line->take_operand) {
			line->take_operand(optarg);
			continue;
		}
		entry = find_entry(code);
		take_option(line, entry, value_of(entry->option, argc, argv));
	}
	free(letters);
	free(names);
}

char **command_line_parse(const struct command_line *line, int argc,
			  char **argv)
{
	if (argc == 2 && !strcmp(argv[1], PRINT_GRAMMAR))
		describe(line, usage_print_grammar);
	if (argc == 2 && !strcmp(argv[1], PRINT_MANUAL))
		describe(line, usage_print_manual);

	list_entries(line);
	take_options(line, argc, argv);
	/* These came after a "--". */
	while (line->take_operand && optind < argc)
		line->take_operand(argv[optind++]);
	if (optind >= argc)
		return NULL;
	if (!line->operands)
		refuse(line, "unexpected argument", argv[optind], "");
	return argv + optind;
}
