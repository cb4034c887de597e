// SPDX-License-Identifier: GPL-2.0
/*
 * with_mpi N: thread T of rank R spends N * (2 * R + T + 1) instructions in
 * "solve" and 100,000 in "halo". Rank 0 alone spends 2 in "output".
 */
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>

#include <pmcdev.h>

#include "spin.h"

static void set_policy(int policy)
{
	struct sched_param param = { sched_get_priority_min(policy) };

	if (sched_setscheduler(0, policy, &param))
		abort();
}

/*
 * Not inlined, so that all regions have the same instructions around them. A
 * read that is switched out repeats, and that shows in a count, so the other
 * ranks are kept off the CPU meanwhile.
 */
static __attribute__((noipa)) void work(const char *name,
					unsigned long instructions)
{
	set_policy(SCHED_FIFO);
	pmc_region_begin(name);
	spin(instructions);
	pmc_region_end(name);
	set_policy(SCHED_OTHER);
}

int main(int argc, char **argv)
{
	unsigned long instructions = strtoul(argv[argc - 1], NULL, 10);
	int rank, level;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(2)
	{
		work("solve",
		     instructions * (2 * rank + omp_get_thread_num() + 1));
#pragma omp barrier
#pragma omp master
		MPI_Barrier(MPI_COMM_WORLD);
		work("halo", 100000);
	}
	if (!rank)
		work("output", 2);
	return MPI_Finalize();
}
