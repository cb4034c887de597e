// SPDX-License-Identifier: GPL-2.0
/*
 * Placement, against a search that tries everything.
 *
 * Everyday: skylake zen4
 * Matrix: all
 */
#include "lib/harness.h"
#include "lib/lease.h"

#define FLOPS 0x003
#define ROUNDS 1500

static bool is_pair(const struct pmc_info *info, uint64_t config)
{
	return info->out_vendor == PMC_VENDOR_AMD && info->out_family >= 0x17 &&
	       config == FLOPS;
}

static bool fits(const struct pmc_info *info, unsigned int type,
		 const struct pmc_event *events, unsigned int nr, uint64_t free)
{
	const struct pmc_encoding *encoding = &events->encoding[type];
	bool pair;

	if (!nr)
		return true;
	pair = is_pair(info, encoding->config);
	for (uint64_t left = encoding->counters & free; left;
	     left &= left - 1) {
		uint64_t needs = (left & -left) * (pair ? 3 : 1);

		if ((!pair || !(__builtin_ctzll(left) % 2)) &&
		    !(needs & ~free) &&
		    fits(info, type, events + 1, nr - 1, free & ~needs))
			return true;
	}
	return false;
}

/* One to three of them, so that the events compete. */
static uint64_t some_of(uint64_t counters)
{
	uint64_t chosen = 0;

	for (long n = 1 + random() % 3; n;) {
		uint64_t one = counters & 1ULL << random() % 64;

		chosen |= one;
		n -= !!one;
	}
	return chosen;
}

static void ask_at_random(struct ask *ask, const struct pmc_info *info)
{
	ask_init(ask, random() % 2 ? PMC_TARGET_THREAD : PMC_TARGET_CPUS, 0,
		 PMC_LEASE_DRY_RUN);
	for (long n = 1 + random() % 7; n; n--) {
		bool pair = is_pair(info, FLOPS) && !(random() % 4);
		struct pmc_event *event = ask_event(ask, "e",
						    pair ? FLOPS : 0xc0, 0);

		for (unsigned int t = 0; t < info->out_nr_types; t++)
			event->encoding[t].counters =
				some_of(info->out_types[t].counters);
	}
}

static void compare(struct __test_metadata *_metadata, uint64_t leased)
{
	struct pmc_info info = query();
	unsigned int granted = 0;
	int fd = open_device();
	struct ask ask;

	for (int round = 0; round < ROUNDS; round++) {
		bool on_free = true, on_rest = true;
		int err;

		ask_at_random(&ask, &info);
		for (unsigned int t = 0; t < info.out_nr_types; t++) {
			uint64_t all = info.out_types[t].counters;

			on_free &= fits(&info, t, ask.events, ask.req.nr_events,
					all);
			on_rest &= fits(&info, t, ask.events, ask.req.nr_events,
					all & ~leased);
		}
		err = call(fd, PMC_IOC_LEASE, &ask.req);
		ASSERT_EQ(on_rest ? 0 : on_free ? -EBUSY : -ENOSPC, err);
		for (unsigned int t = 0; !err && t < info.out_nr_types; t++) {
			uint64_t got = ask.req.out_holder.counters[t];

			ASSERT_EQ(0U, got & leased);
			ASSERT_TRUE(fits(&info, t, ask.events,
					 ask.req.nr_events, got));
		}
		granted += !err;
	}
	EXPECT_LT(ROUNDS / 20, granted);
	EXPECT_GT(ROUNDS - ROUNDS / 50, granted);
}

TEST(an_assignment_is_found_whenever_one_exists)
{
	compare(_metadata, 0);
	EXPECT_FALSE(query().out_state & PMC_INFO_OWNED);
}

TEST(also_around_another_lease)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions_on(&ask, PMC_GENERAL(1));
	ask_grant(&ask);
	compare(_metadata, PMC_GENERAL(1));
}

TEST(a_bound_event_counts_wherever_it_stands_in_the_list)
{
	int n = __builtin_popcountll(general_counters());

	/* On a hybrid, the first CPU has the most counters. */
	pin(0, 0);
	for (int at = 0; at < n; at++) {
		struct record record;
		struct ask ask;
		int fd;

		ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
		for (int i = 0; i < n; i++) {
			struct pmc_event *event = ask_instructions_on(
				&ask,
				i == at ? PMC_GENERAL(0) : PMC_ALL_GENERAL);

			event->encoding[1].counters = 0;
		}
		fd = ask_grant(&ask);
		count_loop(fd, 1000000);
		record = read_record(fd, PMC_READ_TOTAL);
		for (int i = 0; i < n; i++)
			EXPECT_EQ(10000U, record.values[i].count / 100);
		close(fd);
	}
}

TEST(two_that_need_one_counter_are_refused_by_index)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions_on(&ask, PMC_GENERAL(1));
	ask_instructions(&ask);
	ask_instructions_on(&ask, PMC_GENERAL(1));
	EXPECT_EQ(-ENOSPC, ask_try(&ask));
	EXPECT_EQ(2U, ask.req.out_index);
}

TEST_HARNESS_MAIN
