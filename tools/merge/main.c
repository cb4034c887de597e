// SPDX-License-Identifier: GPL-2.0
/* pmcdev merge: the sums and extremes of several ranks' or hosts' reports. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "../commands.h"
#include "../lib/options.h"
#include "../lib/replace.h"
#include "../lib/results/data.h"

static const char usage[] =
	"Usage: pmcdev merge [OPTION...] FILE...\n"
	"Gives the sum, minimum, maximum and imbalance of the totals and of each region.\n"
	"A FILE holds the JSON of PMC_OUTPUT, 'pmcdev stat -j' or 'pmcdev merge -j'.\n"
	"A directory stands for its *.json files, and - for standard input.\n"
	"\n"
	"  -j, --json          JSON, which can be merged or compared again\n"
	"  -x CHAR             CSV, with this separator\n"
	"  -o, --output FILE   write there, not to standard output\n"
	"      --per-thread    give each thread's part of each region too\n"
	"      --strict        exit with status 125 if a number is not exact, or work is\n"
	"                      missing\n";

struct merge {
	struct strings inputs;
	struct results_style style;
	const char *output;
	bool strict;
};

static void parse_options(struct merge *merge, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "output", required_argument, NULL, 'o' },
		{ "per-thread", no_argument, NULL, 'T' },
		{ "strict", no_argument, NULL, 'S' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	while ((option = next_option_among(argc, argv, "+:jx:o:h", longs,
					   &merge->inputs)) != -1) {
		switch (option) {
		case 'j':
		case 'x':
			choose_format(&merge->style, option, optarg);
			break;
		case 'o':
			merge->output = strcmp(optarg, "-") ? optarg : NULL;
			break;
		case 'T':
			merge->style.per_thread = true;
			break;
		case 'S':
			merge->strict = true;
			break;
		default:
			exit_with_usage(usage);
		}
	}
	if (!merge->inputs.count)
		die("give the files to merge; see 'pmcdev merge --help'");
}

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void check_output(const char *path, const struct results *results)
{
	for (size_t i = 0; path && i < results->files.count; i++)
		if (is_same_file(path, results->files.at[i]))
			die("the output %s is also an input, which would be lost; choose another name",
			    path);
}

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

/* What can be read is reported even if some cannot, but it replaces nothing. */
static int merge_files(const struct merge *merge)
{
	struct results *results = results_new();
	const struct strings *faults = &results->faults;
	const char *flaw;
	bool keeps, fails;

	results->sums_only = !merge->style.per_thread;
	for (size_t i = 0; i < merge->inputs.count; i++)
		results_load_operand(results, merge->inputs.at[i]);
	check_output(merge->output, results);
	results_need_report(results);
	keeps = faults->count && merge->output &&
		has_earlier_result(merge->output);
	if (merge->output && !keeps)
		save(merge, results);
	else
		results_print(stdout, results, &merge->style);
	must_flush(stdout);

	for (size_t i = 0; i < faults->count; i++)
		complain("%s", faults->at[i]);
	if (keeps)
		complain(
			"%s is left as it was; what could be merged is on standard output",
			merge->output);
	flaw = merge->strict && !faults->count ? results_flaw(results) : NULL;
	if (flaw && results_are_partial(results))
		complain(LACKS_WORK_REFUSAL);
	else if (flaw)
		complain(
			"a number is %s, and --strict wants all exact; the report says which",
			flaw);
	fails = flaw || faults->count;
	results_free(results);
	return fails ? EXIT_PMCDEV : 0;
}

int merge_main(int argc, char **argv)
{
	struct merge merge = { 0 };
	int status;

	parse_options(&merge, argc, argv);
	status = merge_files(&merge);
	strings_free(&merge.inputs);
	return status;
}
