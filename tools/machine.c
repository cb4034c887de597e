// SPDX-License-Identifier: GPL-2.0
/* Which CPU the counts come from. */
#include <cpuid.h>
#include <string.h>

#include "common.h"

#define CPUID_BRAND 0x80000002

char *cpu_name(char name[CPU_NAME_SIZE])
{
	unsigned int words[3][4] = { 0 };
	size_t start, end;

	for (unsigned int i = 0; i < ARRAY_SIZE(words); i++)
		__get_cpuid(CPUID_BRAND + i, &words[i][0], &words[i][1],
			    &words[i][2], &words[i][3]);
	memcpy(name, words, sizeof(words));
	name[sizeof(words)] = '\0';

	start = strspn(name, " ");
	for (end = strlen(name); end > start && name[end - 1] == ' ';)
		end--;
	memmove(name, name + start, end - start);
	name[end - start] = '\0';
	return name;
}

const char *vendor_name(uint32_t vendor)
{
	static const char *const names[] = {
		[PMC_VENDOR_NONE] = "none",
		[PMC_VENDOR_INTEL] = "Intel",
		[PMC_VENDOR_AMD] = "AMD",
	};

	return vendor < ARRAY_SIZE(names) ? names[vendor] : "unknown";
}

void json_machine(FILE *out, const struct pmc_info *info)
{
	char name[CPU_NAME_SIZE];

	fputs("{\"name\":", out);
	json_string(out, cpu_name(name));
	fprintf(out,
		",\"vendor\":\"%s\",\"family\":%u,\"model\":%u,\"virtual\":%s}",
		vendor_name(info->out_vendor), info->out_family,
		info->out_model,
		info->out_state & PMC_INFO_HYPERVISOR ? "true" : "false");
}
