// SPDX-License-Identifier: GPL-2.0
/* Who gets which counter, and what a refusal says. */
#include <pthread.h>

#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/shares.h"

static void *sleeper(void *tid)
{
	*(volatile pid_t *)tid = gettid();
	while (pause())
		;
	return NULL;
}

enum place {
	ME,
	SIBLING,
	MY_PROCESS,
	STRANGER,
	ALL,
	ALL_ON_0,
	CPU_0,
	CPU_1,
	PLACES
};

/* Which pairs can be on one CPU at one time. */
static const char *const meets[PLACES] = {
	[ME] = "x-x-xxxx",	   [SIBLING] = "-xx-xxxx",
	[MY_PROCESS] = "xxx-xxxx", [STRANGER] = "---xxxxx",
	[ALL] = "xxxxxxxx",	   [ALL_ON_0] = "xxxxxxx-",
	[CPU_0] = "xxxxxxx-",	   [CPU_1] = "xxxxx--x",
};

FIXTURE(conflict)
{
	volatile pid_t sibling;
	pid_t stranger;
	int keeper;
};

FIXTURE_SETUP(conflict)
{
	pid_t idler;
	pthread_t thread;
	struct ask ask;

	self->stranger = spawn_stranger(1);
	idler = spawn();
	if (!idler)
		sleeper(&idler);
	pthread_create(&thread, NULL, sleeper, (void *)&self->sibling);
	while (!self->sibling)
		sched_yield();

	/* Only to spare each case the taking of the PMU. */
	ask_init(&ask, PMC_TARGET_THREAD, idler, 0);
	ask_instructions_on(&ask, general_counter(1));
	self->keeper = ask_grant(&ask);
}

FIXTURE_TEARDOWN(conflict)
{
	close(self->keeper);
	dismiss(self->stranger);
}

static void ask_at(struct ask *ask, enum place place, pid_t sibling,
		   pid_t stranger)
{
	static const uint32_t targets[PLACES] = {
		PMC_TARGET_THREAD,  PMC_TARGET_THREAD,	  PMC_TARGET_PROCESS,
		PMC_TARGET_PROCESS, PMC_TARGET_ALL_TASKS, PMC_TARGET_ALL_TASKS,
		PMC_TARGET_CPUS,    PMC_TARGET_CPUS,
	};

	ask_init(ask, targets[place], 0, PMC_LEASE_START);
	if (place == SIBLING || place == STRANGER)
		ask->req.pid = place == SIBLING ? sibling : stranger;
	if (place >= ALL_ON_0)
		ask_cpus(ask, place == CPU_1 ? 2 : 1);
	ask_instructions_on(ask, general_counter(0));
}

TEST_F(conflict, one_rule_for_every_pair_of_targets)
{
	for (int a = 0; a < PLACES; a++) {
		struct ask first, second;
		int held;

		ask_at(&first, a, self->sibling, self->stranger);
		held = ask_grant(&first);

		for (int b = 0; b < PLACES; b++) {
			int fd;

			ask_at(&second, b, self->sibling, self->stranger);
			fd = ask_try(&second);
			EXPECT_EQ(meets[a][b] == 'x' ? -EBUSY : 0,
				  fd < 0 ? fd : 0)
			{
				TH_LOG("holding %d, asking %d", a, b);
			}
			if (fd >= 0) {
				close(fd);
				continue;
			}
			EXPECT_EQ(PMC_REASON_LEASED,
				  (int)second.req.out_reason);
			EXPECT_EQ(first.req.out_holder.id,
				  second.req.out_holder.id);
			EXPECT_EQ(getpid(), (pid_t)second.req.out_holder.pid);
			EXPECT_STREQ("conflict_test",
				     second.req.out_holder.comm);
			EXPECT_EQ(general_counter(0),
				  second.req.out_holder.counters[0]);
		}
		close(held);
	}
}

TEST(an_inherited_lease_holds_its_counter_in_the_child)
{
	struct ask ask;
	pid_t child;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_INHERIT);
	ask_instructions_on(&ask, PMC_ALL_GENERAL);
	ask_grant(&ask);
	child = spawn_stranger(1);

	ask.req.pid = child;
	ask.events[0].encoding[0].counters = ask.req.out_holder.counters[0];
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	dismiss(child);
}

TEST(tasks_fill_from_the_bottom_and_cpus_from_the_top)
{
	struct ask task, cpus;
	uint64_t unused;

	ask_init(&task, PMC_TARGET_THREAD, 0, 0);
	ask_instructions_on(&task, PMC_ALL_GENERAL);
	ask_grant(&task);
	unused = general_counters() & ~watchdog_has();
	ask_init(&cpus, PMC_TARGET_CPUS, 0, 0);
	ask_instructions_on(&cpus, PMC_ALL_GENERAL);
	ask_grant(&cpus);

	EXPECT_EQ(general_counter(0), task.req.out_holder.counters[0]);
	EXPECT_EQ(1ULL << (63 - __builtin_clzll(unused)),
		  cpus.req.out_holder.counters[0]);
}

TEST(events_fit_in_any_order_or_not_at_all)
{
	int keeper = lease_instructions(PMC_TARGET_THREAD, getppid(), 0);
	int n = __builtin_popcountll(general_counters());
	struct ask ask;

	for (int fussy = 0; fussy < n; fussy++) {
		ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
		for (int i = 0; i < n; i++)
			ask_instructions_on(&ask, i == fussy ?
							  general_counter(0) :
							  PMC_ALL_GENERAL);
		close(ask_grant(&ask));
		EXPECT_EQ(general_counters(), ask.req.out_holder.counters[0]);
	}

	ask_branches(&ask);
	EXPECT_EQ(-ENOSPC, ask_try(&ask));
	EXPECT_EQ(getenv("RIG_FIRMWARE_COUNTER") ? PMC_REASON_FIRMWARE :
						   PMC_REASON_NO_FIT,
		  (int)ask.req.out_reason);
	EXPECT_EQ(n, (int)ask.req.out_index);
	EXPECT_EQ(1U, query().out_nr_leases);
	close(keeper);
}

TEST(the_whole_pmu_shuts_others_out)
{
	int fd = lease_instructions(PMC_TARGET_THREAD, 0, PMC_LEASE_WHOLE_PMU);
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_branches(&ask);
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	close(fd);

	fd = lease_self();
	ask.req.flags = PMC_LEASE_WHOLE_PMU;
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_LEASED, (int)ask.req.out_reason);
	close(fd);
	close(ask_grant(&ask));
}

TEST(a_revoked_lease_keeps_its_counts_and_frees_its_counters)
{
	int fd = lease_instructions(PMC_TARGET_THREAD, 0,
				    PMC_LEASE_START | PMC_LEASE_WHOLE_PMU);
	const volatile struct pmc_page *page = map_page(fd);
	struct pmc_lease_info infos[2];
	struct pmc_list_request list = { .size = sizeof(list),
					 .leases = (uintptr_t)infos,
					 .capacity = 2 };
	struct pmc_revoke_request revoke = { .size = sizeof(revoke) };
	int device = open_device();
	uint64_t count;

	spin(1000000);
	ASSERT_EQ(0, call(device, PMC_IOC_LIST, &list));
	ASSERT_EQ(1U, list.out_nr_leases);
	EXPECT_EQ(1U, infos[0].nr_members);
	revoke.id = infos[0].id;
	ASSERT_EQ(0, call(device, PMC_IOC_REVOKE, &revoke));
	EXPECT_EQ(-ENOENT, call(device, PMC_IOC_REVOKE, &revoke));

	count = total(fd);
	EXPECT_LT(1000000U, count);
	EXPECT_EQ(PMC_STATUS_REVOKED | PMC_STATUS_ENDED, status_of(fd));
	EXPECT_EQ(PMC_STATUS_REVOKED | PMC_STATUS_ENDED, page->status);

	lease_self();
	spin(1000000);
	EXPECT_EQ(count, total(fd));
	EXPECT_EQ(count, page_count(page, 0));
}

TEST_HARNESS_MAIN
