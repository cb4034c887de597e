// SPDX-License-Identifier: GPL-2.0
/* A foreign write to a leased register is never quiet. */
#include <sys/mount.h>

#include "harness.h"
#include "lease.h"
#include "perf.h"

FIXTURE(tamper)
{
	pid_t victim;
	int fd, bystander;
};

FIXTURE_VARIANT(tamper)
{
	uint32_t intel, amd;
	uint64_t counters;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(tamper, selector) { 0x186, 0xc0010200, PMC_GENERAL(0) };
FIXTURE_VARIANT_ADD(tamper, counter) { 0x4c1, 0xc0010201, PMC_GENERAL(0) };
FIXTURE_VARIANT_ADD(tamper, alias) { 0xc1, 0xc0010004, PMC_GENERAL(0) };
FIXTURE_VARIANT_ADD(tamper, gate) { 0x38f, 0xc0010000, PMC_GENERAL(0) };
FIXTURE_VARIANT_ADD(tamper, fixed) { 0x38d, 0xc0010200, PMC_GENERAL(0) | PMC_FIXED(0) };
/* clang-format on */

FIXTURE_SETUP(tamper)
{
	struct ask ask;

	pin(0, 0);
	self->victim = spawn_stranger(1);
	ask_init(&ask, PMC_TARGET_THREAD, self->victim, PMC_LEASE_START);
	ask_instructions_on(&ask, variant->counters);
	self->fd = ask_grant(&ask);

	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_cpus(&ask, 1);
	ask_instructions_on(&ask, PMC_GENERAL(2));
	self->bystander = ask_grant(&ask);
}

FIXTURE_TEARDOWN(tamper)
{
	dismiss(self->victim);
}

TEST_F(tamper, marks_the_lease_that_owns_it)
{
	uint64_t before;

	while (!total(self->fd))
		;
	EXPECT_EQ(0U, status_of(self->fd));
	write_msr(1, is_intel() ? variant->intel : variant->amd, 0);

	/* Switches may put the register right before anybody looks. */
	pin(0, 1);
	usleep(1000);
	pin(0, 0);

	EXPECT_EQ(1, proc_value(proc_pmc(self->victim),
				"instructions:u@disturbed"));
	EXPECT_EQ(PMC_STATUS_DISTURBED, status_of(self->fd));
	EXPECT_EQ(PMC_STATUS_DISTURBED, read_rows(self->fd).at[1].row.status);
	EXPECT_EQ(0U, status_of(self->bystander));

	/* It counts again, and so does its successor, undisturbed. */
	for (before = total(self->fd); total(self->fd) == before;)
		;
	close(self->fd);
	self->fd = lease_instructions(PMC_TARGET_THREAD, self->victim,
				      PMC_LEASE_START);
	/* Longer than the module waits before it repairs. */
	usleep(50000);
	while (!total(self->fd))
		;
	EXPECT_EQ(0U, status_of(self->fd));
}

TEST(the_page_says_so_unasked)
{
	const volatile struct pmc_page *page;
	double deadline = seconds() + 10;
	struct ask ask;

	pin(0, 0);
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(0));
	page = map_page(ask_grant(&ask));
	write_msr(0, is_intel() ? 0x186 : 0xc0010200, 0);
	while (!page->status && seconds() < deadline)
		usleep(1000);
	EXPECT_EQ(PMC_STATUS_DISTURBED, page->status);
}

TEST(a_write_to_a_free_counter_disturbs_nobody)
{
	int fd = lease_self();

	write_msr(0, is_intel() ? 0x189 : 0xc0010206, 0);
	EXPECT_EQ(0U, status_of(fd));
}

TEST(a_change_of_the_rdpmc_policy_is_a_write)
{
	const char *policy = rdpmc_policy();
	int fd = lease_self();

	EXPECT_TRUE(write_text(policy, "2"));
	EXPECT_TRUE(write_text(policy, "1"));
	EXPECT_EQ(PMC_STATUS_DISTURBED, status_of(fd));
	close(fd);

	/* This one has got the zeroing over with. */
	fd = lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	EXPECT_TRUE(write_text(policy, "2"));
	EXPECT_TRUE(write_text(policy, "1"));
	EXPECT_EQ(0U, status_of(fd));
	EXPECT_GT(rig_present() ? 500000U : 1000000000U, total(fd));
	close(fd);

	/* But not while nobody may have the right. */
	EXPECT_TRUE(write_text(policy, "0"));
	fd = lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	EXPECT_TRUE(write_text(policy, "1"));
	EXPECT_EQ(PMC_STATUS_DISTURBED, status_of(fd));
}

/* With kprobes disarmed, the driver is as any other writer. */
static void write_unwatched(int cpu, uint32_t msr)
{
	const char *kprobes = "/sys/kernel/debug/kprobes/enabled";

	if (access(kprobes, F_OK))
		MUST(!mount("none", "/sys/kernel/debug", "debugfs", 0, NULL));
	MUST(write_text(kprobes, "0"));
	write_msr(cpu, msr, 0);
	MUST(write_text(kprobes, "1"));
}

TEST(a_thread_finds_it_by_reading_its_own_row)
{
	static const uint32_t intel[] = { 0x186, 0x38d };
	struct ask ask;

	if (!is_intel())
		SKIP(return, "a switch would rewrite the selector unseen");
	pin(0, 1);
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_branches(&ask);
	ask_instructions(&ask);
	for (int i = 0; i < 2; i++) {
		int fd = ask_grant(&ask);

		EXPECT_EQ(0U, read_record(fd, PMC_READ_THREAD).row.status);
		write_unwatched(1, intel[i]);
		EXPECT_EQ(PMC_STATUS_DISTURBED,
			  read_record(fd, PMC_READ_THREAD).row.status);
		close(fd);
	}
}

TEST(a_writer_that_we_cannot_watch_is_found_by_the_next_read)
{
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(0));

	for (int release = 0; release < 2; release++) {
		fd = ask_grant(&ask);
		write_unwatched(1, is_intel() ? (release ? 0x38f : 0x186) :
						0xc0010200);
		if (release)
			call(fd, PMC_IOC_RELEASE, NULL);
		EXPECT_TRUE(status_of(fd) & PMC_STATUS_DISTURBED);
		close(fd);
	}
}

TEST_HARNESS_MAIN
