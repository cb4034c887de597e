// SPDX-License-Identifier: GPL-2.0
/*
 * Pausing the watchdog when that is hard: the kernel refuses, or its NMI is on
 * the way. On Intel, perf disowns that NMI, and the launcher fails the run if the
 * kernel calls it unknown.
 *
 * Everyday: skylake
 * Matrix: core2 alderlake skylake@5.10 skylake@6.12-rt skylake@latest
 */
#include <linux/bpf.h>
#include <pmcdev.h>
#include <stdatomic.h>

#include "cgroups.h"
#include "harness.h"
#include "lease.h"
#include "perf.h"

enum stage {
	IDLE,
	IN_FLIGHT,
	GRANTED,
};

FIXTURE(watchdog)
{
	bool was_on;
};

FIXTURE_SETUP(watchdog)
{
	self->was_on = watchdog_reads_on();
	ASSERT_TRUE(write_text(WATCHDOG, "1"));
}

FIXTURE_TEARDOWN(watchdog)
{
	if (rig_present())
		rig_set_nmi_delay(RIG_NMI_DELAY_DEFAULT);
	write_text(WATCHDOG, self->was_on ? "1" : "0");
}

static pid_t spawn_holder(atomic_int *stage)
{
	pid_t pid = spawn();

	if (pid)
		return pid;
	pin(0, 0);
	while (*stage != IN_FLIGHT)
		usleep(1000);
	lease_self();
	*stage = GRANTED;
	for (;;)
		pause();
}

TEST_F(watchdog, its_nmi_may_outlive_it)
{
	atomic_int *stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t nmis;
	pid_t holder;

	REQUIRE_RIG();
	ASSERT_NE(MAP_FAILED, stage);
	holder = spawn_holder(stage);

	/* Nothing counts on this CPU, and its NMI comes only when it halts. */
	pin(0, 1);
	rig_set_nmi_delay(1ULL << 40);
	wind_watchdog(1);
	spin(1000000);
	ASSERT_TRUE(rig_nmis_in_flight());
	nmis = rig_nmis_delivered();
	*stage = IN_FLIGHT;
	while (*stage != GRANTED)
		ASSERT_EQ(0, waitpid(holder, NULL, WNOHANG));
	EXPECT_FALSE(watchdog_reads_on());
	EXPECT_EQ(nmis, rig_nmis_delivered());
	while (rig_nmis_in_flight())
		usleep(1000);
	EXPECT_EQ(nmis + 1, rig_nmis_delivered());

	kill(holder, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(holder));
}

/* Refuses everybody every sysctl, until the result is closed. */
static int forbid_sysctls(void)
{
	static const struct bpf_insn refuse[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;
	int program, link;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_CGROUP_SYSCTL;
	attr.insn_cnt = LENGTH(refuse);
	attr.insns = (uintptr_t)refuse;
	attr.license = (uintptr_t)"GPL";
	program = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	MUST(program >= 0);

	memset(&attr, 0, sizeof(attr));
	attr.link_create.prog_fd = program;
	attr.link_create.target_fd = open(CGROUPS, O_RDONLY);
	attr.link_create.attach_type = BPF_CGROUP_SYSCTL;
	link = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));
	MUST(link >= 0);
	return link;
}

TEST_F(watchdog, a_refused_pause_has_its_own_cause)
{
	int fd = open_device(), ban;
	struct ask ask;

	REQUIRE_CGROUPS();
	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask);
	ban = forbid_sysctls();
	EXPECT_EQ(-EPERM, pmc_lease_take(fd, &ask.req));
	close(ban);
	EXPECT_EQ(PMC_REASON_PAUSE_FAILED, (int)ask.req.out_reason);
	EXPECT_NE(NULL,
		  strstr(pmc_error(), "watchdog: Operation not permitted"));
	EXPECT_TRUE(watchdog_reads_on());
	EXPECT_EQ(0, pmc_lease_take(fd, &ask.req));
}

TEST_HARNESS_MAIN
