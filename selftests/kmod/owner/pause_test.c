// SPDX-License-Identifier: GPL-2.0
/*
 * Pausing the watchdog with its NMI on the way. On Intel, perf disowns that
 * NMI, and the launcher fails the run if the kernel calls it unknown.
 *
 * Everyday: skylake
 * Matrix: core2 alderlake skylake@5.10 skylake@6.12-rt skylake@latest
 */
#include <stdatomic.h>

#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/modes.h"
#include "lib/perf.h"

enum stage {
	IDLE,
	IN_FLIGHT,
	GRANTED,
};

FIXTURE(watchdog)
{
	bool was_on;
};

MODE_VARIANTS(watchdog);

FIXTURE_SETUP(watchdog)
{
	set_mode(variant->serves);
	self->was_on = watchdog_reads_on();
	ASSERT_TRUE(write_text(WATCHDOG, "1"));
}

FIXTURE_TEARDOWN(watchdog)
{
	set_mode(true);
	if (rig_present())
		rig_set_nmi_delay(RIG_NMI_DELAY_DEFAULT);
	write_text(WATCHDOG, self->was_on ? "1" : "0");
}

static pid_t spawn_holder(atomic_int *stage)
{
	pid_t pid = spawn();

	if (pid)
		return pid;
	pin(0, 0);
	while (*stage != IN_FLIGHT)
		usleep(1000);
	lease_self();
	*stage = GRANTED;
	for (;;)
		pause();
}

TEST_F(watchdog, its_nmi_may_outlive_it)
{
	atomic_int *stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t nmis;
	pid_t holder;

	REQUIRE_RIG();
	ASSERT_NE(MAP_FAILED, stage);
	holder = spawn_holder(stage);

	/* Nothing counts on this CPU, and its NMI comes only when it halts. */
	pin(0, 1);
	rig_set_nmi_delay(1ULL << 40);
	wind_watchdog(1);
	spin(1000000);
	ASSERT_TRUE(rig_nmis_in_flight());
	nmis = rig_nmis_delivered();
	*stage = IN_FLIGHT;
	while (*stage != GRANTED)
		ASSERT_EQ(0, waitpid(holder, NULL, WNOHANG));
	EXPECT_EQ(variant->serves, watchdog_reads_on());
	EXPECT_EQ(nmis, rig_nmis_delivered());
	while (rig_nmis_in_flight())
		usleep(1000);
	EXPECT_EQ(nmis + 1, rig_nmis_delivered());

	kill(holder, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(holder));
}

TEST_HARNESS_MAIN
