// SPDX-License-Identifier: GPL-2.0
/* Needs nohz_full=1: a task that has that CPU to itself is not interrupted. */
#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/perf.h"

/* Calls by IPI, switches, and what else may have kept the task from running. */
static uint64_t disturbances(pid_t pid)
{
	uint64_t sum = interrupts("CAL:", 1) + interrupts("NMI:", 1);
	char path[32];

	sprintf(path, "/proc/%d/status", pid);
	return sum +
	       strtoull(strstr(read_text(path), "nonvoluntary_ctxt_switches:") +
				27,
			NULL, 10);
}

FIXTURE(nohz)
{
	pid_t loner;
};

FIXTURE_SETUP(nohz)
{
	const char *cpus = read_text("/sys/devices/system/cpu/nohz_full");

	if (!cpus || strcmp(cpus, "1\n"))
		SKIP(return, "needs nohz_full=1");
	pin(0, 0);
	self->loner = spawn_stranger(1);
	usleep(200000);
}

FIXTURE_TEARDOWN(nohz)
{
	if (self->loner)
		dismiss(self->loner);
}

TEST_F(nohz, machine_wide_leases_leave_it_alone)
{
	uint64_t least = UINT64_MAX;

	/* The kernel has reasons of its own, but not every time. */
	for (int try = 0; try < 20 && least; try++) {
		uint64_t count = disturbances(self->loner);
		int cpus = lease_instructions(PMC_TARGET_CPUS, 0,
					      PMC_LEASE_START);
		int all = lease_instructions(PMC_TARGET_ALL_TASKS, 0,
					     PMC_LEASE_START);

		EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN),
			  (long)read_rows(cpus).nr);
		EXPECT_EQ(PMC_STATUS_PARTIAL,
			  find_row(read_rows(all), self->loner)->row.status);
		EXPECT_EQ(1, proc_value(proc_pmc(self->loner),
					"instructions:u@partial"));
		call(all, PMC_IOC_STOP, NULL);
		close(all);
		close(cpus);

		count = disturbances(self->loner) - count;
		least = count < least ? count : least;
	}
	EXPECT_EQ(0U, least);
}

TEST_F(nohz, nor_do_their_sets_rotate_there)
{
	uint64_t least = UINT64_MAX;
	struct ask ask;

	ask_init(&ask, PMC_TARGET_ALL_TASKS, 0,
		 PMC_LEASE_START | PMC_LEASE_ROTATE);
	ask.req.slice_us = 1000;
	ask_instructions(&ask);
	ask_branches(&ask)->set = 1;
	ask_grant(&ask);

	/* Have it switch in under the lease. */
	kill(self->loner, SIGSTOP);
	ASSERT_EQ(self->loner, waitpid(self->loner, NULL, WUNTRACED));
	kill(self->loner, SIGCONT);
	usleep(200000);
	for (int try = 0; try < 20 && least; try++) {
		uint64_t ticks = interrupts("LOC:", 1);

		usleep(100000);
		ticks = interrupts("LOC:", 1) - ticks;
		least = ticks < least ? ticks : least;
	}
	EXPECT_EQ(0U, least);
}

TEST_F(nohz, unless_asked)
{
	for (uint32_t target = PMC_TARGET_ALL_TASKS; target <= PMC_TARGET_CPUS;
	     target++) {
		struct ask ask;
		int fd;

		ask_init(&ask, target, 0, PMC_LEASE_START);
		ask_instructions(&ask);
		ask_cpus(&ask, 3);
		fd = ask_grant(&ask);
		while (total(fd) < 5000000)
			usleep(1000);
		EXPECT_EQ(0U, status_of(fd));
		close(fd);
	}
}

TEST_HARNESS_MAIN
