// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev compare: shows what changed between two results, and fails if a number
 * moved past its limit.  This file has the command line and the exit status.
 */
#include <string.h>

#include "compare.h"
#include "../lib/options.h"

/* What the command line asks for. */
static struct comparison asked;

static void add_path(const char *path)
{
	strings_add(&asked.paths, path);
}

static struct limit *new_limit(void)
{
	asked.limits = must_realloc(asked.limits, asked.nr_limits + 1,
				    sizeof(*asked.limits));
	return &asked.limits[asked.nr_limits++];
}

static void add_limit(const char *text)
{
	limit_parse(new_limit(), text, false);
}

static void add_total_limit(const char *text)
{
	limit_parse(new_limit(), text, true);
}

static void allow(const char *list)
{
	char *rest = strdupa(list);
	const char *word;

	while ((word = strsep(&rest, ",")))
		if (!strcmp(word, "new"))
			asked.allow_new = true;
		else if (!strcmp(word, "gone"))
			asked.allow_gone = true;
		else if (!strcmp(word, "reports"))
			asked.allow_reports = true;
		else if (!strcmp(word, "status"))
			asked.allow_status = true;
		else if (!strcmp(word, "noise"))
			asked.allow_noise = true;
		else
			die("bad --allow '%s'; give new, gone, reports, status or noise, separated by commas",
			    word);
}

static const struct option_spec table[] = {
	{ 0, "max", "NAME[@PATTERN]=CHANGE",
	  "Limit an event or a metric, in the totals and every region: its rise, as in `instructions:u=0.5%` or `branch-misses=1000`, or its fall, as in `ipc=-2%`. With a PATTERN, limit only the regions that have that name or match it, as in `cycles@solve*=2%`",
	  OPT_CALL(add_limit) },
	{ 0, "max-total", "NAME=CHANGE", "Limit the totals only",
	  OPT_CALL(add_total_limit) },
	{ 0, "allow", "LIST",
	  "Accept regions that are `new` or `gone`, other `reports`, or another `status`: a run that ended in another way, or was cut short. `noise` accepts a change past its limit that the spread of `stat -r` explains",
	  OPT_CALL(allow),
	  .complete = COMPLETE_LIST("new,gone,reports,status,noise") },
	{ 0, "exclusive", NULL, "Leave nested regions out of a region's counts",
	  OPT_FLAG(asked.exclusive) },
	{ 0, "per-call", NULL, "Divide a region's time and counts by its calls",
	  OPT_FLAG(asked.per_call) },
	CSV_OPTION(asked.format),
	JSON_OPTION(asked.format, "Write JSON"),
};

static const struct command_line command_line = {
	.name = "pmcdev compare",
	.usage = "OLD NEW [OPTION...]",
	.about =
		"Shows what changed in the totals and in each region, and fails past a limit. OLD and NEW are files of JSON, or directories of them, as for `pmcdev merge`.",
	OPTIONS(table),
	.operands = COMPLETE_FILE,
	.take_operand = add_path,
};

/*
 * Says what failed, and returns the exit status.  It writes to standard error,
 * so that the log of a CI job shows it even if the table went to a file.
 */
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

		/*
		 * A region that is new or gone is named once, not for each
		 * number.
		 */
		if (!change->fails ||
		    (change->verdict >= VERDICT_NEW && change->scope == named))
			continue;
		named = change->scope;
		sentence = change_describe(change);
		complain("%s", sentence);
		free(sentence);
	}
	if (comparison->nr_failures)
		complain(
			"to see which functions changed, sample both builds with 'pmcdev record -e EVENT -o FILE', and run 'pmcdev diff OLD-FILE NEW-FILE'");
	return comparison->nr_failures ? EXIT_CHECK_FAILED : 0;
}

static int compare(struct comparison *comparison)
{
	for (int side = OLD; side < NR_SIDES; side++) {
		comparison->results[side] = results_new();
		comparison->results[side]->sums_only = true;
		results_load_operand(comparison->results[side],
				     comparison->paths.at[side]);
		if (comparison->results[side]->read_errors.count)
			die("%s", comparison->results[side]->read_errors.at[0]);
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
	int status;

	command_line_parse(&command_line, argc, argv);
	if (asked.paths.count != NR_SIDES)
		die("give two results, OLD and NEW, not %zu; for many ranks give their directory, or what 'pmcdev merge -j' makes of them",
		    asked.paths.count);
	status = compare(&asked);
	comparison_free(&asked);
	return status;
}
