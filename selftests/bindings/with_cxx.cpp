// SPDX-License-Identifier: GPL-2.0
/* with_cxx N: three calls of "work", of N instructions each, in "outer". */
#include <cstdio>
#include <stdexcept>

#include <pmcdev.hpp>

#include "spin.h"

static void work(unsigned long instructions)
{
	PMC_SCOPE("work");

	spin(instructions);
}

int main(int, char **argv)
{
	unsigned long instructions = std::stoul(argv[1]);
	pmc_counter_t counter;

	{
		pmcdev::region outer(std::string("out") + "er");

		if (outer.error())
			return 1;
		for (int i = 0; i < 3; i++)
			work(instructions);
	}
	{
		PMC_SCOPE_ALL("whole");
	}
	try {
		char name[16] = "thrown";
		PMC_SCOPE(name);

		name[0] = 'x';
		throw std::runtime_error(name);
	} catch (const std::runtime_error &) {
	}
	if (pmc_region_read("work", 0, &counter))
		return 1;
	std::printf("%lu %lu\n", pmc_counter_calls(&counter),
		    pmc_count(&counter, 0));
}
