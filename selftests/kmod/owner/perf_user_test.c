// SPDX-License-Identifier: GPL-2.0
/* Whom a refusal and pmcdev info name, while perf has the PMU. */
#include "lib/harness.h"
#include "lib/perf.h"
#include "lib/watch.h"

#define SOURCES "/sys/bus/event_source/devices/"

/* On hybrids, each kind of core has a PMU of its own. */
static int open_core(void)
{
	const char *atom = read_text(SOURCES "cpu_atom/type");

	return perf_instructions_on(atom ? strtoul(atom, NULL, 10) : 0);
}

/* A software event, and the package's energy where there is that. */
static int open_others(void)
{
	const char *power = read_text(SOURCES "power/type");
	struct perf_event_attr attr = { .size = sizeof(attr), .config = 2 };

	if (power) {
		attr.type = strtoul(power, NULL, 10);
		MUST(syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) >= 0 ||
		     !rig_present());
	}
	attr.type = PERF_TYPE_SOFTWARE;
	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

static pid_t spawn_user(const char *name, int (*open_events)(void))
{
	pid_t pid = spawn();

	if (pid) {
		await_stop(pid);
		return pid;
	}
	prctl(PR_SET_NAME, name);
	MUST(open_events() >= 0);
	for (;;)
		raise(SIGSTOP);
}

TEST(only_those_with_events_of_the_cores_are_blamed)
{
	pid_t bystander = spawn_user("bystander", open_others), culprit;
	struct job job;
	char who[64];

	ASSERT_RUNS(0, &job, "pmcdev info");
	EXPECT_HAS(job.out, "; idle");

	culprit = spawn_user("the \033culprit", open_core);
	snprintf(who, sizeof(who), "PMU, for pid %d (the ?culprit)", culprit);
	ASSERT_RUNS(125, &job, "pmcdev watch");
	EXPECT_HAS(job.err, who);
	EXPECT_FALSE(strstr(job.err, "bystander"));
	ASSERT_RUNS(0, &job, "pmcdev info; pmcdev info -j");
	EXPECT_HAS(job.out, who);
	EXPECT_HAS(job.out, "\"perf_users\":1,");
	EXPECT_FALSE(strstr(job.out, "idle"));

	ASSERT_RUNS(0, &job, AS_MEMBER "pmcdev info");
	EXPECT_HAS(job.out, "PMU, for 1 process that this user cannot see");
	dismiss(culprit);
	dismiss(bystander);
}

TEST_HARNESS_MAIN
