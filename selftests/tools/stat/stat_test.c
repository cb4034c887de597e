// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev stat on a command: the counts, and what the command sees.
 *
 * Everyday: skylake
 * Matrix: skylake zen2
 */
#include <sys/resource.h>

#include "lib/harness.h"
#include "lib/job.h"

#define STAT "pmcdev stat -x, -e instructions:u "

TEST(a_loop_counts_its_length_plus_a_constant)
{
	struct job shorter, longer;
	long long extra;

	ASSERT_RUNS(0, &shorter, "setarch -R " STAT "workload loop 1000000");
	ASSERT_RUNS(0, &longer, "setarch -R " STAT "workload loop 9000000");
	EXPECT_LOOP(1000000, shorter.err, 0);
	extra = csv_number(longer.err, 0, "count") -
		csv_number(shorter.err, 0, "count") - 8000000;
	EXPECT_LE(llabs(extra), (long long)allowance(9000000));
	EXPECT_STREQ("exact", csv_text(longer.err, 0, "status"));
	EXPECT_STREQ("user", csv_text(longer.err, 0, "mode"));
	EXPECT_STREQ("1", csv_text(longer.err, 0, "coverage"));
}

TEST(stock_perf_agrees_on_gzip)
{
	const char *gzip = "gzip -c /bin/sh >/dev/null";
	struct job ours, perfs;
	long long expected;

	if (job_run(&perfs, "command -v perf"))
		SKIP(return, "perf is not installed");
	ASSERT_RUNS(0, &ours, STAT "%s", gzip);
	ASSERT_RUNS(0, &perfs, "perf stat -x, -e instructions:u %s", gzip);
	expected = strtoll(perfs.err, NULL, 10);
	ASSERT_GT(expected, 1000000);
	TH_LOG("perf %lld, pmcdev %lld", expected,
	       csv_number(ours.err, 0, "count"));
	EXPECT_BETWEEN(expected - expected / 10000,
		       csv_number(ours.err, 0, "count"),
		       expected + expected / 10000);
}

TEST(modes_add_up_and_raw_events_equal_named_ones)
{
	struct job job;
	long long user;

	ASSERT_RUNS(0, &job,
		    STAT "-e r00c0:u,INSTRUCTIONS:k,cpu/event=0xc0/ true");
	user = csv_number(job.err, 0, "count");
	EXPECT_GT(user, 0);
	EXPECT_BETWEEN(user - allowance(user), csv_number(job.err, 1, "count"),
		       user + allowance(user));
	EXPECT_STREQ("INSTRUCTIONS:k", csv_text(job.err, 2, "event"));
	EXPECT_STREQ("kernel", csv_text(job.err, 2, "mode"));
	EXPECT_STREQ("both", csv_text(job.err, 3, "mode"));
	/* Without a global control, counters start one after another. */
	user += csv_number(job.err, 2, "count");
	EXPECT_BETWEEN(user * 0.99, csv_number(job.err, 3, "count"),
		       user * 1.01);
}

TEST(arguments_arrive_byte_for_byte)
{
	struct job job;

	ASSERT_RUNS(0, &job,
		    STAT "printf '[%%s]' '' 'a  b' '|' --help -e -- '\377'");
	EXPECT_STREQ("[][a  b][|][--help][-e][--][\377]", job.out);
}

TEST(the_status_is_the_commands)
{
	struct job job;

	ASSERT_RUNS(43, &job, STAT "sh -c 'exit 43'");
	EXPECT_GT(csv_number(job.err, 0, "count"), 0);
	ASSERT_RUNS(143, &job, STAT "sh -c 'kill $$'");
	EXPECT_GT(csv_number(job.err, 0, "count"), 0);
	ASSERT_RUNS(137, &job, "pmcdev stat sh -c 'kill -KILL $$'");
	EXPECT_HAS(job.err, "'sh' was killed");
	ASSERT_RUNS(0, &job, "pmcdev help stat");
	EXPECT_HAS(job.out, "--per-thread");
	ASSERT_RUNS(127, &job, STAT "no-such-command");
	EXPECT_HAS(job.err, "cannot run 'no-such-command'");
	EXPECT_EQ(0, csv_rows(job.err));
	ASSERT_RUNS(126, &job, STAT "/etc/passwd");
	ASSERT_RUNS(43, &job,
		    "env --ignore-signal=CHLD " STAT "sh -c 'exit 43'");
}

TEST(the_command_inherits_what_it_would_have)
{
	static const char *const probes[] = {
		"grep -E '^Sig(Blk|Ign)|open files' /proc/self/status /proc/self/limits",
		"ls /proc/self/fd",
		"ls /proc/self/fd <&-",
		"env",
	};
	const char *setting =
		"ulimit -Sn 200; exec env --ignore-signal=CHLD,INT --block-signal=USR1 LC_ALL=de_DE.UTF-8";
	struct job alone, measured;

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		ASSERT_RUNS(0, &alone, "%s %s", setting, probes[i]);
		ASSERT_RUNS(0, &measured, "%s pmcdev stat -o /dev/null %s",
			    setting, probes[i]);
		EXPECT_STREQ(alone.out, measured.out);
		EXPECT_STREQ("", measured.err);
	}
	ASSERT_RUNS(0, &measured, "echo through | " STAT "cat");
	EXPECT_STREQ("through\n", measured.out);
}

TEST(children_count_unless_no_inherit)
{
	const char *work = "workload fork 4000000 spawn 1000000 join";
	struct job job;

	ASSERT_RUNS(0, &job, STAT "%s", work);
	EXPECT_LOOP(5000000, job.err, 0);
	ASSERT_RUNS(0, &job, STAT "--no-inherit %s", work);
	EXPECT_LOOP(1000000, job.err, 0);
}

TEST(duration_gives_up_the_counters_and_leaves_the_command)
{
	struct job job;

	job_start(&job, STAT "--duration 50 workload wait loop 9000000 ready");
	job_await_stderr(&job);
	await_leases(0);
	ASSERT_FINISHES(0, &job);
	EXPECT_STREQ("ready\n", job.out);
	EXPECT_LOOP(0, job.err, 0);
}

TEST(per_process_sums_threads_that_have_exited)
{
	struct job job;

	ASSERT_RUNS(
		0, &job,
		STAT
		"--per-process workload spawn 1000000 spawn 2000000 join fork 5000000 name parent");
	ASSERT_EQ(2, csv_rows(job.err));
	EXPECT_LOOP(3000000, job.err, 0);
	EXPECT_STREQ("parent", csv_text(job.err, 0, "comm"));
	EXPECT_LOOP(5000000, job.err, 1);
}

TEST(rows_are_drained_or_reported_lost)
{
	struct job job;

	job_start(
		&job,
		"exec " STAT
		"--per-thread --exited-rows 20 --strict workload churn 15 ready wait churn 30 ready");
	ASSERT_TRUE(job_ready(&job));
	while (await_leases(1).nr_members > 1)
		usleep(2000);
	await_idle(&job);
	kill(job.pid, SIGSTOP);
	job_go(&job);
	EXPECT_TRUE(job_ready(&job));
	kill(job.pid, SIGCONT);
	ASSERT_FINISHES(125, &job);

	/* A full queue, and what was fetched once half of it was used. */
	EXPECT_BETWEEN(20 + 10, csv_rows(job.err), 20 + 15 + 2);
	EXPECT_HAS(csv_text(job.err, 0, "notes"), "were lost");
}

TEST(software_events_count_what_happened)
{
	const char *stat =
		"pmcdev stat -x, -e task-clock,cs,cpu-migrations,page-faults";
	struct rusage all; /* the workload's, pmcdev's and the shell's */
	struct job job;

	ASSERT_RUNS(0, &job, "%s workload block 20 touch 2000", stat);
	ASSERT_EQ(0, getrusage(RUSAGE_CHILDREN, &all));
	EXPECT_BETWEEN(1, csv_number(job.err, 0, "count"),
		       csv_number(job.err, 0, "elapsed_ns"));
	EXPECT_STREQ("ns", csv_text(job.err, 0, "unit"));
	EXPECT_BETWEEN(20, csv_number(job.err, 1, "count"),
		       all.ru_nvcsw + all.ru_nivcsw);
	EXPECT_BETWEEN(2000, csv_number(job.err, 3, "count"), 2300);
}

TEST(migrations_are_counted)
{
	struct job job;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");
	ASSERT_RUNS(
		0, &job,
		"taskset 1 pmcdev stat -x, -e cpu-migrations workload hop 30");
	EXPECT_EQ(30, csv_number(job.err, 0, "count"));
}

TEST(intervals_add_up_to_the_whole)
{
	long long sum = 0, time = 0;
	struct job job;

	job_start(
		&job,
		"exec " STAT
		"-I 0.02s --per-thread workload loop 2000000 ready wait spawn 3000000 join nap 20");
	ASSERT_TRUE(job_ready(&job));
	job_await_stderr(&job);
	job_go(&job);
	ASSERT_FINISHES(0, &job);
	EXPECT_GE(csv_rows(job.err), 3);
	for (int i = 0; i < csv_rows(job.err); i++) {
		EXPECT_STREQ("exact", csv_text(job.err, i, "status"));
		EXPECT_GE(csv_number(job.err, i, "time_ns"), time);
		time = csv_number(job.err, i, "time_ns");
		sum += csv_number(job.err, i, "count");
	}
	EXPECT_BETWEEN(5000000, sum, 5000000 + STARTUP + allowance(5000000));
}

TEST(repeats_give_mean_and_spread)
{
	struct job job;

	/* The shell adds about the same to each run. */
	ASSERT_RUNS(0, &job,
		    "printf '1000000\\n3000000\\n5000000\\n' | " STAT
		    "-r 3 sh -c 'read n; exec workload loop $n'");
	ASSERT_EQ(1, csv_rows(job.err));
	EXPECT_EQ(3, csv_number(job.err, 0, "runs"));
	EXPECT_BETWEEN(3000000, csv_number(job.err, 0, "count"), 3900000);
	EXPECT_BETWEEN(1000000, csv_number(job.err, 0, "min"), 1900000);
	EXPECT_BETWEEN(5000000, csv_number(job.err, 0, "max"), 5900000);
	EXPECT_BETWEEN(1990000, csv_number(job.err, 0, "stddev"), 2010000);
}

TEST(delay_leaves_out_the_start)
{
	double delay = 0.5, began;
	long long sum = 0;
	struct job job;

	/* It has to be longer than this machine takes over the first loop. */
	for (;;) {
		began = seconds();
		job_start(
			&job,
			STAT
			"--delay %.1fs -I 100 workload loop 2000000 ready wait loop 1000000",
			delay);
		ASSERT_TRUE(job_ready(&job));
		if (seconds() - began < delay)
			break;
		delay *= 4;
		ASSERT_FINISHES(0, &job);
	}
	/* The first interval shows that counting has started. */
	job_await_stderr(&job);
	EXPECT_GE(seconds() - began, delay);
	ASSERT_FINISHES(0, &job);
	for (int i = 0; i < csv_rows(job.err); i++)
		sum += csv_number(job.err, i, "count");
	EXPECT_BETWEEN(1000000, sum, 1000000 + STARTUP + allowance(1000000));
}

TEST(a_command_that_ends_within_the_delay_is_not_counted)
{
	struct job job;

	ASSERT_RUNS(0, &job, STAT "--delay 1m true");
	EXPECT_STREQ("", csv_text(job.err, 0, "count"));
	EXPECT_STREQ("not counted", csv_text(job.err, 0, "status"));
	ASSERT_RUNS(125, &job, "pmcdev stat --strict --delay 1m true");
	EXPECT_HAS(job.err, "not exact (not counted)");
	ASSERT_RUNS(7, &job, STAT "--strict sh -c 'exit 7'");
}

TEST(timeout_ends_the_command)
{
	double began = seconds(), took;
	struct job job;

	ASSERT_RUNS(143, &job, STAT "--timeout 200 sleep 15");
	took = seconds() - began;
	EXPECT_GE(took, 0.2);
	EXPECT_BETWEEN(1, csv_number(job.err, 0, "time_ns"), 1e9 * took);
}

TEST(an_interrupt_still_reports)
{
	struct job job;

	job_start(&job, "exec env --default-signal " STAT
			"-r 5 workload loop 1000000 ready wait");
	ASSERT_TRUE(job_ready(&job));
	kill(job.pid, SIGINT);
	job_await_stderr(&job);
	ASSERT_FINISHES(130, &job);
	EXPECT_LOOP(1000000, job.err, 0);
	EXPECT_EQ(1, csv_number(job.err, 0, "runs"));
}

TEST(ctrl_c_reaches_the_command_once_and_still_reports)
{
	int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	struct job job;

	ASSERT_GE(terminal, 0);
	ASSERT_EQ(0, unlockpt(terminal));
	job_start(
		&job,
		"exec env --default-signal setsid -wc " STAT
		"sh -c 'trap \"echo caught\" INT; workload ready wait; sleep 0.2; exit 5' <%s",
		ptsname(terminal));
	ASSERT_TRUE(job_ready(&job));
	ASSERT_EQ(1, write(terminal, "\003", 1));
	ASSERT_FINISHES(5, &job);
	EXPECT_STREQ("caught\n", job.out);
	EXPECT_GT(csv_number(job.err, 0, "count"), 0);
}

TEST_HARNESS_MAIN
