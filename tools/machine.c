// SPDX-License-Identifier: GPL-2.0
/* Which CPU the counts come from, just as the library's reports have it. */
#include <text.h>

#include "common.h"

char *cpu_name(char name[CPU_NAME_SIZE])
{
	return pmci_cpu_name(name);
}

const char *vendor_name(uint32_t vendor)
{
	return pmci_vendor_name(vendor);
}

void json_machine(FILE *out, const struct pmc_info *info)
{
	pmci_json_machine(out, info);
}
