// SPDX-License-Identifier: GPL-2.0
/*
 * What the real commands run: a process and its forked child that yield to each
 * other, and measure their own round trips.
 *
 * When events take turns, a switch costs more or less by the sets that the two
 * tasks are on, and one measurement is too short to see more than a few. So it
 * is made many times, and in between each task runs a loop that moves it on.
 */
#include <sys/mman.h>

#include "bench.h"

/* A real CPU needs more of the loops before every event has had a turn. */
#define RIG_REPEATS 31
#define REAL_REPEATS 401

struct workload *workload_map(int fd)
{
	struct workload *workload = mmap(NULL, sizeof(*workload),
					 PROT_READ | PROT_WRITE, MAP_SHARED, fd,
					 0);

	MUST(workload != MAP_FAILED);
	return workload;
}

void workload_run(struct workload *workload)
{
	unsigned int repeats = rig_present() ? RIG_REPEATS : REAL_REPEATS;
	struct cost costs[REAL_REPEATS];
	pid_t child;

	/* It would wait for ever for a child that has died. */
	alarm(120);
	meter_init(workload->use_oracle);
	round_trip_init();
	go_real_time(0);
	child = spawn();
	if (!child) {
		round_trip_answer(repeats);
		_exit(0);
	}
	for (unsigned int i = 0; i < repeats; i++) {
		costs[i] = round_trip_measure();
		spin(PROOF_INSTRUCTIONS);
	}
	MUST(!reap(child));

	costs_sort(costs, repeats);
	workload->least = costs[0];
	workload->median = costs[repeats / 2];
	workload->most = costs[repeats - 1];
	workload->loops = 2 * repeats;
}
