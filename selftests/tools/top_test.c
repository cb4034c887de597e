// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev top. An interval of an hour, ended by a signal, holds known work.
 *
 * Matrix: skylake zen2 zen2@latest
 */
#include "lib/cgroups.h"
#include "lib/harness.h"
#include "lib/watch.h"

#define TOP "pmcdev top -I 1h "
#define MILLION 1000000L

/* The row of CSV with @event for whoever has @value in @field, or -1. */
static int row_of(const char *csv, const char *event, const char *field,
		  const char *value)
{
	for (int row = 0, rows = csv_rows(csv); row < rows; row++)
		if (!strcmp(csv_text(csv, row, field), value) &&
		    !strcmp(csv_text(csv, row, "event"), event))
			return row;
	return -1;
}

/* Checks a process's or cgroup's instructions, and leaves their row in @row. */
#define EXPECT_ROW(row, csv, field, value, count, status)            \
	do {                                                         \
		(row) = row_of(csv, "instructions:u", field, value); \
		ASSERT_LE(0, row) TH_LOG("no %s in %s", value, csv); \
		EXPECT_COUNT(count, csv_number(csv, row, "count"));  \
		EXPECT_STREQ(status, csv_text(csv, row, "status"));  \
	} while (0)

FIXTURE(ranks)
{
	struct job watch;
	pid_t small, large, medium;
};

FIXTURE_VARIANT(ranks)
{
	bool watch;
};

FIXTURE_VARIANT_ADD(ranks, own_lease){ .watch = false };
FIXTURE_VARIANT_ADD(ranks, watch){ .watch = true };

/* Neither pids nor what ran before top give the right order. */
FIXTURE_SETUP(ranks)
{
	self->small = spawn_stepper("small", 0, 2 * MILLION);
	self->large = spawn_stepper("large", 0, 5 * MILLION);
	self->medium = spawn_stepper("medium", 0, 4 * MILLION);
	if (variant->watch)
		START_IDLE(&self->watch, "pmcdev watch");
	step(self->medium);
}

FIXTURE_TEARDOWN(ranks)
{
	dismiss(self->small);
	dismiss(self->large);
	dismiss(self->medium);
	if (variant->watch)
		job_interrupt(&self->watch);
	remove_cgroups();
}

static void step_all(const FIXTURE_DATA(ranks) * self)
{
	step(self->small);
	step(self->large);
	step(self->medium);
}

TEST_F(ranks, by_process)
{
	int small, large, medium;
	struct job top;

	START_IDLE(&top, TOP "-x,");
	EXPECT_EQ(variant->watch ? self->watch.pid : top.pid,
		  (pid_t)await_leases(1).pid);
	step_all(self);
	ASSERT_STOPS(&top);
	EXPECT_ROW(large, top.out, "comm", "large", 5 * MILLION, "exact");
	EXPECT_ROW(medium, top.out, "comm", "medium", 4 * MILLION, "exact");
	EXPECT_ROW(small, top.out, "comm", "small", 2 * MILLION, "exact");
	EXPECT_LT(large, medium);
	EXPECT_LT(medium, small);
	EXPECT_EQ(self->large, csv_number(top.out, large, "pid"));
	EXPECT_STREQ("user", csv_text(top.out, large, "mode"));
}

TEST_F(ranks, by_cgroup)
{
	struct job top;
	int one, two;

	REQUIRE_CGROUPS();
	move_to(ONE, self->large);
	move_to(TWO, self->small);
	move_to(TWO, self->medium);
	START_IDLE(&top, TOP "-x, --per-cgroup");
	step_all(self);
	dismiss(spawn_stepper("brief", 0, MILLION));
	ASSERT_STOPS(&top);
	EXPECT_ROW(one, top.out, "cgroup", ONE, 5 * MILLION, "exact");
	EXPECT_ROW(two, top.out, "cgroup", TWO, 6 * MILLION, "exact");
	EXPECT_LT(two, one);
}

TEST_F(ranks, counts_split_at_a_change_of_cgroup)
{
	struct job top;
	pid_t young;
	int row;

	REQUIRE_CGROUPS();
	move_to(ONE, self->large);
	move_to(ONE, self->small);
	START_IDLE(&top, TOP "-x, --per-cgroup");
	step_all(self);
	move_to(TWO, self->small);
	step(self->small);
	/* This one is born, works in each and exits within the interval. */
	young = spawn_stepper("young", 0, MILLION / 10);
	move_to(ONE, young);
	step(young);
	move_to(TWO, young);
	step(young);
	step(young);
	dismiss(young);
	ASSERT_STOPS(&top);
	EXPECT_ROW(row, top.out, "cgroup", ONE, 7100000, "exact");
	EXPECT_ROW(row, top.out, "cgroup", TWO, 2200000, "exact");
}

TEST_F(ranks, exited_tasks_are_counted)
{
	pid_t gone = spawn_stepper("gone", 0, 2 * MILLION);
	struct job top, work;
	int row;

	START_IDLE(&top, TOP "-x,");
	step(gone);
	dismiss(gone);
	ASSERT_RUNS(0, &work, "workload spawn 3000000 spawn 4000000 join");
	ASSERT_STOPS(&top);
	EXPECT_ROW(row, top.out, "comm", "gone", 2 * MILLION, "exact");
	row = row_of(top.out, "instructions:u", "comm", "workload");
	ASSERT_LE(0, row);
	EXPECT_LOOP(7 * MILLION, top.out, row);
}

TEST(older_leases_with_the_same_names_are_not_mistaken_for_the_watch)
{
	pid_t pid = spawn_stepper("shared", 0, MILLION);
	struct job watch, top;
	struct ask ask;
	int row;

	/* Stopped, so that their zeros would show. The second counts top. */
	lease_instructions(PMC_TARGET_PROCESS, pid, 0);
	ask_init(&ask, PMC_TARGET_PROCESS, 0, PMC_LEASE_INHERIT);
	ask_branches(&ask);
	ask_instructions(&ask);
	ask_grant(&ask);
	START_IDLE(&watch, "pmcdev watch -e instructions:u");
	START_IDLE(&top, AS_MEMBER TOP "-j");
	ASSERT_STOPS(&top);
	EXPECT_HAS(top.out, "\"totals\":[{\"event\":\"instructions:u\"");
	EXPECT_FALSE(strstr(top.out, "branches"));

	START_IDLE(&top, TOP "-x,");
	EXPECT_EQ(watch.pid, (pid_t)await_leases(3).pid);
	step(pid);
	ASSERT_STOPS(&top);
	EXPECT_ROW(row, top.out, "comm", "shared", MILLION, "exact");
	ASSERT_STOPS(&watch);
}

TEST(a_user_sees_their_own_processes_through_a_watch)
{
	pid_t own = spawn_stepper("own", NOBODY, MILLION);
	pid_t gone = spawn_stepper("gone", NOBODY, MILLION);
	pid_t other = spawn_stepper("other", NOBODY - 1, MILLION);
	struct job watch, top;
	int row;

	EXPECT_REFUSED("no watch", "pmcdev watch", AS_MEMBER TOP);
	START_IDLE(&watch, "pmcdev watch -e instructions:k,instructions:u");
	START_IDLE(&top, AS_MEMBER TOP "-x,");
	step(own);
	step(gone);
	step(other);
	dismiss(gone);
	dismiss(other);
	ASSERT_STOPS(&top);
	EXPECT_ROW(row, top.out, "comm", "gone", MILLION, "exact");
	EXPECT_ROW(row, top.out, "comm", "own", MILLION, "exact");
	EXPECT_FALSE(strstr(top.out, ",other,"));
	EXPECT_FALSE(strstr(top.out, "instructions:k"));
	EXPECT_HAS(top.out, "that you may inspect");

	START_IDLE(&top, AS_MEMBER TOP);
	ASSERT_STOPS(&watch);
	ASSERT_STATUS(125, &top, job_interrupt(&top));
	EXPECT_HAS(top.err, "has ended; start 'pmcdev watch' again");
}

TEST(what_a_process_did_while_hidden_is_not_of_this_interval)
{
	pid_t pid = spawn();
	struct job watch, top;

	if (!pid) {
		raise(SIGSTOP);
		spin(5 * MILLION);
		raise(SIGSTOP);
		become(NOBODY);
		prctl(PR_SET_NAME, "demoted");
		step_for_ever(MILLION);
	}
	await_stop(pid);
	START_IDLE(&watch, "pmcdev watch");
	step(pid);
	START_IDLE(&top, AS_MEMBER TOP "-x,");
	step(pid);
	ASSERT_STOPS(&top);
	EXPECT_HAS(top.out, ",pmcdev,");
	EXPECT_FALSE(strstr(top.out, ",demoted,"));
	ASSERT_STOPS(&watch);
}

TEST(other_keys_sort_too)
{
	static const char *const keys[] = { "misses", "ipc", "ipc --reverse" };
	pid_t pid = spawn_stepper("loop", 0, MILLION);
	struct job top, work;

	for (int key = 0; key < 3; key++) {
		double previous = 0;

		START_IDLE(
			&top,
			TOP
			"-x, -e instructions:u,cycles:u,branch-misses:u --rows 9 -s %s",
			keys[key]);
		step(pid);
		ASSERT_RUNS(0, &work, "workload touch 50; true");
		ASSERT_STOPS(&top);
		EXPECT_BETWEEN(3 * 3, csv_rows(top.out), 3 * 9);
		for (int row = 0; row < csv_rows(top.out); row += 3) {
			double counts[3], value;

			for (int i = 0; i < 3; i++)
				counts[i] = (double)csv_number(top.out, row + i,
							       "count");
			value = key ? counts[0] / counts[1] : counts[2];
			EXPECT_TRUE(!row || (key == 2 ? value >= previous :
							value <= previous))
			TH_LOG("by %s: %s", keys[key], top.out);
			previous = value;
		}
	}
}

TEST(a_sum_has_the_count_that_stat_gives)
{
	struct job stat, top, work;
	int row;

	if (job_run(&stat,
		    "pmcdev stat --strict -x, -e flops:u known flops 1000"))
		SKIP(return, "needs the counters for flops");
	START_IDLE(&top, TOP "-x, -e flops:u");
	ASSERT_RUNS(0, &work, "known flops 1000");
	ASSERT_STOPS(&top);
	row = row_of(top.out, "flops:u", "comm", "known");
	ASSERT_LE(0, row);
	EXPECT_LT(1000, csv_number(top.out, row, "count"));
	EXPECT_EQ(csv_number(stat.err, 0, "count"),
		  csv_number(top.out, row, "count"));
	EXPECT_STREQ("exact", csv_text(top.out, row, "status"));
}

TEST(intervals_add_up)
{
	pid_t pid = spawn_stepper("steady", 0, 2 * MILLION);
	long long sum = 0;
	struct job top;

	START_IDLE(&top, "pmcdev top -x, -I 100 -e instructions:u");
	for (int i = 0; i < 4; i++) {
		step(pid);
		usleep(50000);
	}
	ASSERT_STOPS(&top);
	for (int row = 0, rows = csv_rows(top.out); row < rows; row++)
		if (csv_number(top.out, row, "pid") == pid)
			sum += csv_number(top.out, row, "count");
	EXPECT_COUNT(8 * MILLION, sum);

	ASSERT_RUNS(0, &top, "pmcdev top -j -I 10 -n 3");
	EXPECT_EQ(3, occurrences(top.out, "\n"));
	ASSERT_RUNS(0, &top, "pmcdev top -j -I 100us -n 1");
}

TEST(any_name_survives_every_format)
{
	static const char check[] =
		"import csv, io, json, sys\n"
		"line, table = sys.stdin.buffer.read().decode().split(\"\\n\", 1)\n"
		"name = \"a,\\\"b) \\n\\x1b[2J\\ufffd\"\n"
		"report = json.loads(line)\n"
		"assert report[\"source\"] == \"watch\"\n"
		"assert name in [e[\"comm\"] for e in report[\"events\"]]\n"
		"head, *rows = csv.reader(io.StringIO(table, newline=\"\"))\n"
		"assert all(len(row) == len(head) for row in rows)\n"
		"name = name.replace(\"\\n\\x1b\", r\"\\x0a\\x1b\")\n"
		"assert name in [row[head.index(\"comm\")] for row in rows]\n";
	pid_t pid = spawn_stepper("a,\"b) \n\033[2J\xff", 0, MILLION);
	struct job watch, text, json, csv, python;

	START_IDLE(&watch, "pmcdev watch");
	START_IDLE(&text, TOP);
	START_IDLE(&json, TOP "-j");
	START_IDLE(&csv, TOP "-x,");
	step(pid);
	ASSERT_STOPS(&text);
	ASSERT_STOPS(&json);
	ASSERT_STOPS(&csv);
	ASSERT_STOPS(&watch);
	EXPECT_HAS(text.out, " a,\"b) ??[2J\xef\xbf\xbd\n");
	job_start(&python, "python3 -S -c '%s'", check);
	dprintf(python.in, "%s%s", json.out, csv.out);
	ASSERT_FINISHES(0, &python);
}

TEST(a_revoked_lease_gives_a_last_report)
{
	pid_t pid = spawn_stepper("cut", 0, MILLION);
	struct job top;
	int row;

	START_IDLE(&top, TOP "-x,");
	step(pid);
	ASSERT_EQ(0, pmc_device_revoke(open_device(), await_leases(1).id));
	ASSERT_FINISHES(125, &top);
	EXPECT_ROW(row, top.out, "comm", "cut", MILLION, "revoked");
	EXPECT_HAS(top.err, "an administrator revoked");
}

/* Reads the terminal until @part has been drawn; false if it closes first. */
static bool screen_shows(int terminal, const char *part)
{
	size_t length = strlen(part);
	char last[32] = "";

	while (strcmp(last, part) != 0) {
		memmove(last, last + 1, length - 1);
		if (read(terminal, &last[length - 1], 1) != 1)
			return false;
	}
	return true;
}

TEST(the_live_view_draws_and_takes_keys)
{
	int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	pid_t pid = spawn_stepper("ON-SCREEN", 0, 10 * MILLION);
	struct job top;

	ASSERT_TRUE(terminal >= 0 && !unlockpt(terminal));
	/* On a slow machine it is never idle at this interval. */
	job_start(&top, "exec env TERM=vt100 pmcdev top -I 100 <>%s >&0",
		  ptsname(terminal));
	ASSERT_TRUE(screen_shows(terminal, "COMMAND"));
	kill(pid, SIGCONT);
	EXPECT_TRUE(screen_shows(terminal, "ON-SCREEN"));
	ASSERT_EQ(1, write(terminal, "g", 1));
	EXPECT_TRUE(screen_shows(terminal, "CGROUP"));
	ASSERT_EQ(1, write(terminal, "q", 1));
	EXPECT_FALSE(screen_shows(terminal, "never drawn"));
	ASSERT_FINISHES(0, &top);
}

TEST(bad_input_is_refused)
{
	EXPECT_REFUSED("'size'", "ipc", TOP "-s size");
	EXPECT_REFUSED("'ipc'", "-e", TOP "-s ipc -e instructions:u");
	EXPECT_REFUSED("'0'", "at least 100us", "pmcdev top -I 0");
	EXPECT_REFUSED("'99us'", "at least 100us", "pmcdev top -n 1 -I 99us");
	EXPECT_REFUSED("format", "-x or -j", TOP "-j -x,");
}

TEST_HARNESS_MAIN
