// SPDX-License-Identifier: GPL-2.0
/*
 * Parses and applies limits, which have the form EVENT[@REGIONS]=RISE.
 * Percentages are kept as integers, so that no rounding can change a verdict.
 * compare.h describes each call.
 */
#include <fnmatch.h>
#include <string.h>

#include "compare.h"

#define DIGITS "0123456789"
#define MAX_DIGITS 20
/* The decimal places that a percentage may have. */
#define PLACES 6
/* 100%, in the millionths of a percent that &limit.value holds. */
#define WHOLE 100000000

static bool parse_rise(struct limit *limit)
{
	const char *text = limit->rise + (*limit->rise == '+');
	size_t whole = strspn(text, DIGITS), places = 0;
	const char *rest = text + whole;

	if (*rest == '.') {
		places = strspn(rest + 1, DIGITS);
		rest += 1 + places;
	}
	limit->relative = !strcmp(rest, "%");
	if (!(whole + places) || whole > MAX_DIGITS || places > PLACES ||
	    (!limit->relative && text[whole]))
		return false;
	for (; text < rest; text++)
		if (*text != '.')
			limit->value = limit->value * 10 + (*text - '0');
	for (; limit->relative && places < PLACES; places++)
		limit->value *= 10;
	return true;
}

/*
 * An event's name may contain '=' but not '@', and a region's may contain both.
 * So the rise follows the last '=', and the regions follow the first '@'.
 */
void limit_parse(struct limit *limit, const char *text, bool totals_only)
{
	const char *equals = strrchr(text, '=');
	char *at;

	*limit = (struct limit){ .text = text, .totals_only = totals_only };
	limit->rise = equals ? equals + 1 : "";
	if (!equals || strchr("=@", *text) || !parse_rise(limit))
		die("bad limit '%s'; give an event and the percentage (to %d places) or count by which it may rise, as in instructions:u=0.5%% or branches@solve=1000",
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

bool limit_is_exceeded(const struct limit *limit, sum_t old, sum_t new)
{
	sum_t allowed;

	if (new <= old)
		return false;
	if (!limit->relative)
		return new - old > limit->value;
	return !__builtin_mul_overflow(old, limit->value, &allowed) &&
	       new - old > allowed / WHOLE;
}

void limit_free(struct limit *limit)
{
	free(limit->event);
}
