// SPDX-License-Identifier: GPL-2.0
/*
 * What must follow a wrap, so that the next NMI comes and the last does not
 * come again: the status bit is cleared, and LVTPC unmasked where it needs it.
 *
 * Everyday: zen4 --amd-masks-lvtpc --deaf-counter 1 --no-rdpmc 3
 * Everyday: lunarlake@6.1 --tracers --repeat-nmis --deaf-counter 2 --no-rdpmc 3
 * Everyday: zen2
 * Matrix: zen4@latest --amd-masks-lvtpc --apic x2apic
 */
#include "lib/harness.h"
#include "lib/ring.h"

#define PERIOD 1000000UL
#define WRAPS 10U
#define FLOPS 0x0f03

/* Longer than the suite ever delays an NMI. */
#define SETTLE 20000

static uint64_t overflow_status(void)
{
	return rig_peek_msr(is_intel() ? 0x38e : 0xc0000300);
}

FIXTURE(ack)
{
	struct ask ask;
	struct pmc_event *event;
};

FIXTURE_SETUP(ack)
{
	REQUIRE_RIG();
	pin(0, 0);
	ask_init(&self->ask, PMC_TARGET_THREAD, 0, 0);
	self->event = ask_instructions_on(&self->ask, PMC_GENERAL(5));
}

FIXTURE_TEARDOWN(ack)
{
	if (rig_present())
		rig_set_nmi_delay(RIG_NMI_DELAY_DEFAULT);
}

TEST_F(ack, every_wrap_interrupts_and_only_a_masked_lvtpc_is_written)
{
	bool masks = is_intel() || atoi(getenv("RIG_AMD_MASKS_LVTPC") ?: "0");
	uint64_t half = 1ULL << (query().out_types[0].general_width - 1);
	int fd = ask_grant(&self->ask);
	uint64_t nmis, writes;

	ASSERT_EQ(0, call(fd, PMC_IOC_START, NULL));
	nmis = rig_nmis_delivered();
	writes = rig_lvtpc_writes();
	for (unsigned int i = 0; i < WRAPS; i++) {
		rig_add_user_instructions(half);
		spin(SETTLE);
	}
	EXPECT_EQ(WRAPS, rig_nmis_delivered() - nmis);
	EXPECT_EQ(masks ? WRAPS : 0, rig_lvtpc_writes() - writes);
	EXPECT_EQ(WRAPS, total(fd) / half);
}

TEST_F(ack, every_period_is_sampled)
{
	unsigned int samples = 0;
	struct rings rings;

	self->event->period = PERIOD;
	map_rings(&rings, ask_grant(&self->ask), 4);
	count_loop(rings.fd, WRAPS * PERIOD + PERIOD / 2);
	while (next_entry(&rings))
		samples++;
	EXPECT_EQ(WRAPS, samples);
}

/* The start sets the counter for what is left of its period, before the NMI. */
TEST_F(ack, a_wrap_that_a_load_erases_is_acknowledged)
{
	struct rings rings;
	uint64_t nmis;

	if (overflow_status() == UINT64_MAX)
		SKIP(return, "needs a status register");
	self->event->period = 100 * PERIOD;
	map_rings(&rings, ask_grant(&self->ask), 4);
	ASSERT_EQ(0, call(rings.fd, PMC_IOC_START, NULL));

	rig_set_nmi_delay(PERIOD);
	nmis = rig_nmis_delivered();
	rig_add_user_instructions(100 * PERIOD);
	ASSERT_EQ(0, call(rings.fd, PMC_IOC_STOP, NULL));
	ASSERT_EQ(0, call(rings.fd, PMC_IOC_START, NULL));
	EXPECT_EQ(0U, overflow_status() & PMC_GENERAL(5));
	spin(10 * PERIOD);
	EXPECT_GE(2U, rig_nmis_delivered() - nmis);
}

TEST_F(ack, so_is_one_that_becomes_half_of_a_pair)
{
	struct pmc_select_request select = { .size = sizeof(select), .set = 1 };
	int fd;

	if (is_intel() || overflow_status() == UINT64_MAX)
		SKIP(return, "needs AMD's PerfMonV2");
	ask_event(&self->ask, "flops", FLOPS, PMC_GENERAL(4))->set = 1;
	fd = ask_grant(&self->ask);
	ASSERT_EQ(0, call(fd, PMC_IOC_START, NULL));

	rig_set_nmi_delay(PERIOD);
	rig_add_user_instructions(1ULL << 47);
	ASSERT_EQ(0, call(fd, PMC_IOC_SELECT, &select));
	EXPECT_EQ(0U, overflow_status() & PMC_GENERAL(5));
	spin(2 * PERIOD);
}

TEST_HARNESS_MAIN
