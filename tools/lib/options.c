// SPDX-License-Identifier: GPL-2.0
/* Steps that most command lines take. */
#include <stdlib.h>

#include "options.h"

/* Anything shorter measures little but the work of reading the counters. */
#define MIN_INTERVAL_US 100

void exit_with_usage(const char *usage)
{
	fputs(usage, stdout);
	must_flush(stdout);
	exit(0);
}

void refuse_operands(int argc, char **argv)
{
	if (optind < argc)
		die("unexpected argument '%s'; see 'pmcdev %s --help'",
		    argv[optind], argv[0]);
}

uint64_t parse_nonzero_duration(const char *what, const char *text)
{
	uint64_t ns = parse_duration(what, text);

	if (!ns)
		die("bad %s '%s'; give a time above zero", what, text);
	return ns;
}

uint64_t parse_interval(const char *what, const char *text)
{
	uint64_t ns = parse_duration(what, text);

	if (ns / 1000 < MIN_INTERVAL_US)
		die("bad %s '%s'; give a time of at least %dus", what, text,
		    MIN_INTERVAL_US);
	return ns;
}
