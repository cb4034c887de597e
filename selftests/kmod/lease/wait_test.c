// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing in the module waits for a task that is kept from running, and nobody
 * else is held up meanwhile.  No test here goes by the clock: a call passes if
 * it returns while its obstacle is still there.
 *
 * The option only gets it a boot of its own, for the sake of throttle_hogs().
 *
 * Everyday: skylake --memory 1G
 * Matrix: zen2@5.10 zen2@6.1
 * Matrix: skylake@6.12-rt zen2@latest --memory 1G
 */
#include "lib/cgroups.h"
#include "lib/harness.h"
#include "lib/hog.h"
#include "lib/modes.h"
#include "lib/module.h"
#include "lib/perf.h"
#include "lib/rdpmc.h"

#define PATIENCE 120
#define PREEMPT_MODEL "/sys/kernel/debug/sched/preempt"

#define EVENTUALLY(condition)                             \
	do {                                              \
		double end_ = seconds() + PATIENCE / 4.0; \
                                                          \
		while (!(condition) && seconds() < end_)  \
			usleep(10000);                    \
		ASSERT_TRUE(condition);                   \
	} while (0)

/* There a real-time thread stalls RCU, on which hotplug and rmmod wait before all else. */
#define REQUIRE_GRACE_PERIODS()                            \
	do {                                               \
		if (kernel_is("PREEMPT_RT"))               \
			SKIP(return, "not on PREEMPT_RT"); \
	} while (0)

static bool module_is_in_use(void)
{
	return *read_text("/sys/module/pmcdev/refcnt") != '0';
}

FIXTURE(busy)
{
	bool watchdog;
	char preemption[16];
	gid_t group;
	struct hog *hog;
};

FIXTURE_SETUP(busy)
{
	struct stat device;
	const char *models;

	ASSERT_EQ(0, stat(PMC_DEVICE, &device));
	self->group = device.st_gid;
	self->watchdog = watchdog_reads_on();
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	pin(0, 0);
	throttle_hogs(false);
	models = read_text(PREEMPT_MODEL);
	if (models)
		sscanf(strchr(models, '('), "(%15[a-z]", self->preemption);
}

FIXTURE_TEARDOWN(busy)
{
	if (self->hog)
		self->hog->dismissed = true;
	write_text(CPU1_ONLINE, "1");
	throttle_hogs(true);
	write_text(PREEMPT_MODEL, self->preemption);
	if (access(PMC_DEVICE, F_OK))
		EXPECT_TRUE(load("", self->group));
	set_mode(true);
	write_text(WATCHDOG, self->watchdog ? "1" : "0");
}

/* Another user's whole visit: a lease, the page, each kind of read, and the end. */
static bool bystander_gets_by(void)
{
	pid_t pid = spawn();

	if (!pid) {
		const volatile struct pmc_page *page;
		int fd;

		become(1000);
		fd = lease_self();
		page = map_page(fd);
		MUST(page);
		spin(100000);
		MUST(page_count(page, 0) >= 100000 && total(fd) >= 100000);
		MUST(read_rows(fd).nr == 2 && read_text("/proc/pmc"));
		MUST(proc_value(proc_pmc(getpid()), "leases") >= 1);
		_exit(0);
	}
	return !reap(pid);
}

static char state_of(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	return strrchr(read_text(path), ')')[2];
}

/* Returns once the child sleeps in its request. */
static pid_t spawn_waiter(uint32_t target)
{
	pid_t pid = spawn();

	if (!pid)
		_exit(lease_instructions(target, 0, 0) < 0);
	while (!strchr("DZ", state_of(pid)))
		usleep(1000);
	return pid;
}

static int try_promptly(uint32_t target, struct ask *ask)
{
	ask_init(ask, target, 0, PMC_LEASE_PROMPT);
	ask_instructions(ask);
	return ask_try(ask);
}

TEST_F_TIMEOUT(busy, a_lesser_thread_yields_for_the_page, PATIENCE)
{
	int fd = lease_self();

	self->hog = hog_start(HOG_THREAD, 40);
	EXPECT_NE(NULL, map_page(fd));
	EXPECT_TRUE(hog_stop(self->hog));
}

TEST_F_TIMEOUT(busy, throttling_lets_us_past_the_top_priority, PATIENCE)
{
	int fd = lease_self();

	throttle_hogs(true);
	/*
	 * The worst case.  After a rest, a brief hog begins a period of throttling.
	 * The next comes too late to use up that period's share, so it also runs
	 * for nearly all of the following one.
	 */
	usleep(2200000);
	hog_stop(hog_start(HOG_THREAD, 99));
	usleep(100000);
	self->hog = hog_start(HOG_THREAD, 99);
	EXPECT_NE(NULL, map_page(fd));
	EXPECT_TRUE(hog_stop(self->hog));
	pin(0, HOG_CPU);
	EXPECT_TRUE(may_rdpmc());
}

TEST_F_TIMEOUT(busy, otherwise_the_page_is_refused_and_counts_go_on, PATIENCE)
{
	uint64_t before;
	int fd;

	self->hog = hog_start(HOG_THREAD, 99);
	fd = lease_instructions(PMC_TARGET_PROCESS, 0, PMC_LEASE_START);
	EXPECT_TRUE(!map_page(fd) && errno == ETIMEDOUT);
	EXPECT_TRUE(bystander_gets_by());

	before = total(fd);
	EVENTUALLY(total(fd) > before + 10000000);
	EXPECT_EQ(0U, status_of(fd));
	EXPECT_TRUE(hog_stop(self->hog));

	ASSERT_NE(NULL, map_page(fd));
	pin(0, HOG_CPU);
	EXPECT_TRUE(may_rdpmc());
}

TEST_F_TIMEOUT(busy, the_right_is_taken_back_as_soon_as_can_be, PATIENCE)
{
	int fd = lease_self();
	void *page = (void *)map_page(fd);

	ASSERT_NE(NULL, page);
	self->hog = hog_start(HOG_THREAD, 99);
	munmap(page, 4096);
	close(fd);
	EXPECT_FALSE(may_rdpmc());
	/* That CPU has the right still, and so needs the module's guard. */
	EXPECT_TRUE(module_is_in_use());
	EXPECT_TRUE(hog_stop(self->hog));

	EVENTUALLY(!module_is_in_use());
	pin(0, HOG_CPU);
	EXPECT_FALSE(may_rdpmc());
}

TEST_F_TIMEOUT(busy, a_cpu_lease_counts_it_and_keeps_rdpmc_away, PATIENCE)
{
	int cpus, own;

	set_mode(false);
	ASSERT_TRUE(perf_works());
	self->hog = hog_start(HOG_THREAD, 99);
	cpus = lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	EVENTUALLY(read_rows(cpus).at[1 + HOG_CPU].value.count > 10000000);
	own = lease_self();
	EXPECT_TRUE(hog_stop(self->hog));

	/* A task with the right would have the kernel zero that CPU's counters. */
	EXPECT_TRUE(!map_page(own) && errno == ETIMEDOUT);
	EXPECT_EQ(0U, status_of(cpus));
	close(cpus);
	EXPECT_NE(NULL, map_page(own));
}

TEST_F_TIMEOUT(busy, or_is_marked_if_rdpmc_came_first, PATIENCE)
{
	int own, cpus;

	set_mode(false);
	own = lease_self();
	ASSERT_NE(NULL, map_page(own));
	self->hog = hog_start(HOG_THREAD, 99);
	cpus = lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	EXPECT_EQ(PMC_STATUS_DISTURBED, status_of(cpus));
	EXPECT_EQ(0U, status_of(own));
	EXPECT_TRUE(hog_stop(self->hog));

	close(cpus);
	EXPECT_EQ(0U, status_of(lease_instructions(PMC_TARGET_CPUS, 0, 0)));
}

/* A module that serves perf has had that zeroing done before it counts. */
TEST_F_TIMEOUT(busy, neither_happens_while_perf_is_served, PATIENCE)
{
	for (int rdpmc_first = 0; rdpmc_first < 2; rdpmc_first++) {
		const volatile struct pmc_page *page = NULL;
		uint64_t before;
		int own, cpus;

		pin(0, HOG_CPU);
		ASSERT_TRUE(perf_works());
		pin(0, 0);
		own = lease_self();
		if (rdpmc_first)
			page = map_page(own);
		self->hog = hog_start(HOG_THREAD, 99);
		cpus = lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_START);
		EVENTUALLY(read_rows(cpus).at[1 + HOG_CPU].value.count >
			   10000000);
		EXPECT_TRUE(hog_stop(self->hog));

		before = total(cpus);
		page = page ?: map_page(own);
		ASSERT_NE(NULL, page);
		pin(0, HOG_CPU);
		EXPECT_TRUE(may_rdpmc());
		EXPECT_GT(rig_present() ? 200000U : 1000000000U,
			  total(cpus) - before);
		EXPECT_EQ(0U, status_of(cpus));
		munmap((void *)page, 4096);
		close(cpus);
		close(own);
	}
}

TEST_F_TIMEOUT(busy, a_pause_of_the_watchdog_can_be_given_up, PATIENCE)
{
	struct ask ask;
	pid_t waiter;

	ASSERT_TRUE(write_text(WATCHDOG, "1"));
	self->hog = hog_start(HOG_PROCESS, 40);
	EXPECT_EQ(-ETIMEDOUT, try_promptly(PMC_TARGET_THREAD, &ask));
	EXPECT_EQ(PMC_REASON_PAUSE_SLOW, (int)ask.req.out_reason);

	waiter = spawn_waiter(PMC_TARGET_THREAD);
	EXPECT_EQ(0, proc_value(read_text("/proc/pmc"), "leases"));
	kill(waiter, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(waiter));
	EXPECT_EQ(-EWOULDBLOCK, unload());
	EXPECT_TRUE(hog_stop(self->hog));

	EVENTUALLY(!module_is_in_use());
	EXPECT_TRUE(watchdog_reads_on());
	EXPECT_TRUE(watchdog_barks());
}

TEST_F_TIMEOUT(busy, its_return_does_not_hold_up_a_close, PATIENCE)
{
	ASSERT_TRUE(write_text(WATCHDOG, "1"));
	for (int serves = 0; serves < 2; serves++) {
		int fd;

		set_mode(serves);
		fd = lease_self();
		self->hog = hog_start(HOG_THREAD, 40);
		close(fd);
		EXPECT_EQ(0, proc_value(read_text("/proc/pmc"), "leases"));
		/* A watchdog that is served must stop before the PMU goes back. */
		if (!serves)
			EXPECT_EQ(0,
				  proc_value(read_text("/proc/pmc"), "owned"));
		EXPECT_TRUE(hog_stop(self->hog));

		EVENTUALLY(!module_is_in_use());
		EXPECT_EQ(0, proc_value(read_text("/proc/pmc"), "owned"));
		EXPECT_TRUE(watchdog_reads_on());
		EXPECT_TRUE(watchdog_barks());
	}
}

TEST_F_TIMEOUT(busy, a_stuck_hotplug_stops_only_machine_wide_leases, PATIENCE)
{
	int fd = lease_self(), granted;
	pid_t admin, waiter;
	struct ask ask;

	REQUIRE_GRACE_PERIODS();
	/* The CPU's own hotplug thread has to run, and is an ordinary one. */
	self->hog = hog_start(HOG_PROCESS, 40);
	admin = spawn();
	if (!admin)
		_exit(!write_text(CPU1_ONLINE, "0"));
	while ((granted = try_promptly(PMC_TARGET_CPUS, &ask)) >= 0 &&
	       self->hog->running)
		close(granted);
	EXPECT_EQ(-ETIMEDOUT, granted);
	EXPECT_EQ(PMC_REASON_STALLED, (int)ask.req.out_reason);

	waiter = spawn_waiter(PMC_TARGET_CPUS);
	EXPECT_TRUE(bystander_gets_by());
	EXPECT_EQ(0U, status_of(fd));
	kill(waiter, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(waiter));
	EXPECT_TRUE(hog_stop(self->hog));
	EXPECT_EQ(0, reap(admin));
}

TEST_F_TIMEOUT(busy, the_module_comes_and_goes_beside_it, PATIENCE)
{
	pid_t starved = spawn_stranger(HOG_CPU);

	REQUIRE_GRACE_PERIODS();
	/* The kernel's own removal of a hook waits for each CPU, a second at a time. */
	ASSERT_EQ(0, unload());
	ASSERT_TRUE(load("proc_pid=0", self->group));
	throttle_hogs(true);
	self->hog = hog_start(HOG_THREAD, 99);
	close(lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START));
	EXPECT_EQ(0, unload());
	EXPECT_TRUE(hog_stop(self->hog));
	dismiss(starved);
}

static void *call_without_end(void *fd)
{
	struct pmc_select_request req = { .size = sizeof(req) };

	pin(0, HOG_CPU);
	for (;;)
		call(*(int *)fd, PMC_IOC_SELECT, &req);
	return NULL;
}

TEST_F_TIMEOUT(busy, a_task_starved_in_mid_call_holds_up_its_lease_alone,
	       PATIENCE)
{
	pid_t member = spawn_stranger(0);
	int fd = lease_instructions(PMC_TARGET_PROCESS, member,
				    PMC_LEASE_START);
	pthread_t caller;

	if (!kernel_is("PREEMPT_RT") && !write_text(PREEMPT_MODEL, "full"))
		SKIP(return, "needs a kernel that preempts itself");
	ASSERT_EQ(0, pthread_create(&caller, NULL, call_without_end, &fd));
	for (;;) {
		usleep(10000);
		self->hog = hog_start(HOG_PROCESS, 40);
		if (!proc_pmc(member))
			break;
		ASSERT_TRUE(hog_stop(self->hog));
	}
	EXPECT_EQ(ETIMEDOUT, errno);

	/* Its row is to be added to the total, under the lease's mutex. */
	dismiss(member);
	usleep(100000);
	EXPECT_TRUE(bystander_gets_by());
	EXPECT_TRUE(hog_stop(self->hog));
	while (!(find_row(read_rows(fd), member)->row.status &
		 PMC_STATUS_EXITED))
		usleep(10000);
}

/* The kernel makes a task that is over memory.high sleep within its allocations. */
TEST_F_TIMEOUT(busy, a_throttled_allocation_holds_nobody_up, PATIENCE)
{
	pid_t holder;

	if (kernel_is("version 5.10"))
		SKIP(return, "this kernel throttles on the way to user mode");
	REQUIRE_CGROUPS();
	ASSERT_TRUE(write_text(CGROUPS "/cgroup.subtree_control", "+memory"));
	cgroup_id(ONE);
	ASSERT_TRUE(write_text(CGROUPS ONE "/memory.high", "1M"));

	holder = spawn();
	if (!holder) {
		struct ask ask;
		int fd;

		ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
		ask_instructions(&ask)->period = 1000000;
		fd = ask_grant(&ask);
		move_to(ONE, 0);
		_exit(mmap(NULL, (PMC_MAX_RING_PAGES + 1) * 4096UL,
			   PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			   PMC_RING_OFFSET(0)) == MAP_FAILED);
	}
	EVENTUALLY(proc_value(read_text(CGROUPS ONE "/memory.events"), "high") >
		   0);
	EXPECT_EQ(1, proc_value(proc_pmc(holder), "leases"));
	EXPECT_TRUE(bystander_gets_by());
	kill(holder, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(holder));
	remove_cgroups();
	write_text(CGROUPS "/cgroup.subtree_control", "-memory");
}

TEST_HARNESS_MAIN
