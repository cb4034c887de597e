// SPDX-License-Identifier: GPL-2.0
/* A foreign write to a leased register is never quiet. */
#include <sys/mount.h>

#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/modes.h"
#include "lib/perf.h"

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
FIXTURE_VARIANT_ADD(tamper, global_control) { 0x38f, 0xc0010000, PMC_GENERAL(0) };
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

static void mount_debugfs(void)
{
	if (access("/sys/kernel/debug/kprobes", F_OK))
		MUST(!mount("none", "/sys/kernel/debug", "debugfs", 0, NULL));
}

#define PREEMPT_MODE "/sys/kernel/debug/sched/preempt"

/* The msr driver's write never sleeps, so only preemption can hold it up. */
FIXTURE(preemptible)
{
	char mode[16]; /* to go back to */
};

FIXTURE_SETUP(preemptible)
{
	const char *modes;

	if (!kernel_is("PREEMPT"))
		SKIP(return, "needs a preemptible kernel");
	/* Linux 6.1 warns at the stack of a preempted task in any kretprobe. */
	if (strverscmp(read_text("/proc/sys/kernel/osrelease"), "6.12") < 0)
		SKIP(return, "needs Linux 6.12 to read the writer's stack");
	mount_debugfs();
	modes = read_text(PREEMPT_MODE);
	if (!modes)
		return;
	ASSERT_EQ(1, sscanf(strchrnul(modes, '('), "(%15[^)]", self->mode));
	ASSERT_TRUE(write_text(PREEMPT_MODE, "full"));
}

FIXTURE_TEARDOWN(preemptible)
{
	if (*self->mode)
		EXPECT_TRUE(write_text(PREEMPT_MODE, self->mode));
}

/* Writes to CPU 1's first counter for ever, from the caller's CPU. */
static pid_t spawn_writer(volatile unsigned long *rounds)
{
	uint32_t msr = is_intel() ? 0xc1 : amd_counter(0);
	int msrs = open_msrs(1);
	uint64_t zero = 0;
	pid_t pid = spawn();

	for (; !pid; ++*rounds)
		MUST(pwrite(msrs, &zero, sizeof(zero), msr) == 8);
	close(msrs);
	return pid;
}

/* In the body of the call that the module probes. */
static bool is_writing(pid_t pid)
{
	const char *frame = "_safe_on_cpu+", *at;
	char path[32];

	sprintf(path, "/proc/%d/stack", pid);
	at = strstr(read_text(path), frame);
	return at && strtoul(at + strlen(frame), NULL, 16) > 16;
}

/* The write may land, and the holder read, before the writer runs again. */
TEST_F(preemptible, a_lease_granted_during_a_write_is_marked_from_the_start)
{
	volatile unsigned long *rounds =
		mmap(NULL, sizeof(*rounds), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct sched_param fifo = { .sched_priority = 1 };
	int caught = 0;
	struct ask ask;
	pid_t writer;

	pin(0, 0);
	writer = spawn_writer(rounds);
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &fifo));

	/* Holds the PMU, so that a grant need not sleep and let the writer run. */
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(1));
	ask_grant(&ask);

	for (int try = 0; try < 2000 && caught < 5; try++) {
		unsigned long round;
		uint32_t status;
		int fd;

		usleep(2000);
		round = *rounds;
		if (!is_writing(writer))
			continue;
		ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
		ask_instructions_on(&ask, PMC_GENERAL(0));
		fd = ask_grant(&ask);
		status = read_record(fd, PMC_READ_THREAD).row.status;
		if (is_writing(writer) && *rounds == round) {
			EXPECT_EQ(PMC_STATUS_DISTURBED, status);
			caught++;
		}
		close(fd);
	}
	EXPECT_EQ(5, caught);

	/* Even a writer that is killed leaves nothing under way. */
	dismiss(writer);
	EXPECT_EQ(0U, status_of(lease_self()));
}

MODE_FIXTURE(mode);

/*
 * The kernel then zeroes the counters that perf has used. A module that serves
 * perf has had that done before it counts, so its leases come to no harm.
 */
TEST_F(mode, a_change_of_the_rdpmc_policy_is_a_write)
{
	uint32_t status = variant->serves ? 0 : PMC_STATUS_DISTURBED;
	uint64_t most = rig_present() ? 500000U : 1000000000U;
	const char *policy = rdpmc_policy();
	int fd;

	pin(0, 0);
	ASSERT_TRUE(perf_works());
	fd = lease_self();
	EXPECT_TRUE(write_text(policy, "2"));
	EXPECT_TRUE(write_text(policy, "1"));
	EXPECT_EQ(status, status_of(fd));
	if (variant->serves)
		EXPECT_GT(most, total(fd));
	close(fd);

	/* This one has got the zeroing over with. */
	fd = lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	EXPECT_TRUE(write_text(policy, "2"));
	EXPECT_TRUE(write_text(policy, "1"));
	EXPECT_EQ(0U, status_of(fd));
	EXPECT_GT(most, total(fd));
	close(fd);

	/* But not while nobody may have the right. */
	EXPECT_TRUE(write_text(policy, "0"));
	fd = lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	EXPECT_TRUE(write_text(policy, "1"));
	EXPECT_EQ(status, status_of(fd));
	if (variant->serves)
		EXPECT_GT(most, total(fd));
}

/* With kprobes disarmed, the driver is as any other writer. */
static void write_unwatched(int cpu, uint32_t msr)
{
	const char *kprobes = "/sys/kernel/debug/kprobes/enabled";

	mount_debugfs();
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
