// SPDX-License-Identifier: GPL-2.0
/*
 * What perf does by the clock, under a lease: rotating its events, and
 * sampling at a frequency.
 *
 * Everyday: skylake --virtual-time
 * Matrix: all skylake@5.10 skylake@6.1 skylake@6.12-rt skylake@latest --virtual-time
 * Matrix: zen2@5.10 zen2@6.1 zen2@6.12-rt zen2@latest --virtual-time
 */
#include "lib/tenant.h"

/* 0.4 s of virtual time, which is a hundred of perf's turns. */
#define LOOP 50000000UL
#define FREQUENCY 1000UL

FIXTURE(timed)
{
	struct trial trial;
	struct sample_limits limits;
};

FIXTURE_SETUP(timed)
{
	self->limits = release_brake();
	if (!atoi(getenv("RIG_VIRTUAL_TIME") ?: "0"))
		SKIP(return, "needs virtual time");
	trial_init(&self->trial);
}

FIXTURE_TEARDOWN_PARENT(timed)
{
	set_sample_limits(self->limits.rate, self->limits.percent);
}

#define TRIAL (&self->trial)
#define CPU (self->trial.cpu)

static void loop(const struct perf_fds *events)
{
	enable_events(events);
	spin(LOOP);
	disable_events(events);
}

TEST_F(timed, more_events_than_counters_are_rotated_and_scaled)
{
	int nr = __builtin_popcountll(general_counters()) + 2;

	while (NEXT_RUN(TRIAL)) {
		for (int i = 0; i < nr; i++)
			add_event(TRIAL, branches_attr(CPU));
		RUN_WORK(TRIAL, loop);
		for (int i = 0; i < nr; i++) {
			struct perf_reading got =
				read_event(TRIAL->events.fd[i]);

			ASSERT_LT(0U, got.running)
			LOG_RUN(TRIAL);
			EXPECT_GT(got.enabled, got.running);
			EXPECT_FROM(TRIAL, LOOP / 2 / 100 * 95, LOOP / 2 / 10,
				    got.count * got.enabled / got.running);
		}
	}
}

TEST_F(timed, a_frequency_is_kept)
{
	while (NEXT_RUN(TRIAL)) {
		struct perf_event_attr attr = instructions_attr(CPU);
		uint64_t start = 0, nr = 0, events = 0;
		struct perf_reading reading;
		int fd;

		attr.freq = 1;
		attr.sample_freq = FREQUENCY;
		fd = add_sampled(TRIAL, attr);
		RUN_WORK(TRIAL, loop);
		reading = read_event(fd);
		EXPECT_FROM(TRIAL, LOOP, SWITCHING, reading.count);
		EXPECT_SAME(TRIAL, reading.count);

		/* The period has settled by the loop's second half. */
		for (const struct perf_sample *sample = NULL;
		     next_sample(TRIAL->ring, &sample);) {
			start = start ?: sample->time;
			if (sample->time - start < reading.running / 2)
				continue;
			nr++;
			events += sample->period;
		}
		EXPECT_FROM(TRIAL, FREQUENCY / 10 * 9, FREQUENCY / 5,
			    nr * 2000000000 / reading.running);
		EXPECT_FROM(TRIAL, LOOP / 2 / 10 * 9, LOOP / 2 / 5, events);
	}
}

TEST_HARNESS_MAIN
