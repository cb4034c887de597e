// SPDX-License-Identifier: GPL-2.0
/*
 * A kind of core that was offline when the module was loaded does not count,
 * and harms nobody who moves there.
 *
 * Matrix: alderlake
 */
#include "lib/harness.h"
#include "lib/lease.h"

#define RELOAD "rmmod pmcdev && insmod $RIG_MODULE && chgrp pmc " PMC_DEVICE

FIXTURE(newcore)
{
	int fd;
};

FIXTURE_SETUP(newcore)
{
	struct ask ask;

	pin(0, 0);
	ASSERT_TRUE(write_text(CPU1_ONLINE, "0"));
	ASSERT_EQ(0, system(RELOAD));
	ASSERT_TRUE(write_text(CPU1_ONLINE, "1"));
	ASSERT_EQ(1U, query().out_nr_types);

	/* The efficient core has six. */
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(7));
	self->fd = ask_grant(&ask);
}

FIXTURE_TEARDOWN(newcore)
{
	close(self->fd);
	EXPECT_EQ(0, system(RELOAD));
}

TEST_F(newcore, the_page_stays_readable_and_the_gap_shows)
{
	const volatile struct pmc_page *page = map_page(self->fd);
	struct record there, back;
	uint64_t count;

	ASSERT_TRUE(page);
	ASSERT_EQ(0, call(self->fd, PMC_IOC_STOP, NULL));
	count = page_count(page, 0);
	pin(0, 1);
	EXPECT_EQ(count, page_count(page, 0));

	ASSERT_EQ(0, call(self->fd, PMC_IOC_START, NULL));
	spin(100000);
	EXPECT_EQ(count, page_count(page, 0));
	for (int i = 0; i < 2; i++)
		there = read_record(self->fd, PMC_READ_THREAD);
	EXPECT_EQ(count, there.values[0].count);

	pin(0, 0);
	back = read_record(self->fd, PMC_READ_THREAD);
	EXPECT_LT(count, back.values[0].count);
	EXPECT_LT(there.row.time_enabled, back.row.time_enabled);
	EXPECT_LT(back.values[0].time_running, back.row.time_enabled);
	munmap((void *)page, 4096);
}

TEST_HARNESS_MAIN
