// SPDX-License-Identifier: GPL-2.0
/* What a member of the device's group may do without privilege, and may not. */
#include <pthread.h>
#include <sys/mount.h>
#include <sys/uio.h>

#include "lib/harness.h"
#include "lib/lease.h"

#define ALICE 61001
#define BOB 61002

/* A user namespace gives every capability, none of which may matter. */
static void enter_user_namespace(uid_t uid)
{
	char map[32];

	MUST(!unshare(CLONE_NEWUSER));
	sprintf(map, "0 %d 1", uid);
	MUST(write_text("/proc/self/uid_map", map));
}

#define BOBS_ROUND 200000

static volatile unsigned long *bobs_rounds;

/* A busy process of Bob's on CPU 0. */
static pid_t spawn_bob(void)
{
	pid_t parent = getpid(), pid;

	bobs_rounds = mmap(NULL, sizeof(*bobs_rounds), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(bobs_rounds != MAP_FAILED);
	pid = spawn();
	if (!pid) {
		pin(0, 0);
		become(BOB);
		raise(SIGSTOP);
		/* Once his parent is Alice, her death may not signal him. */
		for (; getppid() == parent; ++*bobs_rounds)
			spin(BOBS_ROUND);
		_exit(0);
	}
	MUST(waitpid(pid, NULL, WUNTRACED) == pid);
	kill(pid, SIGCONT);
	return pid;
}

FIXTURE(alice)
{
	pid_t bob;
	int bobs; /* root's lease on him, on every counter but the last */
	struct ask ask;
};

FIXTURE_VARIANT(alice)
{
	bool in_namespace;
};

FIXTURE_VARIANT_ADD(alice, plain){ false };
FIXTURE_VARIANT_ADD(alice, user_namespace){ true };

FIXTURE_SETUP(alice)
{
	int n = __builtin_popcountll(general_counters());

	self->bob = spawn_bob();
	ask_init(&self->ask, PMC_TARGET_THREAD, self->bob, PMC_LEASE_START);
	for (int i = 0; i < n - 1; i++)
		ask_instructions_on(&self->ask, PMC_ALL_GENERAL);
	self->bobs = ask_grant(&self->ask);

	ask_init(&self->ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&self->ask, PMC_ALL_GENERAL);
}

FIXTURE_TEARDOWN_PARENT(alice)
{
	write_text(PARAMETER("user_rdpmc"), "Y");
	write_text(PARAMETER("privileged_counters"), "0");
}

#define BECOME_ALICE()                               \
	do {                                         \
		become(ALICE);                       \
		if (variant->in_namespace)           \
			enter_user_namespace(ALICE); \
	} while (0)

#define EXPECT_REFUSAL(err, reason)                                            \
	do {                                                                   \
		EXPECT_EQ(-(err), ask_try(&self->ask));                        \
		EXPECT_EQ(PMC_REASON_##reason, (int)self->ask.req.out_reason); \
	} while (0)

TEST_F(alice, measures_her_own_programs)
{
	pid_t child;
	int fd;

	BECOME_ALICE();
	EXPECT_FALSE(query().out_state & PMC_INFO_PRIVILEGED);
	child = spawn_stranger(1);
	fd = lease_instructions(PMC_TARGET_PROCESS, child, PMC_LEASE_START);
	while (total(fd) < 1000000)
		;
	EXPECT_LE(1000000, proc_value(proc_pmc(child), "instructions:u"));
	dismiss(child);
	EXPECT_EQ(0U, status_of(fd));
}

TEST_F(alice, cannot_reach_beyond_them)
{
	struct pmc_revoke_request revoke = { .size = sizeof(revoke), .id = 1 };

	BECOME_ALICE();
	for (uint32_t target = 0; target <= PMC_TARGET_PROCESS; target++) {
		self->ask.req.target = target;
		self->ask.req.pid = self->bob;
		EXPECT_REFUSAL(EACCES, PTRACE);
		self->ask.req.pid = 2;
		EXPECT_REFUSAL(EACCES, PTRACE);
	}

	self->ask.req.pid = 0;
	self->ask.req.target = PMC_TARGET_ALL_TASKS;
	EXPECT_REFUSAL(EPERM, MACHINE_WIDE);
	self->ask.req.target = PMC_TARGET_CPUS;
	EXPECT_REFUSAL(EPERM, MACHINE_WIDE);

	self->ask.req.target = PMC_TARGET_THREAD;
	self->ask.events[0].flags |= PMC_EVENT_KERNEL;
	EXPECT_REFUSAL(EPERM, KERNEL_MODE);
	EXPECT_EQ(-EPERM, call(open_device(), PMC_IOC_REVOKE, &revoke));
}

TEST_F(alice, may_list_the_events_of_a_machine_wide_lease_only)
{
	struct pmc_lease_info bobs;
	struct pmc_list_request list = { .size = sizeof(list),
					 .leases = (uintptr_t)&bobs,
					 .capacity = 1 };
	struct pmc_event events[MAX_TEST_EVENTS];
	struct pmc_events_request req = { .size = sizeof(req),
					  .events = (uintptr_t)events,
					  .event_size = sizeof(events[0]) };
	int fd;

	self->ask.req.target = PMC_TARGET_CPUS;
	fd = ask_grant(&self->ask);
	BECOME_ALICE();

	req.id = self->ask.req.out_holder.id;
	EXPECT_EQ(-ENOSPC, call(fd, PMC_IOC_EVENTS, &req));
	req.capacity = MAX_TEST_EVENTS;
	ASSERT_EQ(0, call(fd, PMC_IOC_EVENTS, &req));
	EXPECT_EQ(0, memcmp(events, self->ask.events, sizeof(events[0])));

	ASSERT_EQ(0, call(fd, PMC_IOC_LIST, &list));
	req.id = bobs.id;
	EXPECT_EQ(-EPERM, call(fd, PMC_IOC_EVENTS, &req));
}

TEST_F(alice, cannot_read_bob_in_proc)
{
	char path[64], text[64];
	int opened_by_root;

	sprintf(path, "/proc/%d/pmc", self->bob);
	opened_by_root = open(path, O_RDONLY);
	BECOME_ALICE();
	EXPECT_TRUE(!proc_pmc(self->bob) && errno == EACCES);
	EXPECT_TRUE(read(opened_by_root, text, sizeof(text)) < 0 &&
		    errno == EACCES);
	EXPECT_EQ(NULL, strstr(read_text("/proc/pmc"), "\nlease "));
	if (!variant->in_namespace)
		return;

	/* Nor does it help to put her own namespace links in place of his. */
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	sprintf(path, "/proc/%d/ns", self->bob);
	ASSERT_EQ(0, mount("/proc/self/ns", path, NULL, MS_BIND, NULL));
	EXPECT_TRUE(!proc_pmc(self->bob) && errno == EACCES);
	self->ask.req.pid = self->bob;
	EXPECT_REFUSAL(EACCES, PTRACE);
}

TEST_F(alice, sees_her_kernel_counts_only_if_published)
{
	self->ask.events[0].flags = PMC_EVENT_KERNEL;
	strcpy(self->ask.events[0].name, "secret");
	ask_grant(&self->ask);
	self->ask.req.flags |= PMC_LEASE_PUBLISH;
	strcpy(self->ask.events[0].name, "public");
	ask_grant(&self->ask);
	EXPECT_LT(0, proc_value(proc_pmc(getpid()), "secret"));

	BECOME_ALICE();
	EXPECT_EQ(-1, proc_value(proc_pmc(getpid()), "secret"));
	EXPECT_LT(0, proc_value(proc_pmc(getpid()), "public"));
}

/* For a whole round: the first of two may have been all but over. */
static void let_bob_run(void)
{
	for (unsigned long until = *bobs_rounds + 2; *bobs_rounds < until;)
		usleep(20000);
}

/* What a general counter with @value has gained since it was armed or zeroed. */
static uint64_t gain_shown(uint64_t value)
{
	static unsigned int width;

	width = width ?: query().out_types[0].general_width;
	return value & ((1ULL << (width - 1)) - 1);
}

/* Looks at every counter after Bob has run. Returns the most gain in ten tries. */
static void *spy(void *counters)
{
	uint64_t most = gain_shown(0);

	pin(0, 0);
	for (int round = 0; round < 10; round++) {
		let_bob_run();
		for (uint32_t i = 0; *(uint64_t *)counters >> i; i++) {
			uint64_t gained = gain_shown(rdpmc(i));

			if (*(uint64_t *)counters >> i & 1 && gained > most)
				most = gained;
		}
	}
	return (void *)most;
}

static pthread_barrier_t mapped;

static void *early_spy(void *counters)
{
	pthread_barrier_wait(&mapped);
	return spy(counters);
}

static int spy_in_shared_memory(void *counters)
{
	return (uintptr_t)spy(counters) > 5000;
}

TEST_F(alice, learns_nothing_of_bob_by_rdpmc)
{
	static char stack[65536] __attribute__((aligned(16)));
	uint64_t counters = general_counters();
	pthread_t early, late;
	uint64_t earlier;
	struct ask cpus;
	void *most;
	int cpu_fd;

	/* The last counter runs all the time, for Bob and for her. */
	ask_init(&cpus, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_instructions_on(&cpus, PMC_ALL_GENERAL);
	ask_cpus(&cpus, 1);
	cpu_fd = ask_grant(&cpus);
	earlier = total(self->bobs);

	BECOME_ALICE();
	pthread_barrier_init(&mapped, NULL, 2);
	pthread_create(&early, NULL, early_spy, &counters);
	ASSERT_NE(NULL, map_page(ask_grant(&self->ask)));

	/* The lease is on this thread alone, but all of them have the right. */
	EXPECT_GT(5000U, (uintptr_t)spy(&counters));
	pthread_barrier_wait(&mapped);
	pthread_join(early, &most);
	EXPECT_GT(5000U, (uintptr_t)most);
	pthread_create(&late, NULL, spy, &counters);
	pthread_join(late, &most);
	EXPECT_GT(5000U, (uintptr_t)most);
	EXPECT_EQ(0, reap(clone(spy_in_shared_memory, stack + sizeof(stack),
				CLONE_VM | SIGCHLD, &counters)));

	/* There was much to learn, and emptying the counters lost none of it. */
	call(self->bobs, PMC_IOC_STOP, NULL);
	EXPECT_LT(3 * 10U * BOBS_ROUND, total(self->bobs));
	EXPECT_LT((total(self->bobs) - earlier) / 2, total(cpu_fd));
	EXPECT_EQ(0U, status_of(cpu_fd));
}

/* Then both run the very same program, and her switch has nothing to set. */
TEST(nor_when_one_lease_counts_them_both)
{
	uint64_t first = general_counter(0);
	struct ask ask;
	int fd;

	spawn_bob();
	ask_init(&ask, PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, first);
	ask_grant(&ask);

	become(ALICE);
	fd = lease_self();
	ASSERT_NE(NULL, map_page(fd));
	ASSERT_EQ(0, call(fd, PMC_IOC_RELEASE, NULL));
	EXPECT_GT(5000U, (uintptr_t)spy(&first));
}

static int lease_first_counter(void)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, general_counter(0));
	return ask_grant(&ask);
}

/* Her own counter would coast through Bob, whom nobody measures. */
TEST(nor_by_her_own_counter)
{
	uint64_t counters = general_counter(0);

	spawn_bob();
	become(ALICE);
	ASSERT_NE(NULL, map_page(lease_first_counter()));
	EXPECT_GT(BOBS_ROUND / 2U, (uintptr_t)spy(&counters));
}

/* While she has no page mapped her counter may coast, and its slot shows that. */
TEST(nor_by_what_her_page_was_told_before_she_mapped_it)
{
	const volatile struct pmc_page *page;
	int fd;

	spawn_bob();
	become(ALICE);
	pin(0, 0);
	fd = lease_first_counter();
	let_bob_run();
	ASSERT_EQ(0, call(fd, PMC_IOC_STOP, NULL));
	page = map_page(fd);
	ASSERT_NE(NULL, page);
	EXPECT_GT(BOBS_ROUND / 2U, gain_shown(page->slots[0].start));
}

/* A pipe holds on to the page itself, and shows what is written to it later. */
TEST(nor_by_a_page_that_she_has_pinned_and_unmapped)
{
	struct iovec mapping = { .iov_len = 4096 };
	static uint64_t bytes[512];
	struct pmc_page *copy = (void *)bytes;
	int pipes[2];

	spawn_bob();
	become(ALICE);
	pin(0, 0);
	mapping.iov_base = (void *)map_page(lease_first_counter());
	ASSERT_NE(NULL, mapping.iov_base);
	ASSERT_EQ(0, pipe(pipes));
	if (vmsplice(pipes[1], &mapping, 1, 0) != 4096) {
		/* Linux 5.10 and 6.1 let her, but 6.12 does not. */
		EXPECT_EQ(EFAULT, errno);
		return;
	}
	munmap(mapping.iov_base, 4096);

	/* The first time, the CPU is still in the domain that she came in with. */
	let_bob_run();
	let_bob_run();
	ASSERT_EQ(4096, read(pipes[0], copy, 4096));
	EXPECT_GT(BOBS_ROUND / 2U, gain_shown(copy->slots[0].start));
}

TEST_F(alice, can_be_denied_rdpmc)
{
	int fd;

	ASSERT_TRUE(write_text(PARAMETER("user_rdpmc"), "N"));
	BECOME_ALICE();
	fd = ask_grant(&self->ask);
	EXPECT_FALSE(query().out_state & PMC_INFO_RDPMC);
	EXPECT_TRUE(!map_page(fd) && errno == EPERM);
	EXPECT_LT(0U, read_record(fd, PMC_READ_THREAD).values[0].count);
}

TEST_F(alice, can_be_kept_off_some_counters)
{
	int n = __builtin_popcountll(general_counters());

	ASSERT_TRUE(write_text(PARAMETER("privileged_counters"), "2"));
	for (int i = 1; i < n - 1; i++)
		ask_instructions_on(&self->ask, PMC_ALL_GENERAL);
	close(ask_grant(&self->ask));

	BECOME_ALICE();
	EXPECT_REFUSAL(EPERM, PRIVILEGED);
	self->ask.req.nr_events--;
	close(ask_grant(&self->ask));
	self->ask.req.flags |= PMC_LEASE_WHOLE_PMU;
	EXPECT_REFUSAL(EPERM, PRIVILEGED);
}

TEST(an_exec_that_gains_privilege_ends_the_view)
{
	static const char *const paths[] = { "/tmp/setuid", "/tmp/setgid",
					     "/tmp/unreadable" };

	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("none", "/tmp", "tmpfs", 0, NULL));
	ASSERT_EQ(0, system("cd /tmp && install -m 4755 /bin/true setuid && "
			    "install -m 2755 /bin/true setgid && "
			    "install -m 711 /bin/true unreadable"));
	EXPECT_LT(10000U,
		  count_exec(paths[0], 2, PMC_LEASE_START).values[0].count);

	become(ALICE);
	EXPECT_EQ(0U, count_exec("/bin/true", 2, PMC_LEASE_START).row.status);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct record record = count_exec(paths[i], 2, PMC_LEASE_START);

		EXPECT_EQ(0U, record.values[0].count);
		EXPECT_EQ(PMC_STATUS_INCOMPLETE, record.row.status);
	}
}

/* The program that the next test's child becomes, with its lease. */
static __attribute__((constructor)) void report_page_status(void)
{
	const char *fd = getenv("SECURITY_TEST_LEASE");

	if (fd)
		_exit((int)map_page((int)strtol(fd, NULL, 10))->status);
}

TEST(and_its_page_says_so)
{
	char fd[16];
	pid_t pid;

	ASSERT_EQ(0, system("install -m 711 /proc/$PPID/exe /tmp/unreadable"));
	pid = spawn();
	if (!pid) {
		become(ALICE);
		snprintf(fd, sizeof(fd), "%d", dup(lease_self()));
		setenv("SECURITY_TEST_LEASE", fd, 1);
		execl("/tmp/unreadable", "unreadable", NULL);
		_exit(127);
	}
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, (unsigned int)reap(pid));
	unlink("/tmp/unreadable");
}

TEST(a_process_that_is_not_dumpable_is_off_limits)
{
	struct ask ask;
	pid_t child;

	become(ALICE);
	prctl(PR_SET_DUMPABLE, 0);
	child = spawn_stranger(1);
	ask_init(&ask, PMC_TARGET_PROCESS, child, 0);
	ask_instructions(&ask);
	EXPECT_EQ(-EACCES, ask_try(&ask));
	EXPECT_TRUE(!proc_pmc(child) && errno == EACCES);
	dismiss(child);
}

/* As process 1 of a pid namespace; a bit for each thing that is wrong. */
static int inside_pid_namespace(pid_t outside)
{
	struct pmc_lease_info infos[2];
	struct pmc_list_request list = { .size = sizeof(list),
					 .leases = (uintptr_t)infos,
					 .capacity = 2 };
	pid_t child = spawn_stranger(1);
	int fd = lease_instructions(PMC_TARGET_PROCESS, child, PMC_LEASE_START);
	struct ask ask;

	MUST(!mount("proc", "/proc", "proc", 0, NULL));
	MUST(!call(fd, PMC_IOC_LIST, &list));
	ask_init(&ask, PMC_TARGET_PROCESS, outside, 0);
	ask_instructions(&ask);

	return (child != 2 || !find_row(read_rows(fd), 2)) |
	       (proc_value(proc_pmc(2), "leases") != 1) << 1 |
	       (ask_try(&ask) != -ESRCH) << 2 |
	       (infos[0].pid != 0 || infos[1].pid != 1) << 3 |
	       (infos[1].target_pid != 2 || infos[1].uid != 0) << 4;
}

TEST(ids_are_those_of_the_callers_namespaces)
{
	pid_t outside = getpid(), init;

	lease_self();
	become(ALICE);
	enter_user_namespace(ALICE);
	ASSERT_EQ(0, unshare(CLONE_NEWPID | CLONE_NEWNS));
	init = spawn();
	if (!init)
		_exit(inside_pid_namespace(outside));
	EXPECT_EQ(0, reap(init));
}

TEST_HARNESS_MAIN
