// SPDX-License-Identifier: GPL-2.0
/*
 * What perf does to the registers though it has no event on them: it leaves
 * automatic reload set up, and its tracers rewrite the global control. Linux
 * 6.1 does not know this CPU, so that write stops the counters above 7.
 *
 * Everyday: lunarlake@6.1 --tracers --repeat-nmis --deaf-counter 2 --no-rdpmc 3
 */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/lease.h"

#define GLOBAL_CTRL 0x38f
#define L 100000UL

/* Of general counter 0, and of fixed counter 0. */
static const struct reload {
	uint32_t causes, value;
	uint64_t counter;
} reloads[] = {
	{ 0x1902, 0x1903, PMC_GENERAL(0) },
	{ 0x1982, 0x1983, PMC_FIXED(0) },
};

/* On CPU 1: only the efficient core has these registers. */
static void write_msr(uint32_t msr, uint64_t value)
{
	int fd = open("/dev/cpu/1/msr", O_WRONLY);

	MUST(pwrite(fd, &value, sizeof(value), msr) == sizeof(value));
	close(fd);
}

static int lease_on(uint64_t counter)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions_on(&ask, counter);
	/* The efficient core has eight. */
	if (counter == PMC_GENERAL(9))
		ask.events[0].encoding[1].counters = PMC_ALL_GENERAL;
	return ask_grant(&ask);
}

TEST(automatic_reload_is_off_during_a_lease_and_back_after)
{
	pin(0, 1);
	for (size_t i = 0; i < LENGTH(reloads); i++) {
		const struct reload *reload = &reloads[i];
		int fd;

		write_msr(reload->causes, reload->counter);
		write_msr(reload->value, 0x80000000);
		fd = lease_on(reload->counter);
		ASSERT_EQ(0, call(fd, PMC_IOC_START, NULL));
		EXPECT_EQ(0U, rig_peek_msr(reload->causes));
		EXPECT_EQ(0U, rig_peek_msr(reload->value));
		rig_add_user_instructions(1ULL << 47);
		spin(L);
		EXPECT_GT(2 * L, total(fd) - (1ULL << 47));
		ASSERT_EQ(0, call(fd, PMC_IOC_RELEASE, NULL));

		EXPECT_EQ(reload->counter, rig_peek_msr(reload->causes));
		EXPECT_EQ(0x80000000, rig_peek_msr(reload->value));
		write_msr(reload->causes, 0);
		write_msr(reload->value, 0);
	}
}

TEST(turning_it_on_disturbs_and_is_undone)
{
	int fd;

	pin(0, 1);
	fd = lease_on(reloads[0].counter);
	ASSERT_EQ(0, call(fd, PMC_IOC_START, NULL));
	write_msr(reloads[0].causes, reloads[0].counter);
	EXPECT_EQ(PMC_STATUS_DISTURBED, status_of(fd));
	for (int try = 0; try < 500 && rig_peek_msr(reloads[0].causes); try++)
		usleep(10000);
	EXPECT_EQ(0U, rig_peek_msr(reloads[0].causes));
	write_msr(reloads[0].causes, 0);
}

/* While it exists, perf's handler takes part in every NMI. */
static int open_trace(void)
{
	const char *type =
		read_text("/sys/bus/event_source/devices/intel_pt/type");
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };

	MUST(type);
	attr.type = (uint32_t)atoi(type);
	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

TEST(intel_pt_harms_no_count)
{
	int trace = open_trace(), fd;
	uint64_t ctrl;

	ASSERT_LE(0, trace);
	pin(0, 0);
	fd = lease_on(PMC_GENERAL(9));
	ASSERT_EQ(0, call(fd, PMC_IOC_START, NULL));
	rig_add_user_instructions(1ULL << 47);
	spin(L);
	ctrl = rig_peek_msr(GLOBAL_CTRL);
	ASSERT_EQ(0, call(fd, PMC_IOC_STOP, NULL));
	EXPECT_EQ(PMC_GENERAL(9), ctrl);
	EXPECT_GT(1000U, total(fd) - (1ULL << 47) - L);
	EXPECT_EQ(0U, status_of(fd));
}

/* Returns what bpf_get_branch_snapshot() does: the bytes that it has stored. */
static int load_snapshot_program(void)
{
	static const struct bpf_insn code[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_10, 0, 0 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_1, 0, 0, -24 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, 0, 0, 24 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, 0, 0, 0 },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_branch_snapshot },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	static union bpf_attr attr;

	attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = LENGTH(code);
	attr.license = (uintptr_t)"GPL";
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

TEST(a_branch_snapshot_harms_no_count)
{
	int program = load_snapshot_program(), fd;
	static union bpf_attr run;
	uint64_t ctrl;

	ASSERT_LE(0, program);
	run.test.prog_fd = (uint32_t)program;
	pin(0, 0);
	fd = lease_on(PMC_GENERAL(9));
	ASSERT_EQ(0, call(fd, PMC_IOC_START, NULL));
	ASSERT_EQ(0, syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)));
	spin(L);
	ctrl = rig_peek_msr(GLOBAL_CTRL);
	ASSERT_EQ(0, call(fd, PMC_IOC_STOP, NULL));
	ASSERT_EQ(24U, run.test.retval);
	EXPECT_EQ(PMC_GENERAL(9), ctrl);
	EXPECT_GT(5000U, total(fd) - L);
	EXPECT_EQ(0U, status_of(fd));
}

TEST_HARNESS_MAIN
