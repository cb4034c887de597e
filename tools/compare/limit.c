// SPDX-License-Identifier: GPL-2.0
/*
 * Parses and applies limits, which have the form NAME[@REGIONS]=CHANGE.
 * They are kept as integers, so that no rounding can change a verdict.
 * compare.h describes each call.
 */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "compare.h"

#define DIGITS "0123456789"
#define MAX_DIGITS 20
/* The decimal places that a change may have, and what 1 and 100% are in those. */
#define PLACES 6
#define ONE 1000000
#define WHOLE 100000000

/* Takes the signs off the start of *@text.  With none, it is a rise. */
static unsigned int take_directions(const char **text)
{
	unsigned int directions = 0;

	for (;; ++*text) {
		unsigned int sign = (**text == '+' ? RISE : 0) |
				    (**text == '-' ? FALL : 0);

		if (!(sign & ~directions))
			return directions ?: RISE;
		directions |= sign;
	}
}

static bool parse_change(struct limit *limit)
{
	const char *text = limit->change, *rest;
	size_t whole, places = 0;

	limit->directions = take_directions(&text);
	whole = strspn(text, DIGITS);
	rest = text + whole;
	if (*rest == '.') {
		places = strspn(rest + 1, DIGITS);
		rest += 1 + places;
	}
	limit->relative = !strcmp(rest, "%");
	if (!(whole + places) || whole > MAX_DIGITS || places > PLACES ||
	    (!limit->relative && *rest))
		return false;
	for (; text < rest; text++)
		if (*text != '.')
			limit->value = limit->value * 10 + (*text - '0');
	for (; places < PLACES; places++)
		limit->value *= 10;
	return true;
}

/*
 * An event's name may contain '=' but not '@', and a region's may contain both.
 * So the change follows the last '=', and the regions follow the first '@'.
 */
void limit_parse(struct limit *limit, const char *text, bool totals_only)
{
	const char *equals = strrchr(text, '=');
	char *at;

	*limit = (struct limit){ .text = text, .totals_only = totals_only };
	limit->change = equals ? equals + 1 : "";
	if (!equals || strchr("=@", *text) || !parse_change(limit))
		die("bad limit '%s'; give an event or a metric, and the percentage or amount (to %d places) by which it may rise, or with - fall, as in instructions:u=0.5%%, branches@solve=1000 or ipc=-2%%",
		    text, PLACES);
	limit->event = must_format("%.*s", (int)(equals - text), text);
	at = strchr(limit->event, '@');
	if (!at)
		return;
	if (totals_only)
		die("bad limit '%s': the totals are no region; leave out the @, or use --max",
		    text);
	*at = '\0';
	limit->regions = at + 1;
}

bool limit_covers(const struct limit *limit, const struct scope *scope,
		  const char *event)
{
	if (strcasecmp(limit->event, event))
		return false;
	if (!scope->name)
		return !limit->regions;
	if (!limit->regions)
		return !limit->totals_only;
	return !strcmp(limit->regions, scope->name) ||
	       !fnmatch(limit->regions, scope->name, 0);
}

static bool is_count_past(const struct limit *limit, sum_t old, sum_t new)
{
	sum_t size = new > old ? new - old : old - new, allowed;

	if (!limit->relative)
		return size > limit->value / ONE;
	return !__builtin_mul_overflow(old, limit->value, &allowed) &&
	       size > allowed / WHOLE;
}

bool limit_is_exceeded(const struct limit *limit, const struct change *change)
{
	long double size = change_size(change), old = change->sides[OLD].real;
	long double allowed = (long double)limit->value / ONE;

	if (!(limit->directions & (size > 0 ? RISE : FALL)))
		return false;
	if (change->is_whole)
		return is_count_past(limit, change->sides[OLD].count,
				     change->sides[NEW].count);
	if (limit->relative)
		allowed *= fabsl(old) / 100;
	/* A change of just the limit passes, although 0.1 has no exact form. */
	return fabsl(size) > allowed + 1e-14L * fabsl(old);
}

void limit_free(struct limit *limit)
{
	free(limit->event);
}
