// SPDX-License-Identifier: GPL-2.0
/* Steps that most command lines take. */
#include <stdlib.h>

#include "options.h"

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
