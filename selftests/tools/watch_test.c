// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev watch, alone and among other holders.
 *
 * Everyday: skylake
 * Matrix: skylake zen2 zen2@6.1 skylake@6.12-rt zen2@latest
 */
#include "lib/harness.h"
#include "lib/watch.h"

#define LOOP 1000000
/* Around a loop that libpmcdev measures: one read, and the way in and out. */
#define READ_COST 200

static int count_general(uint64_t counters)
{
	return __builtin_popcountll(counters & PMC_ALL_GENERAL);
}

static int64_t instructions_of(pid_t pid)
{
	return proc_value(proc_pmc(pid), "instructions:u");
}

TEST(old_and_new_processes_are_exact)
{
	pid_t old = spawn_stepper("old", 0, LOOP), young;
	struct job watch;
	int64_t start;

	step(old);
	START_IDLE(&watch, "pmcdev watch");
	EXPECT_EQ(0, instructions_of(old));
	step(old);
	EXPECT_COUNT(LOOP, instructions_of(old));
	EXPECT_FALSE(strchr(proc_pmc(old), '@'));

	young = spawn_stepper("young", 0, 3UL * LOOP);
	start = instructions_of(young);
	EXPECT_BETWEEN(1, start, STARTUP);
	step(young);
	EXPECT_COUNT(3UL * LOOP, instructions_of(young) - start);
	EXPECT_FALSE(strchr(proc_pmc(young), '@'));

	ASSERT_STOPS(&watch);
	EXPECT_HAS(watch.err, "perf has only the other counters");
	EXPECT_STREQ("leases 0\n", proc_pmc(old));
}

TEST(the_default_leaves_room_for_stat)
{
	int general = count_general(general_counters()), held;
	struct pmc_lease_info lease;
	struct job watch, second, stat;

	START_IDLE(&watch, "pmcdev watch");
	lease = await_leases(1);
	held = count_general(lease.counters[0]);
	EXPECT_LE(held, general < 3 ? 1 : general / 3);
	ASSERT_RUNS(0, &stat, "pmcdev stat --strict workload loop %d", LOOP);
	EXPECT_HAS(stat.err, "instructions");

	START_IDLE(&second, "pmcdev watch");
	held += count_general(await_leases(2).counters[0]);
	EXPECT_LE(held, general < 4 ? 2 : general / 2);
	ASSERT_STOPS(&second);
	EXPECT_EQ(!!strstr(second.err, "left out"),
		  !!strstr(second.err, "to keep counters free for others"));
	ASSERT_STOPS(&watch);
	EXPECT_EQ(lease.nr_events < 3, !!strstr(watch.err, "left out"));
}

TEST(a_sum_is_shown_as_its_parts)
{
	struct job watch, cat;

	if (!is_intel() ||
	    job_run(&cat, "pmcdev stat --strict -e flops:u true"))
		SKIP(return, "needs a CPU on which flops is a sum");
	START_IDLE(&watch, "pmcdev watch -e flops:u");
	ASSERT_RUNS(0, &cat, "cat /proc/self/pmc");
	EXPECT_HAS(cat.out, "\nr03c7:u ");
	EXPECT_HAS(cat.out, "\nr04c7:u ");
	ASSERT_STOPS(&watch);
	EXPECT_HAS(watch.err, "the parts of flops:u, which is r03c7");
}

TEST(kernel_mode_is_hidden_unless_published)
{
	struct job watch, cat;

	for (int publish = 0; publish < 2; publish++) {
		START_IDLE(&watch, "pmcdev watch -e instructions:k,cycles:u %s",
			   publish ? "--publish" : "");
		ASSERT_RUNS(0, &cat, AS_MEMBER "cat /proc/self/pmc");
		EXPECT_LT(0, proc_value(cat.out, "cycles:u"));
		EXPECT_EQ(publish, proc_value(cat.out, "instructions:k") > 0);
		ASSERT_STOPS(&watch);
		EXPECT_EQ(!publish, !!strstr(watch.err, "--publish"));
	}
}

TEST(time_on_other_cpus_is_marked)
{
	pid_t pid = spawn_stepper("roams", 0, LOOP);
	struct job watch;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");
	pin(pid, 0);
	START_IDLE(&watch, "pmcdev watch -C 0");
	step(pid);
	EXPECT_FALSE(strchr(proc_pmc(pid), '@'));
	pin(pid, 1);
	step(pid);
	EXPECT_COUNT(LOOP, instructions_of(pid));
	EXPECT_HAS(proc_pmc(pid), "instructions:u@");
	ASSERT_STOPS(&watch);
}

TEST(it_waits_and_times_out)
{
	int fd = lease_instructions(PMC_TARGET_THREAD, 0, PMC_LEASE_WHOLE_PMU);
	struct job watch, impatient;

	EXPECT_REFUSED("(watch_test) holds", "wait", "pmcdev watch");
	START_IDLE(&impatient, "pmcdev watch --wait");
	ASSERT_STATUS(128 + SIGINT, &impatient, job_interrupt(&impatient));
	START_IDLE(&watch, "pmcdev watch --wait --timeout 50");
	close(fd);
	ASSERT_FINISHES(0, &watch);
	EXPECT_HAS(watch.err, "waiting: ");
	EXPECT_HAS(watch.err, "counting instructions:u");
}

TEST(a_revoked_watch_explains)
{
	struct job watch;

	START_IDLE(&watch, "pmcdev watch");
	ASSERT_EQ(0, pmc_device_revoke(open_device(), await_leases(1).id));
	ASSERT_FINISHES(125, &watch);
	EXPECT_HAS(watch.err, "an administrator revoked lease");
}

TEST(watch_top_and_monitor_tell_of_a_disturbance)
{
	struct job watch, top, monitor, job;
	int counter;

	if (job_run(&job, "command -v wrmsr && modprobe msr"))
		SKIP(return, "needs msr-tools and the msr module");
	START_IDLE(&watch, "pmcdev watch -e branches:u");
	START_IDLE(&top, "pmcdev top -x, -I 1h");
	START_IDLE(&monitor, "pmcdev monitor --leases -n 1");
	counter = __builtin_ctzll(await_leases(1).counters[0]);
	ASSERT_RUNS(0, &job, "wrmsr -p 0 %#x 0",
		    is_intel()	? 0x186U + counter :
		    counter < 4 ? 0xc0010000 + counter :
				  0xc0010200 + 2 * counter);
	ASSERT_FINISHES(0, &monitor);
	EXPECT_HAS(monitor.out, " disturbed lease ");
	ASSERT_STOPS(&top);
	EXPECT_HAS(top.out, ",disturbed,");
	EXPECT_FALSE(strstr(top.out, ",exact,"));
	ASSERT_STOPS(&watch);
	EXPECT_EQ(1, occurrences(watch.err, "disturbed: "));
}

TEST(bad_input_is_refused)
{
	EXPECT_REFUSED("'0'", "above zero", "pmcdev watch --timeout 0");
	EXPECT_REFUSED("'3-1'", "1-3", "pmcdev watch -C 3-1");
	EXPECT_REFUSED("'bogus'", "pmcdev list", "pmcdev watch -e bogus");
	EXPECT_REFUSED("twice", "once", "pmcdev watch -e cycles -e cycles");
	EXPECT_REFUSED("CAP_PERFMON", "root", AS_MEMBER "pmcdev watch");
}

struct cpu_reading {
	struct record lease;
	uint64_t oracle;
};

/* The same instructions, and nobody else's, lie between the two each time. */
static __attribute__((noinline)) void read_cpu(int fd,
					       struct cpu_reading *reading)
{
	struct pmc_read_request request = read_request(
		PMC_READ_TOTAL, &reading->lease, sizeof(reading->lease));
	struct sched_param priority = { .sched_priority = 1 };

	MUST(!sched_setscheduler(0, SCHED_FIFO, &priority));
	reading->oracle = rig_present() ? rig_user_instructions() : 0;
	MUST(!call(fd, PMC_IOC_READ, &request));
	priority.sched_priority = 0;
	MUST(!sched_setscheduler(0, SCHED_OTHER, &priority));
}

/* What lease @id, which is not the oldest, has for @pid. */
static int64_t instructions_under(pid_t pid, uint64_t id)
{
	char name[48];

	snprintf(name, sizeof(name), "instructions:u@%llu",
		 (unsigned long long)id);
	return proc_value(proc_pmc(pid), name);
}

TEST(four_holders_share_a_full_pmu_and_a_fifth_is_refused)
{
	int spare = count_general(general_counters()) - 4, fd;
	struct pmc_lease_info granted[5] = { 0 }, later[5] = { 0 };
	struct cpu_reading before, after;
	char padding[512] = "", *end = padding;
	struct job watch, stat, fifth;
	int64_t start[3], last;
	const char *own;
	struct ask ask;
	pid_t pid;

	/* With no fixed counter, the watch needs a general one. */
	spare -= !(query().out_types[0].counters & PMC_FIXED(0));
	if (spare < 0 || query().out_nr_types > 1)
		SKIP(return, "needs more counters, and one kind of core");
	while (spare--)
		end = stpcpy(end, ",branches:u");

	pin(0, 0);
	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_cpus(&ask, 1);
	ask_instructions_on(&ask, PMC_ALL_GENERAL);
	ask_branches(&ask);
	fd = ask_grant(&ask);
	read_cpu(fd, &before);
	START_IDLE(&watch, "pmcdev watch -e instructions:u");
	job_start(
		&stat,
		"exec pmcdev stat -x, -e instructions:u%s selfcount --pmc-events=instructions:u %d",
		padding, LOOP);
	pid = (pid_t)strtol(job_line(&stat), NULL, 10);
	ASSERT_LT(0, pid);
	await_stop(pid);
	ASSERT_EQ(4, pmc_device_list(fd, granted, 5));

	EXPECT_REFUSED("no free counter", "revoke",
		       "pmcdev stat -e branches:u -p %d true", pid);
	ASSERT_RUNS(125, &fifth, "pmcdev watch -e branches:u");
	EXPECT_EQ(getpid(), number_after(fifth.err, ": pid "));
	EXPECT_HAS(fifth.err, "(watch_test) holds counters general");
	ASSERT_EQ(4, pmc_device_list(fd, later, 5));
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(granted[i].id, later[i].id);
		EXPECT_EQ(granted[i].counters[0], later[i].counters[0]);
		EXPECT_EQ(0, later[i].status);
	}

	step(pid);
	own = job_line(&stat);
	EXPECT_HAS(own, " exact\n");
	EXPECT_BETWEEN(LOOP, strtol(own, NULL, 10),
		       LOOP + READ_COST + allowance(LOOP));

	/* The watch, stat and the program itself, over one known loop. */
	start[0] = instructions_of(pid);
	start[1] = instructions_under(pid, granted[2].id);
	start[2] = instructions_under(pid, granted[3].id);
	step(pid);
	last = instructions_under(pid, granted[2].id);
	EXPECT_COUNT(LOOP, instructions_of(pid) - start[0]);
	EXPECT_COUNT(LOOP, last - start[1]);
	EXPECT_COUNT(LOOP, instructions_under(pid, granted[3].id) - start[2]);

	kill(pid, SIGKILL);
	ASSERT_FINISHES(128 + SIGKILL, &stat);
	EXPECT_EQ(last, csv_number(stat.err, 0, "count"));
	EXPECT_STREQ("exact", csv_text(stat.err, 0, "status"));
	ASSERT_STOPS(&watch);

	read_cpu(fd, &after);
	EXPECT_EQ(0, after.lease.row.status);
	last = (int64_t)(after.lease.values[0].count -
			 before.lease.values[0].count);
	EXPECT_LT(2 * LOOP, last);
	if (rig_present())
		EXPECT_EQ((int64_t)(after.oracle - before.oracle), last);
}

TEST_HARNESS_MAIN
