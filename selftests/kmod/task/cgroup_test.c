// SPDX-License-Identifier: GPL-2.0
/* An every-task lease that is confined to some cgroups. */
#include "lib/cgroups.h"
#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/stepper.h"

#define STEP 100000UL
#define MOVES (PMC_LEASE_START | PMC_LEASE_MOVES)
#define BELOW ONE "/below"
#define DEEPER BELOW "/deeper"
#define MANY 500

FIXTURE(cgroups){};
FIXTURE_SETUP(cgroups)
{
	REQUIRE_CGROUPS();
	cgroup_id(ONE);
	cgroup_id(BELOW);
}
FIXTURE_TEARDOWN(cgroups)
{
	rmdir(CGROUPS DEEPER);
	rmdir(CGROUPS BELOW);
	remove_cgroups();
}

static void ask_cgroups(struct ask *ask, const uint64_t *ids, size_t count)
{
	ask_init(ask, PMC_TARGET_ALL_TASKS, 0, MOVES);
	ask->req.max_exited = 4;
	ask->req.cgroups = (uintptr_t)ids;
	ask->req.nr_cgroups = count;
	ask_instructions(ask);
}

static int lease_cgroups(const uint64_t *ids, size_t count)
{
	struct ask ask;

	ask_cgroups(&ask, ids, count);
	return ask_grant(&ask);
}

#define EXPECT_ROW(entry, id, instructions, flags)                \
	do {                                                      \
		EXPECT_EQ((uint64_t)(id), (entry).row.cgroup);    \
		EXPECT_COUNT(instructions, (entry).value.count);  \
		EXPECT_EQ((uint32_t)(flags), (entry).row.status); \
	} while (0)

TEST_F(cgroups, a_task_belongs_to_the_nearest)
{
	const uint64_t ids[] = { cgroup_id(ONE), cgroup_id(BELOW) };
	pid_t pid = spawn_stepper("mover", 0, STEP);
	int fd = lease_cgroups(ids, LENGTH(ids));
	struct rows rows;

	step(pid);
	move_to(TWO, pid);
	step(pid);
	EXPECT_EQ(1U, read_rows(fd).nr);
	move_to(ONE, pid);
	step(pid);
	move_to(DEEPER, pid);
	step(pid);
	move_to(BELOW, pid);
	step(pid);
	move_to(DEEPER, pid);
	dismiss(pid);

	rows = read_rows(fd);
	ASSERT_EQ(4U, rows.nr);
	EXPECT_ROW(rows.at[1], 0, 2 * STEP, PMC_STATUS_MOVED);
	EXPECT_ROW(rows.at[2], ids[0], 3 * STEP, PMC_STATUS_MOVED);
	EXPECT_ROW(rows.at[3], ids[1], 5 * STEP, PMC_STATUS_EXITED);
	EXPECT_EQ(0U, rows.lost);
}

TEST_F(cgroups, outsiders_take_no_room_in_the_queue)
{
	const uint64_t id = cgroup_id(ONE);
	int fd = lease_cgroups(&id, 1);
	struct rows rows;

	for (int i = 0; i < 10; i++)
		dismiss(spawn_stepper("outsider", 0, STEP));
	spin(STEP);
	rows = read_rows(fd);
	EXPECT_EQ(1U, rows.nr);
	EXPECT_EQ(0U, rows.lost);
	EXPECT_LT(STEP, rows.at[0].value.count);
}

TEST_F(cgroups, an_ended_lease_keeps_the_cgroup_of_its_counts)
{
	const uint64_t id = cgroup_id(ONE);
	pid_t pid = spawn_stepper("stayer", 0, STEP);
	struct rows rows;
	int fd;

	move_to(BELOW, pid);
	fd = lease_cgroups(&id, 1);
	step(pid);
	ASSERT_EQ(0, call(fd, PMC_IOC_RELEASE, NULL));
	dismiss(pid);
	rows = read_rows(fd);
	ASSERT_EQ(2U, rows.nr);
	EXPECT_ROW(rows.at[1], id, STEP, PMC_STATUS_ENDED);
}

TEST_F(cgroups, bad_requests_are_refused)
{
	static const uint64_t bad[][2] = { { 0, 1 }, { 2, 2 }, { 3, 2 } };
	const uint64_t id = cgroup_id(ONE);
	struct ask ask;
	int fd;

	for (size_t i = 0; i < LENGTH(bad); i++) {
		ask_cgroups(&ask, bad[i], 2);
		EXPECT_EQ(-EINVAL, ask_try(&ask));
	}
	ask_cgroups(&ask, &id, 0);
	EXPECT_EQ(-EINVAL, ask_try(&ask));
	ask_cgroups(&ask, NULL, 1);
	EXPECT_EQ(-EINVAL, ask_try(&ask));
	ask_cgroups(&ask, (const uint64_t *)8, 1);
	EXPECT_EQ(-EFAULT, ask_try(&ask));
	ask_cgroups(&ask, &id, PMC_MAX_CGROUPS + 1);
	EXPECT_EQ(-E2BIG, ask_try(&ask));
	ask_cgroups(&ask, &id, 1);
	ask.req.flags &= ~PMC_LEASE_MOVES;
	EXPECT_EQ(-EINVAL, ask_try(&ask));

	fd = lease_cgroups(&id, 1);
	ask_view(&ask, newest_lease(fd), 0);
	EXPECT_EQ(-ENOENT, ask_try(&ask));
}

/* The kernel's fewest instructions for a switch to another task and back. */
static uint64_t cost_of_switches(const uint64_t *ids, size_t count)
{
	int fd = lease_cgroups(ids, count), there[2], back[2];
	uint64_t least = UINT64_MAX;
	char byte = 0;
	pid_t pid;

	MUST(!pipe(there) && !pipe(back));
	pin(0, 1);
	pid = spawn();
	while (!pid)
		MUST(read(there[0], &byte, 1) == 1 &&
		     write(back[1], &byte, 1) == 1);
	move_to(BELOW, pid);
	for (int i = 0; i < 300; i++) {
		uint64_t cost = rig_kernel_instructions();

		MUST(write(there[1], &byte, 1) == 1 &&
		     read(back[0], &byte, 1) == 1);
		cost = rig_kernel_instructions() - cost;
		least = cost < least ? cost : least;
	}
	dismiss(pid);
	close(fd);
	return least;
}

/* The scheduler's own path varies by a few percent. */
TEST_F(cgroups, five_hundred_cost_a_switch_no_more_than_one)
{
	static uint64_t ids[MANY];
	char path[40];
	uint64_t one, many;

	REQUIRE_RIG();
	ids[0] = cgroup_id(ONE);
	for (int i = 1; i < MANY; i++) {
		snprintf(path, sizeof(path), "/pmc-test-%d", i);
		ids[i] = cgroup_id(path);
	}
	one = cost_of_switches(ids, 1);
	many = cost_of_switches(ids, MANY);
	for (int i = 1; i < MANY; i++) {
		snprintf(path, sizeof(path), CGROUPS "/pmc-test-%d", i);
		rmdir(path);
	}
	TH_LOG("%lu instructions with 1 cgroup, and %lu with %d", one, many,
	       MANY);
	EXPECT_LE(many, one + one / 20);
}

TEST_HARNESS_MAIN
