// SPDX-License-Identifier: GPL-2.0
/*
 * Prints how many instructions all the rig's CPUs have run, in both modes. The oracle
 * knows that without a counter, so asking takes nothing from a profiler.
 */
#include <inttypes.h>

#include "../../lib/lease.h"

int main(void)
{
	uint64_t sum = 0;

	MUST(rig_present());
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		pin(0, cpu);
		sum += rig_user_instructions() + rig_kernel_instructions();
	}
	printf("%" PRIu64 "\n", sum);
	return 0;
}
