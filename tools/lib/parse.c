// SPDX-License-Identifier: GPL-2.0
/*
 * Parses numbers, times, separators and lists of CPUs. parse.h describes each call.
 */
#include <inttypes.h>
#include <string.h>

#include "parse.h"
#include "util.h"

/* Ten years, so that sums of times cannot overflow. */
#define MAX_DURATION (NS_PER_S * 3600 * 24 * 3650)

/* Moves *@text past its digits. Fails if there are none, or too many. */
static bool take_number(const char **text, uint64_t *value)
{
	bool ok = pmcs_is_digit(**text);

	for (*value = 0; pmcs_is_digit(**text); ++*text)
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, **text - '0', value))
			ok = false;
	return ok;
}

uint64_t parse_number(const char *what, const char *text, uint64_t min,
		      uint64_t max)
{
	const char *rest = text;
	uint64_t value;

	if (!take_number(&rest, &value) || *rest || value < min || value > max)
		die("bad %s '%s'; give a whole number from %" PRIu64
		    " to %" PRIu64,
		    what, text, min, max);
	return value;
}

/* Returns the nanoseconds in a unit of time, or 0 if there is no such unit. */
static uint64_t unit_ns(const char *suffix)
{
	static const struct {
		const char *suffix;
		uint64_t ns;
	} units[] = {
		{ "", NS_PER_MS },	{ "us", 1000 },
		{ "ms", NS_PER_MS },	{ "s", NS_PER_S },
		{ "m", 60 * NS_PER_S }, { "h", 3600 * NS_PER_S },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(suffix, units[i].suffix))
			return units[i].ns;
	return 0;
}

uint64_t parse_duration(const char *what, const char *text)
{
	uint64_t unit = unit_ns(text + strspn(text, "0123456789."));
	const char *rest = text;
	uint64_t whole, ns;
	bool ok = take_number(&rest, &whole) ||
		  (text[0] == '.' && pmcs_is_digit(text[1]));

	if (!unit || whole > MAX_DURATION / unit)
		ok = false;
	ns = whole * unit;
	if (*rest == '.')
		for (rest++; pmcs_is_digit(*rest); rest++) {
			unit /= 10;
			ns += (uint64_t)(*rest - '0') * unit;
		}
	if (!ok || *rest == '.')
		die("bad %s '%s'; give milliseconds, or a time such as 250us, 0.5s, 2m or 1h",
		    what, text);
	return ns;
}

uint64_t parse_size(const char *what, const char *text)
{
	static const char units[] = "bkmg";
	const char *rest = text, *unit = NULL;
	uint64_t size;

	if (take_number(&rest, &size) && *rest && !rest[1])
		unit = strchr(units, pmcs_lower(*rest));
	if (!unit || !size ||
	    __builtin_mul_overflow(size, 1ULL << 10 * (unit - units), &size))
		die("bad %s '%s'; give a size with B, K, M or G, such as 8M",
		    what, text);
	return size;
}

char parse_separator(const char *text)
{
	if (!strcmp(text, "\\t"))
		return '\t';
	if (strlen(text) != 1 || strchr("\"\r\n", *text) || (*text & 0x80))
		die("bad separator '%s'; give one character that is no quote or line end, as in -x,",
		    text);
	return *text;
}

/* Moves *@text past "3" or "3-5". */
static bool take_range(const char **text, uint64_t *first, uint64_t *last)
{
	if (!take_number(text, first))
		return false;
	*last = *first;
	if (**text != '-')
		return true;
	++*text;
	return take_number(text, last);
}

void parse_cpus(const char *what, const char *text, struct cpu_list *cpus)
{
	const char *rest = text;
	uint64_t first, last;

	do {
		if (!take_range(&rest, &first, &last) ||
		    (*rest && *rest != ','))
			die("bad CPU list '%s' for %s; give numbers and ranges, as in 0-3,8",
			    text, what);
		if (first > last)
			die("bad CPU list '%s' for %s: a range runs backwards; write it as %" PRIu64
			    "-%" PRIu64,
			    text, what, last, first);
		if (last >= MAX_CPUS)
			die("bad CPU list '%s' for %s: there is no CPU %" PRIu64
			    "; choose from /sys/devices/system/cpu/online",
			    text, what, last);
		for (; first <= last; first++)
			cpus->bits[first / 8] |= 1U << first % 8;
	} while (*rest++);
}
