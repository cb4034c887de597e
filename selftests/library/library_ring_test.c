// SPDX-License-Identifier: GPL-2.0
/*
 * <pmcdev/ring.h>: every sample is handed over once, or counted as lost.
 *
 * Everyday: skylake
 */
#include <pmcdev.h>
#include <pmcdev/ring.h>

#include "lib/harness.h"
#include "lib/common.h"

#define PERIOD 50000UL

FIXTURE(sampled)
{
	int fd;
	pmc_rings_t *rings;
};

/* Rings of one page, which wrap often, and need padding to do so. */
FIXTURE_SETUP(sampled)
{
	struct pmc_info info = { .size = sizeof(info) };
	struct pmc_event event;
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.events = (uintptr_t)&event,
		.nr_events = 1,
		.event_size = sizeof(event),
	};

	self->fd = pmc_device_open();
	ASSERT_EQ(0, pmc_device_info(self->fd, &info));
	ASSERT_EQ(0, pmc_event_parse(&info, "instructions:u", &event,
				     sizeof(event)));
	event.period = PERIOD;
	ASSERT_EQ(0, pmc_lease_take(self->fd, &request));
	ASSERT_EQ(0, pmc_rings_open(self->fd, 1, &self->rings));
}

FIXTURE_TEARDOWN(sampled)
{
	pmc_rings_close(self->rings);
	close(self->fd);
}

static uint64_t periods_counted(int fd)
{
	struct {
		struct pmc_row row;
		struct pmc_value value;
	} total;
	struct pmc_read_request request = {
		.size = sizeof(request),
		.row_size = sizeof(total.row),
		.value_size = sizeof(total.value),
		.buffer = (uintptr_t)&total,
		.buffer_size = sizeof(total),
	};

	MUST(!pmc_lease_read(fd, &request));
	return total.value.count / PERIOD;
}

/* With rests, or a kernel in which samples are dear would throttle them. */
static void work(int fd, unsigned long periods)
{
	MUST(!pmc_lease_start(fd));
	while (periods--) {
		spin(PERIOD);
		usleep(200);
	}
	MUST(!pmc_lease_stop(fd));
}

TEST_F(sampled, entries_come_once_and_in_order)
{
	const struct pmc_entry *entry;
	uint64_t samples = 0, time = 0;

	for (uint32_t pass = 0; pass < 8; pass++) {
		pin(0, pass % 2);
		work(self->fd, 60);
		for (; (entry = pmc_rings_next(self->rings)); samples++) {
			ASSERT_EQ(PMC_ENTRY_SAMPLE, entry->type);
			ASSERT_EQ(pass % 2, pmc_rings_cpu(self->rings));
			ASSERT_LT(time, entry->time);
			time = entry->time;
		}
	}
	EXPECT_LE(8 * 60, samples);
	EXPECT_EQ(periods_counted(self->fd), samples);
	EXPECT_EQ(0, pmc_rings_lost_samples(self->rings));
}

TEST_F(sampled, the_rest_are_counted_as_lost)
{
	uint64_t samples = 0;

	work(self->fd, 300);
	while (pmc_rings_next(self->rings))
		samples++;
	EXPECT_LT(0, pmc_rings_lost_samples(self->rings));
	EXPECT_EQ(periods_counted(self->fd),
		  samples + pmc_rings_lost_samples(self->rings));
	EXPECT_EQ(0, pmc_rings_lost_others(self->rings));
}

TEST_F(sampled, refusals_are_explained)
{
	int unleased = pmc_device_open();
	pmc_rings_t *rings;

	EXPECT_EQ(-EINVAL, pmc_rings_open(self->fd, 3, &rings));
	EXPECT_NE(NULL, strstr(pmc_error(), "power of 2"));
	EXPECT_GT(0, pmc_rings_open(self->fd, 1, &rings));
	EXPECT_NE(NULL, strstr(pmc_error(), "only once"));
	EXPECT_EQ(-ENOENT, pmc_rings_open(unleased, 0, &rings));
	EXPECT_EQ(NULL, rings);
	close(unleased);
}

TEST_HARNESS_MAIN
