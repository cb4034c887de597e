// SPDX-License-Identifier: GPL-2.0
/* An option's value as a CPU list, a number, a time and a limit, each against a second reading. */
#include <errno.h>
#include <math.h>
#include <regex.h>

#include "../../tools/compare/compare.h"
#include "harness.h"

struct typed {
	const char *text;
	struct cpu_list cpus;
	uint64_t number;
	struct limit limit;
};

static bool matches(regex_t *compiled, const char *pattern, const char *text)
{
	if (!compiled->re_nsub)
		CHECK(!regcomp(compiled, pattern, REG_EXTENDED));
	return !regexec(compiled, text, 0, NULL, 0);
}

static void as_cpus(void *context)
{
	struct typed *value = context;

	parse_cpus("-C", value->text, &value->cpus);
}

static bool expected_cpus(const char *text, struct cpu_list *cpus)
{
	static regex_t form;
	char *rest = (char *)text;

	if (!matches(&form, "^[0-9]+(-[0-9]+)?(,[0-9]+(-[0-9]+)?)*$", text))
		return false;
	do {
		unsigned long first = strtoul(rest, &rest, 10);
		unsigned long last = *rest == '-' ?
					     strtoul(rest + 1, &rest, 10) :
					     first;

		if (first > last || last >= MAX_CPUS)
			return false;
		for (unsigned long cpu = first; cpu <= last; cpu++)
			cpus->bits[cpu >> 3] |= 1 << (cpu & 7);
	} while (*rest++);
	return true;
}

static void check_cpus(struct typed *value)
{
	struct cpu_list cpus = { 0 };
	bool valid = expected_cpus(value->text, &cpus);

	CHECK(survives(as_cpus, value) == valid);
	CHECK(!valid || !memcmp(&cpus, &value->cpus, sizeof(cpus)));
}

static void as_number(void *context)
{
	struct typed *value = context;

	value->number = parse_number("number", value->text, 0, UINT64_MAX);
}

static void check_number(struct typed *value)
{
	static regex_t form;
	bool valid = matches(&form, "^([0-9]+)$", value->text);
	uint64_t number;

	errno = 0;
	number = strtoull(value->text, NULL, 10);
	valid &= !errno;
	CHECK(survives(as_number, value) == valid);
	CHECK(!valid || value->number == number);
}

static void as_duration(void *context)
{
	struct typed *value = context;

	value->number = parse_duration("time", value->text);
}

static void check_duration(struct typed *value)
{
	static regex_t form;
	bool valid = matches(&form,
			     "^([0-9]+\\.?[0-9]*|\\.[0-9]+)(us|ms|s|m|h)?$",
			     value->text);
	const long double ten_years = 3650.0L * 24 * 3600e9;
	char *unit;
	long double ns = strtold(value->text, &unit);

	ns *= *unit == 'u'	? 1e3 :
	      *unit == 's'	? 1e9 :
	      *unit == 'h'	? 3600e9 :
	      strcmp(unit, "m") ? 1e6 :
				  60e9;
	if (survives(as_duration, value))
		/* Places that are worth less than a nanosecond are rounded one by one. */
		CHECK(valid && fabsl(ns - value->number) < 20);
	else
		CHECK(!valid || ns > ten_years);
}

static void as_limit(void *context)
{
	struct typed *value = context;

	limit_parse(&value->limit, value->text, false);
}

static void check_limit(struct typed *value)
{
	const struct limit *limit = &value->limit;
	const struct change none = { .is_whole = true,
				     .sides = { { .count = 1, .real = 1 },
						{ .count = 1, .real = 1 } } };
	long double change;

	if (!survives(as_limit, value))
		return;
	change = 1e6 *
		 strtold(limit->change + strspn(limit->change, "+-"), NULL);
	CHECK(fabsl(change - limit->value) <= change * 1e-15);
	CHECK(*limit->event && !limit_is_exceeded(limit, &none));
	limit_free(&value->limit);
}

void fuzz(char *text, size_t size)
{
	struct typed value = { .text = text };

	check_cpus(&value);
	check_number(&value);
	check_duration(&value);
	check_limit(&value);
}
