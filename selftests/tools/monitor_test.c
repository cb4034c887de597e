// SPDX-License-Identifier: GPL-2.0
/* pmcdev monitor: what it hears, what it loses, and what it may not hear. */
#include <pthread.h>

#include "lib/harness.h"
#include "lib/perf.h"
#include "lib/watch.h"

#define LOOP 1000000
#define EXITS 60
#define STRANGER 4242

/* Two loops under a lease that ends with the process; returns its pid. */
static pid_t measure_two_loops(const char *name)
{
	pid_t pid = spawn_stepper(name, 0, LOOP);
	int fd = lease_instructions(PMC_TARGET_PROCESS, pid, PMC_LEASE_START);

	step(pid);
	step(pid);
	dismiss(pid);
	close(fd);
	return pid;
}

TEST(leases_and_exact_final_counts_are_announced)
{
	static const char *const types[] = { "granted", "exit", "released",
					     "granted", "revoked" };
	struct job monitor;
	const char *line;
	uint64_t id;
	pid_t pid;
	int fd;

	START_IDLE(&monitor, "pmcdev monitor -j -n 5");
	pid = measure_two_loops("a\"b\n");
	fd = lease_self();
	id = await_leases(1).id;
	ASSERT_EQ(0, pmc_device_revoke(fd, id));
	ASSERT_FINISHES(0, &monitor);
	ASSERT_EQ(5, occurrences(monitor.out, "}\n"));
	line = monitor.out;
	for (int i = 0; i < 5; i++, line = strchr(line, '\n') + 1) {
		char start[32];

		snprintf(start, sizeof(start), "{\"type\":\"%s\",", types[i]);
		EXPECT_EQ(line, strstr(line, start));
		EXPECT_EQ(id - (i < 3),
			  (uint64_t)number_after(line, "\"lease\":{\"id\":"));
		EXPECT_EQ(getpid(), number_after(line, "\"pid\":"));
	}
	EXPECT_EQ(pid, number_after(monitor.out, "\"target_pid\":"));
	EXPECT_EQ(pid, number_after(monitor.out, "\"tid\":"));
	EXPECT_HAS(monitor.out, ",\"comm\":\"a\\\"b\\u000a\",");
	EXPECT_HAS(monitor.out, ",\"events\":[{\"event\":\"instructions:u\",");
	EXPECT_COUNT(2UL * LOOP, number_after(monitor.out, "\"count\":"));
	EXPECT_HAS(
		monitor.out,
		",\"coverage\":1,\"mode\":\"user\",\"status\":\"exact\"}]}\n");
}

TEST(an_exit_right_behind_a_foreign_write_is_announced_as_disturbed)
{
	struct job monitor;
	struct ask ask;
	pid_t pid;
	int fd;

	START_IDLE(&monitor, "pmcdev monitor -j -n 3");
	pin(0, 0);
	close(open_msrs(0));
	pid = spawn();
	if (!pid) {
		raise(SIGSTOP);
		write_msr(0, is_intel() ? 0x186 : 0xc0010200, 0);
		_exit(0);
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	ask_init(&ask, PMC_TARGET_THREAD, pid, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(0));
	fd = ask_grant(&ask);
	kill(pid, SIGCONT);
	ASSERT_EQ(0, reap(pid));
	/* This has the exit announced without delay. */
	read_rows(fd);
	ASSERT_FINISHES(0, &monitor);
	EXPECT_HAS(monitor.out, "\"status\":\"disturbed\"}]}\n");
}

TEST(text_arrives_while_it_runs)
{
	struct job monitor;
	const char *line;

	START_IDLE(&monitor, "pmcdev monitor");
	measure_two_loops("esc\033");
	line = job_line(&monitor);
	EXPECT_HAS(line, " granted ");
	EXPECT_HAS(line, "(monitor_test), uid 0, on process ");
	line = job_line(&monitor);
	EXPECT_HAS(line, "(esc?): instructions:u 2,00");
	line = job_line(&monitor);
	EXPECT_HAS(line, " released ");
	ASSERT_STOPS(&monitor);
	EXPECT_STREQ("", monitor.out);
}

TEST(it_stops_on_time)
{
	double start = seconds();
	struct job monitor;

	ASSERT_RUNS(0, &monitor, "pmcdev monitor --timeout 0.3s");
	EXPECT_TRUE(seconds() - start >= 0.3);
	EXPECT_STREQ("", monitor.out);
}

static void *idle(void *unused)
{
	return unused;
}

static void end_threads(int count)
{
	int fd = lease_instructions(PMC_TARGET_PROCESS, 0, PMC_LEASE_START);
	pthread_t thread;

	while (count--)
		MUST(!pthread_create(&thread, NULL, idle, NULL) &&
		     !pthread_join(thread, NULL));
	/* A joined thread may still be on its way out. */
	while (await_leases(1).nr_members > 1)
		usleep(2000);
	close(fd);
}

TEST(a_stopped_listener_is_told_what_it_lost_and_holds_up_nobody)
{
	struct job slow, quick;
	long long total_lost = 0;

	START_IDLE(&slow, "pmcdev monitor -j --exits --buffer-size 4096");
	for (int round = 0; round < 2; round++) {
		long long heard = 0, lost = 0;

		START_IDLE(&quick, "pmcdev monitor --exits -n %d", EXITS);
		kill(slow.pid, SIGSTOP);
		ASSERT_EQ(slow.pid, waitpid(slow.pid, NULL, WUNTRACED));
		end_threads(EXITS);
		ASSERT_FINISHES(0, &quick);
		EXPECT_EQ(EXITS, occurrences(quick.out, " exit "));
		EXPECT_FALSE(strstr(quick.out, " lost "));

		/* No message follows the loss, and still it learns of it. */
		kill(slow.pid, SIGCONT);
		while (!lost) {
			const char *line = job_line(&slow);

			if (strstr(line, "\"type\":\"exit\"")) {
				heard++;
				continue;
			}
			lost = number_after(line, "\"lost\":");
			total_lost += lost;
			EXPECT_EQ(total_lost,
				  number_after(line, "\"total_lost\":"));
		}
		EXPECT_LT(0, heard);
		EXPECT_EQ(EXITS, heard + lost);
	}
	ASSERT_STOPS(&slow);
	EXPECT_STREQ("", slow.out);
}

/* A lease of @uid's, with one exit under it. */
static void measure_as(uid_t uid)
{
	pid_t pid = spawn();

	if (pid) {
		MUST(!reap(pid));
		return;
	}
	become(uid);
	end_threads(1);
	_exit(0);
}

TEST(a_user_hears_only_of_their_own_leases)
{
	struct job root, user, inside, job;

	if (job_run(&job, AS_MEMBER "unshare -Ur true"))
		SKIP(return, "needs unprivileged user namespaces");
	START_IDLE(&root, "pmcdev monitor -j");
	START_IDLE(&user, AS_MEMBER "pmcdev monitor -j");
	/* As root there, with every capability and a network of its own. */
	START_IDLE(&inside, AS_MEMBER "unshare -Urn pmcdev monitor -j");
	measure_two_loops("secret");
	measure_as(STRANGER);
	/* Root's lease on the listeners themselves is not theirs either. */
	close(lease_instructions(PMC_TARGET_PROCESS, user.pid, 0));
	close(lease_instructions(PMC_TARGET_PROCESS, inside.pid, 0));
	measure_as(NOBODY);
	ASSERT_STOPS(&root);
	ASSERT_STOPS(&user);
	ASSERT_STOPS(&inside);

	EXPECT_EQ(3 * 3 + 2 * 2, occurrences(root.out, "\n"));
	EXPECT_EQ(3, occurrences(user.out, "\n"));
	EXPECT_EQ(3, occurrences(user.out, "\"uid\":65534,"));
	EXPECT_HAS(inside.err, "listening");
	EXPECT_STREQ("", inside.out);
}

TEST(bad_input_is_refused)
{
	EXPECT_REFUSED("'0'", "from 1", "pmcdev monitor -n 0");
	EXPECT_REFUSED("'soon'", "0.5s", "pmcdev monitor --timeout soon");
	EXPECT_REFUSED("'all'", "--help", "pmcdev monitor all");
}

TEST_HARNESS_MAIN
