// SPDX-License-Identifier: GPL-2.0
/*
 * NMIs that are not the module's go on to the kernel, which calls them
 * unknown. So this needs a boot of its own, told to expect that.
 */
#include <sys/klog.h>

#include "harness.h"
#include "lease.h"

#define SYSLOG_READ_ALL 3

static int unknown_nmis(void)
{
	static char log[1 << 18];
	int size, found = 0;

	/* The kernel prints from an NMI only afterwards. */
	usleep(100000);
	size = klogctl(SYSLOG_READ_ALL, log, sizeof(log) - 1);
	MUST(size > 0);
	log[size] = '\0';
	for (char *at = log; (at = strstr(at, "for unknown reason")); at++)
		found++;
	return found;
}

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

TEST_HARNESS_MAIN
