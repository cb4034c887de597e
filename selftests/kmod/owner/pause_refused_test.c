// SPDX-License-Identifier: GPL-2.0
/*
 * A lease when the kernel refuses the module the watchdog's switch.
 *
 * Matrix: skylake skylake@5.10
 */
#include <linux/bpf.h>
#include <pmcdev.h>

#include "lib/cgroups.h"
#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/perf.h"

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

TEST(a_refused_pause_has_its_own_cause)
{
	int fd = open_device(), ban;
	struct ask ask;

	REQUIRE_CGROUPS();
	if (!watchdog_reads_on())
		SKIP(return, "needs the NMI watchdog");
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
