/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Command lines.  A command declares each option once, as an entry of a table:
 *
 *	static const struct option_spec table[] = {
 *		{ .heading = "When" },
 *		{ 'r', "repeat", "N", "Run the command N times",
 *		  OPT_NUMBER(options.repeat, 1, MAX_REPEAT) },
 *	};
 *
 * The parsing, --help, bash's completion and the top of the command's page in the
 * manual all come from that table.  After changing one, run "make manual".
 */
#ifndef TOOLS_LIB_OPTIONS_H
#define TOOLS_LIB_OPTIONS_H

#include "common.h"

/* Each is explained at the OPT_* macro that sets it. */
enum option_kind {
	OPTION_IGNORED,
	OPTION_HELP,
	OPTION_ALIAS,
	OPTION_FLAG,
	OPTION_COUNT,
	OPTION_BITS,
	OPTION_CONSTANT,
	OPTION_TEXT,
	OPTION_NUMBER,
	OPTION_TIME,
	OPTION_DURATION,
	OPTION_INTERVAL,
	OPTION_CPUS,
	OPTION_CALL,
	OPTION_CALL_WITH,
	OPTION_CSV,
	OPTION_OUTPUT,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): tables rely on the order. */
struct option_spec {
	char letter; /* or 0 */
	const char *name; /* without its dashes; or NULL */
	const char *value; /* its name, such as "FILE"; NULL for a switch */
	/* Sentences, less the last full stop, with `code` marked.  NULL hides it. */
	const char *help;

	/*
	 * The value to take if the next word is missing, or is an option.  If @value
	 * begins with '=', the next word is never taken.
	 */
	const char *implied;
	const char *complete; /* a COMPLETE_*, if bash can guess the value */
	/* What a complaint calls the value, if not by the option's long name. */
	const char *noun;
	/* Options with the same word here, such as "format", exclude each other. */
	const char *one_of;
	/* An entry with only this is no option, but begins a group of them. */
	const char *heading;

	/* One of the OPT_* macros fills in the rest. */
	enum option_kind kind;
	union {
		bool *flag;
		uint32_t *bits;
		const char **text;
		const char *original;
		uint64_t *ns;
		struct cpu_list **cpus;
		struct format *format;
		void *integer; /* of @size bytes */
		void (*call)(const char *value);
		void (*call_with)(void *context, const char *value);
	};
	void *context;
	size_t size;
	uint64_t constant, min, max;
};

/* What a switch does to a variable: makes it true, adds 1 or bits, or sets it. */
#define OPT_FLAG(to) .kind = OPTION_FLAG, .flag = &(to)
#define OPT_COUNT(to) .kind = OPTION_COUNT, .bits = &(to)
#define OPT_BITS(to, mask) \
	.kind = OPTION_BITS, .bits = &(to), .constant = (mask)
#define OPT_CONSTANT(to, number)                                       \
	.kind = OPTION_CONSTANT, .integer = &(to), .size = sizeof(to), \
	.constant = (number)

/* How a value is stored.  The last that is given wins. */
#define OPT_TEXT(to) .kind = OPTION_TEXT, .text = &(to)
/* In an integer of 32 or 64 bits. */
#define OPT_NUMBER(to, least, most)                                  \
	.kind = OPTION_NUMBER, .integer = &(to), .size = sizeof(to), \
	.min = (least), .max = (most)
/* In nanoseconds: any time, one above zero, or one long enough to repeat at. */
#define OPT_TIME(to) .kind = OPTION_TIME, .ns = &(to)
#define OPT_DURATION(to) .kind = OPTION_DURATION, .ns = &(to)
#define OPT_INTERVAL(to) .kind = OPTION_INTERVAL, .ns = &(to)

/* Lists of CPUs add up.  The pointer stays NULL if none is given. */
#define OPT_CPUS(to) .kind = OPTION_CPUS, .cpus = &(to)

/* For anything else.  The function dies of a bad value, and gets NULL for a switch. */
#define OPT_CALL(function) .kind = OPTION_CALL, .call = (function)
#define OPT_CALL_WITH(function, pointer) \
	.kind = OPTION_CALL_WITH, .call_with = (function), .context = (pointer)

/* For one of perf's that asks for what we do anyway.  Leave its help NULL. */
#define OPT_IGNORED .kind = OPTION_IGNORED
/* For another letter or name of an earlier entry, which has the long name @name. */
#define ALIAS_OF(name) .kind = OPTION_ALIAS, .original = (name)

/* What bash offers for a value.  tools/completion/pmcdev knows these words. */
#define COMPLETE_COMMAND "command"
#define COMPLETE_DIRECTORY "directory"
#define COMPLETE_FILE "file"
#define COMPLETE_LEASE "lease"
#define COMPLETE_NOTHING "text"
#define COMPLETE_PIDS "pid"
#define COMPLETE_TIDS "tid"
/* One of some words that have commas between them, or a list of those words. */
#define COMPLETE_WORD(words) "word:" words
#define COMPLETE_LIST(words) "list:" words
/* A list of the cores' events; of those and the sockets'; of metrics. */
#define COMPLETE_CORE_EVENTS "core-event"
#define COMPLETE_EVENTS(further_words) "event:" further_words
#define COMPLETE_METRICS(further_words) "metric:" further_words

/* Puts the number that a macro stands for into a help text. */
#define STRINGIZE(macro) STRINGIZE_EXPANDED(macro)
#define STRINGIZE_EXPANDED(number) #number

/* Whole entries that several commands have.  target.h has more. */

/* clang-format off */

/* These two fill in a struct format. */
#define CSV_OPTION(to)							\
	{ 'x', "field-separator", "CHAR",				\
	  "Write CSV, with this separator. `\\t` is a tab",		\
	  .kind = OPTION_CSV, .format = &(to), .one_of = "format" }
#define JSON_OPTION(to, help)						\
	{ 'j', "json", NULL, help,					\
	  OPT_CONSTANT((to).kind, PMC_FORMAT_JSON), .one_of = "format" }

/* The path is NULL for standard output, which "-" also names. */
#define OUTPUT_OPTION(to) LETTERED_OUTPUT_OPTION('o', to)
#define LETTERED_OUTPUT_OPTION(letter, to)				\
	{ (letter), "output", "FILE",					\
	  "Write there, not to standard output. It may not be an input. An earlier file stays until the new one is whole", \
	  .kind = OPTION_OUTPUT, .text = &(to), .complete = COMPLETE_FILE }

/* For the commands that count the whole machine. */
#define ONLY_CPUS_OPTION(to)						\
	{ 'C', "cpu", "LIST",						\
	  "Count only on these CPUs, as in `0-3,8`. The default is every CPU but the `nohz_full` ones", \
	  OPT_CPUS(to), .noun = "-C" }

/* clang-format on */

/* Options of perf's that a command does not have, and refuses by name. */
struct refusal {
	const char
		*names; /* with blanks between them, as in "-b --branch-any" */
	/* It follows "perf's OPTION is not here: ", and ends with what to do instead. */
	const char *reason;
};

struct command_line {
	const char *name; /* as it is typed, such as "pmcdev stat" */
	/* Only a program that is no subcommand has one here; see pmcdev.c. */
	const char *summary;
	const char *usage; /* what may follow the name; a line for each form */
	const char *about; /* paragraphs, with `code` marked */

	const struct option_spec *options; /* -h and --help go without saying */
	size_t nr_options;
	const struct refusal *refusals; /* the last has no names; or NULL */
	/* Long options may have one dash, so letters cannot be run together. */
	bool single_dash;

	const char *operands; /* a COMPLETE_*; NULL if there may be none */
	/* Without this, the first operand ends the options. */
	void (*take_operand)(const char *operand);
};

#define OPTIONS(table) .options = (table), .nr_options = ARRAY_SIZE(table)

/*
 * Acts on each option in turn.  Dies of a bad one, and exits after --help.  Returns
 * the operands that are left, in an array that ends in NULL; or NULL if there are none.
 */
char **command_line_parse(const struct command_line *line, int argc,
			  char **argv);
/* How often that call met the option with this long name; for NULL, any option. */
size_t options_given(const char *name);
/* What OPT_CPUS() does. */
void cpus_add(struct cpu_list **cpus, const char *what, const char *text);

/* usage.c: a command line described, on standard output. */

/*
 * Given as the only argument, these ask for the last two descriptions.  They are in no
 * table, where they would make some abbreviations ambiguous.
 */
#define PRINT_GRAMMAR "--print-grammar"
#define PRINT_MANUAL "--print-manual"

static inline const char *long_dashes(const struct command_line *line)
{
	return line->single_dash ? "-" : "--";
}

void usage_print_help(const struct command_line *line);
/* For bash: each option as NAME or NAME=COMPLETE_*, then the operands as =COMPLETE_*. */
void usage_print_grammar(const struct command_line *line);
/* Markdown, for the manual and the man page. */
void usage_print_manual(const struct command_line *line);

#endif /* TOOLS_LIB_OPTIONS_H */
