// SPDX-License-Identifier: GPL-2.0
/*
 * The checks of pmcdev doctor that count the plain loop: its instructions,
 * branches and cycles on each counter, and how much the counts vary between
 * runs.
 */
#include <sys/param.h>
#include <unistd.h>

#include "doctor.h"

/*
 * A round waits for one multiplication, which takes a few cycles on any CPU.  So
 * this is a generous limit.
 */
#define MOST_CYCLES_A_ROUND 1000

/* Whether one counter's runs are right.  If not, *@wrong is the count at fault. */
typedef bool judge_fn(const struct runs *runs, int64_t answer, int64_t *wrong);

/* What all the free counters counted of one event. */
struct survey {
	/* Masks of those that were tried, and of those that were wrong. */
	uint64_t counters, wrong_counters;
	/* The lowest count, the highest, and one that was wrong. */
	int64_t least, most, wrong;
};

static struct survey survey_counters(const char *event, int64_t answer,
				     judge_fn *is_right)
{
	struct survey survey = { .counters = free_counters(event),
				 .least = INT64_MAX,
				 .most = INT64_MIN };
	struct runs all[MAX_COUNTERS];
	const struct runs *runs = all;
	struct meter meter;

	meter_open(&meter, event, survey.counters, 0, PMC_LEASE_START);
	measure_runs(&meter, &plain_loop, RUNS, all);
	for (uint64_t rest = survey.counters; rest; rest &= rest - 1, runs++) {
		int64_t wrong;

		if (!is_right(runs, answer, &wrong)) {
			survey.wrong_counters |= rest & -rest;
			survey.wrong = wrong;
		}
		survey.least = MIN(survey.least, runs->of[0]);
		survey.most = MAX(survey.most, runs->of[RUNS - 1]);
	}
	return survey;
}

static void row_miscount(const struct survey *survey, const char *answer,
			 const char *unit)
{
	row_finding(
		FAIL, "miscount",
		"a loop of %s %s counted as %s on counters %s; do not trust these counts: update the microcode%s, and if that does not help, " REPORT_IT,
		answer, unit, GROUPED(survey->wrong),
		COUNTERS(survey->wrong_counters),
		hypervisor_id() ?
			" and the hypervisor, stop the host's profilers and NMI watchdog" :
			"");
}

static bool is_answer(const struct runs *runs, int64_t answer, int64_t *wrong)
{
	return runs_are_right(runs, answer, 0, wrong);
}

static bool check_known(const char *event, int64_t answer, const char *unit)
{
	struct survey survey = survey_counters(event, answer, is_answer);

	if (survey.wrong_counters)
		row_miscount(&survey, GROUPED(answer), unit);
	else
		row_pass("%s %s counted as %s to %s, on counters %s",
			 GROUPED(answer), unit, GROUPED(survey.least),
			 GROUPED(survey.most), COUNTERS(survey.counters));
	row_figure("answer", answer);
	row_figure("least", survey.least);
	row_figure("most", survey.most);
	return !survey.wrong_counters;
}

void check_exactness(void)
{
	doctor->core->miscounts = !check_known(INSTRUCTIONS, ANSWER,
					       "instructions");
}

void check_branches(void)
{
	check_known("branches:u", ROUNDS, "branches");
}

static bool is_plausible(const struct runs *runs, int64_t rounds,
			 int64_t *wrong)
{
	*wrong = runs->of[0];
	return *wrong >= rounds && *wrong <= rounds * MOST_CYCLES_A_ROUND;
}

void check_cycles(void)
{
	struct survey survey = survey_counters("cycles:u", ROUNDS,
					       is_plausible);

	if (survey.wrong_counters)
		row_miscount(&survey, "about a million", "cycles");
	else
		row_pass("the loop took %s to %s, on counters %s",
			 GROUPED(survey.least), GROUPED(survey.most),
			 COUNTERS(survey.counters));
	row_figure("least", survey.least);
	row_figure("most", survey.most);
}

/*
 * The least count of many runs, and how far the median and the greatest are
 * above it.
 */
struct spread {
	int64_t least, median, most;
};

static struct spread spread_of(const char *event)
{
	struct meter meter;
	struct runs runs;

	meter_open(&meter, event, ANY_COUNTER, 0, PMC_LEASE_START);
	measure_runs(&meter, &plain_loop, MAX_RUNS, &runs);
	close(meter.fd);
	if (runs.of[0] <= 0) {
		row_blocked("the counters do not count");
		end_check();
	}
	return (struct spread){ runs.of[0], runs.of[MAX_RUNS / 2] - runs.of[0],
				runs.of[MAX_RUNS - 1] - runs.of[0] };
}

void check_noise(void)
{
	struct spread instructions = spread_of(INSTRUCTIONS);
	struct spread cycles = spread_of("cycles:u");
	double median = 100.0 * cycles.median / cycles.least;
	double most = 100.0 * cycles.most / cycles.least;
	char text[256];

	snprintf(
		text, sizeof(text),
		"runs of %s instructions vary by %s (at most %s), and in cycles by %.2f%% (at most %.2f%%)",
		GROUPED(ANSWER), GROUPED(instructions.median),
		GROUPED(instructions.most), median, most);
	if (instructions.median > allowance(ANSWER))
		row_finding(
			WARN, "noisy",
			"%s; measure on a CPU that takes fewer interrupts (see /proc/interrupts)",
			text);
	else
		row_pass("%s", text);
	row_figure("instructions_median", instructions.median);
	row_figure("instructions_most", instructions.most);
	row_figure("cycles_median_ppm", (int64_t)(median * 10000));
	row_figure("cycles_most_ppm", (int64_t)(most * 10000));
}
