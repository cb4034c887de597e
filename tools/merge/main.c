// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev merge: adds up the reports of several ranks or hosts, and shows how
 * each sum is spread over them.  lib/results does the work; this file has the
 * command line and the output file.
 */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "../lib/options.h"
#include "../lib/replace.h"
#include "../lib/results/data.h"

struct merge {
	struct strings inputs;
	struct results_style style;
	const char *output;
	bool strict;
};

/* What the command line asks for. */
static struct merge asked;

static void add_input(const char *path)
{
	strings_add(&asked.inputs, path);
}

static const struct option_spec table[] = {
	{ 0, "per-thread", NULL, "Give each thread's part of each region too",
	  OPT_FLAG(asked.style.per_thread) },
	CSV_OPTION(asked.style.format),
	JSON_OPTION(asked.style.format,
		    "Write JSON, which can be merged or compared again"),
	OUTPUT_OPTION(asked.output),
	{ 0, "strict", NULL,
	  "Exit with status 125 if a number is not exact, or work is missing: a report, an interval, a rank, the end of a run, or a call to begin or end a region",
	  OPT_FLAG(asked.strict) },
};

static const struct command_line command_line = {
	.name = "pmcdev merge",
	.usage = "[OPTION...] FILE...",
	.about =
		"Gives the sum, minimum, maximum and imbalance of the totals and of each region, over many reports.\n\n"
		"A FILE holds the JSON that `PMC_OUTPUT`, `pmcdev stat -j` or `pmcdev merge -j` wrote. A directory stands for its `*.json` and `*.jsonl` files, and `-` for standard input.",
	OPTIONS(table),
	.operands = COMPLETE_FILE,
	.take_operand = add_input,
};

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/*
 * Dies if the output @path, which may be NULL, is one of the files that were
 * read.
 */
static void check_output(const char *path, const struct results *results)
{
	for (size_t i = 0; path && i < results->files.count; i++)
		if (is_same_file(path, results->files.at[i]))
			die("the output %s is also an input, which would be lost; choose another name",
			    path);
}

/* Writes the output file.  An earlier one stays until the new one is complete. */
static void save(const struct merge *merge, const struct results *results)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_open_text(&text, &size);

	results_print(out, results, &merge->style);
	must_close_text(out);
	if (!replace_file(merge->output, text, size))
		die("cannot write %s: %s; make room, or give -o another file",
		    merge->output, strerror(errno));
	free(text);
}

static bool has_earlier_result(const char *path)
{
	struct stat file;

	return !stat(path, &file) && S_ISREG(file.st_mode) && file.st_size;
}

/* Whether --strict refuses @results.  If so, it has said why. */
static bool is_refused_by_strict(const struct results *results)
{
	const char *flaw = results_flaw(results);

	if (flaw && results_are_partial(results))
		complain(LACKS_WORK_REFUSAL);
	else if (flaw)
		complain(
			"a number is %s, and --strict wants all exact; the report says which",
			flaw);
	return flaw;
}

/*
 * If some input cannot be read, the rest is still merged and written.  But it
 * then goes to standard output, rather than replace an earlier result.
 */
static int merge_files(const struct merge *merge)
{
	struct results *results = results_new();
	const struct strings *errors = &results->read_errors;
	bool keeps_earlier, fails;

	results->sums_only = !merge->style.per_thread;
	for (size_t i = 0; i < merge->inputs.count; i++)
		results_load_operand(results, merge->inputs.at[i]);
	check_output(merge->output, results);
	results_need_report(results);
	keeps_earlier = errors->count && merge->output &&
			has_earlier_result(merge->output);
	if (merge->output && !keeps_earlier)
		save(merge, results);
	else
		results_print(stdout, results, &merge->style);
	must_flush(stdout);

	for (size_t i = 0; i < errors->count; i++)
		complain("%s", errors->at[i]);
	if (keeps_earlier)
		complain(
			"%s is left as it was; what could be merged is on standard output",
			merge->output);
	fails = errors->count ||
		(merge->strict && is_refused_by_strict(results));
	results_free(results);
	return fails ? EXIT_PMCDEV : 0;
}

int merge_main(int argc, char **argv)
{
	int status;

	command_line_parse(&command_line, argc, argv);
	if (!asked.inputs.count)
		die("give the files to merge; see 'pmcdev merge --help'");
	status = merge_files(&asked);
	strings_free(&asked.inputs);
	return status;
}
