// SPDX-License-Identifier: GPL-2.0
/*
 * The estimator, on seeded series of slices that follow the module's schedule.
 *
 * Everyday: skylake
 */
#include <math.h>

#include <pmcdev/plan.h>

#include "lib/harness.h"

#define SLICE 2000000L
#define TRIALS 200

/*
 * For @busy ns of each @period, an event every nanosecond, and otherwise one in
 * a hundred. Or else a Poisson process with a @mean for each slice. Floating
 * point is slow in the emulator, so integers do what they can.
 */
struct program {
	int64_t period, busy, phase;
	double mean;
};

struct series {
	struct pmc_row row;
	struct pmc_value value;
	struct pmc_spread spread;
	uint64_t truth;
};

struct score {
	double held; /* the share of intervals that held the truth */
	double error, width; /* medians, as shares of the truth */
};

static int64_t below(int64_t limit)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (int64_t)((state >> 16) % (uint64_t)limit);
}

static double uniform(void)
{
	return (double)(below(1L << 32) + 1) / 0x1p32;
}

/* For a large mean, by way of the normal distribution. */
static int64_t poisson(double mean)
{
	int64_t count = 0;

	if (mean > 50)
		return lround(mean + sqrt(-2 * mean * log(uniform())) *
					     cos(2 * M_PI * uniform()));
	while ((mean += log(uniform())) > 0)
		count++;
	return count;
}

static int64_t events_by(const struct program *program, int64_t time)
{
	int64_t all = time + program->phase, rest = all % program->period;
	int64_t busy = all / program->period * program->busy +
		       (rest < program->busy ? rest : program->busy);

	return busy + (all - busy) / 100;
}

static int64_t events_in(const struct program *program, int64_t start,
			 int64_t end)
{
	if (program->mean > 0)
		return poisson(program->mean * (double)(end - start) / SLICE);
	return events_by(program, end) - events_by(program, start);
}

static void add_product(__u64 sum[2], uint64_t a, uint64_t b)
{
	unsigned __int128 total = ((unsigned __int128)sum[1] << 64 | sum[0]) +
				  (unsigned __int128)a * b;

	sum[0] = (uint64_t)total;
	sum[1] = (uint64_t)(total >> 64);
}

static void add_slice(struct series *series, uint64_t count, uint64_t ns,
		      bool counted)
{
	series->truth += count;
	series->row.time_enabled += ns;
	series->spread.time_eligible += ns;
	if (!counted)
		return;
	series->value.count += count;
	series->value.time_running += ns;
	series->spread.slices++;
	add_product(series->spread.cc, count, count);
	add_product(series->spread.ct, count, ns);
	add_product(series->spread.tt, ns, ns);
}

static int64_t boundary(int64_t slice)
{
	return slice ? slice * SLICE + below(SLICE / 2) - SLICE / 4 : 0;
}

/* Rounds begin at offsets drawn without replacement, on a jittered grid. */
static struct series simulate(const struct program *program, int sets,
			      int rounds)
{
	struct series series = { 0 };
	int offsets[PMC_MAX_SETS] = { 0 }, left = 0;
	int64_t end = 0, last = -1;

	for (int64_t round = 0; round < rounds; round++) {
		int64_t pick, slice, start;

		if (!left)
			for (; left < sets; left++)
				offsets[left] = left;
		pick = below(left);
		slice = round * sets + offsets[pick];
		offsets[pick] = offsets[--left];

		start = slice == last + 1 ? end : boundary(slice);
		add_slice(&series, events_in(program, end, start), start - end,
			  false);
		end = boundary(slice + 1);
		add_slice(&series, events_in(program, start, end), end - start,
			  true);
		last = slice;
	}
	if (end < SLICE * sets * rounds)
		add_slice(&series,
			  events_in(program, end, SLICE * sets * rounds),
			  SLICE * sets * rounds - end, false);
	return series;
}

static struct pmc_result estimate(const struct series *series)
{
	struct pmc_result result = { .size = sizeof(result) };

	if (pmc_estimate(&series->row, &series->value, &series->spread,
			 &result))
		abort();
	return result;
}

static int by_size(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static double median(double values[TRIALS])
{
	qsort(values, TRIALS, sizeof(*values), by_size);
	return values[TRIALS / 2];
}

static struct score score(struct program program, int sets, int rounds)
{
	double errors[TRIALS], widths[TRIALS];
	int held = 0;

	for (int i = 0; i < TRIALS; i++) {
		struct pmc_result result;
		struct series series;
		double truth;

		program.phase = below(program.period + 1);
		series = simulate(&program, sets, rounds);
		result = estimate(&series);
		truth = fmax((double)series.truth, 1);
		held += (result.flags & PMC_RESULT_INTERVAL) &&
			result.low <= series.truth &&
			series.truth <= result.high;
		errors[i] = fabs(result.value - (double)series.truth) / truth;
		widths[i] = (double)(result.high - result.low) / truth;
	}
	return (struct score){ (double)held / TRIALS, median(errors),
			       median(widths) };
}

static const struct {
	int sets, rounds;
} schedules[] = { { 2, 40 }, { 3, 30 }, { 4, 50 }, { 10, 40 } };

TEST(steady_programs_are_held_closely)
{
	for (size_t s = 0; s < ARRAY_SIZE(schedules); s++) {
		struct score got = score((struct program){ .mean = 200 },
					 schedules[s].sets,
					 schedules[s].rounds);

		EXPECT_GE(got.held, 0.9);
		EXPECT_LT(got.width, 0.1);
	}
}

TEST(rare_events_are_held)
{
	static const double per_slice[] = { 0.001, 0.01, 0.1, 1 };

	for (size_t s = 0; s < ARRAY_SIZE(schedules); s++)
		for (size_t r = 0; r < ARRAY_SIZE(per_slice); r++) {
			struct program rare = { .mean = per_slice[r] };
			struct score got = score(rare, schedules[s].sets,
						 schedules[s].rounds);

			EXPECT_GE(got.held, 0.9);
			EXPECT_GT(got.width, 0);
		}
}

TEST(periodic_programs_are_held_at_every_period)
{
	static const double periods[] = { 0.37, 1, 1.5, 2,  2.5, 3,  4,	 5,
					  7,	9, 10,	16, 20,	 30, 100 };
	static const int parts[] = { 2, 10 }; /* one of which is busy */
	double worst = 1;

	for (size_t s = 0; s < ARRAY_SIZE(schedules); s++)
		for (size_t p = 0; p < ARRAY_SIZE(periods); p++)
			for (size_t d = 0; d < ARRAY_SIZE(parts); d++) {
				int64_t period = lround(periods[p] * SLICE);
				struct program program = { .period = period,
							   .busy = period /
								   parts[d] };

				worst = fmin(worst,
					     score(program, schedules[s].sets,
						   schedules[s].rounds)
						     .held);
			}
	TH_LOG("the worst program was held in %.0f%% of trials", 100 * worst);
	EXPECT_GE(worst, 0.9);
}

TEST(phases_that_match_the_rotation_do_not_alias)
{
	struct program half = { .period = 10 * SLICE, .busy = 5 * SLICE };
	struct program one_slice = { .period = 10 * SLICE, .busy = SLICE };

	EXPECT_LT(score(half, 10, 200).error, 0.02);
	EXPECT_LT(score(one_slice, 10, 200).error, 0.05);
}

static struct pmc_result scaled(uint64_t count, uint64_t enabled,
				uint64_t eligible, uint64_t running)
{
	const struct series series = { .row.time_enabled = enabled,
				       .value = { count, running },
				       .spread.time_eligible = eligible };

	return estimate(&series);
}

TEST(scaling_is_exact_arithmetic)
{
	struct pmc_result result = scaled(250000, 100, 100, 25);

	EXPECT_EQ(1000000, result.estimate);
	EXPECT_EQ(250000, result.raw);
	EXPECT_TRUE(result.coverage == 0.25);
	EXPECT_STREQ("estimated", pmc_result_status_name(result.status));
	EXPECT_FALSE(result.flags & PMC_RESULT_INTERVAL);
	EXPECT_EQ(1ULL << 41,
		  scaled(1ULL << 40, 1ULL << 40, 1ULL << 40, 1ULL << 39)
			  .estimate);
	EXPECT_EQ((1ULL << 62) + 2,
		  scaled((1ULL << 61) + 1, 1ULL << 60, 1ULL << 60, 1ULL << 59)
			  .estimate);
	EXPECT_EQ(UINT64_MAX, scaled(1ULL << 63, 100, 100, 1).estimate);
}

TEST(only_a_task_that_never_ran_has_a_zero_without_a_turn)
{
	struct pmc_result result = scaled(0, 100, 100, 0);

	EXPECT_STREQ("not counted", pmc_result_status_name(result.status));
	EXPECT_EQ(0, result.flags);
	EXPECT_NE(NULL, strstr(result.why, "never had a turn"));
	EXPECT_NE(NULL, strstr(scaled(0, 100, 0, 0).why, "cores that lack"));
	result = scaled(0, 0, 0, 0);
	EXPECT_STREQ("exact", pmc_result_status_name(result.status));
	EXPECT_TRUE(result.coverage == 1);
}

TEST(nothing_is_scaled_across_kinds_of_core)
{
	struct pmc_result result = scaled(1000, 100, 50, 50);

	EXPECT_EQ(1000, result.estimate);
	EXPECT_EQ(PMC_STATUS_PARTIAL, result.status);
	result = scaled(1000, 100, 50, 25);
	EXPECT_EQ(2000, result.estimate);
	EXPECT_EQ(PMC_STATUS_PARTIAL | PMC_RESULT_ESTIMATED, result.status);
	EXPECT_STREQ("partly covered", pmc_result_status_name(result.status));
}

TEST(an_interval_needs_two_slices_and_starts_at_what_was_seen)
{
	struct series series = { 0 };
	struct pmc_result result;

	add_slice(&series, 1ULL << 40, 1000, true);
	add_slice(&series, 0, 2000, false);
	EXPECT_FALSE(estimate(&series).flags & PMC_RESULT_INTERVAL);
	add_slice(&series, 0, 1000, true);
	result = estimate(&series);
	EXPECT_TRUE(result.flags & PMC_RESULT_INTERVAL);
	EXPECT_EQ(1ULL << 40, result.low);
	EXPECT_GT(result.high, 1ULL << 43);

	result.size = offsetof(struct pmc_result, low_value) - 1;
	EXPECT_EQ(-EINVAL,
		  pmc_estimate(&series.row, &series.value, NULL, &result));
}

TEST_HARNESS_MAIN
