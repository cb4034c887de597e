// SPDX-License-Identifier: MIT
/*
 * Scales a count that covers only part of the time up to the whole, and finds its
 * 95% confidence interval.  result.c calls pmc_estimate() for each event of an
 * item.  A slice is one turn of the event on a counter.  "The estimate" in
 * docs/multiplexing.md gives the formulas and the reasons for them.
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "plan/plan.h"
#include "support/student.h"

/* Converts a 128-bit sum from struct pmc_spread, whose low word comes first. */
static long double from_128_bits(const __u64 words[2])
{
	return words[1] * 0x1p64L + words[0];
}

static uint64_t saturate(long double x)
{
	return x < 0x1p64L ? (uint64_t)x : UINT64_MAX;
}

/*
 * The factor that widens the variance because slices are not drawn independently.
 * @share is the part of the time that was counted.
 *
 * The module schedules n sets as a Latin square.  If the program's phases have
 * the worst period, that varies n / (n - 1) times as much as independent draws,
 * which is 1 / (1 - share).  A share above one half cannot come from taking equal
 * turns, and there the factor shrinks with the time that was missed.
 */
static long double design_factor(long double share)
{
	return share <= 0.5L ? 1 / (1 - share) : 4 * (1 - share);
}

/* The variance of the raw count, from how far each slice lies from the mean rate. */
static long double variance(const struct pmc_value *value,
			    const struct pmc_spread *spread)
{
	long double rate = (long double)value->count / value->time_running;
	long double squares = from_128_bits(spread->cc) -
			      2 * rate * from_128_bits(spread->ct) +
			      rate * rate * from_128_bits(spread->tt);

	return squares > 0 ? squares * spread->slices / (spread->slices - 1) :
			     0;
}

static void set_interval(const struct pmc_value *value,
			 const struct pmc_spread *spread,
			 struct pmc_result *result)
{
	long double count = value->count;
	long double share = (long double)value->time_running /
			    spread->time_eligible;
	long double widened = design_factor(share) * variance(value, spread);
	/*
	 * The variance has a floor: a rare event is not certain because its
	 * slices agree.
	 */
	long double least = (1 - share) * (count + 1);
	long double v = widened > least ? widened : least;
	long double t = pmcs_student_t(spread->slices - 1);
	long double half = t * __builtin_sqrtl(v);
	/*
	 * Counts come in bursts, and a sample that missed some also shows too
	 * little spread.  So raise the upper end, as a Poisson interval does.
	 */
	long double skew = (t * t + 1) / 2 * v / (count + 1);
	long double low = (count - half) / share;

	result->flags |= PMC_RESULT_INTERVAL;
	result->low = low > count ? saturate(low) : value->count;
	result->high = saturate((count + half + skew) / share + 1);
}

/* Scales the count from the time that it was on a counter to @time, and rounds it. */
static uint64_t scale(const struct pmc_value *value, uint64_t time)
{
	unsigned __int128 scaled = (unsigned __int128)value->count * time;

	scaled = (scaled + value->time_running / 2) / value->time_running;
	return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

int pmci_result_reset(struct pmc_result *result)
{
	size_t inputs = offsetof(struct pmc_result, status);

	if (result->size < offsetof(struct pmc_result, low_value))
		return pmci_fail_literal(
			EINVAL,
			"the result is too small; set its size to sizeof(struct pmc_result)");
	memset((char *)result + inputs, 0, result->size - inputs);
	return 0;
}

int pmc_estimate(const struct pmc_row *row, const struct pmc_value *value,
		 const struct pmc_spread *spread, struct pmc_result *result)
{
	uint64_t eligible = spread ? spread->time_eligible : row->time_enabled;
	int ret = pmci_result_reset(result);

	if (ret)
		return ret;
	result->status = row->status & PMC_STATUS_INEXACT;
	/* A task that never ran missed nothing: its zero is exact. */
	if (row->time_enabled && !value->time_running) {
		result->status |= PMC_RESULT_NOT_COUNTED;
		result->why =
			eligible ?
				"its set never had a turn; count for longer, in shorter slices, or fewer events" :
				"it ran only on cores that lack this event, or that were not chosen; pin it to the others";
		return 0;
	}
	result->flags = PMC_RESULT_VALUE;
	result->raw = result->estimate = value->count;
	result->coverage = 1;
	if (value->time_running < row->time_enabled)
		result->coverage = (double)value->time_running /
				   (double)row->time_enabled;
	if (eligible < row->time_enabled)
		result->status |= PMC_STATUS_PARTIAL;
	if (value->time_running && value->time_running < eligible) {
		result->status |= PMC_RESULT_ESTIMATED;
		result->estimate = scale(value, eligible);
		result->slices = spread ? spread->slices : 0;
		if (result->slices >= 2)
			set_interval(value, spread, result);
	}
	result->value = (double)result->estimate;
	return 0;
}

const char *pmc_result_status_name(uint32_t status)
{
	return pmc_status_name(status);
}
