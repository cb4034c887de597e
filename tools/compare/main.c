// SPDX-License-Identifier: GPL-2.0
/* pmcdev compare: what changed between two results, and whether it may. */
#include <string.h>

#include "../commands.h"
#include "compare.h"
#include "../lib/options.h"

static const char usage[] =
	"Usage: pmcdev compare OLD NEW [OPTION...]\n"
	"Shows what changed in the totals and in each region, and fails past a limit.\n"
	"OLD and NEW are as for 'pmcdev merge': JSON files, or directories of them.\n"
	"\n"
	"  --max EVENT=RISE          limit the totals and every region, as in\n"
	"                            instructions:u=0.5% or branch-misses=1000\n"
	"  --max EVENT@PATTERN=RISE  limit the regions that match, as in cycles@solve*=2%\n"
	"  --max-total EVENT=RISE    limit the totals only\n"
	"                            Where several limits apply, the last prevails.\n"
	"  --allow LIST              accept regions that are 'new' or 'gone', or another\n"
	"                            number of 'reports' or exit 'status'\n"
	"  --exclusive               leave nested regions out of a region's counts\n"
	"  -j, --json                JSON\n"
	"  -x CHAR                   CSV, with this separator\n"
	"\n"
	"The exit status is 0 for a pass, 1 for a failure, and 125 if the results cannot\n"
	"be compared: counts that are not exact, or from another CPU model or mode.\n";

static void add_limit(struct comparison *comparison, const char *text,
		      bool totals_only)
{
	comparison->limits = must_realloc(comparison->limits,
					  comparison->nr_limits + 1,
					  sizeof(*comparison->limits));
	limit_parse(&comparison->limits[comparison->nr_limits++], text,
		    totals_only);
}

static void parse_allow(struct comparison *comparison, char *list)
{
	const char *word;

	while ((word = strsep(&list, ",")))
		if (!strcmp(word, "new"))
			comparison->allow_new = true;
		else if (!strcmp(word, "gone"))
			comparison->allow_gone = true;
		else if (!strcmp(word, "reports"))
			comparison->allow_reports = true;
		else if (!strcmp(word, "status"))
			comparison->allow_status = true;
		else
			die("bad --allow '%s'; give new, gone, reports or status, separated by commas",
			    word);
}

static void parse_options(struct comparison *comparison, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "max", required_argument, NULL, 'M' },
		{ "max-total", required_argument, NULL, 'T' },
		{ "allow", required_argument, NULL, 'A' },
		{ "exclusive", no_argument, NULL, 'E' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	while ((option = next_option_among(argc, argv, "+:jx:h", longs,
					   &comparison->paths)) != -1) {
		switch (option) {
		case 'M':
		case 'T':
			add_limit(comparison, optarg, option == 'T');
			break;
		case 'A':
			parse_allow(comparison, optarg);
			break;
		case 'E':
			comparison->exclusive = true;
			break;
		case 'j':
		case 'x':
			choose_format(&comparison->style, option, optarg);
			break;
		default:
			exit_with_usage(usage);
		}
	}
	if (comparison->paths.count != NR_SIDES)
		die("give two results, OLD and NEW, not %zu; for many ranks give their directory, or what 'pmcdev merge -j' makes of them",
		    comparison->paths.count);
}

/* On standard error, where a CI log shows it even if the table is saved. */
static int conclude(const struct comparison *comparison)
{
	const struct scope *named = NULL;

	if (comparison->refusal) {
		complain("%s", comparison->refusal);
		return EXIT_PMCDEV;
	}
	for (size_t i = 0; i < comparison->nr_changes; i++) {
		const struct change *change = &comparison->changes[i];
		char *sentence;

		if (!change->fails ||
		    (change->verdict != VERDICT_OVER && change->scope == named))
			continue;
		named = change->scope;
		sentence = change_describe(change);
		complain("%s", sentence);
		free(sentence);
	}
	return comparison->nr_failures ? EXIT_GATE : 0;
}

static int compare(struct comparison *comparison)
{
	for (int side = OLD; side < NR_SIDES; side++) {
		comparison->results[side] = results_new();
		comparison->results[side]->sums_only = true;
		results_load_operand(comparison->results[side],
				     comparison->paths.at[side]);
		if (comparison->results[side]->faults.count)
			die("%s", comparison->results[side]->faults.at[0]);
		results_need_report(comparison->results[side]);
	}
	compare_judge(comparison);
	compare_print(stdout, comparison);
	must_flush(stdout);
	return conclude(comparison);
}

static void comparison_free(struct comparison *comparison)
{
	for (int side = OLD; side < NR_SIDES; side++)
		if (comparison->results[side])
			results_free(comparison->results[side]);
	for (size_t i = 0; i < comparison->nr_limits; i++)
		limit_free(&comparison->limits[i]);
	free(comparison->limits);
	free(comparison->changes);
	free(comparison->refusal);
	strings_free(&comparison->paths);
	strings_free(&comparison->notes);
}

int compare_main(int argc, char **argv)
{
	struct comparison comparison = { 0 };
	int status;

	parse_options(&comparison, argc, argv);
	status = compare(&comparison);
	comparison_free(&comparison);
	return status;
}
