// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev stat on running tasks and CPUs, and beside other users of the PMU.
 *
 * Everyday: skylake
 * Matrix: skylake zen2 skylake@6.1 zen2@latest
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/job.h"

#define STAT "pmcdev stat -x, -e instructions:u "
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 "

static struct pmc_info device_info(void)
{
	struct pmc_info info = { .size = sizeof(info) };
	int fd = pmc_device_open();

	if (fd < 0 || pmc_device_info(fd, &info))
		errx(1, "%s", pmc_error());
	close(fd);
	return info;
}

/* Options for events that take all but @spare of the general counters. */
static const char *general_events(int spare)
{
	static char options[512];
	uint64_t counters = device_info().out_types[0].counters;
	int count = __builtin_popcountll(counters & PMC_ALL_GENERAL) - spare;
	char *end = options;

	while (count--)
		end = stpcpy(end, " -e r00c0:u");
	return options;
}

TEST(running_processes_count_from_the_attach)
{
	const char *work = "exec workload loop 5000000 ready wait";
	struct job one, two, stat;

	job_start(&one, "%s loop 1000000 fork 1000000", work);
	job_start(&two, "%s spawn 3000000 join", work);
	ASSERT_TRUE(job_ready(&one) && job_ready(&two));
	job_start(&stat, STAT "-p %d,%d -p %d workload ready wait", one.pid,
		  two.pid, one.pid);
	ASSERT_TRUE(job_ready(&stat));
	job_finish(&one);
	job_finish(&two);
	ASSERT_FINISHES(0, &stat);
	EXPECT_LOOP(5000000, stat.err, 0);
}

TEST(a_thread_counts_without_its_siblings)
{
	struct job work, stat;

	job_start(&work,
		  "exec workload ready wait spawn 3000000 loop 1000000 join");
	ASSERT_TRUE(job_ready(&work));
	job_start(&stat, STAT "-i -t %d workload ready wait", work.pid);
	ASSERT_TRUE(job_ready(&stat));
	job_finish(&work);
	ASSERT_FINISHES(0, &stat);
	EXPECT_LOOP(1000000, stat.err, 0);
}

TEST(watching_ends_with_a_time_a_signal_or_the_target)
{
	struct job work, stat;

	job_start(&work, "exec workload ready wait");
	ASSERT_TRUE(job_ready(&work));
	await_syscall(&work, SYS_read);
	ASSERT_RUNS(0, &stat, STAT "-p %d --strict --timeout 50", work.pid);
	EXPECT_EQ(0, csv_number(stat.err, 0, "count"));
	EXPECT_STREQ("exact", csv_text(stat.err, 0, "status"));

	job_start(&stat, "exec " STAT "-p %d", work.pid);
	await_leases(1);
	kill(stat.pid, SIGINT);
	ASSERT_FINISHES(0, &stat);
	EXPECT_EQ(1, csv_rows(stat.err));

	job_start(&stat, "exec " STAT "-p %d", work.pid);
	await_leases(1);
	job_finish(&work);
	ASSERT_FINISHES(0, &stat);
	EXPECT_EQ(1, csv_rows(stat.err));
	EXPECT_REFUSED("no process or thread", "ps", STAT "-p %d", work.pid);
}

TEST(cpus_keep_the_kernels_numbers)
{
	struct job job;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");
	ASSERT_RUNS(
		0, &job,
		"taskset 1 " STAT
		"-e faults,task-clock -C 1 --per-cpu --strict taskset 2 workload loop 5000000 touch 1000");
	ASSERT_EQ(3, csv_rows(job.err));
	EXPECT_EQ(1, csv_number(job.err, 0, "cpu"));
	EXPECT_GE(csv_number(job.err, 0, "count"), 5000000);
	EXPECT_GE(csv_number(job.err, 1, "count"), 1000);
	EXPECT_GT(csv_number(job.err, 2, "count"), 0);

	ASSERT_RUNS(0, &job, STAT "-a --per-cpu -r 2 --strict true");
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), csv_rows(job.err));
	ASSERT_RUNS(0, &job, STAT "-a -e cs workload loop 5000000 nap 10");
	EXPECT_GE(csv_number(job.err, 0, "count"), 5000000);
	EXPECT_GE(csv_number(job.err, 1, "count"), 10);
}

TEST(every_task_counts_apart)
{
	int found = 0;
	struct job job;

	ASSERT_RUNS(0, &job,
		    STAT "-a --per-process workload name needle loop 5000000");
	for (int i = 0; i < csv_rows(job.err); i++)
		if (!strcmp("needle", csv_text(job.err, i, "comm"))) {
			EXPECT_LOOP(5000000, job.err, i);
			found++;
		}
	EXPECT_EQ(1, found);
}

TEST(an_offline_cpu_is_refused_and_one_that_leaves_or_comes_is_marked)
{
	const char *online = CPU1_ONLINE;
	struct job job;

	if (access(online, W_OK))
		SKIP(return, "CPU 1 cannot go offline");
	ASSERT_RUNS(0, &job, STAT "-e cs -C 0-1 sh -c 'echo 0 >%s; sleep 0.1'",
		    online);
	EXPECT_STREQ("exact", csv_text(job.err, 0, "status"));
	EXPECT_STREQ("incomplete", csv_text(job.err, 1, "status"));
	EXPECT_REFUSED("CPU 1 is offline", "choose", STAT "-C 0-1 true");

	ASSERT_RUNS(125, &job,
		    STAT "--strict -a sh -c 'echo 1 >%s; echo 0 >%s'", online,
		    online);
	EXPECT_STREQ("partly covered", csv_text(job.err, 0, "status"));
	EXPECT_HAS(job.err, "a CPU came online");

	ASSERT_RUNS(125, &job,
		    "pmcdev record --strict -o /dev/null -a sh -c 'echo 1 >%s'",
		    online);
	EXPECT_HAS(job.err, "not exact (partly covered)");
	EXPECT_HAS(job.err, "a CPU that came online");

	ASSERT_TRUE(write_text(online, "0"));
	ASSERT_RUNS(0, &job, "rabbit sh -c 'echo 1 >%s' 2>&1", online);
	EXPECT_HAS(job.out, "a CPU that came online");
}

TEST(a_cpu_that_leaves_between_runs_is_marked_and_costs_no_counts)
{
	struct job job;

	if (access(CPU1_ONLINE, W_OK))
		SKIP(return, "CPU 1 cannot go offline");
	ASSERT_RUNS(125, &job,
		    STAT "--strict -a -r 2 --per-cpu sh -c 'echo 0 >%s'",
		    CPU1_ONLINE);
	EXPECT_TRUE(write_text(CPU1_ONLINE, "1"));
	EXPECT_STREQ("exact", csv_text(job.err, 0, "status"));
	EXPECT_STREQ("1", csv_text(job.err, 1, "cpu"));
	EXPECT_STREQ("incomplete", csv_text(job.err, 1, "status"));
	EXPECT_STREQ("0.5", csv_text(job.err, 1, "coverage"));
	EXPECT_HAS(job.err, "different numbers of CPUs");

	ASSERT_RUNS(125, &job, STAT "-C 0-1 -r 3 -o - sh -c 'echo 0 >%s'",
		    CPU1_ONLINE);
	EXPECT_TRUE(write_text(CPU1_ONLINE, "1"));
	EXPECT_HAS(job.err, "the runs end early: CPU 1 is offline");
	EXPECT_STREQ("1", csv_text(job.out, 0, "runs"));
	EXPECT_STREQ("exact", csv_text(job.out, 0, "status"));
}

TEST(a_lease_in_the_way_is_named_or_waited_for)
{
	struct job holder, waiter;
	char who[64];

	job_start(&holder, "exec " STAT "--whole-pmu -a workload ready wait");
	ASSERT_TRUE(job_ready(&holder));
	snprintf(who, sizeof(who), "pid %d (pmcdev) holds counters general 0-",
		 holder.pid);
	EXPECT_REFUSED(who, "pmcdev revoke", STAT "echo ran");
	EXPECT_REFUSED(who, "pmcdev revoke", "pmcdev stat echo ran");

	job_start(&waiter, "exec pmcdev stat --wait echo ran");
	job_await_stderr(&waiter);
	kill(waiter.pid, SIGTERM);
	ASSERT_FINISHES(143, &waiter);
	EXPECT_STREQ("", waiter.out);

	job_start(&waiter, "pmcdev stat --wait echo ran");
	job_await_stderr(&waiter);
	ASSERT_FINISHES(0, &holder);
	ASSERT_FINISHES(0, &waiter);
	EXPECT_STREQ("ran\n", waiter.out);
	EXPECT_HAS(waiter.err, "waiting: ");
	EXPECT_HAS(waiter.err, " elapsed\n");
}

TEST(only_the_default_list_shrinks)
{
	struct job holder, job;

	job_start(&holder, "pmcdev stat -a %s workload ready wait",
		  general_events(1));
	ASSERT_TRUE(job_ready(&holder));
	ASSERT_RUNS(0, &job, "pmcdev stat --strict -x, true");
	EXPECT_STREQ("instructions", csv_text(job.err, 4, "event"));
	EXPECT_GT(csv_number(job.err, 4, "count"), 0);
	EXPECT_LT(csv_rows(job.err), 8);
	/* On AMD, instructions has had to take the last counter. */
	EXPECT_HAS(job.err, __builtin_cpu_is("intel") ?
				    "NMI watchdog: branches, branch-misses;" :
				    "branch-misses; 'pmcdev info'");
	EXPECT_REFUSED(
		"no free counter for 'branch", "ask for less",
		"pmcdev stat --no-multiplex -e branches,branch-misses true");
	ASSERT_RUNS(0, &job, "pmcdev stat -e branches,branch-misses true");
	EXPECT_HAS(job.err, "in 2 sets");
	ASSERT_FINISHES(0, &holder);
	EXPECT_REFUSED("even on a free PMU", "fewer events",
		       "pmcdev stat --no-multiplex %s true",
		       general_events(-1));
}

TEST(perf_in_the_way_is_named)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1,
			      PERF_FLAG_FD_CLOEXEC);
	struct job job;
	char who[32];

	ASSERT_GE(fd, 0);
	snprintf(who, sizeof(who), "pid %d (stat_target", getpid());
	EXPECT_REFUSED(who, "stop it", STAT "echo ran");
	job_start(&job, "pmcdev stat --wait true");
	job_await_stderr(&job);
	close(fd);
	ASSERT_FINISHES(0, &job);
	EXPECT_HAS(job.err, "perf is using the PMU");
}

TEST(permission_is_explained)
{
	struct stat device;
	char member[128];
	struct job job;

	ASSERT_EQ(0, stat(PMC_DEVICE, &device));
	EXPECT_REFUSED("no permission", "group pmc",
		       AS_NOBODY "--clear-groups " STAT "true");
	if (!(device.st_mode & S_IRGRP))
		SKIP(return, "no group may open the device");
	snprintf(member, sizeof(member), AS_NOBODY "--groups %u pmcdev",
		 device.st_gid);
	ASSERT_RUNS(0, &job, "%s stat -x, -e instructions true", member);
	EXPECT_STREQ("user", csv_text(job.err, 0, "mode"));
	EXPECT_GT(csv_number(job.err, 0, "count"), 0);
	EXPECT_REFUSED("'cycles:k' counts kernel mode", ":u",
		       "%s stat -e cycles:k true", member);
	EXPECT_REFUSED("CAP_PERFMON", "root", "%s stat -a true", member);
	EXPECT_REFUSED("inspect task 1", "root", "%s stat -p 1 true", member);
	EXPECT_REFUSED("CAP_SYS_ADMIN", "root", "%s revoke 1", member);

	/* As after loading the module without the udev rule. */
	ASSERT_EQ(0, chown(PMC_DEVICE, 0, 0));
	EXPECT_REFUSED("root's alone", "chgrp", "%s stat true", member);
	ASSERT_EQ(0, chown(PMC_DEVICE, 0, device.st_gid));
}

TEST(info_shows_a_lease_and_revoke_ends_it)
{
	struct pmc_lease_info lease;
	struct job holder, job;
	char row[64];

	job_start(&holder,
		  "exec " STAT
		  "--strict workload loop 1000000 ready wait loop 5000000");
	ASSERT_TRUE(job_ready(&holder));
	lease = await_leases(1);
	ASSERT_RUNS(0, &job, "pmcdev info");
	snprintf(row, sizeof(row), "%5llu  %7d  root", lease.id, holder.pid);
	EXPECT_HAS(job.out, row);
	EXPECT_HAS(job.out, "owns the PMU");

	ASSERT_RUNS(0, &job, "pmcdev revoke %llu", lease.id);
	EXPECT_REFUSED("not in force", "pmcdev info", "pmcdev revoke %llu",
		       lease.id);
	ASSERT_FINISHES(125, &holder);
	EXPECT_STREQ("revoked", csv_text(holder.err, 0, "status"));
	EXPECT_LOOP(1000000, holder.err, 0);
}

TEST(a_foreign_write_shows_in_every_format)
{
	static const char *const formats[][2] = {
		{ "", "(disturbed)" },
		{ "-x,", ",disturbed," },
		{ "-j", "\"status\":\"disturbed\"" },
	};
	bool intel = device_info().out_vendor == PMC_VENDOR_INTEL;
	struct job job;

	if (job_run(&job, "command -v wrmsr && modprobe msr"))
		SKIP(return, "needs msr-tools and the msr module");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		ASSERT_RUNS(
			125, &job,
			"taskset 1 pmcdev stat --strict %s %s wrmsr -p 0 %s 0",
			formats[i][0], general_events(0),
			intel ? "0x186" : "0xc0010000");
		EXPECT_HAS(job.err, formats[i][1]);
		EXPECT_FALSE(strstr(job.err, ",exact") ||
			     strstr(job.err, "\"exact"));
	}
}

TEST_HARNESS_MAIN
