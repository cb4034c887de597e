// SPDX-License-Identifier: GPL-2.0
/*
 * What one user can learn of another's perf events, and what the right to rdpmc
 * does to them.
 *
 * Everyday: skylake zen2
 * Matrix: alderlake zen4 skylake@5.10 zen2@6.1 skylake@6.12-rt zen2@latest
 */
#include "lib/rdpmc.h"
#include "lib/shares.h"

#define ALICE 1000
#define BOBS_ROUND 200000
#define OWN_SLICE 5000U

/* Bob runs rounds on CPU 0, where Alice will look. */
FIXTURE(bob)
{
	volatile unsigned long *rounds;
	pid_t pid;
	int lease;
};

FIXTURE_SETUP(bob)
{
	pin(0, 0);
	self->rounds = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	self->pid = spawn();
	while (!self->pid) {
		spin(BOBS_ROUND);
		++*self->rounds;
	}
	AWAIT(pmu_is_idle());
	self->lease = lease_counters(general_counter(0));
}

FIXTURE_TEARDOWN(bob)
{
	dismiss(self->pid);
}

/* The most that Alice finds on @counter, over what it is armed with, after Bob's turns. */
static uint64_t alice_finds(volatile unsigned long *rounds, uint64_t counter)
{
	uint64_t half = 1ULL << (query().out_types[0].general_width - 1);
	uint64_t *most = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	/* Without full-width writes, a counter is armed 2^31 short of its wrap. */
	uint64_t mask = (half - 1) & INT32_MAX;
	pid_t pid = spawn();

	if (pid) {
		MUST(!reap(pid));
		return *most;
	}
	become(ALICE);
	MUST(map_page(lease_counters(general_counter(0))));
	for (int i = 0; i < 10; i++) {
		uint64_t gained;

		for (unsigned long until = *rounds + 2; *rounds < until;)
			usleep(20000);
		gained = rdpmc(__builtin_ctzll(counter)) & mask;
		if (gained > *most)
			*most = gained;
	}
	_exit(0);
}

TEST_F(bob, his_own_event_shows_her_nothing)
{
	unsigned long rounds;
	int fd = open_running(branches_attr(0), self->pid, -1);

	rounds = *self->rounds;
	EXPECT_GT(OWN_SLICE, alice_finds(self->rounds, perf_holds()));
	/* There was much to learn, and emptying the counter lost none of it. */
	rounds = *self->rounds - rounds;
	EXPECT_LE(20U, rounds);
	EXPECT_LE((rounds - 1) * BOBS_ROUND / 2, read_event(fd).count);
}

TEST_F(bob, nor_does_one_that_counts_the_cpu)
{
	int fd = open_running(branches_attr(0), -1, 0);
	uint64_t count = read_event(fd).count, truth = rig_user_branches();

	REQUIRE_RIG();
	EXPECT_GT(OWN_SLICE, alice_finds(self->rounds, perf_holds()));
	truth = rig_user_branches() - truth;
	count = read_event(fd).count - count;
	EXPECT_LE(truth, count);
}

TEST_F(bob, nor_one_that_has_been_closed)
{
	int fd = open_running(branches_attr(0), self->pid, -1);
	uint64_t counter = perf_holds();

	AWAIT(read_event(fd).count > BOBS_ROUND);
	close(fd);
	EXPECT_GT(OWN_SLICE, alice_finds(self->rounds, counter));
}

TEST(a_mapped_event_gives_no_right_to_rdpmc)
{
	struct perf_event_mmap_page *page;
	int fd;

	AWAIT(pmu_is_idle());
	pin(0, 0);
	lease_self();
	fd = open_running(branches_attr(0), 0, -1);
	page = map_perf_ring(fd);
	EXPECT_EQ(0, (int)page->cap_user_rdpmc);
	EXPECT_EQ(0U, page->index);
	EXPECT_FALSE(may_rdpmc());
}

/* The kernel zeroes what its driver last used, when a task with the right first runs. */
TEST(the_first_right_to_rdpmc_leaves_a_running_event_exact)
{
	uint64_t count, truth;
	int lease, fd;

	REQUIRE_RIG();
	AWAIT(pmu_is_idle());
	pin(0, 0);
	use_every_counter_natively();

	lease = lease_self();
	fd = open_running(branches_attr(0), -1, 0);
	truth = rig_user_branches();
	count = read_event(fd).count;
	ASSERT_NE(NULL, map_page(lease));
	spin(1000000);
	count = read_event(fd).count - count;
	truth = rig_user_branches() - truth;
	EXPECT_LE(500000U, count);
	EXPECT_GE(truth, count);
}

/*
 * perf reads a group in the middle of writing its sample.  Another event's NMI that
 * lands in that read must not leave its call chain in the sample.
 */
TEST(a_sample_gets_no_call_chain_but_its_own)
{
	struct perf_event_attr faults = user_attr(0, PERF_TYPE_SOFTWARE,
						  PERF_COUNT_SW_PAGE_FAULTS);
	struct perf_event_attr kernel = instructions_attr(0);
	struct sample_limits limits = release_brake();
	const struct perf_sample *sample = NULL;
	unsigned int nr = 0, strangers = 0;
	struct perf_event_mmap_page *ring;
	const size_t pages = 1500;
	volatile char *memory;
	int fd, profile;

	AWAIT(pmu_is_idle());
	pin(0, 0);
	lease_self();
	kernel.exclude_kernel = 0;
	kernel.sample_period = 10007;
	kernel.sample_type = PERF_SAMPLE_CALLCHAIN;
	profile = must_open(kernel, -1, 0);
	map_perf_ring(profile);

	faults.sample_period = 1;
	faults.sample_type = SAMPLED | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN;
	faults.read_format = PERF_FORMAT_GROUP;
	faults.exclude_callchain_kernel = 1;
	faults.sample_max_stack = 4;
	fd = must_open(faults, 0, -1);
	open_member(branches_attr(0), fd);
	ring = map_perf_ring(fd);
	memory = mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	ioctl(profile, PERF_EVENT_IOC_ENABLE, 0);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	for (size_t i = 0; i < pages; i++)
		memory[i * 4096] = 1;
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	close(profile);
	set_sample_limits(limits.rate, limits.percent);

	/* After the group's size and two counts come the chain's length and context. */
	for (; next_sample(ring, &sample); nr++)
		strangers += sample->rest[4] != PERF_CONTEXT_USER;
	EXPECT_LE(pages, nr);
	EXPECT_EQ(0U, strangers);
}

TEST_HARNESS_MAIN
