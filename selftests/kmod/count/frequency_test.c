// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling by frequency, on clocks that a stall of the host cannot move.
 *
 * Everyday: skylake --virtual-time
 * Matrix: skylake zen2 zen2@6.1 skylake@6.12-rt zen2@latest --virtual-time
 */
#include "lib/harness.h"
#include "lib/ring.h"

#define HERTZ 400

TEST(a_frequency_is_by_running_time)
{
	uint64_t samples = 0, events = 0, due;
	const struct pmc_sample *sample;
	struct pmc_event *event;
	struct rings rings;
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	event = ask_instructions(&ask);
	event->flags |= PMC_EVENT_FREQUENCY;
	event->period = HERTZ;
	map_rings(&rings, ask_grant(&ask), 16);

	ASSERT_EQ(0, call(rings.fd, PMC_IOC_START, NULL));
	do {
		spin(2000000);
		usleep(20000);
		due = read_record(rings.fd, PMC_READ_TOTAL).row.time_enabled /
		      (1000000000 / HERTZ);
	} while (due < 200);
	ASSERT_EQ(0, call(rings.fd, PMC_IOC_STOP, NULL));

	for (; (sample = next_entry(&rings)); samples++)
		events += sample->period;
	EXPECT_LT(due * 4 / 5, samples);
	EXPECT_GT(due * 6 / 5, samples);
	EXPECT_GE(total(rings.fd), events);
}

TEST_HARNESS_MAIN
