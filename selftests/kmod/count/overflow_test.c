// SPDX-License-Identifier: GPL-2.0
/* Extending counters to 64 bits, at the edges, and sharing the NMI. */
#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/perf.h"

/* Longer than any boot delays an NMI. */
#define SETTLE 20000

FIXTURE(wrap)
{
	int fd;
	const volatile struct pmc_page *page;
	uint64_t range; /* 2 to the counter's width */
};

FIXTURE_SETUP(wrap)
{
	struct ask ask;

	REQUIRE_RIG();
	pin(0, 0);
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions(&ask);
	ask_instructions(&ask);
	self->fd = ask_grant(&ask);
	self->page = map_page(self->fd);
	ASSERT_NE(NULL, self->page);
	self->range = self->page->slots[0].mask + 1;
}

FIXTURE_TEARDOWN(wrap)
{
	if (rig_present())
		rig_set_nmi_delay(RIG_NMI_DELAY_DEFAULT);
}

/*
 * Has the rig add @n events, and returns what that did to the count: @n and a
 * constant. Leaves the lease stopped.
 */
static __attribute__((noinline)) uint64_t gain(int fd, uint64_t n)
{
	uint64_t before;

	ioctl(fd, PMC_IOC_STOP, 0);
	before = total(fd);
	ioctl(fd, PMC_IOC_START, 0);
	rig_add_user_instructions(n);
	ioctl(fd, PMC_IOC_STOP, 0);
	return total(fd) - before;
}

/* Brings the stopped lease's total to exactly @target. */
static void advance(int fd, uint64_t target, uint64_t range)
{
	uint64_t constant = gain(fd, 0), step = range / 4;

	while (target - total(fd) > step + 2 * constant) {
		gain(fd, step);
		spin(SETTLE);
	}
	gain(fd, target - total(fd) - constant);
	spin(SETTLE);
}

TEST_F(wrap, from_just_below_zero_to_just_above)
{
	const volatile struct pmc_slot *slot = &self->page->slots[0];
	uint64_t from, to, before, after;
	uint32_t sequence;

	/* Held back, the NMI cannot restart the counter before we look. */
	rig_set_nmi_delay(SETTLE / 2);
	do {
		spin(SETTLE);
		sequence = self->page->sequence;
		rig_approach_overflow(slot->index, 0x110);
		from = rdpmc(slot->index);
		before = page_count(self->page, 0);
		spin(960);
		to = rdpmc(slot->index);
		after = page_count(self->page, 0);
	} while (sequence != self->page->sequence);

	EXPECT_LT(self->range - 0x120, from);
	EXPECT_GT(0x400U, to);
	EXPECT_GT(20U, llabs((int64_t)(after - before) -
			     (int64_t)(to + self->range - from)));

	/* And once it has come, it has added nothing. */
	spin(SETTLE);
	EXPECT_GT(SETTLE + 5000U, page_count(self->page, 0) - after);
	EXPECT_LE(self->range / 2, rdpmc(slot->index));
}

TEST_F(wrap, a_restart_changes_the_sequence)
{
	for (int i = 0; i < 20; i++) {
		uint32_t sequence = self->page->sequence;

		rig_add_user_instructions(self->range / 2);
		spin(SETTLE);
		EXPECT_NE(sequence, self->page->sequence);
	}
}

TEST_F(wrap, a_gain_of_1000_is_1000_at_any_alignment)
{
	uint64_t constant = gain(self->fd, 0);

	for (uint64_t left = 0x100; left < 0x108; left++) {
		ioctl(self->fd, PMC_IOC_START, 0);
		rig_approach_overflow(self->page->slots[0].index, left + 200);
		EXPECT_EQ(1000U, gain(self->fd, 1000 - constant));
		spin(SETTLE);
	}
}

TEST_F(wrap, totals_cross_every_boundary)
{
	static const int bits[] = { 31, 32, 39, 40, 47, 48, 49 };
	uint64_t constant = gain(self->fd, 0);
	int crossed = 0;

	/* A narrow counter would need too many wraps for the higher ones. */
	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		uint64_t edge = 1ULL << bits[i];

		if (edge / self->range > 1024)
			break;
		advance(self->fd, edge - 10, self->range);
		ASSERT_EQ(edge - 10, total(self->fd));
		gain(self->fd, 1000 - constant);
		EXPECT_EQ(edge + 990, total(self->fd));
		EXPECT_EQ(edge + 990, page_count(self->page, 0));
		EXPECT_EQ(edge + 990, page_count(self->page, 1));
		crossed++;
	}
	EXPECT_LT(0, crossed);
}

TEST_F(wrap, counters_that_wrap_together_share_an_nmi)
{
	uint64_t nmis = rig_nmis_delivered();
	uint64_t taken = interrupts("NMI:", 0);
	struct record record;

	for (int i = 0; i < 20; i++) {
		rig_add_user_instructions(self->range / 2 - 1000);
		spin(SETTLE);
	}
	ioctl(self->fd, PMC_IOC_STOP, 0);
	record = read_record(self->fd, PMC_READ_TOTAL);
	EXPECT_EQ(record.values[0].count, record.values[1].count);
	EXPECT_LT(20 * (self->range / 2), record.values[0].count);
	EXPECT_LE(19U, rig_nmis_delivered() - nmis);
	EXPECT_LE(19U, interrupts("NMI:", 0) - taken);
}

/* The launcher fails the run if the kernel calls the late NMI unknown. */
TEST_F(wrap, an_nmi_may_outlive_its_wrap)
{
	uint64_t nmis, raw;

	rig_set_nmi_delay(5 * SETTLE);
	/* Other work can use up the delay before the counter is restarted. */
	do {
		spin(10 * SETTLE);
		nmis = rig_nmis_delivered();
		rig_add_user_instructions(self->range / 2);
		ioctl(self->fd, PMC_IOC_STOP, 0);
		ioctl(self->fd, PMC_IOC_START, 0);
		raw = rdpmc(self->page->slots[0].index);
	} while (nmis != rig_nmis_delivered());

	EXPECT_LE(self->range / 2, raw);
	spin(10 * SETTLE);
	EXPECT_LT(nmis, rig_nmis_delivered());
}

TEST_F(wrap, an_nmi_may_outlive_the_last_lease)
{
	bool watchdog = watchdog_reads_on();
	uint64_t nmis, added, before;

	/* Or the NMI would come while the release waits for it to pause. */
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	nmis = rig_nmis_delivered();
	munmap((void *)self->page, 4096);
	before = total(self->fd);
	rig_set_nmi_delay(20000);
	added = self->range / 2;
	rig_add_user_instructions(added);
	ASSERT_EQ(0, call(self->fd, PMC_IOC_RELEASE, NULL));
	spin(2 * SETTLE);

	EXPECT_LT(nmis, rig_nmis_delivered());
	EXPECT_GT(1000U, total(self->fd) - before - added);
	EXPECT_TRUE(write_text(WATCHDOG, watchdog ? "1" : "0"));
}

TEST_HARNESS_MAIN
