// SPDX-License-Identifier: GPL-2.0
/* with_papi N: three calls of "work" in "outer", written for PAPI. */
#include <stdlib.h>

#include <papi.h>

#include "spin.h"

static void check(int code)
{
	if (code != PAPI_OK)
		exit(1);
}

int main(int argc, char **argv)
{
	unsigned long instructions = strtoul(argv[argc - 1], NULL, 10);

	check(PAPI_hl_region_begin("early"));
	check(PAPI_hl_region_end("early"));
	check(PAPI_hl_stop());

	check(PAPI_hl_region_begin("outer"));
	for (int i = 0; i < 3; i++) {
		check(PAPI_hl_region_begin("work"));
		spin(instructions);
		check(PAPI_hl_region_end("work"));
	}
	check(PAPI_hl_read("outer"));
	check(PAPI_hl_region_end("outer"));
	return PAPI_hl_region_end("never") == PAPI_OK;
}
