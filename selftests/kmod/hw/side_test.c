// SPDX-License-Identifier: GPL-2.0
/*
 * The side registers of Intel's off-core events, which are owned like counters.
 *
 * Everyday: haswell alderlake
 * Matrix: haswell skylake sapphirerapids alderlake lunarlake
 */
#include "lib/harness.h"
#include "lib/lease.h"

#define OFFCORE_MSR(i) (0x1a6 + (i))
#define BOTH (PMC_SIDE(0) | PMC_SIDE(1))

/* Any response to a load, a store or a fetch. */
#define LOADS 0x10001
#define STORES 0x10002
#define FETCHES 0x10004

/* The event that goes with register @i on core type @t. */
static uint64_t offcore(unsigned int t, int i)
{
	if (t)
		return i ? 0x02b7 : 0x01b7;
	if (query().out_version >= 5)
		return i ? 0x012b : 0x012a;
	return i ? 0x01bb : 0x01b7;
}

static void ask_offcore(struct ask *ask, uint64_t value)
{
	struct pmc_event *event = ask_event(ask, "offcore", 0, 0xf);

	for (unsigned int t = 0; t < 2; t++) {
		event->encoding[t].config = offcore(t, 0);
		event->encoding[t].side = value;
	}
}

static int lease_offcore(pid_t pid, uint64_t value)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, pid, PMC_LEASE_START);
	ask_offcore(&ask, value);
	return ask_grant(&ask);
}

/* Reads, and does not write, this many lines that no cache holds. */
static void miss(size_t lines)
{
	static char memory[8 * RIG_LLC_BYTES];

	if (!lines)
		memset(memory, 1, sizeof(memory));
	for (size_t i = 0; i < lines; i++)
		(void)((volatile char *)memory)[i * 64];
}

TEST(two_values_count_apart_and_equal_ones_share)
{
	unsigned int nr_types = query().out_nr_types;

	for (unsigned int t = 0; t < nr_types; t++) {
		struct record got;
		struct ask ask;
		int fd;

		pin(0, (int)t);
		ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
		ask_offcore(&ask, STORES);
		ask_offcore(&ask, LOADS);
		ask_offcore(&ask, LOADS);
		close(ask_grant(&ask));
		miss(0);
		fd = ask_grant(&ask);
		miss(50000);
		got = read_record(fd, PMC_READ_TOTAL);
		close(fd);

		EXPECT_EQ(BOTH, ask.req.out_holder.counters[t] & BOTH);
		EXPECT_GT(1000U, got.values[0].count);
		EXPECT_EQ(50U, got.values[1].count / 1000);
		EXPECT_EQ(got.values[1].count, got.values[2].count);
		EXPECT_EQ(0U, rig_peek_msr(OFFCORE_MSR(0)) |
				      rig_peek_msr(OFFCORE_MSR(1)));
	}
}

TEST(a_third_value_needs_another_set)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_offcore(&ask, LOADS);
	ask_offcore(&ask, STORES);
	ask_offcore(&ask, FETCHES);
	EXPECT_EQ(-ENOSPC, ask_try(&ask));
	EXPECT_EQ(2U, ask.req.out_index);
	ask.events[2].set = 1;
	EXPECT_LE(0, ask_try(&ask));
}

TEST(leases_own_the_registers)
{
	struct ask ask;

	pin(0, 0);
	lease_offcore(0, LOADS);
	lease_offcore(0, STORES);
	EXPECT_EQ(LOADS, rig_peek_msr(OFFCORE_MSR(0)));
	EXPECT_EQ(STORES, rig_peek_msr(OFFCORE_MSR(1)));

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_offcore(&ask, LOADS);
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	EXPECT_NE(0U, ask.req.out_holder.counters[0] & BOTH);
}

TEST(they_are_switched_with_the_task)
{
	pid_t other = spawn_stranger(0);
	int fd;

	pin(0, 0);
	lease_offcore(other, STORES);
	fd = lease_offcore(0, LOADS);
	for (int i = 0; i < 20; i++) {
		usleep(2000);
		ASSERT_EQ(LOADS, rig_peek_msr(OFFCORE_MSR(0)));
	}
	EXPECT_EQ(0U, status_of(fd));
	dismiss(other);
}

TEST(a_foreign_write_disturbs)
{
	uint64_t value = STORES;
	int fd, msr = open("/dev/cpu/0/msr", O_WRONLY);

	ASSERT_LE(0, msr);
	pin(0, 0);
	fd = lease_offcore(0, LOADS);
	ASSERT_EQ(8, pwrite(msr, &value, 8, OFFCORE_MSR(0)));
	EXPECT_EQ(PMC_STATUS_DISTURBED, status_of(fd));
	EXPECT_EQ(LOADS, rig_peek_msr(OFFCORE_MSR(0)));
}

/* Its threshold is in a register that no lease can have. */
TEST(load_latency_is_refused)
{
	for (unsigned int t = 0; t < query().out_nr_types; t++) {
		struct ask ask;

		ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
		ask_event(&ask, "latency", t ? 0x05d0 : 0x01cd, PMC_ALL_GENERAL)
			->encoding[!t]
			.counters = 0;
		EXPECT_EQ(-EOPNOTSUPP, ask_try(&ask));
		EXPECT_EQ(PMC_REASON_SIDE, ask.req.out_reason);
	}
}

/* The rig faults on a reserved bit, which would show as a disturbance. */
TEST(no_bit_goes_unchecked)
{
	unsigned int nr_types = query().out_nr_types;
	int hold = lease_instructions(PMC_TARGET_THREAD, getppid(), 0);

	for (unsigned int t = 0; t < nr_types; t++) {
		int granted = 0;

		pin(0, (int)t);
		for (int bit = 0; bit < 64; bit++) {
			struct ask ask;
			int fd;

			ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
			ask_offcore(&ask, 1ULL << bit);
			ask.events[0].encoding[!t].counters = 0;
			fd = ask_try(&ask);
			if (fd < 0) {
				EXPECT_EQ(-EINVAL, fd);
				EXPECT_EQ(PMC_REASON_SIDE, ask.req.out_reason);
				continue;
			}
			EXPECT_EQ(0U, status_of(fd))
			TH_LOG("type %u, bit %d", t, bit);
			close(fd);
			granted++;
		}
		EXPECT_LT(30, granted);
		EXPECT_GT(64, granted);
	}
	close(hold);
}

TEST_HARNESS_MAIN
