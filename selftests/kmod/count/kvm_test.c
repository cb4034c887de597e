// SPDX-License-Identifier: GPL-2.0
/*
 * Leases on a KVM host count and sample the host alone.  The rig counts a guest
 * of its guest like any other code, so all that is left out is the module's doing.
 *
 * On PREEMPT_RT, KVM demands a constant TSC, which the rig does not claim.
 *
 * Everyday: zen2 --svm
 * Matrix: k10 zen4 zen2@5.10 zen4@6.1 zen4@latest --svm
 */
#include <inttypes.h>
#include <sys/utsname.h>

#include "lib/harness.h"
#include "lib/kvm.h"
#include "lib/perf.h"
#include "lib/ring.h"

#define LONG_RUN 20000000
#define PERIOD 10007UL

/* Other tasks' user instructions, which a machine-wide lease counts as well. */
#define BYSTANDERS (LONG_RUN / 100)

FIXTURE(host)
{
	struct guest guest;
};

FIXTURE_SETUP(host)
{
	if (!rig_present() || is_intel())
		SKIP(return, "needs an AMD model of the rig, with --svm");
	pin(0, 0);
	kvm_load("");
	guest_create(&self->guest);
}

FIXTURE_TEARDOWN(host)
{
}

/* Under the stopped lease @fd, the guest runs, and then the host a loop of @after. */
static __attribute__((noinline)) uint64_t count_run(int fd, struct guest *guest,
						    uint32_t length,
						    unsigned long after)
{
	uint64_t before = total(fd);

	ioctl(fd, PMC_IOC_START, 0);
	guest_run(guest, length);
	spin(after);
	ioctl(fd, PMC_IOC_STOP, 0);
	return total(fd) - before;
}

/* How much of a long run of the guest the thread's lease @fd counts. */
static int64_t guest_share(int fd, struct guest *guest)
{
	return count_run(fd, guest, LONG_RUN + 2, 2) -
	       count_run(fd, guest, 2, 2);
}

static void load_module(const char *parameters)
{
	char command[160];

	snprintf(command, sizeof(command),
		 "insmod $RIG_MODULE %s && chgrp pmc /dev/pmc", parameters);
	MUST(!system(command));
}

static void reload_module(const char *parameters)
{
	MUST(!system("rmmod pmcdev"));
	load_module(parameters);
}

TEST_F(host, a_task_counts_its_own_code_exactly_and_none_of_the_guest)
{
	static const uint32_t targets[] = { PMC_TARGET_THREAD,
					    PMC_TARGET_PROCESS };

	for (unsigned int i = 0; i < LENGTH(targets); i++) {
		int fd = lease_instructions(targets[i], 0, 0);

		EXPECT_EQ(0, guest_share(fd, &self->guest));
		EXPECT_EQ(count_run(fd, &self->guest, 2, 2) + 1000,
			  count_run(fd, &self->guest, LONG_RUN, 1002));
		EXPECT_EQ(0, status_of(fd));
		close(fd);
	}
}

TEST_F(host, machine_wide_leases_leave_the_guest_out)
{
	static const uint32_t targets[] = { PMC_TARGET_ALL_TASKS,
					    PMC_TARGET_CPUS };

	for (unsigned int i = 0; i < LENGTH(targets); i++) {
		int fd = lease_instructions(targets[i], 0, 0);
		uint64_t count = count_run(fd, &self->guest, LONG_RUN, 1000000);

		EXPECT_LE(1000000, count);
		EXPECT_GT(1000000 + BYSTANDERS, count);
		EXPECT_EQ(0, status_of(fd) & PMC_STATUS_INEXACT);
		close(fd);
	}
}

TEST_F(host, the_guest_kernel_is_left_out_too)
{
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask)->flags |= PMC_EVENT_KERNEL;
	fd = ask_grant(&ask);
	guest_set_ring(&self->guest, 0);
	/* The host's timer interrupts count, and a stalled rig has many. */
	EXPECT_GT(LONG_RUN / 2, guest_share(fd, &self->guest));
}

/* The scheduler can take the CPU before KVM has dealt with the guest's exit. */
TEST_F(host, a_task_that_preempts_the_guest_is_counted)
{
	uint64_t start, all, count;
	struct ask ask;
	pid_t stranger;
	int fd;

	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_cpus(&ask, 1);
	ask_instructions(&ask);
	fd = ask_grant(&ask);

	start = rig_user_instructions();
	count = total(fd);
	stranger = spawn_stranger(0);
	guest_run(&self->guest, 5 * LONG_RUN);
	dismiss(stranger);
	count = total(fd) - count;
	all = rig_user_instructions() - start;

	EXPECT_LT(1000000, count);
	EXPECT_LE(count, all - 5 * LONG_RUN);
	EXPECT_GT(count + 1000, all - 5 * LONG_RUN);
	EXPECT_EQ(0, status_of(fd));
}

/* As in perf.  So a CPU's rates are still by the second that has passed. */
TEST_F(host, times_run_on_in_the_guest)
{
	int fd = lease_self();
	struct record record;
	struct timespec used;

	guest_run(&self->guest, 10 * LONG_RUN);
	record = read_record(fd, PMC_READ_TOTAL);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	EXPECT_LT((used.tv_sec * 1000000000ULL + used.tv_nsec) / 4,
		  record.row.time_enabled);
	EXPECT_EQ(record.row.time_enabled, record.values[0].time_running);
}

TEST_F(host, sets_in_turn_and_pairs_of_counters_leave_the_guest_out)
{
	struct record record;
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0,
		 PMC_LEASE_START | PMC_LEASE_ROTATE);
	ask_instructions(&ask);
	ask_branches(&ask)->set = 1;
	if (!strncmp(getenv("RIG_CPU") ?: "", "zen", 3))
		ask_event(&ask, "flops:u", 0xff03, PMC_ALL_GENERAL)->set = 1;
	fd = ask_grant(&ask);
	guest_run(&self->guest, 5 * LONG_RUN);
	record = read_record(fd, PMC_READ_TOTAL);
	for (int i = 0; i < 2; i++) {
		EXPECT_LT(0, record.values[i].time_running);
		EXPECT_GT(1000, record.values[i].count);
	}
	EXPECT_EQ(0, record.row.status);
}

static int lease_samples(struct rings *rings, uint32_t flags)
{
	struct pmc_event *event;
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	event = ask_instructions(&ask);
	event->period = PERIOD;
	event->flags |= flags;
	fd = ask_grant(&ask);
	map_rings(rings, fd, 256);
	return fd;
}

/* The events that the samples stand for. */
static uint64_t sampled_events(struct rings *rings)
{
	const struct pmc_sample *sample;
	uint64_t events = 0;

	while ((sample = next_entry(rings)))
		if (sample->entry.type == PMC_ENTRY_SAMPLE)
			events += sample->period;
	return events;
}

TEST_F(host, only_the_host_is_sampled)
{
	struct rings rings;
	int fd = lease_samples(&rings, 0);

	count_run(fd, &self->guest, LONG_RUN, 10 * PERIOD);
	EXPECT_EQ(10 * PERIOD, sampled_events(&rings));
	EXPECT_EQ(0, lost_samples(&rings));
}

/* Where the kernel has put @module's code and data. */
static void find_module(const char *module, uint64_t *start, uint64_t *end)
{
	const char *line = strstr(read_text("/proc/modules"), module);

	MUST(line);
	*start = strtoull(strstr(line, "0x"), NULL, 16);
	*end = *start + strtoull(line + strlen(module), NULL, 10);
}

/*
 * The NMI is so late that it ends most runs of the guest that follow a wrap.  All
 * of those would be sampled at the one instruction where KVM lets the NMI in.
 */
TEST_F(host, an_nmi_that_ends_a_run_is_not_sampled_in_kvm)
{
	unsigned int nr = 0, in_kvm = 0;
	const struct pmc_sample *sample;
	uint64_t start, end, events = 0;
	struct rings rings;
	int fd = lease_samples(&rings, PMC_EVENT_KERNEL);

	find_module("kvm_amd ", &start, &end);
	rig_set_nmi_delay(50000);
	call(fd, PMC_IOC_START, NULL);
	for (int i = 0; i < 1000; i++)
		guest_run(&self->guest, 100000);
	call(fd, PMC_IOC_STOP, NULL);
	rig_set_nmi_delay(0);

	while ((sample = next_entry(&rings))) {
		nr++;
		events += sample->period;
		in_kvm += sample->ip >= start && sample->ip < end;
	}
	EXPECT_LT(20, nr);
	EXPECT_GT(nr / 10, in_kvm);
	/* The periods were the host's, so none is dropped. */
	EXPECT_EQ(total(fd) / PERIOD, events / PERIOD);
}

TEST_F(host, record_takes_no_sample_of_the_guest)
{
	const char *count;
	char command[200];
	pid_t pid = spawn();

	if (!pid) {
		guest_create(&self->guest);
		for (;;)
			guest_run(&self->guest, LONG_RUN);
	}
	snprintf(
		command, sizeof(command),
		"cd /tmp && pmcdev record -e instructions:u -c 1000000 -p %d --duration 2s && "
		"pmcdev report --json >kvm.json",
		pid);
	EXPECT_EQ(0, system(command));
	dismiss(pid);
	count = strstr(read_text("/tmp/kvm.json"), "\"samples\":");
	ASSERT_NE(NULL, count);
	EXPECT_EQ(0, atoi(count + strlen("\"samples\":")));
}

TEST_F(host, kvm_may_come_and_go_around_a_lease)
{
	struct guest *guest = &self->guest;
	int fd;

	guest_destroy(guest);
	kvm_unload();
	fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);
	for (int i = 0; i < 2; i++) {
		kvm_load("");
		guest_create(guest);
		EXPECT_EQ(0, guest_share(fd, guest));
		guest_destroy(guest);
		kvm_unload();
		EXPECT_EQ(count_loop(fd, 2) + 1000, count_loop(fd, 1002));
	}
	EXPECT_EQ(0, status_of(fd));
	close(fd);

	kvm_load("");
	guest_create(guest);
	fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);
	EXPECT_EQ(0, guest_share(fd, guest));
}

TEST_F(host, the_module_may_come_and_go_under_a_running_guest)
{
	pid_t pid = spawn();
	int fd;

	if (!pid) {
		pin(0, 1);
		guest_create(&self->guest);
		for (;;)
			guest_run(&self->guest, 10000);
	}
	reload_module("");
	fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);
	EXPECT_EQ(0, guest_share(fd, &self->guest));
	kill(pid, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(pid));
}

static bool kernel_needs_ftrace(void)
{
	struct utsname name;

	uname(&name);
	return strverscmp(name.release, "6.12") < 0;
}

TEST_F(host, without_ftrace_the_guest_is_left_out_or_the_count_is_marked)
{
	bool marked = kernel_needs_ftrace();
	struct rings rings;
	int fd;

	reload_module("proc_pid=0");
	fd = lease_samples(&rings, 0);
	count_loop(fd, 2);
	EXPECT_EQ(0, status_of(fd));

	EXPECT_EQ(marked ? LONG_RUN : 0, guest_share(fd, &self->guest));
	EXPECT_EQ(marked ? PMC_STATUS_DISTURBED : 0,
		  status_of(fd) & PMC_STATUS_INEXACT);
	EXPECT_EQ(marked, lost_samples(&rings) > 0);
	/* The last period of the guest's may be closed by the stop. */
	EXPECT_GT(LONG_RUN / 2, sampled_events(&rings));

	for (unsigned int cpu = 0; cpu < rings.nr; cpu++)
		munmap(rings.at[cpu], 4096 + rings.size);
	close(fd);
	reload_module("");
}

/* The kernel's instructions in one entry and exit that nothing interrupts. */
static uint64_t cost_of_run(struct guest *guest)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 200; i++) {
		uint64_t cost = rig_kernel_instructions();

		guest_run(guest, 2);
		cost = rig_kernel_instructions() - cost;
		least = cost < least ? cost : least;
	}
	return least;
}

/* docs/kvm.md has these figures. */
TEST_F(host, an_exit_costs_little_more)
{
	uint64_t bare, idle, leased;

	MUST(!system("rmmod pmcdev"));
	bare = cost_of_run(&self->guest);
	load_module("");
	idle = cost_of_run(&self->guest) - bare;
	lease_self();
	leased = cost_of_run(&self->guest) - bare;

	printf("# %" PRIu64 " instructions a run; the module adds %" PRIu64
	       ", or %" PRIu64 " with a lease\n",
	       bare, idle, leased);
	/* Its checks multiply every cost, so only our share means anything. */
	if (kernel_is("-debug")) {
		EXPECT_GT(bare / 10, leased);
		return;
	}
	EXPECT_GT(kernel_needs_ftrace() ? 400 : 100, idle);
	EXPECT_GT(idle + 200, leased);
}

/* Sets the guest's first counter to count its user instructions. */
static void guest_start_counter(struct guest *guest)
{
	struct kvm_msrs *msrs =
		calloc(1, sizeof(*msrs) + sizeof(msrs->entries[0]));
	struct kvm_cpuid2 no_leaves = {};

	MUST(msrs);
	msrs->nmsrs = 1;
	msrs->entries[0].index = amd_selector(0);
	msrs->entries[0].data = 0x4100c0;

	guest_destroy(guest);
	guest_create_vm(guest);
	MUST(!guest_create_vcpu(guest));
	MUST(!ioctl(guest->vcpu, KVM_SET_CPUID2, &no_leaves));
	MUST(ioctl(guest->vcpu, KVM_SET_MSRS, msrs) == 1);
	free(msrs);
	guest_run(guest, 2);
}

TEST_F(host, a_guest_does_not_pay_for_counters_left_coasting)
{
	pid_t pid = spawn();
	uint64_t writes;

	if (!pid) {
		lease_self();
		raise(SIGSTOP);
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	guest_run(&self->guest, 2);
	writes = rig_msr_writes();
	for (int i = 0; i < 100; i++)
		guest_run(&self->guest, 2);
	/* The watchdog's counter runs in guests, but it may bark. */
	EXPECT_GT(20U, rig_msr_writes() - writes);
	dismiss(pid);
}

TEST_F(host, a_guest_that_counts_keeps_leases_out)
{
	struct ask ask;

	guest_start_counter(&self->guest);
	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask);
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_PERF, (int)ask.req.out_reason);
}

TEST_F(host, a_guest_that_counts_under_a_lease_gets_no_error_and_does_no_harm)
{
	int fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);

	guest_start_counter(&self->guest);
	EXPECT_EQ(0, guest_share(fd, &self->guest));
	EXPECT_EQ(0, status_of(fd));
}

TEST_HARNESS_MAIN
