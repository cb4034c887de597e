// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's uncore and RAPL drivers find known traffic and energy.
 *
 * Everyday: zen4
 * Matrix: zen4@latest skylake
 */
#include "guest.h"
#include "known.h"

#define CAS_READS 0x10a
#define CAS_WRITES 0x20a
#define ENERGY_PKG 2

#define BYTES (4 * RIG_LLC_BYTES)
#define PASSES 16
#define LINES (PASSES * BYTES / KNOWN_LINE)

static int open_shared(const char *pmu, uint64_t config)
{
	struct perf_event_attr attr = {
		.type = (int)perf_property(pmu, "type"),
		.size = sizeof(attr),
		.config = config,
	};

	return syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
}

/* What each controller counts of a stream, in percent of the stream's lines. */
static void stream(bool write, uint64_t config, uint64_t percent[2])
{
	int fds[] = { open_shared("amd_umc_0", config),
		      open_shared("amd_umc_1", config) };
	void *memory = known_memory(BYTES, 0);

	for (int pass = -1; pass < PASSES; pass++) {
		for (int i = 0; !pass && i < 2; i++)
			percent[i] = perf_read(fds[i]);
		if (write)
			known_write(memory, BYTES);
		else
			known_read(memory, BYTES);
	}
	for (int i = 0; i < 2; i++) {
		uint64_t lines = perf_read(fds[i]) - percent[i];

		percent[i] = (100 * lines + LINES / 2) / LINES;
		close(fds[i]);
	}
}

TEST(controllers_share_a_stream)
{
	NEEDS(model_is("zen4"));
	/* The drivers read on CPU 0. */
	ASSERT_EQ(0, pin_to(1));
	for (int test = 0; test < 4; test++) {
		bool stores = test & 1, count_writes = test & 2;
		uint64_t expected = count_writes && !stores ? 0 : 50;
		uint64_t percent[2];

		stream(stores, count_writes ? CAS_WRITES : CAS_READS, percent);
		for (int i = 0; i < 2; i++) {
			EXPECT_GE(percent[i], expected);
			EXPECT_LE(percent[i], expected + 1);
		}
	}
}

static uint64_t all_instructions(void)
{
	uint64_t sum = 0;

	for (int cpu = 0; !pin_to(cpu); cpu++)
		sum += rig_user_instructions() + rig_kernel_instructions();
	return sum;
}

TEST(energy_follows_instructions)
{
	double scale = perf_property("power", "events/energy-pkg.scale");
	int fd = open_shared("power", ENERGY_PKG);
	uint64_t most, count;
	double instructions;

	ASSERT_GE(fd, 0);
	most = all_instructions();
	count = perf_read(fd);
	spin(BIT(23));
	count = perf_read(fd) - count;
	most = all_instructions() - most;
	instructions = (double)count * scale * BIT(24);
	EXPECT_GE((uint64_t)instructions, BIT(24));
	EXPECT_LE((uint64_t)instructions, most);
}

TEST_HARNESS_MAIN
