// SPDX-License-Identifier: GPL-2.0
/* Thousands of leases at once, what they cost, and the limits on them. */
#include <sys/resource.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/lease.h"

#define PROCESSES 5000
#define USER 61003
#define CGROUP "/sys/fs/cgroup/pmcdev-test"

struct worker {
	pid_t pid;
	int fd;
};

static struct worker workers[PROCESSES];
static int gate[2];

static void raise_file_limit(void)
{
	struct rlimit limit = { 20000, 20000 };

	MUST(!setrlimit(RLIMIT_NOFILE, &limit));
}

static __attribute__((noinline)) long bare_call(long number, long a, long b,
						long c)
{
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c)
			 : "rcx", "r11", "memory");
	return number;
}

/* Waits at the gate, then counts a loop whose length is its own. */
static int work(void *arg)
{
	struct worker *worker = arg;
	char byte;

	bare_call(SYS_read, gate[0], (long)&byte, 1);
	bare_call(SYS_ioctl, worker->fd, PMC_IOC_START, 0);
	spin(1000 + 2 * (worker - workers));
	bare_call(SYS_sched_yield, 0, 0, 0);
	bare_call(SYS_ioctl, worker->fd, PMC_IOC_STOP, 0);
	return 0;
}

/* Processes, though they share memory and files, for the emulator's sake. */
static void spawn_workers(unsigned int n)
{
	char *stacks = mmap(NULL, n * 1024UL, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(!pipe(gate));
	for (unsigned long i = 0; i < n; i++) {
		workers[i].pid = clone(work, stacks + (i + 1) * 1024,
				       CLONE_VM | CLONE_FILES | SIGCHLD,
				       &workers[i]);
		MUST(workers[i].pid > 0);
	}
}

static void run_workers(unsigned int n)
{
	close(gate[1]);
	for (unsigned int i = 0; i < n; i++)
		MUST(!reap(workers[i].pid));
}

/* Kernel instructions to switch to the unmeasured @partner and back. */
static uint64_t switch_cost(void)
{
	struct sched_param fifo = { .sched_priority = 1 }, normal = {};
	uint64_t least = UINT64_MAX;
	pid_t partner;
	int fd;

	if (!rig_present())
		return 0;
	pin(0, 1);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &fifo));
	partner = spawn();
	while (!partner)
		sched_yield();

	fd = lease_self();
	for (int i = 0; i < 200; i++) {
		uint64_t cost = rig_kernel_instructions();

		sched_yield();
		cost = rig_kernel_instructions() - cost;
		least = cost < least ? cost : least;
	}
	close(fd);
	dismiss(partner);
	MUST(!sched_setscheduler(0, SCHED_OTHER, &normal));
	return least;
}

FIXTURE(scale){};

FIXTURE_SETUP(scale)
{
	raise_file_limit();
}

FIXTURE_TEARDOWN_PARENT(scale)
{
	rmdir(CGROUP);
}

TEST_F_TIMEOUT(scale, each_of_5000_processes_has_its_own_exact_count, 1800)
{
	uint64_t alone = switch_cost(), constant;
	struct ask ask;

	ask_init(&ask, PMC_TARGET_PROCESS, 0, PMC_LEASE_WHOLE_PMU);
	ask_instructions(&ask);
	spawn_workers(PROCESSES);
	for (int i = 0; i < PROCESSES; i++) {
		ask.req.pid = workers[i].pid;
		workers[i].fd = ask_grant(&ask);
	}
	EXPECT_EQ(PROCESSES, (int)query().out_nr_leases);

	/* Within 1%: the probe that an attach may leave for a while costs some. */
	EXPECT_GE(alone + alone / 100, switch_cost());

	run_workers(PROCESSES);
	constant = total(workers[0].fd) - 1000;
	EXPECT_GT(100 + allowance(0), constant);
	for (int i = 0; i < PROCESSES; i++) {
		EXPECT_COUNT(1000 + 2ULL * i + constant, total(workers[i].fd));
		close(workers[i].fd);
	}
}

static uint64_t cgroup_slab_bytes(void)
{
	return proc_value(read_text(CGROUP "/memory.stat"),
			  "slab_unreclaimable");
}

TEST_F(scale, a_record_is_small_and_charged_to_the_holder)
{
	/* PREEMPT_RT cannot allocate in a fork: its stock is the kernel's. */
	const uint64_t least = kernel_is("PREEMPT_RT") ? 0 : 401;
	const unsigned int n = 1000;
	char home[300] = "/sys/fs/cgroup";
	uint64_t bytes;
	struct ask ask;
	int fd;

	ASSERT_EQ(1, sscanf(strstr(read_text("/proc/self/cgroup"), "0::"),
			    "0::%255s", home + strlen(home)));
	strcat(home, "/cgroup.procs");
	ASSERT_TRUE(
		write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	ASSERT_EQ(0, mkdir(CGROUP, 0755));

	/* The lease is taken inside, and its tasks are born outside. */
	ask_init(&ask, PMC_TARGET_PROCESS, 0,
		 PMC_LEASE_START | PMC_LEASE_INHERIT);
	ask_instructions(&ask);
	for (int i = 0; i < 3; i++)
		ask_branches(&ask);
	ASSERT_TRUE(write_text(CGROUP "/cgroup.procs", "0"));
	fd = ask_grant(&ask);
	ASSERT_TRUE(write_text(home, "0"));

	bytes = cgroup_slab_bytes();
	spawn_workers(n);
	/* The kernel brings these statistics up to date every two seconds. */
	usleep(2500000);
	for (int late = 0; late < 20 && cgroup_slab_bytes() < bytes + least * n;
	     late++)
		usleep(500000);
	bytes = (cgroup_slab_bytes() - bytes) / n;
	TH_LOG("%lu bytes a task", bytes);

	EXPECT_LE(least, bytes);
	EXPECT_GT(2048U, bytes);
	EXPECT_EQ(n + 2, read_rows(fd).nr);
	EXPECT_EQ(0U, status_of(fd));
	run_workers(n);
	close(fd);
}

TEST_F_TIMEOUT(scale, a_user_has_a_limited_number_of_leases, 1800)
{
	int keeper = lease_instructions(PMC_TARGET_THREAD, getppid(), 0);
	int fd = -1, last = -1, held = 0;
	struct ask ask;

	become(USER);
	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask);

	/* A released lease frees its counter, but is still memory. */
	for (; (fd = ask_try(&ask)) >= 0; held++) {
		call(fd, PMC_IOC_RELEASE, NULL);
		last = fd;
	}
	EXPECT_EQ(-EDQUOT, fd);
	EXPECT_EQ(PMC_REASON_USER_LEASES, (int)ask.req.out_reason);
	EXPECT_EQ(PMC_MAX_USER_LEASES, held);
	close(last);
	EXPECT_LE(0, ask_try(&ask));
	close(keeper);
}

TEST_F_TIMEOUT(scale, a_user_has_limited_memory_and_fork_never_fails, 1800)
{
	static struct pmc_event events[PMC_MAX_EVENTS];
	int fd, following, held = 0;
	struct ask ask;

	become(USER);
	ask_init(&ask, PMC_TARGET_THREAD, 0,
		 PMC_LEASE_START | PMC_LEASE_INHERIT);
	ask_instructions_on(&ask, PMC_ALL_GENERAL);
	for (int i = 0; i < PMC_MAX_EVENTS; i++) {
		events[i] = ask.events[0];
		events[i].set = i / 2;
	}
	ask.req.events = (uintptr_t)events;
	ask.req.nr_events = PMC_MAX_EVENTS;
	following = ask_grant(&ask);

	for (; (fd = ask_try(&ask)) >= 0; held++)
		call(fd, PMC_IOC_RELEASE, NULL);
	EXPECT_EQ(-EDQUOT, fd);
	EXPECT_EQ(PMC_REASON_USER_BYTES, (int)ask.req.out_reason);
	EXPECT_LT(PMC_MAX_USER_BYTES / 65536, held);

	spawn_workers(20);
	EXPECT_NE(NULL, strstr(proc_pmc(getpid()), "@incomplete 1\n"));
	run_workers(20);
	close(following);
}

TEST_HARNESS_MAIN
