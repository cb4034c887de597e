// SPDX-License-Identifier: GPL-2.0
/*
 * NMIs that are not the module's go on to the kernel, which calls them
 * unknown. So this needs a boot of its own, told to expect that.
 */
#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/foreign_nmi.h"

static __attribute__((noinline)) uint64_t measure(int fd, uint64_t add)
{
	uint64_t before = total(fd);

	ioctl(fd, PMC_IOC_START, 0);
	rig_add_user_instructions(add);
	rig_foreign_nmi();
	spin(100000);
	ioctl(fd, PMC_IOC_STOP, 0);
	return total(fd) - before;
}

TEST(foreign_nmis_are_passed_on_and_count_nothing)
{
	uint64_t half, plain;
	int fd, before;

	REQUIRE_RIG();
	pin(0, 0);
	half = 1ULL << (query().out_types[0].general_width - 1);
	fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);
	/* Until then, the module or perf may take one for its own, come late. */
	usleep(1200000);

	before = unknown_nmis();
	plain = measure(fd, 0);
	EXPECT_GT(100100U, plain);
	EXPECT_EQ(before + 1, unknown_nmis());

	/* It overtakes an overflow's own, which must still be recognised. */
	rig_set_nmi_delay(50000);
	EXPECT_EQ(plain + half, measure(fd, half));
	rig_set_nmi_delay(RIG_NMI_DELAY_DEFAULT);
	EXPECT_EQ(before + 1, unknown_nmis());
	close(fd);
}

TEST(one_at_address_zero_is_passed_on_too)
{
	int before;

	REQUIRE_RIG();
	pin(0, 0);
	/* As above, for the NMIs of earlier tests. */
	usleep(1200000);
	before = unknown_nmis();
	foreign_nmi_at_zero();
	EXPECT_EQ(before + 1, unknown_nmis());
}

TEST_HARNESS_MAIN
